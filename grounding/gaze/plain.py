"""Tables of `x y`, `frame x y` or `time x y`, with or without a header."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grounding.gaze.columns import first_matching, is_confident, read_columns, to_fractions, to_seconds, typical_step
from grounding.gaze.samples import Clock, GazeOptions, Numbers, Samples, Scene
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import Table, column_key

VIDEO_TIME_COLUMN = "time_s"
"""kgtool's own exports have this column, which is always seconds of the video."""
HEADING_PATTERNS = {
    "x": [r"(gaze_?|norm_pos_|pos_|por_|g)?x(_px|_norm)?"],
    "y": [r"(gaze_?|norm_pos_|pos_|por_|g)?y(_px|_norm)?"],
    "frame": [r"frame(_?(idx|index|number|no|num|id))?"],
    "time": [VIDEO_TIME_COLUMN, r"(t|time|timestamp|seconds)(_(s|sec|seconds|ms|msec|us|μs|ns))?"],
    "confidence": ["confidence"],
    "valid": ["valid"],
}
"""For each role that a column can play, the headings that are recognised, in order of preference."""
REQUIRED_ROLES = ("x", "y")
HEADLESS_ROLES = {2: ("x", "y"), 3: ("clock", "x", "y")}
"""The roles in a table with no header, by its width. A "clock" holds frames or times, and its values tell which."""

MAX_FRACTION = 2
"""Fractions stray a little outside 0 to 1. If most positions are larger than this, they are pixels."""
MAX_START_S = 60
"""With no video to compare with, times that start later than this are on the tracker's own clock."""
ROW_COUNT_TOLERANCE = 0.1
"""A table that is read as one row a frame gets a warning if the two counts differ by more than this share."""


@dataclass(frozen=True)
class Layout:
    """A table, and the name of the column that plays each role in it."""

    table: Table
    columns: dict[str, str]


def find_layout(path: Path, options: GazeOptions) -> Layout | None:
    """Find the columns that `options.columns` names, or else recognise them. Gives None if they are not there."""
    if options.columns:
        return _named_layout(path, _parse_columns_option(options.columns))
    table = Table.find(path, lambda columns: set(REQUIRED_ROLES) <= _recognised_columns(columns).keys())
    if table:
        return Layout(table, _recognised_columns(table.columns))
    return _headless_layout(path)


def read(layout: Layout, scene: Scene, options: GazeOptions) -> Samples:
    """Read the samples, telling pixels from fractions by their size. The origin is left unknown."""
    table = layout.table
    values = dict(zip(layout.columns, read_columns(table, *layout.columns.values()), strict=True))
    x, y = values["x"], values["y"]
    usable = _usable(values)
    units = "fractions"
    if _are_pixels(x[usable], y[usable]):
        units = "pixels"
        x, y = to_fractions(table.path, x, y, options.size or scene.size)
    clock = _clock(layout, values, scene, options)
    return Samples(format=f"table of {units}", clock=clock, x=x, y=y, usable=usable, origin=None)


def _parse_columns_option(option: str) -> dict[str, str]:
    """The column for each role, from text such as `time=t,x=gx,y=gy`."""
    columns = {}
    for assignment in option.split(","):
        role, _, heading = assignment.partition("=")
        columns[role.strip().casefold()] = column_key(heading)
    has_position = all(role in columns for role in REQUIRED_ROLES)
    roles_are_known = all(role in HEADING_PATTERNS for role in columns)
    if not (has_position and roles_are_known and all(columns.values())):
        optional = ", ".join(role for role in HEADING_PATTERNS if role not in REQUIRED_ROLES)
        raise KgtoolError(f"--gaze-columns is {option!r}. It needs x=NAME,y=NAME, and may add {optional}.")
    return columns


def _named_layout(path: Path, columns: dict[str, str]) -> Layout | None:
    """The layout that the user gave, by headings or by numbers from 1."""
    names = set(columns.values())
    are_numbers = all(name.isdigit() for name in names)
    table = Table.headless(path) if are_numbers else Table.find(path, names.issubset)
    if table is None or not names.issubset(table.columns):
        return None
    return Layout(table, columns)


