"""Tobii Pro Glasses 2 and 3 recordings, and Pro Lab exports."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from grounding.gaze.columns import first_present, fractions, seconds
from grounding.gaze.samples import GazeOptions, Samples, Scene
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table, text_lines

LOST = (math.nan, math.nan)


def read_glasses(path: Path) -> Samples:
    """JSON lines. Glasses 3 counts video seconds; Glasses 2 has its own clock, which `vts` lines tie to the video."""
    second, third, video_start_us = [], [], None
    try:
        for record in _records(path):
            if record.get("type") == "gaze":
                third.append((record["timestamp"], *record["data"].get("gaze2d", LOST)))
            elif "gp" in record:
                second.append((record["ts"], *(LOST if record["s"] else record["gp"])))
            elif "vts" in record and video_start_us is None:
                video_start_us = record["ts"] - record["vts"]
        stamps, x, y = np.array(third or second, float).reshape(len(third or second), 3).T
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise KgtoolError(f"{path}: these JSON lines are not a Tobii Glasses recording ({error!r}).") from None
    if third:
        return Samples("Tobii Glasses 3", "video seconds", stamps, x, y)
    if video_start_us is None:
        raise KgtoolError(f"{path}: it has no Tobii gaze, or no `vts` line to tie the gaze to the video.")
    return Samples("Tobii Glasses 2", "vts sync", (stamps - video_start_us) / 1e6, x, y)


def _records(path: Path) -> Iterator[dict]:
    for number, line in enumerate(text_lines(path), 1):
        try:
            if line.strip():
                yield json.loads(line)
        except (ValueError, RecursionError):
            raise KgtoolError(f"{path}, line {number}: this is not JSON. The file may be cut short.") from None


def is_pro_lab(columns: Sequence[str]) -> bool:
    prefixes = ("recording_timestamp", ("gaze_point_x", "fixation_point_x"))
    return all(any(name.startswith(prefix) for name in columns) for prefix in prefixes)


def read_pro_lab(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    clock = str(first_present(table, "recording_timestamp.*"))
    x_name = str(first_present(table, "gaze_point_x(_.*px)? fixation_point_x(_.*px)? (gaze|fixation)_point_x.*"))
    measures = (clock, x_name, x_name.replace("_x", "_y", 1), "eye_movement_type_index")
    rows, recordings = [], set()
    for line, (sensor, recording, movement, *cells) in table.rows(
        "sensor", "recording_name", "eye_movement_type", *measures
    ):
        if sensor.casefold() == "eye tracker" or "sensor" not in table.columns:
            rows.append([*map(table.number, [line] * 4, measures, cells), movement.casefold() == "fixation"])
            recordings.add(recording)
    if len(recordings) > 1:
        raise KgtoolError(f"{table.path}: it holds {len(recordings)} recordings. Export one file for each.")
    stamps, x, y, index, fixating = np.array(rows, float).reshape(-1, 5).T
    time_s, unit = seconds(clock, stamps, scene, options)
    x, y = (x, y) if x_name.endswith("norm") else fractions(table.path, x, y, options.size or scene.size)
    return Samples(
        "Tobii Pro Lab", f"recording time in {unit}", time_s, x, y, fixation=np.where(fixating, index, np.nan)
    )
