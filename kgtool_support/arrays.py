"""Array types, and the few vectorised operations that several packages need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[Any]  # Not np.floating: numpy's own hints lose track of dtypes too often.


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every number of every range, after the position of the range that it came from.

    >>> [part.tolist() for part in ranges(np.array([5, 0]), np.array([7, 1]))]
    [[0, 0, 1], [5, 6, 0]]
    """
    counts = stops - starts
    owner = np.repeat(np.arange(len(starts)), counts)
    return owner, np.arange(len(owner)) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


def matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The positions of every pair of equal numbers.

    >>> [part.tolist() for part in matches(np.array([7, 3]), np.array([3, 7, 3]))]
    [[0, 1, 1], [1, 0, 2]]
    """
    order = np.argsort(right, kind="stable")
    ordered = right[order]
    owner, found = ranges(np.searchsorted(ordered, left), np.searchsorted(ordered, left, "right"))
    return owner, order[found]


def unit_rows(matrix: Floats) -> Floats:
    """Rows of length 1; zero rows stay zero."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-9)


def best_of_each(groups: Ints, scores: Floats, size: int) -> Ints:
    """For each group below `size`, the position of its first highest score; -1 where it has no finite one."""
    highest = np.full(size, np.finfo(scores.dtype).min, scores.dtype)
    np.maximum.at(highest, groups, scores)
    winners = np.flatnonzero(scores == highest[groups])[::-1]
    best = np.full(size, -1)
    best[groups[winners]] = winners
    return best
