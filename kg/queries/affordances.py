"""The default affinity: how well the graph supports doing a verb to a noun.

Eq. 2 adds raw weights, so it favours whichever verb has the heaviest edges. Here strength is multiplied along a path,
and each kind of support has a fixed share of the result. A path is found as two halves, one from the verb and one
from the noun, that end at the same term.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kg.edges import Edge, GraphPath
from kg.index.index import Index
from kg.queries.half_paths import HalfPaths, paths_to_neighbours, paths_to_reached_terms
from kg.queries.inheritance import Reach, reach_labels
from kg.queries.similarity import meanings, typical_objects
from kg.queries.statements import Support, statements_about
from kgtool_support.arrays import Floats, Ints, best_of_each, ranges

SHARES: dict[Support, float] = {"done_to": 0.35, "phrase": 0.12, "used_for": 0.05, "related": 0.08}
"""The most that each kind of support can add to an affinity."""
SIMILARITY_SHARE = 0.4
"""The most that word vectors can add. With `SHARES` it makes 1, so no affinity is above 1."""
RELATED_HALF_SATURATION = 0.003
"""The total strength of loose paths at which `related` support is 1/2.

It is small because each loose path has been divided by the degrees of its terms, which run into the hundreds.
"""
RELATED_PATH_CREDIT = 0.25
"""When one path is picked to show, a loose path is credited with this much of `related`, which is a sum of many."""
DENIAL_TOLERANCE = 0.95
"""A denial gives way to a statement only if it has less than this share of the statement's strength.

One `IsA` step keeps at most 0.9. With equally trusted edges, a denial therefore beats a statement about the same
class, and loses to one about a subclass.
"""


class _Halves(NamedTuple):
    """The half paths for one kind of support. Those from the nouns are sorted by their ends."""

    from_verbs: HalfPaths
    from_nouns: HalfPaths


class _WholePaths(NamedTuple):
    """A table of the paths from one verb to any noun, each given by the positions of its two halves."""

    verb_half: Ints
    noun_half: Ints
    strength: Floats


class Affordances:
    """The support for every pair of a verb and a noun, as matrices with a row for each verb.

    A pair's values never depend on the other labels. A label that the graph lacks is allowed, and has no paths.
    """

    def __init__(self, index: Index, verbs: Sequence[str], nouns: Sequence[str]) -> None:
        self._index = index
        self._shape = (len(verbs), len(nouns))
        self._verbs = reach_labels(index, verbs, "verb")
        self._nouns = reach_labels(index, nouns, "noun")
        self._halves = _halves_by_support(index, self._verbs, self._nouns)
        cosines = typical_objects(index, verbs, self._verbs) @ meanings(index, nouns, self._nouns).T
        self._similarity = np.maximum(cosines, 0)

        self.strength = {support: self._strengths(support) for support in self._halves}
        """A matrix of values from 0 to 1 for each kind of support."""
        self.allowed = _not_denied(self.strength)
        """Whether each pair is free of any denial that stands."""
        from_paths = sum(share * self.strength[support] for support, share in SHARES.items())
        self.matrix: Floats = self.allowed * (from_paths + SIMILARITY_SHARE * self._similarity)
        """Each pair's affinity, from 0 to 1. It is 0 for a pair that is not allowed."""

    def path(self, verb: int, noun: int, support: Support | None = None) -> GraphPath | None:
        """Return the strongest path of one kind of support from the verb in a row to the noun in a column, or None.

        The default kind is the one that adds most to the affinity, or `denied` for a pair that is not allowed. Where
        there is no `done_to` path but the word vectors are alike, a single `SimilarTo` edge stands in for one.
        """
        if support is None:
            support = self._main_support(verb, noun)
        if self.strength[support][verb, noun] == 0:
            return self._similarity_path(verb, noun) if support == "done_to" else None

        from_verbs, from_nouns = self._halves[support]
        paths = self._whole_paths(support, verb)
        ends_at_noun = self._nouns.label[from_nouns.row[paths.noun_half]] == noun
        best = np.argmax(np.where(ends_at_noun, paths.strength, 0))
        verb_edges = from_verbs.edges(self._index, self._verbs, paths.verb_half[best])
        noun_edges = from_nouns.edges(self._index, self._nouns, paths.noun_half[best])
        origin = self._verbs.origin(from_verbs.row[paths.verb_half[best]])
        return GraphPath(self._index[origin], (*verb_edges, *reversed(noun_edges)))

    def _main_support(self, verb: int, noun: int) -> Support:
        if not self.allowed[verb, noun]:
            return "denied"
        credit = {support: share * self.strength[support][verb, noun] for support, share in SHARES.items()}
        credit["related"] *= RELATED_PATH_CREDIT
        return max(credit, key=lambda support: credit[support])

    def _similarity_path(self, verb: int, noun: int) -> GraphPath | None:
        cosine = float(self._similarity[verb, noun])
        if cosine == 0:
            return None
        start = self._index[_first_term(self._verbs, verb)]
        end = self._index[_first_term(self._nouns, noun)]
        return GraphPath(start, (Edge(start, "SimilarTo", end, weight=round(cosine, 3), source="numberbatch"),))

    def _whole_paths(self, support: Support, verb: int) -> _WholePaths:
        """Join each half path from one verb to every half path from a noun that has the same end."""
        from_verbs, from_nouns = self._halves[support]
        from_this_verb = np.flatnonzero(self._verbs.label[from_verbs.row] == verb)
        ends = from_verbs.end[from_this_verb]
        starts = np.searchsorted(from_nouns.end, ends, "left")
        stops = np.searchsorted(from_nouns.end, ends, "right")
        position, noun_half = ranges(starts, stops)
        verb_half = from_this_verb[position]
        return _WholePaths(verb_half, noun_half, from_verbs.strength[verb_half] * from_nouns.strength[noun_half])

    def _strengths(self, support: Support) -> Floats:
        """Give each pair the strength of its best path. Loose paths each say little, so they are added up instead."""
        verb_count, noun_count = self._shape
        matrix = np.zeros(self._shape, np.float32)
        noun_of_half = self._nouns.label[self._halves[support].from_nouns.row]
        for verb in range(verb_count):
            paths = self._whole_paths(support, verb)
            nouns = noun_of_half[paths.noun_half]
            if support == "related":
                total = np.bincount(nouns, weights=paths.strength, minlength=noun_count)
                matrix[verb] = total / (total + RELATED_HALF_SATURATION)
            elif len(nouns):
                best = best_of_each(nouns, paths.strength, noun_count)
                matrix[verb] = np.where(best >= 0, paths.strength[best], 0)
        return matrix


def _halves_by_support(index: Index, verbs: Reach, nouns: Reach) -> dict[Support, _Halves]:
    from_verbs = paths_to_reached_terms(verbs)
    halves = {support: _Halves(from_verbs, paths) for support, paths in statements_about(index, nouns).items()}
    halves["related"] = _Halves(paths_to_neighbours(index, verbs), paths_to_neighbours(index, nouns).sorted_by_end())
    return halves


def _not_denied(strength: dict[Support, Floats]) -> NDArray[np.bool_]:
    stated = np.maximum(strength["done_to"], strength["used_for"])
    has_no_denial = strength["denied"] == 0
    denial_is_outranked = strength["denied"] < DENIAL_TOLERANCE * stated
    return has_no_denial | denial_is_outranked


def _first_term(reached: Reach, label: int) -> int:
    return int(reached.term[np.argmax(reached.label == label)])
