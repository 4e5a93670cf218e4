"""Tables of `x y`, `frame x y` or `time x y`, with or without a header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grounding.gaze.checks import CENTRED
from grounding.gaze.columns import (
    all_matching,
    first_matching,
    is_confident,
    named_columns,
    read_columns,
    stated_size,
    stated_unit,
    to_seconds,
    typical_step,
)
from grounding.gaze.samples import Clock, GazeOptions, Numbers, Samples, Scene
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import Table, parse_number, split_line

VIDEO_TIME_COLUMN = "time_s"
"""kgtool's own exports have this column, which is always seconds of the video."""
POSITION_PATTERN = r"(gaze_?|gaze_point_|norm_pos_|pos_|por_|g)?{axis}(_(px|pixels?|norm|pct|percent))?"
HEADING_PATTERNS = {
    "x": [POSITION_PATTERN.format(axis="x")],
    "y": [POSITION_PATTERN.format(axis="y")],
    "frame": [r"frame(_?(idx|index|number|no|num|id))?"],
    "time": [VIDEO_TIME_COLUMN, r"(t|time|time_?stamp|seconds)(_(s|sec|seconds|ms|msec|us|μs|ns))?"],
    "confidence": ["confidence"],
    "valid": ["valid", "is_valid"],
    "blink": ["blink", "is_blink"],
}
"""For each role that a column can play, the headings that are recognised, in order of preference."""
OTHER_CLOCK_PATTERN = r".*(time|frame|onset|start).*|ts|ms|sec"
"""Headings that may hold a clock, though it is not known which."""
HEADLESS_ROLES = {2: ("x", "y"), 3: ("clock", "x", "y")}
"""The roles in a table with no header, by its width. A "clock" holds frames or times, and its values tell which."""
COMMENT_WORD = re.compile(r"#+\w*")
"""The first word of a comment, as against a spreadsheet's error such as `#DIV/0!`."""

MIN_LOST_MARK = 9999
"""A point whose x and y are the same, and at least this, is a mark for a lost eye."""
MAX_START_S = 60
"""With no video to compare with, times that start later than this are on the tracker's own clock."""
ROW_COUNT_TOLERANCE = 0.1
"""A table has one row a frame if the two counts differ by no more than this share."""


def is_header(columns: Sequence[str]) -> bool:
    """Whether the columns include an x and a y."""
    return all(first_matching(columns, *HEADING_PATTERNS[axis]) for axis in "xy")


def find_headless(path: Path) -> Table | None:
    """The file's table of two or three numbers a row, or None if it has none, or has one under unknown headings."""
    table = Table.headless(path)
    if table is None or len(table.columns) not in HEADLESS_ROLES:
        return None
    if _follows_damaged_row(table):
        return replace(table, preamble=table.preamble[:-1])  # Reading it names the bad cell, and shifts no frame.
    return None if table.has_unknown_header else table


