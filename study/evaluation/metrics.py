"""Scores, as plain functions of labels. Shares run from 0 to 1."""

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein

from kgtool_support.arrays import Floats, Ints

Stretch = tuple[float, float, Hashable]
"""The start, the end and the label of a segment."""
FRAME_S = 0.04
"""Labels are compared 25 times a second, whatever the frame rate of the video."""
RESAMPLES = 1000


def macro(correct: np.ndarray, classes: Ints) -> float:
    """Return the mean of the classes' accuracies, leaving out classes that have no case.

    `classes` holds the true class of each case, numbered from 0. This is scikit-learn's balanced accuracy, without
    the checks of its input that would make a bootstrap some eighty times slower.
    """
    cases = np.bincount(classes)
    hits = np.bincount(classes, weights=correct)
    present = cases > 0
    return float(np.mean(hits[present] / cases[present]))


def bootstrap(score: Callable[[Ints], float], rows: int, seed: int = 0) -> tuple[float, float]:
    """Return the 95% percentile interval of a score over `rows` cases, by resampling them with replacement.

    `score` is given the indices of each resample.
    """
    rng = np.random.default_rng(seed)
    scores = [score(rng.integers(rows, size=rows)) for _ in range(RESAMPLES)]
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(low), float(high)


def calibration_error(confidence: Floats, correct: np.ndarray, bins: int = 10) -> float:
    """Return the expected calibration error over bins of equal width. A confidence of 1 falls in the last bin."""
    bin_indices = np.minimum((confidence * bins).astype(int), bins - 1)
    overconfidence_by_bin = np.bincount(bin_indices, weights=confidence - correct)
    return float(np.abs(overconfidence_by_bin).sum() / len(confidence))


def mean_average_precision(scores: Floats, relevant: np.ndarray) -> float:
    """Return the mean over classes of the average precision of ranking the videos by their scores.

    Both arrays are videos by classes, and the scores must be finite. Videos with equal scores count as one block.
    As in Charades' evaluation, a video with no class ranks last, and a class with no video is left out.
    """
    from sklearn.metrics import average_precision_score

    has_a_class = relevant.any(axis=1, keepdims=True)
    scores = np.where(has_a_class, scores, scores.min() - 1)
    classes = np.flatnonzero(relevant.any(axis=0))
    return float(np.mean([average_precision_score(relevant[:, column], scores[:, column]) for column in classes]))


def sampled(stretches: Sequence[Stretch], start_s: float, end_s: float) -> list[Hashable]:
    """Return the label at the middle of each frame from `start_s` to `end_s`, or None where there is none.

    Where two stretches overlap, the one that starts later counts.
    """
    times = np.arange(start_s + FRAME_S / 2, end_s, FRAME_S)
    labels: list[Hashable] = [None] * len(times)
    for start, end, label in sorted(stretches, key=lambda stretch: stretch[:2]):
        first, last = np.searchsorted(times, (start, end))
        labels[first:last] = [label] * (last - first)
    return labels


def runs_of(frames: Sequence[Hashable]) -> list[Stretch]:
    """Return each unbroken run of one label, with its times in frames. Idle frames, labelled None, are left out.

    >>> runs_of(["cut", "cut", None, "pour"])
    [(0.0, 2.0, 'cut'), (3.0, 4.0, 'pour')]
    """
    runs: list[Stretch] = []
    start = 0.0
    for label, run in groupby(frames):
        end = start + len(list(run))
        if label is not None:
            runs.append((start, end, label))
        start = end
    return runs


def edit_score(predicted: Sequence[Stretch], true: Sequence[Stretch]) -> float:
    """Return 1 minus the Levenshtein distance between two sequences of labels, as a share of the longer one's length.

    Times are ignored. Two empty sequences score 1.
    """
    return Levenshtein.normalized_similarity(_labels(predicted), _labels(true))


def overlaps(first: Sequence[Stretch], second: Sequence[Stretch]) -> Floats:
    """Return the intersection over union of each stretch of `first` (rows) with each of `second` (columns).

    Labels are ignored. Two stretches of no length at the same instant overlap by 1.
    """
    first_starts, first_ends = _starts_and_ends(first)
    second_starts, second_ends = _starts_and_ends(second)
    intersection = np.minimum.outer(first_ends, second_ends) - np.maximum.outer(first_starts, second_starts)
    union = np.maximum.outer(first_ends, second_ends) - np.minimum.outer(first_starts, second_starts)
    return np.divide(np.maximum(intersection, 0), union, out=np.ones_like(union), where=union > 0)


def segment_hits(predicted: Sequence[Stretch], true: Sequence[Stretch], threshold: float) -> int:
    """Return the number of true positives for the segmental F1 score.

    Each prediction hits the true segment of its label that it overlaps most, if their intersection over union is at
    least `threshold`. A true segment counts once, however many predictions hit it.
    """
    if not predicted or not true:
        return 0
    true_labels = _labels(true)
    same_label = np.array([[label == true_label for true_label in true_labels] for label in _labels(predicted)])
    overlap = np.where(same_label, overlaps(predicted, true), 0)
    best_match = overlap.argmax(axis=1)
    is_hit = overlap.max(axis=1) >= threshold
    return len(np.unique(best_match[is_hit]))


def cohens_kappa(confusion: np.ndarray) -> float:
    """Return Cohen's kappa for a square matrix of counts, which must not all be zero.

    If both sides only ever give one and the same label, they agree fully, and the result is 1. scikit-learn gives NaN.
    """
    return kappa_from_totals(np.trace(confusion), confusion.sum(axis=1), confusion.sum(axis=0))


def kappa_from_totals(agreed: float, first_totals: np.ndarray, second_totals: np.ndarray) -> float:
    """Return `cohens_kappa` from the sums of a matrix's diagonal, its rows and its columns."""
    total = first_totals.sum()
    observed = agreed / total
    by_chance = (first_totals / total) @ (second_totals / total)
    if by_chance == 1:
        return 1.0
    return float((observed - by_chance) / (1 - by_chance))


def _labels(stretches: Sequence[Stretch]) -> list[Hashable]:
    return [label for _, _, label in stretches]


def _starts_and_ends(stretches: Sequence[Stretch]) -> tuple[Floats, Floats]:
    starts = np.array([start for start, _, _ in stretches], float)
    ends = np.array([end for _, end, _ in stretches], float)
    return starts, ends
