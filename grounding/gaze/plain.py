"""Tables of `x y`, `frame x y` or `time x y`, with or without a header."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from grounding.gaze.columns import MIN_CONFIDENCE, first_present, fractions, numbers, seconds, typical_step
from grounding.gaze.samples import GazeOptions, Numbers, Samples, Scene
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import Table, column_key

HEADINGS = {
    "x": r"(gaze_?|norm_pos_|pos_|por_|g)?x(_px|_norm)?",
    "y": r"(gaze_?|norm_pos_|pos_|por_|g)?y(_px|_norm)?",
    "frame": r"frame(_?(idx|index|number|no|num|id))?",
    "time": r"time_s (t|time|timestamp|seconds)(_(s|sec|seconds|ms|msec|us|μs|ns))?",
    "confidence": "confidence",
    "valid": "valid",
}


def find_table(path: Path, options: GazeOptions) -> tuple[Table, dict[str, str]] | None:
    """The table, and the column that plays each role."""
    named = _named_columns(options.columns) if options.columns else {}

    def roles(columns: Sequence[str]) -> dict[str, str]:
        found = {role: first_present(Table(path, "", tuple(columns), ()), names) for role, names in HEADINGS.items()}
        return {role: name for role, name in (named or found).items() if name in columns and name is not None}

    if not all(name.isdigit() for name in named.values()) or not named:
        table = Table.find(path, lambda columns: roles(columns).keys() >= {"x", "y", *named})
        if table or named:
            return (table, roles(table.columns)) if table else None
    table = Table.headless(path)
    if table and named:
        return (table, named) if set(named.values()) <= set(table.columns) else None
    if table is None or len(table.columns) > 3 or table.has_unknown_header:
        return None  # Headings that are not understood might name the columns in any order.
    return table, dict(zip(("clock", "x", "y")[-len(table.columns) :], table.columns, strict=True))


def read(table: Table, roles: dict[str, str], scene: Scene, options: GazeOptions) -> Samples:
    values = dict(zip(roles, numbers(table, *roles.values()), strict=True))
    x, y = values["x"], values["y"]
    usable = (
        ((x != 0) | (y != 0)) & ~(values.get("confidence", x * np.nan) < MIN_CONFIDENCE) & (values.get("valid", 1) != 0)
    )
    measured = np.abs(np.concatenate([x[usable], y[usable]]))
    in_pixels = np.sum(measured > 2) > np.sum(measured <= 2)
    if in_pixels:
        x, y = fractions(table.path, x, y, options.size or scene.size)
    if "clock" in values:
        role = "frame" if _counts_frames(table, values["clock"], scene, options) else "time"
        roles, values = roles | {role: ""}, values | {role: values["clock"]}
    time_s, frames, clock = _clock(table.path, roles, values, scene, options)
    name = f"table of {'pixels' if in_pixels else 'fractions'}"
    return Samples(name, clock, time_s, x, y, usable, origin=None, frame=frames)


def _clock(
    path: Path, roles: dict[str, str], values: dict[str, Numbers], scene: Scene, options: GazeOptions
) -> tuple[Numbers, Numbers | None, str]:
    if "frame" in values and roles.get("time") != "time_s" and (scene.fps or "time" not in values):
        return scene.time_of(values["frame"]), values["frame"], "frame numbers from 0"
    if "time" in values:
        time_s, unit = seconds(roles["time"], values["time"], scene, options)
        start = np.nanmin(time_s, initial=np.inf)
        if roles["time"] == "time_s" or start < (scene.footage.duration_s if scene.footage else 60):
            return time_s, None, f"video time in {unit}"
        return time_s - start, None, f"time in {unit}, the first row ({start:.1f} s) taken as the video's start"
    rows = np.arange(len(values["x"]), dtype=float)
    if options.rate_hz:
        return rows / options.rate_hz, None, f"{options.rate_hz:g} rows a second"
    if scene.footage and abs(len(rows) / len(scene.footage.frame_times_s) - 1) > 0.1:
        notices.warning("%s has %d rows for %d frames. If it is not one row a frame, pass --gaze-rate.",
                        path, len(rows), len(scene.footage.frame_times_s))  # fmt: skip
    return scene.time_of(rows), rows, "one row a frame"


def _counts_frames(table: Table, stamps: Numbers, scene: Scene, options: GazeOptions) -> bool:
    """Whether a first column with no heading holds frames: whole numbers that step by one, or stay within the video."""
    stamps = stamps[~np.isnan(stamps)]
    _, (first,) = next(table.rows("1"))
    if options.time_unit or (stamps % 1).any():
        return False
    frames, duration_s = (len(scene.footage.frame_times_s), scene.footage.duration_s) if scene.footage else (0, 0)
    if not first.isdigit() and stamps.max(initial=0) <= duration_s:
        return False  # 0.0, 1.0, 2.0: a row a second.
    return typical_step(stamps) <= 1 or stamps.max() <= frames


def _named_columns(option: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in option.split(","))
    named = {role.strip().casefold(): column_key(name) for role, _, name in pairs}
    if not {"x", "y"} <= named.keys() <= HEADINGS.keys() or not all(named.values()):
        raise KgtoolError(
            f"--gaze-columns is {option!r}. It needs x=NAME,y=NAME, and may add {', '.join(list(HEADINGS)[2:])}."
        )
    return named
