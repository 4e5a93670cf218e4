"""Vocabularies drawn from the graph: the household's, a place's, or everything that looks like a thing or an action."""

import numpy as np

from kg.index.index import Index, step_table
from kg.queries.affordances import statements_about
from kg.queries.inheritance import reach, trust
from kg.sources import household
from kg.terms import gerund, singulars
from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import KgtoolError

Words = tuple[list[str], list[str]]
"""Verbs, then nouns."""
NOT_ACTIONS = frozenset({"be", "have", "do", "go", "become", "not", "let", "keep", "want", "need", "know", "feel"})


def household_words() -> Words:
    """Every action of the household graph, and every thing that is not a class of other things."""
    edges = household.assertions()
    verbs = {edge.end for edge in edges if edge.relation == "ReceivesAction"}
    things = {edge.start for edge in edges if edge.relation in ("IsA", "ReceivesAction")}
    return _spoken(sorted(verbs)), _spoken(sorted(things - household.classes()))


def domain_words(index: Index, domain: str, *, verbs: int = 100, nouns: int = 300) -> Words:
    """The things found in a place, and the actions most stated of them."""
    places = index.require(domain)
    _, slot = index.slots(places, step_table(["<AtLocation"]))
    score = np.bincount(index.neighbour[slot], trust(index, slot), len(index))
    kinds = np.unique(index.neighbour[slot[~index.is_crowd(slot)]])
    while len(kinds):
        score[kinds] += 1
        kinds = np.unique(index.neighbour[index.slots(kinds, step_table(["<IsA"]), crowd=False)[1]])
        kinds = kinds[score[kinds] < 1]
    if not score.any():
        raise KgtoolError(f"The graph puts nothing in {domain!r}. Try kitchen, home or workshop, or give --nouns.")
    return _words_around(index, score * np.log1p(_thingness(index) + 1), verbs, nouns)


def open_words(index: Index, *, verbs: int = 500, nouns: int = 5000) -> Words:
    return _words_around(index, _thingness(index), verbs, nouns)


def is_verb(index: Index, term: int) -> bool:
    name = index[term]
    if name in household.verbs():
        return True
    if "_" in name or name in NOT_ACTIONS or gerund(name) == name:
        return False
    return len(index.starting_with(gerund(name) + "_")) >= 2  # People speak of `cutting_bread` and `cutting_hair`.


def _thingness(index: Index) -> Floats:
    """Things are what has a place, a use, a material or a fate."""
    steps = step_table(["AtLocation>", "UsedFor>", "MadeOf>", "ReceivesAction>"])
    term, slot = index.slots(np.arange(len(index)), steps)
    score = np.bincount(term, trust(index, slot), len(index))
    placed = np.bincount(index.slots(np.arange(len(index)), step_table(["AtLocation>"]))[0], minlength=len(index))
    score *= np.where(placed, 1, 0.1) * np.where(index.has_vector(np.arange(len(index))), 1, 0.5)
    named = [term for name in household_words()[1] for term in index.resolve(name) if index.is_curated(term)]
    score[named] += 2
    return score


def _words_around(index: Index, score: Floats, verbs: int, nouns: int) -> Words:
    things: dict[str, int] = {}
    for term in _ranked(score):
        if _names_a_thing(index, term):
            things[index[term]] = term
        if len(things) == nouns:
            break
    ways = statements_about(index, reach(index, [[term] for term in things.values()], "noun"))
    stated = ways["done_to"] + ways["used_for"] + ways["phrase"]
    ranked = _ranked(np.bincount(stated.meeting, stated.strength**2))
    actions = [index[term] for term in ranked[: 10 * verbs] if is_verb(index, term)][:verbs]
    return _spoken(sorted(actions)), _spoken(sorted(things))


def _names_a_thing(index: Index, term: int) -> bool:
    """Not a class, a plural, a long phrase or an activity (`cutting_bread`)."""
    name = index[term]
    if index.is_curated(term):
        return name not in household.classes()
    plural = any(index.find(one) is not None for one in singulars(name))
    return not (plural or name.count("_") > 1 or name.split("_")[0].endswith("ing"))


def _ranked(score: Floats) -> Ints:
    return np.argsort(-score, kind="stable")[: np.count_nonzero(score)]


def _spoken(terms: list[str]) -> list[str]:
    return [term.replace("_", " ") for term in terms]
