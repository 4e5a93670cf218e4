"""From the clock of a Pupil Labs tracker to the video's.

Pupil calls the scene camera the *world* camera. Its *world timestamps* say when each frame of a video was taken, on the
same clock as the gaze. A recording and each of its exports have their own, so they are chosen to fit the video.
"""

from pathlib import Path

import numpy as np

from grounding.gaze.checks import has_duration, has_frame_count
from grounding.gaze.columns import first_matching, read_columns
from grounding.gaze.samples import Clock, GazeOptions, Numbers, Scene
from grounding.video.footage import Footage
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table

NS_PER_S = 1e9
TICKS_PER_SECOND = {"timestamp_ns": NS_PER_S, "timestamps_seconds": 1.0, "timestamp": NS_PER_S}
"""The heading that Pupil Cloud, Pupil Player and Neon Player each give to world timestamps, with its scale."""
MAX_FRAME_AGE_S = 1
"""A sample that comes this long after the latest frame belongs to no frame."""

WorldTimestamps = dict[Path, Numbers]
"""Files of world timestamps, the likeliest first, each with its times in seconds."""


def find_world_timestamps(gaze_file: Path, scene: Scene) -> WorldTimestamps:
    """The world timestamps that are named after the video, that lie beside the gaze, or that are its recording's."""
    files = []
    if scene.footage:
        video = scene.footage.path
        files += [video.with_name(video.stem + ending) for ending in (".time", "_timestamps.csv", "_timestamps.npy")]
    files += map(gaze_file.with_name, ("world_timestamps.csv", "scene_timestamps.csv", "world_timestamps.npy"))
    # Pupil Player exports into RECORDING/exports/000, and the whole recording's timestamps stay at the top.
    grandparent = gaze_file.resolve().parent.parent
    if grandparent.name == "exports":
        files.append(grandparent.with_name("world_timestamps.npy"))
    return {file: read_timestamps(file) for file in dict.fromkeys(files) if file.is_file()}


def read_timestamps(file: Path) -> Numbers:
    """The seconds in a file of timestamps. Raises `KgtoolError` if it is damaged or holds none."""
    if file.suffix == ".time":
        times_s = np.fromfile(file, "<i8") / NS_PER_S
    elif file.suffix == ".npy":
        times_s = _read_npy(file)
    else:
        times_s = _read_csv(file)
    if not len(times_s) or not np.isfinite(times_s).all():
        raise KgtoolError(f"{file}: some or all of its timestamps are missing. Copy it again from the recording.")
    return times_s


def fitting_clock(timestamps_s: Numbers, world: WorldTimestamps, scene: Scene) -> Clock | None:
    """Time samples by the first world timestamps that fit the video, or give None if none do.

    They fit if there is one for each frame, or failing that if they last as long as the video. With no video, any fit.
    """
    footage = scene.footage
    for file, world_s in world.items():
        if footage is None or has_frame_count(footage, len(world_s)):
            return clock_by_frame(timestamps_s, file, world_s, scene)
    for file, world_s in world.items():
        if footage and has_duration(footage, world_s):
            return _clock_by_time(timestamps_s, file, world_s)
    return None


def world_clock(path: Path, timestamps_s: Numbers, world: WorldTimestamps, scene: Scene, options: GazeOptions) -> Clock:
    """As `fitting_clock`, but raises `KgtoolError` if no timestamps fit, unless an offset says where they start."""
    if clock := fitting_clock(timestamps_s, world, scene):
        return clock
    if not world or scene.footage is None:
        raise KgtoolError(
            f"{path}: world_timestamps.csv, which ties it to the video, is not beside it. Copy it from the export."
        )
    file, world_s = next(iter(world.items()))
    if options.offset_s is None:
        raise _misfit_error(file, world_s, scene.footage)
    return _clock_by_time(timestamps_s, file, world_s)


def clock_by_frame(timestamps_s: Numbers, file: Path, world_s: Numbers, scene: Scene) -> Clock:
    """Time each sample from the frame before it. World timestamp n is frame n, whatever rate the video claims."""
    frames = np.maximum(np.searchsorted(world_s, timestamps_s, "right") - 1, 0)
    since_frame_s = timestamps_s - world_s[frames]
    frame_starts_s = scene.time_of(frames.astype(float)) if scene.footage else world_s[frames] - world_s[0]
    has_frame = (since_frame_s >= 0) & (since_frame_s < MAX_FRAME_AGE_S)
    return Clock(file.name, frame_starts_s + since_frame_s, np.where(has_frame, frames, np.nan))


def _clock_by_time(timestamps_s: Numbers, file: Path, world_s: Numbers) -> Clock:
    return Clock(f"time since the first of {file.name}", timestamps_s - world_s[0])


def _misfit_error(file: Path, world_s: Numbers, footage: Footage) -> KgtoolError:
    return KgtoolError(
        f"{file}: its {len(world_s):,} timestamps do not fit the {len(footage.frame_times_s):,} frames of "
        f"{footage.path.name}. Use the video of the same export, or pass --gaze-offset with the time in this video of "
        "the first timestamp: negative if the video's start was cut off, and 0 if they start together."
    )


def _read_npy(file: Path) -> Numbers:
    try:
        return np.asarray(np.load(file, allow_pickle=False), float).ravel()
    except (ValueError, TypeError, EOFError):
        raise KgtoolError(f"{file}: this is no array of timestamps. Copy it again from the recording.") from None


def _read_csv(file: Path) -> Numbers:
    table = Table.find(file, lambda columns: not TICKS_PER_SECOND.keys().isdisjoint(columns), spaces=False)
    column = table and first_matching(table.columns, *TICKS_PER_SECOND)
    if not table or not column:
        raise KgtoolError(f"{file}: no column is named `timestamp [ns]` or `# timestamps [seconds]`.")
    (ticks,) = read_columns(table, column)
    return ticks / TICKS_PER_SECOND[column]
