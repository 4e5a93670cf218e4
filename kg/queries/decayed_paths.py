"""ALGO eq. 2: a verb's affinity to a noun is the weight of the best decayed path between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kg.edges import GraphPath
from kg.index.index import Index, step_table
from kg.relations import COMPOSITIONAL, POSITIVE
from kgtool_support.arrays import Floats, Ints, best_of_each

ANY_STEP = step_table(POSITIVE)
IS_COMPOSITIONAL = step_table(COMPOSITIONAL) > 0


@dataclass(frozen=True)
class Walks:
    """Walks of equal length from one verb. `via` is the term before `end`, or -1 where that is the verb."""

    slots: Ints
    end: Ints
    via: Ints
    score: Floats
    compositional: np.ndarray


class DecayedPaths:
    """The exact maximum of sum(exp(-decay * i) * weight of the i-th edge), i counted from the verb and from 0.

    Paths are simple and undirected, have at most `max_edges` (up to 3) edges, hold a compositional edge and no negative
    one. Each is a walk from the verb plus one last edge into the noun, so the two halves are searched separately.
    """

    def __init__(self, index: Index, nouns: Sequence[int], *, decay: float, max_edges: int) -> None:
        self._index, self._nouns, self._max_edges = index, np.array(nouns, int), max_edges
        self._rates = np.exp(-decay * np.arange(3))
        self._owner, self._last = index.slots(self._nouns, ANY_STEP)
        # The terms next to any noun, renumbered from 0, are where the halves meet.
        meeting, self._meets_at = np.unique(index.neighbour[self._last], return_inverse=True)
        self._meeting = np.full(len(index), -1, np.int32)
        self._meeting[meeting] = np.arange(len(meeting))
        self._meetings = len(meeting)
        self._last_weight = index.weight[self._last].astype(float)
        self._last_compositional = IS_COMPOSITIONAL[index.step[self._last]]

    def search(self, verb: int) -> tuple[Floats, Ints]:
        """For each noun, the affinity (0 with no path) and the best path's slots, padded with -1."""
        scores, slots = np.zeros(len(self._nouns)), np.full((len(self._nouns), 3), -1)
        for length, walks in enumerate(self._walks(verb)):
            if not len(walks.end):
                continue
            chosen = np.where(
                self._last_compositional, self._best(walks, walks.score),
                self._best(walks, np.where(walks.compositional, walks.score, -np.inf)),
            )  # fmt: skip
            total = np.where(chosen >= 0, walks.score[chosen] + self._rates[length] * self._last_weight, -np.inf)
            best = best_of_each(self._owner, total, len(self._nouns))
            better = np.flatnonzero((best >= 0) & (total[best] > scores) & (self._nouns != verb))
            scores[better] = total[best[better]]
            slots[better, :length] = walks.slots[chosen[best[better]]]
            slots[better, length] = self._last[best[better]]
        return scores, slots

    def path(self, verb: int, slots: Ints) -> GraphPath:
        return GraphPath(self._index[verb], tuple(self._index.edge(slot) for slot in slots if slot >= 0))

    def _best(self, walks: Walks, score: Floats) -> Ints:
        """For each last edge, the best walk that meets it and has not been through its noun; else -1."""
        at = self._meeting[walks.end]
        best = best_of_each(at, score, self._meetings)
        others = np.where(walks.via == walks.via[best[at]], -np.inf, score)
        chosen = best[self._meets_at]
        revisits = (chosen >= 0) & (walks.via[chosen] == self._nouns[self._owner])
        chosen[revisits] = best_of_each(at, others, self._meetings)[self._meets_at[revisits]]
        return chosen

    def _walks(self, verb: int) -> Iterator[Walks]:
        """The walks of no, one and two edges that end next to a noun."""
        index = self._index
        _, first = index.slots([verb], ANY_STEP)
        yield self._meeting_walks(np.empty((1, 0), int), np.array([verb]), np.array([-1]))
        if self._max_edges > 1:
            yield self._meeting_walks(first[:, None], index.neighbour[first], np.full(len(first), -1))
        if self._max_edges > 2:
            parent, second = index.slots(index.neighbour[first], ANY_STEP)
            end = index.neighbour[second]
            onward = (end != verb) & (self._meeting[end] >= 0)
            before = first[parent[onward]]
            yield self._meeting_walks(np.column_stack([before, second[onward]]), end[onward], index.neighbour[before])

    def _meeting_walks(self, slots: Ints, end: Ints, via: Ints) -> Walks:
        kept = self._meeting[end] >= 0
        slots = slots[kept]
        score = self._index.weight[slots] @ self._rates[: slots.shape[1]]
        return Walks(slots, end[kept], via[kept], score, IS_COMPOSITIONAL[self._index.step[slots]].any(axis=1))
