"""What gaze tables share: their columns as numbers, and the units and sizes that they state."""

import re
from array import array
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from grounding.gaze.samples import GazeOptions, Numbers, Scene, Size, TimeUnit, Unit
from grounding.video.footage import TIME_TOLERANCE_S
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table, column_key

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
POSITION_UNITS: dict[Unit, str] = {
    "percent": r"%|percent|pct",
    "pixels": r"px|pixel",
    "fractions": r"norm|fraction",
}
"""What a position's heading holds if it states its unit."""
OPTIONAL_ROLES = ("frame", "time", "confidence", "valid", "blink")
"""What `--gaze-columns` may name besides x and y."""
PICTURES = ("recording_media", "recording_resolution", "resolution", "scene", "video", "frame", "image", "screen")
"""What comes before `width` and `height` in the headings that state a size, in order of preference."""
SIZE_NOTE = re.compile(r"(?:calibration area|resolution|(?:video|frame|image) size)\W*(\d+)[\Wx]+(\d+)", re.IGNORECASE)
"""A size as it is stated above a header, such as `## Calibration Area: 1280 960` or `# resolution: 1920x1080`."""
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


def all_matching(columns: Sequence[str], pattern: str) -> list[str]:
    """The columns that wholly match a regular expression."""
    return [column for column in columns if re.fullmatch(pattern, column)]


def named_columns(options: GazeOptions) -> dict[str, str]:
    """The column that the options name for each role, if they name any. Raises `KgtoolError` for an unknown role.

    >>> named_columns(GazeOptions(columns="x=Gaze X,y=3"))
    {'x': 'gaze_x', 'y': '3'}
    """
    if not options.columns:
        return {}
    columns = {}
    for assignment in options.columns.split(","):
        role, _, heading = assignment.partition("=")
        columns[role.strip().casefold()] = column_key(heading)
    if columns.keys() - set(OPTIONAL_ROLES) != {"x", "y"} or not all(columns.values()):
        optional = ", ".join(OPTIONAL_ROLES)
        raise KgtoolError(f"--gaze-columns is {options.columns!r}. It needs x=NAME,y=NAME, and may add {optional}.")
    return columns


def is_confident(confidence: Numbers) -> NDArray[np.bool_]:
    """Which samples the tracker trusts. A sample with no confidence (NaN) is trusted."""
    return np.isnan(confidence) | (confidence >= MIN_CONFIDENCE)


def stated_unit(table: Table, column: str) -> Unit | None:
    """The unit that a position's heading states, as `x [%]` and `gaze_x_px` do, or None."""
    heading = table.headings[table.columns.index(column)].casefold() if table.headings else ""
    return next((unit for unit, pattern in POSITION_UNITS.items() if re.search(pattern, heading)), None)


def stated_size(table: Table) -> Size | None:
    """The size of the picture in pixels, if a pair of columns or a line above the header states it."""
    for picture in PICTURES:
        columns = [first_matching(table.columns, f"{picture}_{side}(_px)?") for side in ("width", "height")]
        if all(columns):
            for width, height in table.number_rows(*filter(None, columns)):
                if width > 0 and height > 0:
                    return _whole_size(table, width, height)
    note = SIZE_NOTE.search("".join(table.preamble))
    return (int(note[1]), int(note[2])) if note and int(note[1]) and int(note[2]) else None


def interval_ids(times_s: Numbers, starts_s: Numbers, ends_s: Numbers, ids: Numbers) -> Numbers:
    """For each time, the id of the interval that holds it, or NaN. Intervals are in order, and include their ends."""
    if not len(ids):
        return np.full(len(times_s), np.nan)
    latest = np.searchsorted(starts_s, times_s, "right") - 1
    is_inside = (latest >= 0) & (times_s <= ends_s[latest] + TIME_TOLERANCE_S)
    return np.where(is_inside, ids[latest], np.nan)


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


def _whole_size(table: Table, width: float, height: float) -> Size:
    if not (width.is_integer() and height.is_integer()):
        raise KgtoolError(
            f"{table.path}: it states a picture of {width:g} by {height:g} pixels. Save it with no thousands separator."
        )
    return int(width), int(height)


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
