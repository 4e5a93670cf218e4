"""From a table's columns to fractions of the frame and seconds of the video."""

import re
from array import array
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grounding.gaze.samples import GazeOptions, Numbers, Scene, TimeUnit
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table

SECONDS_PER_UNIT: dict[TimeUnit, float] = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
UNIT_SPELLINGS: dict[str, TimeUnit] = {
    "s": "s",
    "sec": "s",
    "seconds": "s",
    "ms": "ms",
    "msec": "ms",
    "us": "us",
    "μs": "us",
    "ns": "ns",
}
MIN_CONFIDENCE = 0.6
"""The usual threshold for Pupil's confidence, which runs from 0 to 1."""
MAX_TRACKER_STEP_S = 0.4
"""An eye tracker's samples are closer together than this."""
OVERRUN_FACTOR = 1.1
"""Times in seconds may span this many times the video's length, since the tracker can run on after the camera."""
SPARSE_STEP_S = 3
SPARSE_ROWS = 100
"""With no video to compare with, a table of fewer rows than this, under `SPARSE_STEP_S` apart, is in seconds."""


def read_columns(table: Table, *names: str) -> list[Numbers]:
    """Read whole columns as numbers. One that the table lacks is all NaN. A table with no row raises `KgtoolError`."""
    values = array("d", chain.from_iterable(table.number_rows(*names)))
    if not values:
        raise KgtoolError(f"{table.path}: there is no sample under the header.")
    return list(np.array(values).reshape(-1, len(names)).T)


def first_matching(columns: Sequence[str], *patterns: str) -> str | None:
    """The column that wholly matches the earliest of some regular expressions, or None if none matches.

    >>> first_matching(["index", "world_index"], "world_.*", "index")
    'world_index'
    """
    for pattern in patterns:
        for column in columns:
            if re.fullmatch(pattern, column):
                return column
    return None


def is_confident(confidence: Numbers) -> NDArray[np.bool_]:
    """Which samples the tracker trusts. A sample with no confidence (NaN) is trusted."""
    return np.isnan(confidence) | (confidence >= MIN_CONFIDENCE)


def to_fractions(path: Path, x: Numbers, y: Numbers, size: tuple[float, float] | None) -> tuple[Numbers, Numbers]:
    """Turn pixels into fractions of a picture's width and height. Raises `KgtoolError` if `size` is None."""
    if size is None:
        raise KgtoolError(f"{path}: positions are in pixels, of a picture of unknown size. Give --video or --size WxH.")
    width, height = size
    return x / width, y / height


def to_seconds(column: str, timestamps: Numbers, scene: Scene, options: GazeOptions) -> tuple[Numbers, TimeUnit]:
    """The timestamps in seconds, and the unit that they were in.

    The unit is the one in `options`, else the one that ends the column's name, else a guess from the values.
    """
    last_word = column.rpartition("_")[2]
    unit = options.time_unit or UNIT_SPELLINGS.get(last_word) or _likely_unit(timestamps, scene)
    return timestamps * SECONDS_PER_UNIT[unit], unit


def typical_step(timestamps: Numbers) -> float:
    """The median difference between successive distinct timestamps, ignoring NaN. It is 0 for fewer than two."""
    steps = np.diff(np.unique(timestamps[~np.isnan(timestamps)]))
    return float(np.median(steps)) if len(steps) else 0.0


def _likely_unit(timestamps: Numbers, scene: Scene) -> TimeUnit:
    """Seconds if the values fit as they are, and otherwise the largest unit that gives an eye tracker's rate."""
    step = typical_step(timestamps)
    if scene.footage:
        extent = np.nanmax(timestamps, initial=0) - np.nanmin(timestamps, initial=np.inf)
        fits_as_seconds = bool(extent <= OVERRUN_FACTOR * scene.footage.duration_s)
    else:
        fits_as_seconds = step < SPARSE_STEP_S and len(timestamps) < SPARSE_ROWS
    if fits_as_seconds:
        return "s"
    for unit, seconds in SECONDS_PER_UNIT.items():
        if step * seconds < MAX_TRACKER_STEP_S:
            return unit
    return "ns"