def read(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read the samples. The origin is left unknown, and so is the unit unless the heading gives it."""
    columns = _columns_by_role(table, options)
    values = _read_roles(table, columns)
    return Samples(
        format="table",
        clock=_clock(table, columns, values, scene, options),
        x=values["x"],
        y=values["y"],
        unit=stated_unit(table, columns["x"]),
        size=stated_size(table),
        origin=None,
        usable=_usable(values, options),
    )


def _follows_damaged_row(table: Table) -> bool:
    """Whether the line above a table is its first row: as wide as the rest, with a number in all cells but one."""
    cells = split_line(table.preamble[-1], table.separator) if table.preamble else []
    others = [cell for cell in cells if parse_number(cell) is None]
    return (
        len(cells) == len(table.columns) and all(cells) and len(others) == 1 and not COMMENT_WORD.fullmatch(others[0])
    )


def _columns_by_role(table: Table, options: GazeOptions) -> dict[str, str]:
    """The columns that the user names, and for the roles left open, those that are recognised."""
    named = named_columns(options)
    if not named and not is_header(table.columns):
        return dict(zip(HEADLESS_ROLES[len(table.columns)], table.columns, strict=True))
    matches = {role: first_matching(table.columns, *patterns) for role, patterns in HEADING_PATTERNS.items()}
    if "time" in named or "frame" in named:
        del matches["time"], matches["frame"]
    return {role: column for role, column in matches.items() if column is not None} | named


def _read_roles(table: Table, columns: dict[str, str]) -> dict[str, Numbers]:
    """Each role's column as numbers. Times that are written as a clock's, such as 0:01.5, take the role "seconds"."""
    columns = dict(columns)
    values = {}
    if "time" in columns and _has_clock_times(table, columns["time"]):
        column = columns.pop("time")
        values["seconds"] = np.array([table.seconds(line, column, cell) for line, (cell,) in table.rows(column)])
    return values | dict(zip(columns, read_columns(table, *columns.values()), strict=True))


def _has_clock_times(table: Table, column: str) -> bool:
    return ":" in next((cell for _, (cell,) in table.rows(column) if cell), "")


def _usable(values: dict[str, Numbers], options: GazeOptions) -> NDArray[np.bool_]:
    x, y = values["x"], values["y"]
    # Trackers write (0, 0), (-1, -1) or an impossible value twice when they lose the eye.
    is_lost = (x == y) & (np.abs(x) >= MIN_LOST_MARK)
    if options.origin not in CENTRED:
        is_lost |= (x == y) & ((x == 0) | (x <= -1))
    usable = ~is_lost
    if "confidence" in values:
        usable &= is_confident(values["confidence"])
    if "valid" in values:
        usable &= values["valid"] != 0
    if "blink" in values:
        usable &= np.nan_to_num(values["blink"]) <= 0
    return usable


def _clock(
    table: Table, columns: dict[str, str], values: dict[str, Numbers], scene: Scene, options: GazeOptions
) -> Clock:
    """Time the samples by a column of frames or of times, and failing both by the order of the rows."""
    if "clock" in values:
        if _counts_frames(table, values["clock"], scene, options):
            return _frame_clock(values["clock"], scene)
        return _time_clock(*to_seconds(columns["clock"], values["clock"], scene, options), scene, options)
    frames = values.get("frame")
    if columns.get("time") == VIDEO_TIME_COLUMN and "time" in values and not np.isnan(values["time"]).all():
        time_s, unit = to_seconds(VIDEO_TIME_COLUMN, values["time"], scene, options)
        return Clock(f"video time in {unit}", time_s, None if scene.fps else frames)
    if frames is None or not scene.fps:
        if "seconds" in values:
            return _time_clock(values["seconds"], "s", scene, options)
        if "time" in values and (frames is None or not np.isnan(values["time"]).all()):
            return _time_clock(*to_seconds(columns["time"], values["time"], scene, options), scene, options)
    if frames is not None:
        return _frame_clock(frames, scene)
    return _row_clock(table, len(values["x"]), scene, options)


def _frame_clock(frames: Numbers, scene: Scene) -> Clock:
    return Clock("frame numbers from 0", scene.time_of(frames), frames)


def _time_clock(time_s: Numbers, unit: str, scene: Scene, options: GazeOptions) -> Clock:
    """Times that start within the video are the video's own. Later ones are counted from the earliest."""
    start_s = np.nanmin(time_s, initial=np.inf)
    latest_start_s = scene.footage.duration_s if scene.footage else MAX_START_S
    # A negative offset is the length of the chapters before this one, in which the gaze may have started.
    if start_s < max(latest_start_s, -(options.offset_s or 0)) or np.isinf(start_s):
        return Clock(f"video time in {unit}", time_s)
    return Clock(f"time in {unit}, the first row ({start_s:.1f} s) taken as the video's start", time_s - start_s)


def _row_clock(table: Table, row_count: int, scene: Scene, options: GazeOptions) -> Clock:
    """Time the rows by their order. Raises `KgtoolError` if that would ignore a clock, or overrun the video."""
    rows = np.arange(row_count, dtype=float)
    if options.rate_hz:
        return Clock(f"{options.rate_hz:g} rows a second", rows / options.rate_hz)
    if unread := all_matching(table.columns, OTHER_CLOCK_PATTERN):
        raise KgtoolError(
            f"{table.path}: its column {unread[0]!r} may be a clock. Pass --gaze-columns time=T,x=X,y=Y or "
            "frame=F,x=X,y=Y to use it, or --gaze-rate to time the rows by their order."
        )
    if scene.footage and scene.fps:
        frame_count = len(scene.footage.frame_times_s)
        counts = f"{table.path}: it has {row_count:,} rows for {frame_count:,} frames."
        if row_count > (1 + ROW_COUNT_TOLERANCE) * frame_count:
            spanning_hz = row_count / scene.footage.duration_s
            raise KgtoolError(
                f"{counts} Pass --gaze-rate with its rows a second: {spanning_hz:g} if it lasts as long as the video, "
                f"or {scene.fps:g} if it has one a frame."
            )
        if row_count < (1 - ROW_COUNT_TOLERANCE) * frame_count:
            notices.warning("%s If it is not one row a frame, pass --gaze-rate.", counts)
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
