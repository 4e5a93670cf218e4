"""Adaptive Fine-grained Event frames (ExACT section 3.1): halve a stream until its halves look alike."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from exact_bridge import kernels
from exact_bridge.events import Events
from kgtool_support.arrays import Ints

Measure = Literal["paper", "code"]
Method = Literal["afe", "count", "time"]
DataSet = Literal["auto", "paf", "seact", "hardvs", "dvs128"]
PUBLISHED = {"paf": (0.5, 100_000), "seact": (0.4, 100_000), "hardvs": (0.0, 150_000), "dvs128": (0.3, 15_000)}
"""The threshold and N_min of the authors' code."""
SPARSEST = 0.02
"""With fewer events than this for each pixel, a frame shows only noise."""


@dataclass(frozen=True)
class Framing:
    """With no `threshold` or `min_events`, each is taken from the stream itself."""

    method: Method = "afe"
    measure: Measure = "paper"
    threshold: float | None = None
    min_events: int | None = None
    max_frames: int = 8

    @classmethod
    def published(cls, data_set: str) -> "Framing":
        return cls() if data_set == "auto" else cls("afe", "code", *PUBLISHED[data_set], max_frames=16)

    def cuts(self, events: Events) -> Ints:
        """Where each frame starts, then the end. Past `max_frames`, neighbours are merged: no event is dropped."""
        if self.method == "count":
            return np.linspace(0, len(events), self.max_frames + 1).round().astype(int)
        if self.method == "time":
            first, last = events.t_us[[0, -1]] if len(events) else (0, 0)
            return np.searchsorted(events.t_us, np.linspace(first, last + 1, self.max_frames + 1))
        pixels = events.size[0] * events.size[1]
        min_events = self.min_events or max(-(-len(events) // self.max_frames), int(SPARSEST * pixels), 1)
        cuts = adaptive_cuts(events, self.threshold, min_events, self.measure)
        return cuts[np.linspace(0, len(cuts) - 1, min(len(cuts), self.max_frames + 1)).round().astype(int)]


def adaptive_cuts(events: Events, threshold: float | None, min_events: int, measure: Measure = "paper") -> Ints:
    """Halves whose difference rate is at most `threshold` stay one frame; others are halved down to `min_events`.

    With no threshold, it is half of the whole stream's rate. Each event is counted once, at a leaf, and the counts are
    summed upwards: recounting at every level would cost ten times as much.
    """
    rates: dict[tuple[int, int], float] = {}

    def counted(start: int, stop: int, *, leaf: bool) -> np.ndarray:
        if leaf:
            return kernels.count(events.x[start:stop], events.y[start:stop], events.on[start:stop], *events.size)
        middle, last = (start + stop) // 2, (stop - start) / 2 <= min_events
        first, second = counted(start, middle, leaf=last), counted(middle, stop, leaf=last)
        rates[start, stop] = difference_rate(first, second, stop - start, measure)
        first += second
        return first

    def starts(start: int, stop: int) -> list[int]:
        if rates.get((start, stop), 0) <= limit:
            return [start]
        return starts(start, middle := (start + stop) // 2) + starts(middle, stop)

    if len(events) > 1:
        counted(0, len(events), leaf=False)
    limit = rates.get((0, len(events)), 0) / 2 if threshold is None else threshold
    return np.array([*starts(0, len(events)), len(events)])


def difference_rate(first: np.ndarray, second: np.ndarray, events: int, measure: Measure) -> float:
    """Eq. 1, from two count images with a plane for each polarity. The authors' code also opens each, and triples R."""
    if measure == "paper":
        return kernels.difference(first, second) / (events / 2)
    return 3 * kernels.difference(kernels.opened(first), kernels.opened(second)) / (events / 2)
