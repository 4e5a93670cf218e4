"""Exports of Pupil Player, Pupil Cloud and Neon Player, and Ego4D's gaze, which comes from Pupil trackers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from grounding.gaze.checks import has_frame_count, has_shape
from grounding.gaze.columns import first_matching, interval_ids, is_confident, read_columns
from grounding.gaze.samples import Clock, GazeOptions, Numbers, Samples, Scene, Size
from grounding.gaze.trackers.neon import INVISIBLE_SIZE, NEON_SIZE
from grounding.gaze.trackers.world_clock import (
    NS_PER_S,
    WorldTimestamps,
    find_world_timestamps,
    fitting_clock,
    world_clock,
)
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table

CORE_CLOCK_COLUMNS = (
    {"gaze_timestamp"},
    {"timestamp", "index"},
    {"world_timestamp", "world_index"},
    {"timestamp", "world_index"},
)
"""The columns that time a Pupil Core export, which differ between versions of Pupil Player."""
CAMERA_SHAPE_TOLERANCE = 0.005
"""This is tight enough to tell Invisible's picture from a square one."""


def is_ego4d(columns: Sequence[str]) -> bool:
    """Whether these are the columns of Ego4D's gaze."""
    return {"canonical_timestamp_s", "norm_pos_x", "norm_pos_y"}.issubset(columns)


def is_core(columns: Sequence[str]) -> bool:
    """Whether these are the columns of Pupil Player's `gaze_positions.csv`."""
    has_clock = any(clock_columns.issubset(columns) for clock_columns in CORE_CLOCK_COLUMNS)
    return has_clock and {"norm_pos_x", "norm_pos_y"}.issubset(columns)


def is_cloud(columns: Sequence[str]) -> bool:
    """Whether these are the columns of the `gaze.csv` that Pupil Cloud and Neon Player write."""
    return {"timestamp_ns", "gaze_x_px", "gaze_y_px"}.issubset(columns)


def read_ego4d(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read Ego4D's gaze, which is already on the video's clock. Samples of low confidence are unusable."""
    time_s, x, y, confidence = read_columns(table, "canonical_timestamp_s", "norm_pos_x", "norm_pos_y", "confidence")
    return Samples(
        format="Ego4D",
        clock=Clock("video seconds", time_s),
        x=x,
        y=y,
        unit="fractions",
        origin="bottom-left",
        usable=is_confident(confidence),
    )


def read_core(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read a Pupil Core export, with the fixations of any `fixations.csv` beside it.

    The world timestamps that fit the video tie it to the video, and failing those its frame numbers do. Raises
    `KgtoolError` if neither can.
    """
    time_column = first_matching(table.columns, "gaze_timestamp", "world_timestamp") or "timestamp"
    frame_column = first_matching(table.columns, "world_index") or "index"
    timestamps_s, frames, x, y, confidence = read_columns(
        table, time_column, frame_column, "norm_pos_x", "norm_pos_y", "confidence"
    )
    world = find_world_timestamps(table.path, scene)
    clock = (
        fitting_clock(timestamps_s, world, scene)
        or _index_clock(frames, world, scene, options)
        or world_clock(table.path, timestamps_s, world, scene, options)
    )
    return Samples(
        format="Pupil Core",
        clock=clock,
        x=x,
        y=y,
        unit="fractions",
        origin="bottom-left",
        usable=is_confident(confidence),
        fixation=_core_fixation_ids(table.path.with_name("fixations.csv"), timestamps_s),
    )


def read_cloud(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read a Neon or Invisible export. Blinks, and samples taken while the glasses were off, are unusable.

    Raises `KgtoolError` if no world timestamps fit the video, or if a spreadsheet has rounded the gaze's timestamps.
    """
    timestamps_ns, x_px, y_px, worn, blink_id, fixation_id = read_columns(
        table, "timestamp_ns", "gaze_x_px", "gaze_y_px", "worn", "blink_id", "fixation_id"
    )
    if len(np.unique(timestamps_ns)) < len(timestamps_ns) / 2:
        raise KgtoolError(
            f"{table.path}: the timestamps have been rounded, as a spreadsheet does. Use the original export."
        )
    world = find_world_timestamps(table.path, scene)
    return Samples(
        format="Pupil Neon or Invisible",
        clock=world_clock(table.path, timestamps_ns / NS_PER_S, world, scene, options),
        x=x_px,
        y=y_px,
        unit="pixels",
        size=_camera_size(scene),
        usable=(worn != 0) & np.isnan(blink_id),
        fixation=fixation_id,
    )


def _camera_size(scene: Scene) -> Size | None:
    """The size of the camera that has the video's shape. Positions are its pixels, even if the video was scaled."""
    for size in (NEON_SIZE, INVISIBLE_SIZE):
        if scene.size and has_shape(scene.size, size, CAMERA_SHAPE_TOLERANCE):
            return size
    return None


def _index_clock(world_index: Numbers, world: WorldTimestamps, scene: Scene, options: GazeOptions) -> Clock | None:
    """Time samples by the raw video's frame numbers, or give None if they cannot be placed in this video."""
    if scene.fps is None or np.isnan(world_index).all():
        return None
    first, last = np.nanmin(world_index), np.nanmax(world_index)
    if world and (options.offset_s or not first):
        return None  # Nothing shows that the timestamps are only those of a trimmed export.
    footage = scene.footage
    is_exported_video = footage is None or has_frame_count(footage, last - first + 1)
    if footage and not is_exported_video and last < len(footage.frame_times_s):
        return Clock("world_index, as frames of the raw video", scene.time_of(world_index), world_index)
    if world and not is_exported_video:
        return None
    frames = world_index - first
    return Clock("world_index, its first value taken as frame 0", scene.time_of(frames), frames)


def _core_fixation_ids(file: Path, timestamps_s: Numbers) -> Numbers | None:
    """For each sample, the id of its fixation or NaN. Gives None if the file is missing or lists no fixation."""
    if not file.exists():
        return None
    columns = ("id", "start_timestamp", "duration")
    table = Table.find(file, set(columns).issubset)
    if table is None or next(table.rows("id"), None) is None:
        return None
    ids, starts_s, durations_ms = read_columns(table, *columns)
    return interval_ids(timestamps_s, starts_s, starts_s + durations_ms / 1000, ids)
