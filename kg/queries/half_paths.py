"""Paths that lead away from a label. One from a verb and one from a noun that end at the same term join the two."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from kg.edges import Edge
from kg.index.index import Index, step_table
from kg.queries.inheritance import Reach, spelling_edge, trust
from kg.relations import POSITIVE
from kgtool_support.arrays import Floats, Ints

MIN_STRENGTH_FOR_NEIGHBOURS = 0.75
"""Loose relations are followed only from terms that a label reaches at least this strongly."""


class HalfPaths(NamedTuple):
    """A table, held as columns, of paths from labels to the terms at which they may meet other paths.

    Each goes from a label to a row of its `Reach`, then perhaps over one more edge, and then perhaps through a phrase
    to that phrase's first word: from `spoon` over `UsedFor` to `stirring_soup`, and so to `stirring`.
    """

    row: Ints
    """The row of the `Reach` that the path extends."""
    slot: Ints
    """The slot of the further edge, or -1 if there is none."""
    phrase: Ints
    """The phrase that the path goes through, or -1 if there is none."""
    end: Ints
    strength: Floats

    @classmethod
    def of(
        cls, *, row: Ints, end: Ints, strength: Floats, slot: Ints | None = None, phrase: Ints | None = None
    ) -> HalfPaths:
        """Build a table of paths, which have no further edge or no phrase if that column is left out."""
        absent = np.full(len(row), -1)
        return cls(
            row=row,
            slot=absent if slot is None else slot,
            phrase=absent if phrase is None else phrase,
            end=end,
            strength=strength,
        )

    @classmethod
    def concatenate(cls, *tables: HalfPaths) -> HalfPaths:
        """Return the paths of all the tables, in the order given."""
        return cls._make(np.concatenate(columns) for columns in zip(*tables, strict=True))

    def select(self, selection: np.ndarray) -> HalfPaths:
        """Return the paths that a mask, or an array of positions, picks out."""
        return HalfPaths._make(column[selection] for column in self)

    def sorted_by_end(self) -> HalfPaths:
        """Return the paths in order of `end`, for binary search. Those with no end or no strength are dropped."""
        usable = self.select((self.end >= 0) & (self.strength > 0))
        return usable.select(np.argsort(usable.end, kind="stable"))

    def edges(self, index: Index, reached: Reach, position: int) -> list[Edge]:
        """Return the edges of one path, from its label on. `reached` must be the table that these paths extend."""
        row = self.row[position]
        slot = self.slot[position]
        phrase = self.phrase[position]
        edges = reached.edges(index, row)
        if slot >= 0:
            edges.append(index.edge(slot))
        elif phrase >= 0:  # No edge leads to the phrase, so the path enters it by one of its words.
            edges.append(spelling_edge(index, phrase, "HasWord", reached.term[row]))
        if phrase >= 0:
            edges.append(spelling_edge(index, phrase, "HasWord", self.end[position]))
        return edges


def paths_to_reached_terms(reached: Reach) -> HalfPaths:
    """Return a path for each row of `reached`, which ends at that row's term."""
    return HalfPaths.of(row=np.arange(len(reached.term)), end=reached.term, strength=reached.strength)


def paths_to_neighbours(index: Index, reached: Reach) -> HalfPaths:
    """Return the paths to strongly reached terms, and one step beyond them over any positive relation.

    That step is divided by the geometric mean of its ends' degrees, which keeps hubs from relating everything.
    """
    close = paths_to_reached_terms(reached).select(reached.strength >= MIN_STRENGTH_FOR_NEIGHBOURS)
    position, slot = index.slots(close.end, step_table(POSITIVE))
    neighbour = index.neighbour[slot]
    mean_degree = np.sqrt((index.degree(close.end) + 1.0)[position] * index.degree(neighbour))
    strength = close.strength[position] * trust(index, slot) / mean_degree
    beyond = HalfPaths.of(row=close.row[position], slot=slot, end=neighbour, strength=strength)
    return HalfPaths.concatenate(close, beyond)
