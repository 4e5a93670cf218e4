"""From a table's columns to fractions of the frame and seconds of the video."""

import re
from array import array
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from grounding.gaze.samples import GazeOptions, Numbers, Scene, TimeUnit
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table

SECONDS: dict[TimeUnit, float] = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
MIN_CONFIDENCE = 0.6


def numbers(table: Table, *names: str) -> list[Numbers]:
    """Whole columns. One that the table lacks is all NaN."""
    values = array("d", chain.from_iterable(table.number_rows(*names)))
    if not values:
        raise KgtoolError(f"{table.path}: there is no sample under the header.")
    return list(np.array(values).reshape(-1, len(names)).T)


def first_present(table: Table, patterns: str) -> str | None:
    """The column that matches the earliest of some space-separated regular expressions."""
    return next((name for pattern in patterns.split() for name in table.columns if re.fullmatch(pattern, name)), None)


def fractions(path: Path, x: Numbers, y: Numbers, size: tuple[float, float] | None) -> tuple[Numbers, Numbers]:
    if size is None:
        raise KgtoolError(f"{path}: positions are in pixels, of a picture of unknown size. Give --video or --size WxH.")
    return x / size[0], y / size[1]


def seconds(column: str, stamps: Numbers, scene: Scene, options: GazeOptions) -> tuple[Numbers, TimeUnit]:
    """Timestamps in seconds, and their unit: the option's, the heading's, or the one that gives a tracker's rate."""
    aliases: Mapping[str, TimeUnit] = {unit: unit for unit in SECONDS} | {
        "sec": "s",
        "seconds": "s",
        "μs": "us",
        "msec": "ms",
    }
    unit = options.time_unit or aliases.get(column.rpartition("_")[2]) or _likely_unit(stamps, scene)
    return stamps * SECONDS[unit], unit


def typical_step(stamps: Numbers) -> float:
    steps = np.diff(np.unique(stamps[~np.isnan(stamps)]))
    return float(np.median(steps)) if len(steps) else 0.0


def _likely_unit(stamps: Numbers, scene: Scene) -> TimeUnit:
    """The largest unit that gives a tracker's rate; but a table with a row now and then is in seconds."""
    step, span = typical_step(stamps), np.nanmax(stamps, initial=0) - np.nanmin(stamps, initial=np.inf)
    if span <= 1.1 * scene.footage.duration_s if scene.footage else step < 3 and len(stamps) < 100:
        return "s"
    return next((unit for unit, scale in SECONDS.items() if step * scale < 0.4), "ns")
