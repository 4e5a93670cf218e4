"""Scores, as plain functions of labels. Shares are from 0 to 1."""

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby

import numpy as np

from kgtool_support.arrays import Floats, Ints

Stretch = tuple[float, float, Hashable]
"""Start, end and label."""
FRAME_S = 0.04
RESAMPLES = 1000


def macro(correct: np.ndarray, classes: Ints) -> float:
    """The mean over classes of each one's accuracy."""
    counts = np.bincount(classes)
    return float(np.mean(np.bincount(classes, correct)[counts > 0] / counts[counts > 0]))


def bootstrap(score: Callable[[Ints], float], rows: int, seed: int = 0) -> tuple[float, float]:
    """A 95% interval for the score of some rows, by resampling them."""
    rng = np.random.default_rng(seed)
    low, high = np.percentile([score(rng.integers(rows, size=rows)) for _ in range(RESAMPLES)], [2.5, 97.5])
    return float(low), float(high)


def calibration_error(confidence: Floats, correct: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error, over bins of equal width."""
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(place, confidence - correct)).sum() / len(confidence))


def average_precision(scores: Floats, relevant: np.ndarray) -> float:
    """The mean precision at each relevant item, as Charades' evaluation has it; tied items count as one block."""
    descending = np.sort(-scores)
    hits = np.sort(-scores[relevant])
    return float(np.mean(np.searchsorted(hits, hits, "right") / np.searchsorted(descending, hits, "right")))


def mean_average_precision(scores: Floats, relevant: np.ndarray) -> float:
    """Videos by classes. As in Charades, a video with no class ranks last, and a class with no video is left out."""
    scores = np.where(relevant.any(axis=1, keepdims=True), scores, -np.inf)
    return float(
        np.mean([average_precision(*column) for column in zip(scores.T, relevant.T, strict=True) if column[1].any()])
    )


def sampled(stretches: Sequence[Stretch], start_s: float, end_s: float) -> list[Hashable]:
    """The label at each frame's time, None where there is none. Of two that overlap, the later one counts."""
    times = np.arange(start_s + FRAME_S / 2, end_s, FRAME_S)
    labels: list[Hashable] = [None] * len(times)
    for start, end, label in sorted(stretches, key=lambda stretch: stretch[:2]):
        first, last = np.searchsorted(times, (start, end))
        labels[first:last] = [label] * (last - first)
    return labels


def runs_of(frames: Sequence[Hashable]) -> list[Stretch]:
    """Unbroken runs of one label, in frames, without the idle ones."""
    runs, start = [], 0
    for label, members in groupby(frames):
        runs.append((start, start := start + len(list(members)), label))
    return [(float(first), float(last), label) for first, last, label in runs if label is not None]


def edit_score(predicted: Sequence[Stretch], true: Sequence[Stretch]) -> float:
    """One less the Levenshtein distance between the orders of labels, over the longer one's length."""
    steps = distances = np.arange(len(true) + 1)
    for count, (_, _, label) in enumerate(predicted, 1):
        differs = np.array([label != other for _, _, other in true], int)
        distances = np.append(count, np.minimum(distances[1:] + 1, distances[:-1] + differs))
        distances = np.minimum.accumulate(distances - steps) + steps
    return 1 - float(distances[-1]) / max(len(predicted), len(true), 1)


def overlaps(first: Sequence[Stretch], second: Sequence[Stretch]) -> Floats:
    """Intersection over union of each stretch of one list with each of another; 1 for the same instant."""
    a, b = (np.array([stretch[:2] for stretch in side], float).reshape(-1, 2) for side in (first, second))
    shared = np.minimum(a[:, 1, None], b[:, 1]) - np.maximum(a[:, 0, None], b[:, 0])
    whole = np.maximum(a[:, 1, None], b[:, 1]) - np.minimum(a[:, 0, None], b[:, 0])
    return np.divide(np.maximum(shared, 0), whole, out=np.ones_like(whole), where=whole > 0)


def segment_hits(predicted: Sequence[Stretch], true: Sequence[Stretch], threshold: float) -> int:
    """How many true segments are the best overlap, by at least `threshold`, of a prediction with their label."""
    if not predicted or not true:
        return 0
    same = np.array([[one[2] == other[2] for other in true] for one in predicted])
    overlap = overlaps(predicted, true) * same
    return len(set(overlap.argmax(axis=1)[overlap.max(axis=1) >= threshold].tolist()))


def cohens_kappa(confusion: np.ndarray) -> float:
    total = confusion.sum()
    observed, chance = np.trace(confusion) / total, confusion.sum(axis=0) @ confusion.sum(axis=1) / total**2
    return 1.0 if chance == 1 else float((observed - chance) / (1 - chance))
