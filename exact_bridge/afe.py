"""Adaptive Fine-grained Event (AFE) frames, from ExACT's section 3.1: halve a stream until its halves look alike.

The paper's N_min, the number of events at which halving stops, is `min_events` here. Its Δ is `threshold`.
"""

from dataclasses import dataclass
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from exact_bridge import kernels
from exact_bridge.events import Events
from kgtool_support.arrays import Ints

Measure = Literal["paper", "code"]
"""Whose difference rate is used: the paper's eq. 1, or the one in its authors' code."""
Method = Literal["afe", "count", "time"]
"""How a stream is cut: adaptively, into frames with equally many events, or into frames of equal length."""


class AfeSettings(NamedTuple):
    """The two numbers that the paper tunes for each data set."""

    threshold: float
    min_events: int


PUBLISHED = {
    "paf": AfeSettings(threshold=0.5, min_events=100_000),
    "seact": AfeSettings(threshold=0.4, min_events=100_000),
    "hardvs": AfeSettings(threshold=0.0, min_events=150_000),
    "dvs128": AfeSettings(threshold=0.3, min_events=15_000),
}
"""The settings in the authors' code, by data set."""
AUTHORS_RATE_FACTOR = 3
"""The authors' code gives three times the rate of eq. 1, and their thresholds assume that it does."""
MIN_EVENTS_PER_PIXEL = 0.02
"""With fewer events than this for each pixel, a frame shows only noise."""


@dataclass(frozen=True)
class Framing:
    """How a stream of events is cut into at most `max_frames` frames.

    `measure`, `threshold` and `min_events` apply only to AFE. Where either number is None, it is taken from the stream.
    """

    method: Method = "afe"
    measure: Measure = "paper"
    threshold: float | None = None
    min_events: int | None = None
    max_frames: int = 8

    @classmethod
    def published(cls, data_set: str) -> "Framing":
        """Return the authors' settings for a data set in `PUBLISHED`, or the defaults for "auto"."""
        if data_set == "auto":
            return cls()
        threshold, min_events = PUBLISHED[data_set]
        return cls(method="afe", measure="code", threshold=threshold, min_events=min_events, max_frames=16)

    def cuts(self, events: Events) -> Ints:
        """Return the index of each frame's first event, and then the number of events.

        There is always a frame, even for an empty stream. If AFE finds more than `max_frames`, neighbours are merged,
        so no event is dropped.
        """
        if self.method == "count":
            return _evenly_spaced(len(events), self.max_frames + 1)
        if self.method == "time":
            first_us, last_us = events.t_us[[0, -1]] if len(events) else (0, 0)
            return np.searchsorted(events.t_us, np.linspace(first_us, last_us + 1, self.max_frames + 1))
        cuts = adaptive_cuts(events, self.threshold, self.min_events or self._default_min_events(events), self.measure)
        return cuts[_evenly_spaced(len(cuts) - 1, min(len(cuts), self.max_frames + 1))]

    def _default_min_events(self, events: Events) -> int:
        width, height = events.size
        equal_share = ceil(len(events) / self.max_frames)
        above_noise = int(MIN_EVENTS_PER_PIXEL * (width * height))
        return max(equal_share, above_noise, 1)


def difference_rate(first: np.ndarray, second: np.ndarray, events: int, measure: Measure) -> float:
    """Eq. 1: return R, which says how much the two halves of a stream of `events` events differ.

    `first` and `second` are the halves' count images, as `kernels.count` gives them. The "code" measure follows the
    authors' code, which first removes specks from each image.
    """
    if measure == "paper":
        return kernels.difference(first, second) / (events / 2)
    return AUTHORS_RATE_FACTOR * kernels.difference(kernels.opened(first), kernels.opened(second)) / (events / 2)


def adaptive_cuts(events: Events, threshold: float | None, min_events: int, measure: Measure = "paper") -> Ints:
    """Return the index at which each of AFE's frames starts, and then the number of events.

    A stretch stays one frame if its difference rate is at most `threshold`. Otherwise it is halved, and the halves are
    tested in turn unless they are down to `min_events`. A `threshold` of None means half of the whole stream's rate.
    """
    rates = _difference_rates(events, min_events, measure)
    limit = rates.get((0, len(events)), 0) / 2 if threshold is None else threshold

    def frame_starts(start: int, stop: int) -> list[int]:
        if rates.get((start, stop), 0) <= limit:
            return [start]
        middle = (start + stop) // 2
        return frame_starts(start, middle) + frame_starts(middle, stop)

    return np.array([*frame_starts(0, len(events)), len(events)])


def _difference_rates(events: Events, min_events: int, measure: Measure) -> dict[tuple[int, int], float]:
    """Return the rate of every stretch that may be halved, by its start and stop.

    Each event is counted once, at a leaf of the tree of halves, and the counts are summed upwards. Recounting at every
    level would cost ten times as much.
    """
    rates: dict[tuple[int, int], float] = {}

    def count_image(start: int, stop: int, *, is_leaf: bool) -> np.ndarray:
        if is_leaf:
            return kernels.count(events.x[start:stop], events.y[start:stop], events.on[start:stop], *events.size)
        middle = (start + stop) // 2
        halves_are_leaves = (stop - start) / 2 <= min_events
        first = count_image(start, middle, is_leaf=halves_are_leaves)
        second = count_image(middle, stop, is_leaf=halves_are_leaves)
        rates[start, stop] = difference_rate(first, second, stop - start, measure)
        first += second
        return first

    if len(events) > 1:
        count_image(0, len(events), is_leaf=False)
    return rates


def _evenly_spaced(last: int, count: int) -> Ints:
    return np.linspace(0, last, count).round().astype(int)
