"""Pupil Core, Pupil Invisible and Neon exports, and Ego4D's gaze, which comes from Pupil trackers.

Pupil calls the scene camera the *world* camera. Its *world timestamps* say when each frame of the video was taken, on
the same clock as the gaze.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from grounding.gaze.columns import first_matching, is_confident, read_columns, to_fractions
from grounding.gaze.samples import Clock, GazeOptions, Numbers, Samples, Scene
from grounding.video.footage import TIME_TOLERANCE_S
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table

CORE_CLOCK_COLUMNS = (
    {"gaze_timestamp"},
    {"timestamp", "index"},
    {"world_timestamp", "world_index"},
    {"timestamp", "world_index"},
)
"""The columns that time a Pupil Core export, which differ between versions of Pupil Player."""
CLOUD_CAMERA_SIZES = ((1600, 1200), (1088, 1080))
"""The sizes of Neon's and Invisible's scene cameras."""
ASPECT_TOLERANCE = 0.005
"""Scaling a video rounds its sides, which moves its aspect ratio by less than this."""
TICKS_PER_SECOND = {"timestamp_ns": 1e9, "timestamps_seconds": 1.0}
"""The columns that `world_timestamps.csv` may have, each with its scale."""
MAX_FRAME_AGE_S = 1
"""A sample that comes this long after the latest frame belongs to no frame."""


def is_ego4d(columns: Sequence[str]) -> bool:
    """Whether these are the columns of Ego4D's gaze."""
    return {"canonical_timestamp_s", "norm_pos_x", "norm_pos_y"}.issubset(columns)


def is_core(columns: Sequence[str]) -> bool:
    """Whether these are the columns of Pupil Player's `gaze_positions.csv`."""
    has_clock = any(clock_columns.issubset(columns) for clock_columns in CORE_CLOCK_COLUMNS)
    return has_clock and {"norm_pos_x", "norm_pos_y"}.issubset(columns)


def is_cloud(columns: Sequence[str]) -> bool:
    """Whether these are the columns of Pupil Cloud's `gaze.csv`, from Neon or Invisible."""
    return {"timestamp_ns", "gaze_x_px", "gaze_y_px"}.issubset(columns)


