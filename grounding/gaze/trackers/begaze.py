"""SMI BeGaze 3.1 and 3.4 text exports, as GTEA Gaze+ and EGTEA have them."""

from collections.abc import Sequence

import numpy as np

from grounding.gaze.columns import stated_size
from grounding.gaze.samples import Clock, GazeOptions, Numbers, Samples, Scene
from kgtool_support.tables import Table

SCENE_FPS = 24
"""The frame rate of the glasses' scene camera, assumed where neither the video nor the file shows another."""
EYES = ("b", "l", "r")
"""The prefixes of the columns for both eyes, the left and the right, in order of preference."""
SAMPLE_TYPES = ("SMP", "")
"""What the `Type` column holds in a row of gaze. Other rows are messages."""
TIMECODE_FIELDS = 4
"""Hours, minutes, seconds and frames."""


def is_header(columns: Sequence[str]) -> bool:
    """Whether the columns include a frame and a point of regard (POR), as BeGaze's do."""
    return "frame" in columns and _preferred_eye(columns) is not None


def read(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read the samples and BeGaze's own fixations, counted from 1. Blinks, and lost samples at (0, 0), are unusable.

    The `Time` column drifts against the video, so the clock is `Frame`: a counter in 3.1, and HH:MM:SS:FF in 3.4.
    """
    eye = _preferred_eye(table.columns)
    columns = ("type", f"{eye}_por_x_px", f"{eye}_por_y_px", "frame", f"{eye}_event_info")
    points, timecodes, event_names = [], [], []
    has_timecodes = False
    for line, (row_type, x_cell, y_cell, frame_cell, event_name) in table.rows(*columns):
        if row_type.upper() not in SAMPLE_TYPES:
            continue
        timecodes.append(_timecode(table, line, frame_cell))
        points.append((table.number(line, "x", x_cell), table.number(line, "y", y_cell)))
        event_names.append(event_name.casefold())
        if ":" in frame_cell:
            has_timecodes = True

    fields = np.array(timecodes, float).reshape(-1, TIMECODE_FIELDS)
    clock = _timecode_clock(fields, scene) if has_timecodes else _counter_clock(fields[:, -1], scene)
    x_px, y_px = np.array(points, float).reshape(-1, 2).T
    events = np.array(event_names, str)
    is_lost = (x_px == 0) & (y_px == 0)
    is_fixating = events == "fixation"
    starts_fixation = np.diff(is_fixating.astype(int), prepend=0) > 0
    return Samples(
        format="BeGaze",
        clock=clock,
        x=x_px,
        y=y_px,
        unit="pixels",
        size=stated_size(table),
        usable=(events != "blink") & ~is_lost,
        fixation=np.where(is_fixating, np.cumsum(starts_fixation), np.nan),
    )


def _preferred_eye(columns: Sequence[str]) -> str | None:
    return next((eye for eye in EYES if f"{eye}_por_x_px" in columns), None)


def _timecode(table: Table, line: int, cell: str) -> list[float]:
    """A `Frame` cell as hours, minutes, seconds and frames. Leading fields that it lacks are 0."""
    fields = [table.number(line, "Frame", field) for field in cell.split(":")]
    return [0.0, 0.0, 0.0, *fields][-TIMECODE_FIELDS:]


def _timecode_clock(timecodes: Numbers, scene: Scene) -> Clock:
    hours, minutes, seconds, frames_into_second = timecodes.T
    fps = max(SCENE_FPS, np.nanmax(frames_into_second) + 1)
    time_s = 3600 * hours + 60 * minutes + seconds + frames_into_second / fps
    frames = scene.frame_at(time_s) if scene.fps else np.round(time_s * fps)
    return Clock(f"timecode at {fps:g} fps", time_s, frames)


def _counter_clock(frames: Numbers, scene: Scene) -> Clock:
    time_s = scene.time_of(frames) if scene.fps else frames / SCENE_FPS
    return Clock("frame numbers", time_s, frames)
