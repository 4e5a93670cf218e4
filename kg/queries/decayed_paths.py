"""ALGO eq. 2: a verb's affinity to a noun is the greatest decayed weight of any path between them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kg.edges import GraphPath
from kg.index.index import Index, step_table
from kg.relations import COMPOSITIONAL, POSITIVE
from kgtool_support.arrays import Floats, Ints, best_of_each

MAX_EDGES = 3
"""The longest path that the search can find."""
POSITIVE_STEPS = step_table(POSITIVE)
IS_COMPOSITIONAL = step_table(COMPOSITIONAL) > 0


def decayed_weight(edge_weights: Floats, decay: float, *, first_position: int = 0) -> Floats:
    """Return the sum in ALGO eq. 2: exp(-decay * i) times the weight of a path's i-th edge, over all its edges.

    Each row of `edge_weights` is one path, in order from the verb, and i counts from 0. To weigh only the tail of a
    path, give the `first_position` at which that tail starts.

    >>> decayed_weight(np.array([[2.0, 4.0]]), decay=np.log(2))  # 2 + 4 / 2
    array([4.])
    """
    positions = first_position + np.arange(edge_weights.shape[-1])
    return edge_weights @ np.exp(-decay * positions)


class BestPaths(NamedTuple):
    """The best path from one verb to each noun."""

    scores: Floats
    """Each path's decayed weight, or 0 where there is no path."""
    slots: Ints
    """A row of `MAX_EDGES` slots for each path, padded with -1."""


class _Prefixes(NamedTuple):
    """Paths of equal length from one verb, each of which lacks only a last edge into a noun."""

    slots: Ints
    end: Ints
    via: Ints
    """The term between the verb and `end`, or -1 if there is none."""
    score: Floats
    is_compositional: NDArray[np.bool_]


class DecayedPaths:
    """An exact search for the paths of greatest `decayed_weight` from any verb to a fixed list of nouns.

    A path may follow edges in either direction, and visits no term twice. It has at most `max_edges` edges (1 to 3),
    of which at least one is compositional and none is negative. Verbs and nouns are terms of `index`.

    Every path is a *prefix* that starts at the verb, and one *last edge* into the noun. The two meet at a *junction*,
    which is a neighbour of the noun. The last edges are the same for every verb, so they are gathered only once.
    """

    def __init__(self, index: Index, nouns: Sequence[int], *, decay: float, max_edges: int) -> None:
        self._index = index
        self._nouns = np.array(nouns, int)
        self._decay = decay
        self._max_edges = max_edges

        self._last_noun, self._last_slot = index.slots(self._nouns, POSITIVE_STEPS)
        self._last_is_compositional = IS_COMPOSITIONAL[index.step[self._last_slot]]
        last_weights = index.weight[self._last_slot, np.newaxis]
        self._last_score_at = [decayed_weight(last_weights, decay, first_position=i) for i in range(MAX_EDGES)]

        # Junctions are numbered from 0, which keeps the arrays that are indexed by them small.
        self._junctions, self._last_junction = np.unique(index.neighbour[self._last_slot], return_inverse=True)
        self._junction_of_term = np.full(len(index), -1, np.int32)
        self._junction_of_term[self._junctions] = np.arange(len(self._junctions))

    def search(self, verb: int) -> BestPaths:
        """Return the best path to each noun, and the shorter one in a tie. A term has no path to itself."""
        scores = np.zeros(len(self._nouns))
        slots = np.full((len(self._nouns), MAX_EDGES), -1)
        for length, prefixes in enumerate(self._prefixes_by_length(verb)):
            if not len(prefixes.end):
                continue
            prefix = self._best_prefixes(prefixes)
            path_scores = np.where(prefix >= 0, prefixes.score[prefix] + self._last_score_at[length], -np.inf)
            last_edge = best_of_each(self._last_noun, path_scores, len(self._nouns))
            improved = np.flatnonzero((last_edge >= 0) & (path_scores[last_edge] > scores) & (self._nouns != verb))
            winners = last_edge[improved]
            scores[improved] = path_scores[winners]
            slots[improved, :length] = prefixes.slots[prefix[winners]]
            slots[improved, length] = self._last_slot[winners]
        return BestPaths(scores, slots)

    def path(self, verb: int, slots: Ints) -> GraphPath:
        """Return the path that one row of a search's `slots` stands for."""
        return GraphPath(self._index[verb], tuple(self._index.edge(slot) for slot in slots if slot >= 0))

    def _best_prefixes(self, prefixes: _Prefixes) -> Ints:
        """For each last edge, choose the best prefix with which it makes a valid path, or -1 if there is none."""
        best_of_all = self._best_without_loop(prefixes, prefixes.score)
        compositional_scores = np.where(prefixes.is_compositional, prefixes.score, -np.inf)
        best_compositional = self._best_without_loop(prefixes, compositional_scores)
        return np.where(self._last_is_compositional, best_of_all, best_compositional)

    def _best_without_loop(self, prefixes: _Prefixes, scores: Floats) -> Ints:
        """For each last edge, choose the best prefix that ends at its junction and does not pass through its noun."""
        junction = self._junction_of_term[prefixes.end]
        best = best_of_each(junction, scores, len(self._junctions))
        # The fallback at each junction is the best prefix that goes by way of a different term.
        other_scores = np.where(prefixes.via == prefixes.via[best[junction]], -np.inf, scores)
        fallback = best_of_each(junction, other_scores, len(self._junctions))

        chosen = best[self._last_junction]
        loops = (chosen >= 0) & (prefixes.via[chosen] == self._nouns[self._last_noun])
        chosen[loops] = fallback[self._last_junction[loops]]
        return chosen

    def _prefixes_by_length(self, verb: int) -> Iterator[_Prefixes]:
        """Yield the prefixes of no edges, then of one and of two, as far as `max_edges` allows."""
        index = self._index
        yield self._ending_at_junctions(slots=np.empty((1, 0), int), end=np.array([verb]), via=np.array([-1]))

        _, first = index.slots([verb], POSITIVE_STEPS)
        neighbours = index.neighbour[first]
        if self._max_edges > 1:
            yield self._ending_at_junctions(slots=first[:, np.newaxis], end=neighbours, via=np.full(len(first), -1))

        if self._max_edges > 2:
            parent, second = index.slots(neighbours, POSITIVE_STEPS)
            end = index.neighbour[second]
            kept = (end != verb) & (self._junction_of_term[end] >= 0)
            slots = np.column_stack([first[parent[kept]], second[kept]])
            yield self._ending_at_junctions(slots=slots, end=end[kept], via=neighbours[parent[kept]])

    def _ending_at_junctions(self, *, slots: Ints, end: Ints, via: Ints) -> _Prefixes:
        kept = self._junction_of_term[end] >= 0
        slots = slots[kept]
        return _Prefixes(
            slots=slots,
            end=end[kept],
            via=via[kept],
            score=decayed_weight(self._index.weight[slots], self._decay),
            is_compositional=IS_COMPOSITIONAL[self._index.step[slots]].any(axis=1),
        )
