"""Gaze samples: as a file gives them, and as kgtool uses them."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from grounding.video.footage import TIME_TOLERANCE_S, Footage
from kgtool_support.errors import KgtoolError

Numbers = NDArray[np.float64]
Size = tuple[int, int]
Origin = Literal["top-left", "bottom-left", "centre", "center"]
Unit = Literal["fractions", "percent", "pixels"]
TimeUnit = Literal["s", "ms", "us", "ns"]
MAX_GAP_S = 0.25
"""A sample further than this from a moment says nothing about it. A blink is usually shorter than twice this."""


@dataclass(frozen=True)
class GazeOptions:
    """What a file does not say about itself. Each overrides what would be recognised."""

    origin: Origin | None = None
    """Where positions are measured from. From the centre, y points up, and fractions run from -1 to 1."""
    offset_s: float | None = None
    """Added to every sample's time. Even 0 settles where timestamps start that do not fit the video."""
    columns: str | None = None
    """For an unknown table, such as `time=t,x=gx,y=gy`: headings, or numbers from 1. `frame` may replace `time`."""
    time_unit: TimeUnit | None = None
    """The unit of the time column, in a plain table or a Tobii Pro Lab export."""
    rate_hz: float | None = None
    """The rows per second of a table with no time or frame column. Without it, such a table has one row a frame."""
    size: tuple[int, int] | None = None
    """The width and height of the picture that pixel positions refer to, if not the video. Percent is 100 by 100."""


@dataclass(frozen=True, eq=False)
class Scene:
    """What is known of the video that the gaze belongs to."""

    size: tuple[int, int] | None = None
    fps: float | None = None
    footage: Footage | None = None

    @classmethod
    def of(cls, footage: Footage) -> "Scene":
        """The scene of an opened video, with its mean frame rate. A still image has no frame rate."""
        fps = len(footage.frame_times_s) / footage.duration_s if footage.duration_s else None
        return cls(size=footage.size, fps=fps, footage=footage)

    def time_of(self, frames: Numbers) -> Numbers:
        """When each frame starts, in seconds. All are NaN if the scene has neither footage nor a frame rate.

        Frames beyond either end of the footage are extrapolated at its mean rate.
        """
        if self.footage is None:
            return frames / (self.fps or np.nan)
        frame_times_s = self.footage.frame_times_s
        existing = np.clip(np.nan_to_num(frames), 0, len(frame_times_s) - 1).astype(int)
        return frame_times_s[existing] + (frames - existing) / (self.fps or 1)

    def frame_at(self, times_s: Numbers) -> Numbers:
        """The frame on show at each time. It is NaN outside the footage, or with neither footage nor a frame rate."""
        if self.footage is None:
            return np.floor(times_s * (self.fps or np.nan) + TIME_TOLERANCE_S)
        is_during = (times_s >= 0) & (times_s <= self.footage.duration_s)
        return np.where(is_during, self.footage.frames_at(times_s), np.nan)


@dataclass(frozen=True, eq=False)
class Clock:
    """Where a file's samples fall in the video."""

    description: str
    """How that was worked out, in words for the user."""
    time_s: Numbers
    frame: Numbers | None = None
    """Each sample's frame number, or None if the frames are to be found from the times."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """One format's reading of a file, in the file's order. `x` and `y` are in `unit`, counted from `origin`."""

    format: str
    """The format's name, in words for the user."""
    clock: Clock
    x: Numbers
    y: Numbers
    unit: Unit | None
    """None if the file does not say."""
    size: Size | None = None
    """The picture that pixels are of, if the file or its format states it."""
    usable: NDArray[np.bool_] | bool = True
    """Which samples the tracker trusts. True stands for all of them."""
    origin: Origin | None = "top-left"
    """None if the file does not say."""
    fixation: Numbers | None = None
    """The tracker's id for each sample's fixation, and NaN between fixations. None if the format has no such ids."""


@dataclass(frozen=True, eq=False)
class Gaze:
    """A file's samples in time order, on the video's clock.

    `x` and `y` are fractions of the frame from its top left. Whatever is unknown is NaN. At least one sample is valid.
    """

    path: Path
    summary: str
    """One line that tells the user how the file was read."""
    time_s: Numbers = field(repr=False)
    frame: Numbers = field(repr=False)
    x: Numbers = field(repr=False)
    y: Numbers = field(repr=False)
    valid: NDArray[np.bool_] = field(repr=False)
    fixation: Numbers | None = field(repr=False)
    """The tracker's id for each sample's fixation, and NaN between fixations. None if it gives no fixation."""

    def at(self, times_s: Numbers) -> Numbers:
        """For each time, the `x, y` of the nearest valid sample, or NaN if there is none within `MAX_GAP_S`.

        A time halfway between two samples gets the earlier one.
        """
        sample_times_s = self.time_s[self.valid]
        points = np.column_stack([self.x, self.y])[self.valid]
        midpoints_s = (sample_times_s[1:] + sample_times_s[:-1]) / 2
        nearest = np.searchsorted(midpoints_s, times_s)
        is_near = np.abs(sample_times_s[nearest] - times_s) <= MAX_GAP_S
        return np.where(is_near[:, None], points[nearest], np.nan)

    def to_rows(self) -> list[dict[str, float | int | bool | None]]:
        """One row for each sample, valid or not, rounded to six decimals. An unknown frame is None."""
        columns = {
            "time_s": self.time_s.round(6).tolist(),
            "frame": [None if math.isnan(frame) else int(frame) for frame in self.frame.tolist()],
            "x": self.x.round(6).tolist(),
            "y": self.y.round(6).tolist(),
            "valid": self.valid.tolist(),
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def check_overlap(self, footage: Footage) -> None:
        """Raise `KgtoolError` unless some valid sample falls within the footage."""
        times_s = self.time_s[self.valid]
        is_during = (times_s >= 0) & (times_s <= footage.duration_s)
        if not is_during.any():
            raise KgtoolError(
                f"{self.path}: the gaze ({times_s[0]:.1f} to {times_s[-1]:.1f} s) does not overlap {footage.path.name} "
                f"(0 to {footage.duration_s:.1f} s). Check that they belong together, or pass --gaze-offset."
            )
