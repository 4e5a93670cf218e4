"""Recognise a gaze file's format, and bring its samples to one convention."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from grounding.gaze import begaze, plain, pupil, tobii
from grounding.gaze.samples import Gaze, GazeOptions, Samples, Scene
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table, text_lines


def _is_aria(columns: Sequence[str]) -> bool:
    return any(name.endswith("yaw_rads_cpf") for name in columns)


def _refuse_aria(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    raise KgtoolError(
        f"{table.path}: this is Project Aria gaze, in angles. The device's camera calibration, which turns them into "
        "pixels, is missing: project them with projectaria_tools, and save a table of time,x,y."
    )


TRACKER_TABLES = (
    (begaze.is_header, begaze.read),
    (pupil.is_ego4d, pupil.read_ego4d),
    (pupil.is_core, pupil.read_core),
    (pupil.is_cloud, pupil.read_cloud),
    (tobii.is_pro_lab, tobii.read_pro_lab),
    (_is_aria, _refuse_aria),
)


def read_gaze(path: StrPath, scene: Scene | None = None, options: GazeOptions | None = None) -> Gaze:
    """Every sample of a file, usable or not. Raises if none is usable, or none falls within the scene's video."""
    path, scene, options = input_file(path), scene or Scene(), options or GazeOptions()
    found = _samples(path, scene, options)
    origin = options.origin or found.origin or "top-left"
    x, y = found.x, 1 - found.y if origin == "bottom-left" else found.y
    time_s = found.time_s + options.offset_s
    frame = scene.frame_at(time_s) if found.frame is None or options.offset_s else found.frame
    valid = found.usable & (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1) & (np.isfinite(time_s) | np.isfinite(frame))
    if not valid.any():
        raise KgtoolError(
            f"{path}: none of its {len(valid):,} samples is usable ({found.format}): all are lost, blinks or outside "
            "the frame. If they are pixels of a larger picture, pass --gaze-size."
        )
    assumed = "" if options.origin or found.origin else " (assumed; see --gaze-origin)"
    usable = f"{valid.mean():.0%} of {len(valid):,} samples usable"
    summary = f"{path.name}: {found.format}; origin {origin}{assumed}; clock: {found.clock}; {usable}"
    order = np.argsort(time_s, kind="stable")
    fixation = None if found.fixation is None or np.isnan(found.fixation).all() else found.fixation[order]
    gaze = Gaze(path, summary, time_s[order], frame[order], x[order], y[order], valid[order], fixation)
    if scene.footage and scene.footage.duration_s:
        gaze.check_overlap(scene.footage)
    return gaze


def _samples(path: Path, scene: Scene, options: GazeOptions) -> Samples:
    if not options.columns:
        if next((line for line in text_lines(path) if line.strip()), "").lstrip().startswith("{"):
            return tobii.read_glasses(path)
        if table := Table.find(path, lambda columns: any(fits(columns) for fits, _ in TRACKER_TABLES)):
            return next(read for fits, read in TRACKER_TABLES if fits(table.columns))(table, scene, options)
    if found := plain.find_table(path, options):
        return plain.read(*found, scene, options)
    if options.columns:
        raise KgtoolError(f"{path}: no row has the columns that --gaze-columns names ({options.columns}).")
    raise KgtoolError(
        f"{path}: this is no gaze format that kgtool knows. Name its columns: --gaze-columns time=T,x=X,y=Y."
    )
