"""The best verbs for one noun, and the best nouns for one verb."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kg.edges import GraphPath
from kg.index.index import Index
from kg.queries.affordances import Affordances
from kg.queries.half_paths import HalfPaths
from kg.queries.inheritance import reach
from kg.queries.statements import Support, objects_of, statements_about
from kg.queries.word_lists import is_verb
from kg.sources import household
from kg.terms import to_phrase
from kgtool_support.arrays import Floats, Ints

NounRole = Literal["done to", "used for"]

CANDIDATES_PER_ANSWER = 5
"""Candidates are picked by their strongest statement but ranked by affinity, so more are scored than are wanted."""
MIN_STATED_STRENGTH = 0.15
"""A pair is listed only if the graph states it at least this strongly. Similar word vectors are not enough."""


@dataclass(frozen=True)
class Affordance:
    """A verb and a noun, with the support that the graph gives to the pair."""

    verb: str
    noun: str
    role: NounRole
    """This is `done to` if the noun undergoes the action, and `used for` if the noun is a tool for it."""
    affinity: float
    path: GraphPath | None
    """The best path from the verb to the noun, or None if there is no path."""


def rank_verbs(index: Index, noun: str, *, limit: int) -> list[Affordance]:
    """Return what is done to a noun, then what it is used for: up to `limit` of each, best first.

    Raises `KgtoolError` if the graph lacks the noun.
    """
    statements = statements_about(index, reach(index, [index.require(noun)], "noun"))
    paths = HalfPaths.concatenate(statements["done_to"], statements["phrase"], statements["used_for"])
    verbs = [index[term] for term in _strongest_first(paths.end, paths.strength) if is_verb(index, term)]
    return _best_pairs(index, verbs[: CANDIDATES_PER_ANSWER * limit], [noun], limit)


def rank_nouns(index: Index, verb: str, *, limit: int) -> list[Affordance]:
    """Return what a verb is done to, then what it is done with: up to `limit` of each, best first.

    The household graph's classes of things are left out. Raises `KgtoolError` if the graph lacks the verb.
    """
    reached = reach(index, [index.require(verb, "verb")], "verb")
    nouns: list[str] = []
    for support in ("done_to", "used_for"):
        objects = objects_of(index, reached, support)
        names = [index[term] for term in _strongest_first(objects.term, objects.strength)]
        things = [name for name in names if name not in household.classes()]
        nouns += things[: CANDIDATES_PER_ANSWER * limit]
    return _best_pairs(index, [verb], list(dict.fromkeys(nouns)), limit)


def _strongest_first(terms: Ints, strengths: Floats) -> list[int]:
    """Return each term once, in order of its greatest strength."""
    return list(dict.fromkeys(terms[np.argsort(-strengths, kind="stable")].tolist()))


def _best_pairs(index: Index, verbs: list[str], nouns: list[str], limit: int) -> list[Affordance]:
    affordances = Affordances(index, verbs, nouns)
    answers = []
    for role, scores in _scores_by_role(affordances).items():
        best_first = np.lexsort((-affordances.matrix.ravel(), -scores.ravel()))  # Affinity breaks ties.
        for cell in best_first[: min(limit, np.count_nonzero(scores))].tolist():
            verb, noun = divmod(cell, len(nouns))
            answers.append(
                Affordance(
                    verb=to_phrase(verbs[verb]),
                    noun=to_phrase(nouns[noun]),
                    role=role,
                    affinity=float(scores[verb, noun]),
                    path=affordances.path(verb, noun, _support_to_show(affordances, role, verb, noun)),
                )
            )
    return answers


def _scores_by_role(affordances: Affordances) -> dict[NounRole, Floats]:
    """Score every pair in each role. A pair that is denied, or is stated too weakly, scores 0."""
    undergoes = np.maximum(affordances.strength["done_to"], affordances.strength["phrase"])
    serves = affordances.strength["used_for"]
    return {
        "done to": np.where(undergoes >= MIN_STATED_STRENGTH, affordances.matrix, 0),
        "used for": np.where(affordances.allowed & (serves >= MIN_STATED_STRENGTH), serves, 0),
    }


def _support_to_show(affordances: Affordances, role: NounRole, verb: int, noun: int) -> Support:
    if role == "used for":
        return "used_for"
    return "done_to" if affordances.strength["done_to"][verb, noun] > 0 else "phrase"
