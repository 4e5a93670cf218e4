"""Array types, and the few vectorised operations that several packages need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[Any]  # Not np.floating: numpy's own hints lose track of dtypes too often.

MIN_LENGTH = 1e-9  # Keeps a row of zeros from being divided by zero.


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Concatenate `range(start, stop)` for every pair, without a Python loop.

    Returns two arrays of one length: the index of the range that each number came from, and the numbers. A range may
    be empty, but no stop may be below its start.

    >>> [part.tolist() for part in ranges(np.array([5, 0]), np.array([7, 1]))]
    [[0, 0, 1], [5, 6, 0]]
    """
    lengths = stops - starts
    range_indices = np.repeat(np.arange(len(starts)), lengths)
    output_starts = np.cumsum(lengths) - lengths
    return range_indices, np.arange(len(range_indices)) + np.repeat(starts - output_starts, lengths)


def matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Return the indices `i` and `j` of every pair with `left[i] == right[j]`, sorted by `i` and then by `j`.

    >>> [part.tolist() for part in matches(np.array([7, 3]), np.array([3, 7, 3]))]
    [[0, 1, 1], [1, 0, 2]]
    """
    order = np.argsort(right, kind="stable")
    sorted_right = right[order]
    starts = np.searchsorted(sorted_right, left, side="left")
    stops = np.searchsorted(sorted_right, left, side="right")
    left_indices, sorted_indices = ranges(starts, stops)
    return left_indices, order[sorted_indices]


def unit_rows(matrix: Floats) -> Floats:
    """Scale each vector along the last axis to length 1. A vector of zeros stays zero."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), MIN_LENGTH)


def best_of_each(groups: Ints, scores: Floats, size: int) -> Ints:
    """Return the index of the highest score in each of the groups 0 to `size - 1`.

    `groups[i]` is the group of `scores[i]`. A tie goes to the lower index. A group gets -1 if it has no score, or
    only scores of minus infinity.

    >>> best_of_each(np.array([0, 0, 0, 2]), np.array([1.0, 3.0, 3.0, -np.inf]), 3).tolist()
    [1, -1, -1]
    """
    highest = np.full(size, np.finfo(scores.dtype).min, scores.dtype)
    np.maximum.at(highest, groups, scores)
    winners = np.flatnonzero(scores == highest[groups])[::-1]  # Reversed, so that the lowest index is assigned last.
    best = np.full(size, -1)
    best[groups[winners]] = winners
    return best
