"""Events as arrays. An event is one pixel's report that it has become brighter (ON) or darker (OFF)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int]
"""A sensor's width and height, in pixels."""


@dataclass(frozen=True, eq=False)
class Events:
    """A stream of events in time order, from a sensor of the given `size`.

    Times are microseconds from the recording's start. Pixels are counted from the top left.
    """

    t_us: NDArray[np.int64]
    x: NDArray[np.uint16]
    y: NDArray[np.uint16]
    on: NDArray[np.bool_]
    size: Size

    def __len__(self) -> int:
        return len(self.t_us)

    def __repr__(self) -> str:
        return f"Events({len(self):,} on {self.size[0]}x{self.size[1]})"

    def __getitem__(self, part: slice) -> "Events":
        return Events(self.t_us[part], self.x[part], self.y[part], self.on[part], self.size)

    def between(self, start_s: float, end_s: float) -> "Events":
        """Return the events from `start_s` up to, but not including, `end_s`. Their times are not shifted."""
        start, stop = np.searchsorted(self.t_us, (round(start_s * 1e6), round(end_s * 1e6)))
        return self[start:stop]

    @staticmethod
    def zeros(count: int, size: Size) -> "Events":
        """Return `count` OFF events at time zero, in the top left pixel."""
        return Events(
            t_us=np.zeros(count, np.int64),
            x=np.zeros(count, np.uint16),
            y=np.zeros(count, np.uint16),
            on=np.zeros(count, np.bool_),
            size=size,
        )

    @staticmethod
    def joined(parts: Sequence["Events"], size: Size) -> "Events":
        """Join streams that follow each other in time. No parts give an empty stream."""
        if not parts:
            return Events.zeros(0, size)
        return Events(
            t_us=np.concatenate([part.t_us for part in parts]),
            x=np.concatenate([part.x for part in parts]),
            y=np.concatenate([part.y for part in parts]),
            on=np.concatenate([part.on for part in parts]),
            size=size,
        )
