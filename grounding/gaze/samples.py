"""Gaze samples: as a file gives them, and as kgtool uses them."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from grounding.video.footage import Footage
from kgtool_support.errors import KgtoolError

Numbers = NDArray[np.float64]
Origin = Literal["top-left", "bottom-left"]
TimeUnit = Literal["s", "ms", "us", "ns"]
MAX_GAP_S = 0.25
"""A sample further than this from a moment says nothing about it. A blink is usually shorter than twice this."""


@dataclass(frozen=True)
class GazeOptions:
    """What a file does not say about itself. Each overrides what would be recognised."""

    origin: Origin | None = None
    offset_s: float = 0.0
    """Added to every sample's time."""
    columns: str | None = None
    """For an unknown table, such as `time=t,x=gx,y=gy`: headings, or numbers from 1. `frame` may replace `time`."""
    time_unit: TimeUnit | None = None
    rate_hz: float | None = None
    """For a table with no time or frame; otherwise it has one row a frame."""
    size: tuple[int, int] | None = None
    """The picture that pixel positions refer to, if it is not the video."""


@dataclass(frozen=True, eq=False)
class Scene:
    """What is known of the video that the gaze belongs to."""

    size: tuple[int, int] | None = None
    fps: float | None = None
    footage: Footage | None = None

    @classmethod
    def of(cls, footage: Footage) -> "Scene":
        return cls(
            footage.size, len(footage.frame_times_s) / footage.duration_s if footage.duration_s else None, footage
        )

    def time_of(self, frames: Numbers) -> Numbers:
        if self.footage is None:
            return frames / (self.fps or np.nan)
        times = self.footage.frame_times_s
        inside = np.clip(np.nan_to_num(frames), 0, len(times) - 1).astype(int)
        return times[inside] + (frames - inside) / (self.fps or 1)

    def frame_at(self, times_s: Numbers) -> Numbers:
        if self.footage is None:
            return np.floor(times_s * (self.fps or np.nan) + 1e-6)
        return np.where((times_s >= 0) & (times_s <= self.footage.duration_s), self.footage.frames_at(times_s), np.nan)


@dataclass(frozen=True, eq=False)
class Samples:
    """One format's reading of a file. `x` and `y` are fractions, counted from `origin`."""

    format: str
    clock: str
    time_s: Numbers
    x: Numbers
    y: Numbers
    usable: NDArray[np.bool_] | bool = True
    origin: Origin | None = "top-left"
    """None if the file does not say."""
    frame: Numbers | None = None
    fixation: Numbers | None = None
    """The tracker's number for the fixation that a sample is part of; else NaN."""


@dataclass(frozen=True, eq=False)
class Gaze:
    """In time order. `x` and `y` are fractions of the frame from its top left; what is unknown is NaN."""

    path: Path
    summary: str
    time_s: Numbers = field(repr=False)
    frame: Numbers = field(repr=False)
    x: Numbers = field(repr=False)
    y: Numbers = field(repr=False)
    valid: NDArray[np.bool_] = field(repr=False)
    fixation: Numbers | None = field(repr=False)

    def at(self, times_s: Numbers) -> Numbers:
        """For each time, the `x, y` of the nearest usable sample; NaN if there is none within `MAX_GAP_S`."""
        times, points = self.time_s[self.valid], np.column_stack([self.x, self.y])[self.valid]
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, times_s)
        return np.where((np.abs(times[nearest] - times_s) <= MAX_GAP_S)[:, None], points[nearest], np.nan)

    def to_rows(self) -> list[dict[str, float | int | bool | None]]:
        frames = [None if math.isnan(frame) else int(frame) for frame in self.frame.tolist()]
        time_s, x, y = (column.round(6).tolist() for column in (self.time_s, self.x, self.y))
        rows = zip(time_s, frames, x, y, self.valid.tolist(), strict=True)
        return [dict(zip(("time_s", "frame", "x", "y", "valid"), row, strict=True)) for row in rows]

    def check_overlap(self, footage: Footage) -> None:
        times = self.time_s[self.valid]
        if not ((times >= 0) & (times <= footage.duration_s)).any():
            raise KgtoolError(
                f"{self.path}: the gaze ({times[0]:.1f} to {times[-1]:.1f} s) does not overlap {footage.path.name} "
                f"(0 to {footage.duration_s:.1f} s). Check that they belong together, or pass --gaze-offset."
            )
