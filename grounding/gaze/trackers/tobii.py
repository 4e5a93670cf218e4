"""Tobii Pro Glasses 2 and 3 recordings, and Pro Lab exports."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from grounding.gaze.columns import first_matching, stated_size, to_seconds
from grounding.gaze.samples import Clock, GazeOptions, Samples, Scene
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table, text_lines

LOST_POINT = (math.nan, math.nan)
PRO_LAB_TIME_PATTERN = "recording_timestamp.*"
PRO_LAB_X_PATTERNS = ("gaze_point_x(_.*px)?", "fixation_point_x(_.*px)?", "(gaze|fixation)_point_x_.*norm")
"""In order of preference: the gaze in pixels, its fixation's centre in pixels, and either in fractions."""


def is_glasses(path: Path) -> bool:
    """Whether the file starts as JSON lines do."""
    first_line = next((line for line in text_lines(path) if line.strip()), "")
    return first_line.lstrip().startswith("{")


def read_glasses(path: Path) -> Samples:
    """Read the JSON lines that Glasses 2 and 3 record. A sample that the tracker lost has NaN as its position.

    Glasses 3 counts seconds of the video. Glasses 2 counts microseconds on its own clock (`ts`), which the first line
    with a video timestamp (`vts`) ties to the video. Raises `KgtoolError` for JSON of any other kind.
    """
    glasses_2_rows, glasses_3_rows = [], []
    video_start_us = None
    try:
        for record in _json_records(path):
            if record.get("type") == "gaze":
                glasses_3_rows.append((record["timestamp"], *record["data"].get("gaze2d", LOST_POINT)))
            elif "gp" in record:
                # `gp` is the gaze position, and `s` is a status that is 0 when all is well.
                glasses_2_rows.append((record["ts"], *(LOST_POINT if record["s"] else record["gp"])))
            elif "vts" in record and video_start_us is None:
                video_start_us = record["ts"] - record["vts"]
        rows = glasses_3_rows or glasses_2_rows
        values = np.array(rows, float).reshape(len(rows), 3)
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise KgtoolError(f"{path}: these JSON lines are not a Tobii Glasses recording ({error!r}).") from None
    timestamps, x, y = np.where(np.isfinite(values), values, np.nan).T
    if glasses_3_rows:
        return Samples(format="Tobii Glasses 3", clock=Clock("video seconds", timestamps), x=x, y=y, unit="fractions")
    if video_start_us is None:
        raise KgtoolError(f"{path}: it has no Tobii gaze, or no `vts` line to tie the gaze to the video.")
    clock = Clock("vts sync", (timestamps - video_start_us) / 1e6)
    return Samples(format="Tobii Glasses 2", clock=clock, x=x, y=y, unit="fractions")


def _json_records(path: Path) -> Iterator[dict]:
    for number, line in enumerate(text_lines(path), 1):
        try:
            if line.strip():
                yield json.loads(line)
        except (ValueError, RecursionError):
            raise KgtoolError(f"{path}, line {number}: this is not JSON. The file may be cut short.") from None


def is_pro_lab(columns: Sequence[str]) -> bool:
    """Whether the columns include Pro Lab's recording timestamp, and a gaze point or a fixation point."""
    return bool(first_matching(columns, PRO_LAB_TIME_PATTERN) and first_matching(columns, *PRO_LAB_X_PATTERNS))


def read_pro_lab(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read the eye tracker's rows of a Pro Lab export, with its own fixations. Other sensors' rows are skipped."""
    time_column = first_matching(table.columns, PRO_LAB_TIME_PATTERN)
    x_column = first_matching(table.columns, *PRO_LAB_X_PATTERNS)
    assert time_column and x_column, "is_pro_lab has accepted these columns"
    y_column = x_column.replace("_x", "_y", 1)
    number_columns = (time_column, x_column, y_column, "eye_movement_type_index")

    rows, is_fixating = [], []
    for line, cells in table.rows("sensor", "eye_movement_type", *number_columns):
        sensor, movement, *numbers = cells
        if sensor.casefold() != "eye tracker" and "sensor" in table.columns:
            continue
        rows.append([table.number(line, column, cell) for column, cell in zip(number_columns, numbers, strict=True)])
        is_fixating.append(movement.casefold() == "fixation")
    if not rows:
        raise KgtoolError(f"{table.path}: there is no sample of the eye tracker under the header.")

    timestamps, x, y, movement_ids = np.array(rows, float).reshape(-1, len(number_columns)).T
    time_s, unit = to_seconds(time_column, timestamps, scene, options)
    return Samples(
        format="Tobii Pro Lab",
        clock=Clock(f"recording time in {unit}", time_s),
        x=x,
        y=y,
        unit="fractions" if x_column.endswith("norm") else "pixels",
        size=stated_size(table),
        fixation=np.where(is_fixating, movement_ids, np.nan),
    )
