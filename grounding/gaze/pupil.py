"""Pupil Core, Pupil Invisible and Neon exports, and Ego4D's gaze, which comes from Pupil trackers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from grounding.gaze.columns import MIN_CONFIDENCE, first_present, fractions, numbers
from grounding.gaze.samples import GazeOptions, Numbers, Samples, Scene
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table

CLOUD_CAMERAS = ((1600, 1200), (1088, 1080))
"""Neon's and Invisible's scene cameras."""


def is_ego4d(columns: Sequence[str]) -> bool:
    return {"canonical_timestamp_s", "norm_pos_x", "norm_pos_y"} <= set(columns)


def is_core(columns: Sequence[str]) -> bool:
    clocks = (
        {"gaze_timestamp"},
        {"timestamp", "index"},
        {"world_timestamp", "world_index"},
        {"timestamp", "world_index"},
    )
    return {"norm_pos_x", "norm_pos_y"} <= set(columns) and any(clock <= set(columns) for clock in clocks)


def is_cloud(columns: Sequence[str]) -> bool:
    return {"timestamp_ns", "gaze_x_px", "gaze_y_px"} <= set(columns)


def read_ego4d(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    time_s, x, y, confidence = numbers(table, "canonical_timestamp_s", "norm_pos_x", "norm_pos_y", "confidence")
    return Samples("Ego4D", "video seconds", time_s, x, y, ~(confidence < MIN_CONFIDENCE), "bottom-left")


def read_core(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    clock, index = (
        first_present(table, "gaze_timestamp world_timestamp timestamp"),
        first_present(table, "world_index index"),
    )
    stamps, frames, x, y, confidence = numbers(table, str(clock), str(index), "norm_pos_x", "norm_pos_y", "confidence")
    samples = Samples("Pupil Core", "", stamps, x, y, ~(confidence < MIN_CONFIDENCE), "bottom-left")
    samples = replace(samples, fixation=_core_fixations(table.path.with_name("fixations.csv"), stamps))
    if (world := _world_timestamps(table.path)) is not None:
        return _on_world_clock(samples, world, scene)
    if scene.fps is None or index is None:
        raise _no_timestamps(table.path)
    frames -= np.nanmin(frames, initial=np.inf)
    clock = "world_index, its first value taken as frame 0 (no world_timestamps file is beside it)"
    return replace(samples, clock=clock, time_s=scene.time_of(frames), frame=frames)


def read_cloud(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    stamps, x, y, worn, blink, fixation = numbers(
        table, "timestamp_ns", "gaze_x_px", "gaze_y_px", "worn", "blink_id", "fixation_id"
    )
    if (world := _world_timestamps(table.path)) is None:
        raise _no_timestamps(table.path)
    if len(np.unique(stamps)) < len(stamps) / 2:
        raise KgtoolError(
            f"{table.path}: the timestamps have been rounded, as a spreadsheet does. Use the original export."
        )
    size = scene.size
    if size:  # The pixels are the camera's, even if the video has been scaled since.
        size = next((full for full in CLOUD_CAMERAS if abs(full[0] / full[1] - size[0] / size[1]) < 0.005), size)
    points = fractions(table.path, x, y, options.size or size)
    samples = Samples(
        "Pupil Neon or Invisible", "", stamps / 1e9, *points, (worn != 0) & np.isnan(blink), fixation=fixation
    )
    return _on_world_clock(samples, world, scene)


def _world_timestamps(gaze_file: Path) -> Numbers | None:
    """When each video frame was taken, in seconds of the tracker's clock."""
    if (file := gaze_file.with_name("world_timestamps.csv")).exists():
        scales = {"timestamp_ns": 1e9, "timestamps_seconds": 1.0}
        table = Table.find(file, lambda columns: bool(scales.keys() & columns))
        if table is None:
            raise KgtoolError(f"{file}: no column is named `timestamp [ns]` or `# timestamps [seconds]`.")
        column = next(name for name in scales if name in table.columns)
        return numbers(table, column)[0] / scales[column]
    # Pupil Player exports into RECORDING/exports/000, and the whole recording's timestamps stay at the top.
    exported = gaze_file.resolve().parent.parent
    file = (exported.parent if exported.name == "exports" else gaze_file.parent) / "world_timestamps.npy"
    return np.load(file, allow_pickle=False) if file.exists() else None


def _on_world_clock(samples: Samples, world: Numbers, scene: Scene) -> Samples:
    """Row n of the timestamps is frame n, whatever rate the video claims."""
    frames = np.maximum(np.searchsorted(world, samples.time_s, "right") - 1, 0)
    since_frame = samples.time_s - world[frames]
    starts = scene.time_of(frames.astype(float)) if scene.footage else world[frames] - world[0]
    inside = (since_frame >= 0) & (since_frame < 1)
    return replace(
        samples, clock="world_timestamps", time_s=starts + since_frame, frame=np.where(inside, frames, np.nan)
    )


def _core_fixations(file: Path, stamps: Numbers) -> Numbers | None:
    table = (
        Table.find(file, lambda columns: {"id", "start_timestamp", "duration"} <= set(columns))
        if file.exists()
        else None
    )
    if table is None or next(table.rows("id"), None) is None:
        return None
    number, start, duration_ms = numbers(table, "id", "start_timestamp", "duration")
    latest = np.searchsorted(start, stamps, "right") - 1
    return np.where((latest >= 0) & (stamps <= (start + duration_ms / 1000 + 1e-6)[latest]), number[latest], np.nan)


def _no_timestamps(path: Path) -> KgtoolError:
    return KgtoolError(
        f"{path}: world_timestamps.csv, which ties it to the video, is not beside it. Copy it from the export."
    )
