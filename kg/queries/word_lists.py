"""Vocabularies drawn from the graph: the household's, a place's, or everything that looks like a thing or an action."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from kg.index.index import Index, step_table
from kg.queries.half_paths import HalfPaths
from kg.queries.inheritance import reach, trust
from kg.queries.statements import statements_about
from kg.sources import household
from kg.terms import gerund, singulars, to_phrase
from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import KgtoolError

Words = tuple[list[str], list[str]]
"""A list of verbs, then a list of nouns."""

NOT_ACTIONS = frozenset({"be", "have", "do", "go", "become", "not", "let", "keep", "want", "need", "know", "feel"})
"""These words start many phrases, but name nothing that a camera could see being done."""
MIN_GERUND_PHRASES = 2
"""A word counts as a verb if its gerund starts this many phrases, such as `cutting_bread` and `cutting_hair`."""
CANDIDATES_PER_VERB = 10
"""Many of the terms that are stated of objects are not verbs, so more are examined than are wanted."""

OBJECT_STEPS = step_table(["AtLocation>", "UsedFor>", "MadeOf>", "ReceivesAction>"])
NO_LOCATION_FACTOR = 0.1
"""A term that is not found anywhere is probably abstract, so its score as an object is multiplied by this."""
NO_VECTOR_FACTOR = 0.5
"""A term that Numberbatch lacks is probably rare, so its score as an object is multiplied by this."""
HOUSEHOLD_BONUS = 2
"""The household graph's things are known to be objects, so they gain as much as two fully trusted edges give."""


def household_words() -> Words:
    """Return every action of the household graph, and every thing that is not a class of other things, sorted."""
    edges = household.assertions()
    verbs = {edge.end for edge in edges if edge.relation == "ReceivesAction"}
    things = {edge.start for edge in edges if edge.relation in ("IsA", "ReceivesAction")}
    return _sorted_phrases(verbs), _sorted_phrases(things - household.classes())


def domain_words(index: Index, domain: str, *, verbs: int = 100, nouns: int = 300) -> Words:
    """Return up to `verbs` actions and `nouns` objects for a place, such as "kitchen", sorted.

    The objects are those found there, and the actions are those most often stated of them. Raises `KgtoolError` if
    the graph lacks the place, or puts nothing in it.
    """
    location_scores = _location_scores(index, index.require(domain))
    if not location_scores.any():
        raise KgtoolError(f"The graph puts nothing in {domain!r}. Try kitchen, home or workshop, or give --nouns.")
    # The logarithm lets the place matter most, and adding 1 keeps the terms that have no score as objects.
    scores = location_scores * np.log1p(_object_scores(index) + 1)
    return _best_words(index, scores, verb_count=verbs, noun_count=nouns)


def open_words(index: Index, *, verbs: int = 500, nouns: int = 5000) -> Words:
    """Return up to `verbs` actions and `nouns` objects from the whole graph, sorted.

    The objects are the terms that look most like objects, and the actions are those most often stated of them.
    """
    return _best_words(index, _object_scores(index), verb_count=verbs, noun_count=nouns)


def is_verb(index: Index, term: int) -> bool:
    """Return whether a term is a household action, or a single word whose gerund starts several phrases."""
    name = index[term]
    if name in household.verbs():
        return True
    is_phrase = "_" in name
    if is_phrase or name in NOT_ACTIONS or gerund(name) == name:
        return False
    return len(index.starting_with(gerund(name) + "_")) >= MIN_GERUND_PHRASES


def _location_scores(index: Index, places: list[int]) -> Floats:
    """Score every term by its `AtLocation` edges to `places`. A curated edge also counts for all its subclasses."""
    _, slots = index.slots(places, step_table(["<AtLocation"]))
    scores = np.bincount(index.neighbour[slots], weights=trust(index, slots), minlength=len(index))
    frontier = np.unique(index.neighbour[slots[~index.is_crowd(slots)]])
    while len(frontier):
        scores[frontier] += 1
        _, slots = index.slots(frontier, step_table(["<IsA"]), crowd=False)
        subclasses = np.unique(index.neighbour[slots])
        frontier = subclasses[scores[subclasses] < 1]  # No term is visited twice, so a cycle ends.
    return scores


def _object_scores(index: Index) -> Floats:
    """Score every term by how much it looks like a physical object.

    A term counts as an object if it has an `AtLocation`, `UsedFor`, `MadeOf` or `ReceivesAction` edge, and its score
    starts as the total trust in those edges.
    """
    all_terms = np.arange(len(index))
    terms, slots = index.slots(all_terms, OBJECT_STEPS)
    scores = np.bincount(terms, weights=trust(index, slots), minlength=len(index))

    located, _ = index.slots(all_terms, step_table(["AtLocation>"]))
    location_factor = np.where(np.isin(all_terms, located), 1, NO_LOCATION_FACTOR)
    vector_factor = np.where(index.has_vector(all_terms), 1, NO_VECTOR_FACTOR)
    scores *= location_factor * vector_factor

    _, household_nouns = household_words()
    household_terms = [term for noun in household_nouns for term in index.resolve(noun) if index.is_curated(term)]
    scores[household_terms] += HOUSEHOLD_BONUS
    return scores


def _best_words(index: Index, scores: Floats, *, verb_count: int, noun_count: int) -> Words:
    """Take the best-scoring terms that name objects, and the verbs that are most strongly stated of them."""
    objects = (term for term in _best_first(scores) if _names_an_object(index, term))
    nouns = list(islice(objects, noun_count))

    statements = statements_about(index, reach(index, [[noun] for noun in nouns], "noun"))
    paths = HalfPaths.concatenate(statements["done_to"], statements["used_for"], statements["phrase"])
    action_scores = np.bincount(paths.end, weights=paths.strength**2)
    candidates = _best_first(action_scores)[: CANDIDATES_PER_VERB * verb_count]
    verbs = [term for term in candidates if is_verb(index, term)][:verb_count]
    return _sorted_phrases(index[verb] for verb in verbs), _sorted_phrases(index[noun] for noun in nouns)


def _names_an_object(index: Index, term: int) -> bool:
    """Rule out classes, plurals, phrases of more than two words, and activities such as `cutting_bread`."""
    name = index[term]
    if index.is_curated(term):
        return name not in household.classes()
    words = name.split("_")
    is_plural = any(index.find(singular) is not None for singular in singulars(name))
    is_long = len(words) > 2
    is_activity = words[0].endswith("ing")
    return not (is_plural or is_long or is_activity)


def _best_first(scores: Floats) -> Ints:
    """Return the terms whose score is above 0, from the highest down."""
    return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]


def _sorted_phrases(names: Iterable[str]) -> list[str]:
    return [to_phrase(name) for name in sorted(names)]