def _recognised_columns(columns: Sequence[str]) -> dict[str, str]:
    matches = {role: first_matching(columns, *patterns) for role, patterns in HEADING_PATTERNS.items()}
    return {role: column for role, column in matches.items() if column is not None}


def _headless_layout(path: Path) -> Layout | None:
    table = Table.headless(path)
    if table is None or len(table.columns) not in HEADLESS_ROLES:
        return None
    if table.has_unknown_header:
        return None  # Headings that are not understood might name the columns in any order.
    roles = HEADLESS_ROLES[len(table.columns)]
    return Layout(table, dict(zip(roles, table.columns, strict=True)))


def _usable(values: dict[str, Numbers]) -> NDArray[np.bool_]:
    usable = (values["x"] != 0) | (values["y"] != 0)  # Trackers write (0, 0) when they lose the eye.
    if "confidence" in values:
        usable &= is_confident(values["confidence"])
    if "valid" in values:
        usable &= values["valid"] != 0
    return usable


def _are_pixels(x: Numbers, y: Numbers) -> bool:
    magnitudes = np.abs(np.concatenate([x, y]))
    return bool(np.sum(magnitudes > MAX_FRACTION) > np.sum(magnitudes <= MAX_FRACTION))


def _clock(layout: Layout, values: dict[str, Numbers], scene: Scene, options: GazeOptions) -> Clock:
    """Time the samples by a column of frames or of times, and failing both by the order of the rows."""
    if "clock" in values:
        if _counts_frames(layout.table, values["clock"], scene, options):
            return _frame_clock(values["clock"], scene)
        return _time_clock(layout.columns["clock"], values["clock"], scene, options)
    if "time" in values:
        column = layout.columns["time"]
        frames_give_times = "frame" in values and bool(scene.fps)
        if column == VIDEO_TIME_COLUMN or not frames_give_times:
            return _time_clock(column, values["time"], scene, options)
    if "frame" in values:
        return _frame_clock(values["frame"], scene)
    return _row_clock(layout.table.path, len(values["x"]), scene, options)


def _frame_clock(frames: Numbers, scene: Scene) -> Clock:
    return Clock("frame numbers from 0", scene.time_of(frames), frames)


def _time_clock(column: str, timestamps: Numbers, scene: Scene, options: GazeOptions) -> Clock:
    """Times that start within the video are the video's own. Later ones are counted from the earliest."""
    time_s, unit = to_seconds(column, timestamps, scene, options)
    start_s = np.nanmin(time_s, initial=np.inf)
    latest_start_s = scene.footage.duration_s if scene.footage else MAX_START_S
    if column == VIDEO_TIME_COLUMN or start_s < latest_start_s:
        return Clock(f"video time in {unit}", time_s)
    return Clock(f"time in {unit}, the first row ({start_s:.1f} s) taken as the video's start", time_s - start_s)


def _row_clock(path: Path, row_count: int, scene: Scene, options: GazeOptions) -> Clock:
    rows = np.arange(row_count, dtype=float)
    if options.rate_hz:
        return Clock(f"{options.rate_hz:g} rows a second", rows / options.rate_hz)
    if scene.footage:
        frame_count = len(scene.footage.frame_times_s)
        if abs(row_count / frame_count - 1) > ROW_COUNT_TOLERANCE:
            message = "%s has %d rows for %d frames. If it is not one row a frame, pass --gaze-rate."
            notices.warning(message, path, row_count, frame_count)
    return Clock("one row a frame", scene.time_of(rows), rows)


def _counts_frames(table: Table, first_column: Numbers, scene: Scene, options: GazeOptions) -> bool:
    """Whether a first column with no heading holds frames: whole numbers that step by one, or stay within the video."""
    values = first_column[~np.isnan(first_column)]
    has_fractions = (values % 1).any()
    if options.time_unit or has_fractions:
        return False
    frame_count = len(scene.footage.frame_times_s) if scene.footage else 0
    duration_s = scene.footage.duration_s if scene.footage else 0
    _, (first_cell,) = next(table.rows(table.columns[0]))
    if not first_cell.isdigit() and values.max(initial=0) <= duration_s:
        return False  # 0.0, 1.0, 2.0: a row a second.
    return typical_step(values) <= 1 or values.max() <= frame_count