def read_ego4d(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read Ego4D's gaze, which is already on the video's clock. Samples of low confidence are unusable."""
    time_s, x, y, confidence = read_columns(table, "canonical_timestamp_s", "norm_pos_x", "norm_pos_y", "confidence")
    clock = Clock("video seconds", time_s)
    return Samples(format="Ego4D", clock=clock, x=x, y=y, usable=is_confident(confidence), origin="bottom-left")


def read_core(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read a Pupil Core export, with the fixations of any `fixations.csv` beside it.

    The world timestamps tie it to the video. Without them its frame numbers do, if the scene has a frame rate.
    Raises `KgtoolError` if neither can.
    """
    time_column = first_matching(table.columns, "gaze_timestamp", "world_timestamp") or "timestamp"
    frame_column = first_matching(table.columns, "world_index") or "index"
    timestamps_s, frames, x, y, confidence = read_columns(
        table, time_column, frame_column, "norm_pos_x", "norm_pos_y", "confidence"
    )
    fixation = _core_fixation_ids(table.path.with_name("fixations.csv"), timestamps_s)
    world_s = _world_timestamps(table.path)
    if world_s is not None:
        clock = _world_clock(timestamps_s, world_s, scene)
    elif scene.fps is not None and frame_column in table.columns:
        clock = _index_clock(frames, scene)
    else:
        raise _missing_timestamps_error(table.path)
    return Samples(
        format="Pupil Core",
        clock=clock,
        x=x,
        y=y,
        usable=is_confident(confidence),
        origin="bottom-left",
        fixation=fixation,
    )


def read_cloud(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read a Neon or Invisible export. Blinks, and samples taken while the glasses were off, are unusable.

    Raises `KgtoolError` if the world timestamps are missing, or if a spreadsheet has rounded the gaze's timestamps.
    """
    timestamps_ns, x_px, y_px, worn, blink_id, fixation_id = read_columns(
        table, "timestamp_ns", "gaze_x_px", "gaze_y_px", "worn", "blink_id", "fixation_id"
    )
    world_s = _world_timestamps(table.path)
    if world_s is None:
        raise _missing_timestamps_error(table.path)
    if len(np.unique(timestamps_ns)) < len(timestamps_ns) / 2:
        raise KgtoolError(
            f"{table.path}: the timestamps have been rounded, as a spreadsheet does. Use the original export."
        )
    x, y = to_fractions(table.path, x_px, y_px, options.size or _camera_size(scene))
    return Samples(
        format="Pupil Neon or Invisible",
        clock=_world_clock(timestamps_ns / 1e9, world_s, scene),
        x=x,
        y=y,
        usable=(worn != 0) & np.isnan(blink_id),
        fixation=fixation_id,
    )


def _camera_size(scene: Scene) -> tuple[int, int] | None:
    """The size of the camera that has the video's shape, or else of the video.

    Positions are in the camera's pixels, even if the video has been scaled since.
    """
    if scene.size is None:
        return None
    video_width, video_height = scene.size
    for width, height in CLOUD_CAMERA_SIZES:
        if abs(width / height - video_width / video_height) < ASPECT_TOLERANCE:
            return width, height
    return scene.size


def _world_timestamps(gaze_file: Path) -> Numbers | None:
    """When each video frame was taken, in seconds of the tracker's clock, or None if no file says."""
    csv_file = gaze_file.with_name("world_timestamps.csv")
    if csv_file.exists():
        return _read_world_csv(csv_file)
    # Pupil Player exports into RECORDING/exports/000, and the whole recording's timestamps stay at the top.
    grandparent = gaze_file.resolve().parent.parent
    recording_folder = grandparent.parent if grandparent.name == "exports" else gaze_file.parent
    npy_file = recording_folder / "world_timestamps.npy"
    return np.load(npy_file, allow_pickle=False) if npy_file.exists() else None


def _read_world_csv(file: Path) -> Numbers:
    table = Table.find(file, lambda columns: any(name in columns for name in TICKS_PER_SECOND))
    if table is None:
        raise KgtoolError(f"{file}: no column is named `timestamp [ns]` or `# timestamps [seconds]`.")
    column = next(name for name in TICKS_PER_SECOND if name in table.columns)
    (ticks,) = read_columns(table, column)
    return ticks / TICKS_PER_SECOND[column]


def _world_clock(timestamps_s: Numbers, world_s: Numbers, scene: Scene) -> Clock:
    """Time each sample from the frame before it. World timestamp n is frame n, whatever rate the video claims."""
    frames = np.maximum(np.searchsorted(world_s, timestamps_s, "right") - 1, 0)
    since_frame_s = timestamps_s - world_s[frames]
    frame_starts_s = scene.time_of(frames.astype(float)) if scene.footage else world_s[frames] - world_s[0]
    has_frame = (since_frame_s >= 0) & (since_frame_s < MAX_FRAME_AGE_S)
    return Clock("world_timestamps", frame_starts_s + since_frame_s, np.where(has_frame, frames, np.nan))


def _index_clock(world_index: Numbers, scene: Scene) -> Clock:
    frames = world_index - np.nanmin(world_index, initial=np.inf)
    description = "world_index, its first value taken as frame 0 (no world_timestamps file is beside it)"
    return Clock(description, scene.time_of(frames), frames)


def _core_fixation_ids(file: Path, timestamps_s: Numbers) -> Numbers | None:
    """For each sample, the id of its fixation or NaN. Gives None if the file is missing or lists no fixation."""
    if not file.exists():
        return None
    columns = ("id", "start_timestamp", "duration")
    table = Table.find(file, set(columns).issubset)
    if table is None or next(table.rows("id"), None) is None:
        return None
    ids, starts_s, durations_ms = read_columns(table, *columns)
    ends_s = starts_s + durations_ms / 1000 + TIME_TOLERANCE_S
    latest = np.searchsorted(starts_s, timestamps_s, "right") - 1
    is_inside = (latest >= 0) & (timestamps_s <= ends_s[latest])
    return np.where(is_inside, ids[latest], np.nan)


def _missing_timestamps_error(path: Path) -> KgtoolError:
    return KgtoolError(
        f"{path}: world_timestamps.csv, which ties it to the video, is not beside it. Copy it from the export."
    )
