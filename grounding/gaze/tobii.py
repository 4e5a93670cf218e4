"""Tobii Pro Glasses 2 and 3 recordings, and Pro Lab exports."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from grounding.gaze.columns import first_matching, to_fractions, to_seconds
from grounding.gaze.samples import Clock, GazeOptions, Samples, Scene
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table, text_lines

LOST_POINT = (math.nan, math.nan)
PRO_LAB_TIME_PATTERN = "recording_timestamp.*"
PRO_LAB_X_PATTERNS = ("gaze_point_x(_.*px)?", "fixation_point_x(_.*px)?", "(gaze|fixation)_point_x.*")
"""In order of preference: the gaze in pixels, its fixation's centre in pixels, and either in other units."""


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
        timestamps, x, y = np.array(rows, float).reshape(len(rows), 3).T
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise KgtoolError(f"{path}: these JSON lines are not a Tobii Glasses recording ({error!r}).") from None
    if glasses_3_rows:
        return Samples(format="Tobii Glasses 3", clock=Clock("video seconds", timestamps), x=x, y=y)
    if video_start_us is None:
        raise KgtoolError(f"{path}: it has no Tobii gaze, or no `vts` line to tie the gaze to the video.")
    return Samples(format="Tobii Glasses 2", clock=Clock("vts sync", (timestamps - video_start_us) / 1e6), x=x, y=y)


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
    """Read the eye tracker's rows of a Pro Lab export, with its own fixations. Other sensors' rows are skipped.

    Raises `KgtoolError` if the export holds more than one recording.
    """
    time_column = first_matching(table.columns, PRO_LAB_TIME_PATTERN)
    x_column = first_matching(table.columns, *PRO_LAB_X_PATTERNS)
    assert time_column and x_column, "is_pro_lab has accepted these columns"
    y_column = x_column.replace("_x", "_y", 1)
    number_columns = (time_column, x_column, y_column, "eye_movement_type_index")

    rows, is_fixating = [], []
    recording_names = set()
    for line, cells in table.rows("sensor", "recording_name", "eye_movement_type", *number_columns):
        sensor, recording_name, movement, *numbers = cells
        if sensor.casefold() != "eye tracker" and "sensor" in table.columns:
            continue
        rows.append([table.number(line, column, cell) for column, cell in zip(number_columns, numbers, strict=True)])
        is_fixating.append(movement.casefold() == "fixation")
        recording_names.add(recording_name)
    if len(recording_names) > 1:
        raise KgtoolError(f"{table.path}: it holds {len(recording_names)} recordings. Export one file for each.")

    timestamps, x, y, movement_ids = np.array(rows, float).reshape(-1, len(number_columns)).T
    time_s, unit = to_seconds(time_column, timestamps, scene, options)
    if not x_column.endswith("norm"):
        x, y = to_fractions(table.path, x, y, options.size or scene.size)
    return Samples(
        format="Tobii Pro Lab",
        clock=Clock(f"recording time in {unit}", time_s),
        x=x,
        y=y,
        fixation=np.where(is_fixating, movement_ids, np.nan),
    )
