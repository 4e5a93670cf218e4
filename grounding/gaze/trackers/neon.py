"""The native recordings of Pupil Labs' Neon and Invisible, as they come off the phone.

Each stream is a `.raw` file of packed records, with a `.time` file of nanoseconds. A recording that was interrupted has
several parts, `ps1`, `ps2` and so on, and each stream counts its own. The layout follows pl-neon-recording 2.1.
"""

import ast
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grounding.gaze.columns import interval_ids
from grounding.gaze.samples import Clock, GazeOptions, Numbers, Samples, Scene
from grounding.gaze.trackers.world_clock import (
    NS_PER_S,
    clock_by_frame,
    find_world_timestamps,
    read_timestamps,
    world_clock,
)
from kgtool_support.errors import KgtoolError, notices

NEON_SIZE = (1600, 1200)
INVISIBLE_SIZE = (1088, 1080)
GAZE_FILE = re.compile(r"gaze( ps\d+|_200hz)\.(raw|time)")
"""The phone writes gaze in parts. Pupil Cloud adds one file for the whole recording, at the eye cameras' full rate."""
SCENE_VIDEO = re.compile(r"(Neon Scene Camera|PI world) v\d+ (?P<part>ps\d+)")
"""The stem of a scene video, and of its timestamps."""

INTERVAL_FIELDS = [("start_timestamp_ns", "<i8"), ("end_timestamp_ns", "<i8")]
RECORD_TYPES = {
    "gaze": np.dtype([("x", "<f4"), ("y", "<f4")]),
    "worn": np.dtype([("worn", "u1")]),
    "blinks": np.dtype(INTERVAL_FIELDS),
    "fixations": np.dtype([("event_type", "<i4"), *INTERVAL_FIELDS, ("measures", "<f4", 10)]),
}
"""Each stream's record, where the recording has no `.dtype` file that states it."""
FIXATION_EVENT = 1
"""The `event_type` of a fixation. The same stream holds the saccades."""


def read(path: Path, scene: Scene, options: GazeOptions) -> Samples:
    """Read the gaze of every part of the recording that `path` is in, with its fixations, which count from 1.

    Blinks, and samples taken while the glasses were off, are unusable. Raises `KgtoolError` for a damaged stream.
    """
    folder = path.parent
    parts = _parts(folder, "gaze") if " ps" in path.name else [path.with_suffix(".raw")]
    columns = [_read_gaze_part(part) for part in parts if part.is_file() and part.stat().st_size]
    if not columns:
        raise KgtoolError(f"{path}: this Neon recording has no gaze in a .raw file. Copy the whole recording.")
    timestamps_s, x, y, worn = np.concatenate(columns, axis=1)
    blinks, events = _read_stream(folder, "blinks"), _read_stream(folder, "fixations")
    fixations = events[events["event_type"] == FIXATION_EVENT]
    is_invisible = any(folder.glob("PI world *"))
    return Samples(
        format=f"Pupil {'Invisible' if is_invisible else 'Neon'} recording",
        clock=_clock(path, timestamps_s, scene, options),
        x=x,
        y=y,
        unit="pixels",
        size=INVISIBLE_SIZE if is_invisible else NEON_SIZE,
        usable=(worn != 0) & np.isnan(_interval_numbers(timestamps_s, blinks)),
        fixation=_interval_numbers(timestamps_s, fixations),
    )


def _clock(path: Path, timestamps_s: Numbers, scene: Scene, options: GazeOptions) -> Clock:
    """Time the samples by the video's own `.time` file, or for a copy of the video, by the one that fits it."""
    scene_files = sorted(file for file in path.parent.glob("*.time") if SCENE_VIDEO.fullmatch(file.stem))
    for file in scene_files:
        # The phone may log more timestamps than it encodes frames, so a video's own are not counted.
        if scene.footage and file.stem == scene.footage.path.stem:
            return clock_by_frame(timestamps_s, file, read_timestamps(file), scene)
    is_native_video = scene.footage and SCENE_VIDEO.fullmatch(scene.footage.path.stem)
    world = find_world_timestamps(path, scene)
    if not is_native_video:
        world |= {file: read_timestamps(file) for file in scene_files if file.stat().st_size}
    if world:
        return world_clock(path, timestamps_s, world, scene, options)
    notices.warning(
        "%s: the .time file of this Neon recording's video is missing, so the gaze may be seconds early or late. "
        "Copy it from the recording, or pass --gaze-offset.",
        path,
    )
    start_s = read_timestamps(path.with_suffix(".time"))[0]
    return Clock("the first sample taken as the video's start", timestamps_s - start_s)


def _parts(folder: Path, stream: str) -> list[Path]:
    """A stream's `.raw` files, in the order of their numbers."""
    return sorted(folder.glob(f"{stream} ps*.raw"), key=lambda file: (len(file.name), file.name))


def _read_gaze_part(file: Path) -> Numbers:
    """Four rows: the samples' seconds, x, y, and whether the glasses were worn, which is 1 where nothing says."""
    time_file = file.with_suffix(".time")
    if not time_file.is_file():
        raise KgtoolError(f"{file}: this is Neon's gaze, but {time_file.name} is not beside it. Copy it too.")
    timestamps_s, points = read_timestamps(time_file), _read_records(file, "gaze")
    count = min(len(timestamps_s), len(points))  # One of the two is written first, so a crash leaves it longer.
    worn = np.ones(count)
    worn_file = file.with_name(file.name.replace("gaze", "worn"))
    if worn_file.is_file():
        logged = _read_records(worn_file, "worn")["worn"][:count]
        worn[: len(logged)] = logged
    return np.array([timestamps_s[:count], points["x"][:count], points["y"][:count], worn])


def _read_stream(folder: Path, stream: str) -> NDArray[np.void]:
    parts = [_read_records(file, stream) for file in _parts(folder, stream)]
    return np.concatenate(parts) if parts else np.empty(0, RECORD_TYPES[stream])


def _read_records(file: Path, stream: str) -> NDArray[np.void]:
    type_file = file.with_name(f"{stream}.dtype")
    if not type_file.is_file():
        return np.fromfile(file, RECORD_TYPES[stream])
    try:
        records = np.fromfile(file, np.dtype(ast.literal_eval(type_file.read_text(encoding="utf-8"))))
        needed = [name for name in RECORD_TYPES[stream].names or () if name != "measures"]
        return records[needed]
    except (ValueError, TypeError, SyntaxError, LookupError):
        raise KgtoolError(f"{type_file}: it does not describe Neon's {stream}. Copy it again.") from None


def _interval_numbers(timestamps_s: Numbers, intervals: NDArray[np.void]) -> Numbers:
    starts_s, ends_s = intervals["start_timestamp_ns"] / NS_PER_S, intervals["end_timestamp_ns"] / NS_PER_S
    return interval_ids(timestamps_s, starts_s, ends_s, ids=np.arange(1, len(intervals) + 1, dtype=np.float64))
