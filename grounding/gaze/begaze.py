"""SMI BeGaze 3.1 and 3.4 text exports, as GTEA Gaze+ and EGTEA have them."""

import re
from collections.abc import Sequence

import numpy as np

from grounding.gaze.columns import fractions
from grounding.gaze.samples import GazeOptions, Samples, Scene
from kgtool_support.tables import Table

SCENE_FPS = 24


def is_header(columns: Sequence[str]) -> bool:
    return "frame" in columns and any(f"{eye}_por_x_px" in columns for eye in "blr")


def read(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """`Time` drifts against the video, so the clock is `Frame`: a counter in 3.1, and HH:MM:SS:FF in 3.4."""
    eye = next(eye for eye in "blr" if f"{eye}_por_x_px" in table.columns)
    rows, events = [], []
    for line, (kind, x, y, frame, event) in table.rows(
        "type", f"{eye}_por_x_px", f"{eye}_por_y_px", "frame", f"{eye}_event_info"
    ):
        if kind.upper() in ("SMP", ""):
            clock = [table.number(line, "Frame", part) for part in frame.split(":")][-4:]
            rows.append(
                [table.number(line, "x", x), table.number(line, "y", y), *[0] * (4 - len(clock)), *clock, len(clock)]
            )
            events.append(event.casefold())
    x, y, hours, minutes, whole_s, frames, parts = np.array(rows, float).reshape(-1, 7).T
    if (parts > 1).any():
        rate = max(SCENE_FPS, np.nanmax(frames) + 1)
        time_s = 3600 * hours + 60 * minutes + whole_s + frames / rate
        frames = scene.frame_at(time_s) if scene.fps else np.round(time_s * rate)
        clock_name = f"timecode at {rate:g} fps"
    else:
        time_s, clock_name = scene.time_of(frames) if scene.fps else frames / SCENE_FPS, "frame numbers"

    area = re.search(r"Calibration Area:\W*(\d+)\W+(\d+)", "".join(table.preamble), re.IGNORECASE)
    size = options.size or ((int(area[1]), int(area[2])) if area else scene.size)
    kinds = np.array(events, str)
    fixating = kinds == "fixation"
    fixation = np.where(fixating, np.cumsum(~fixating), np.nan)
    usable = (kinds != "blink") & ((x != 0) | (y != 0))
    return Samples(
        "BeGaze", clock_name, time_s, *fractions(table.path, x, y, size), usable, frame=frames, fixation=fixation
    )
