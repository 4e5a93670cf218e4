"""Recognise a gaze file's format, and bring its samples to one convention."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grounding.gaze import begaze, plain, pupil, tobii
from grounding.gaze.samples import Gaze, GazeOptions, Origin, Samples, Scene
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table, text_lines


class TableFormat(NamedTuple):
    """How to recognise one tracker's table by its columns, and how to read it."""

    is_header: Callable[[Sequence[str]], bool]
    read: Callable[[Table, Scene, GazeOptions], Samples]


def _is_aria(columns: Sequence[str]) -> bool:
    return any(name.endswith("yaw_rads_cpf") for name in columns)


def _refuse_aria(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    raise KgtoolError(
        f"{table.path}: this is Project Aria gaze, in angles. The device's camera calibration, which turns them into "
        "pixels, is missing: project them with projectaria_tools, and save a table of time,x,y."
    )


TABLE_FORMATS = (
    TableFormat(begaze.is_header, begaze.read),
    TableFormat(pupil.is_ego4d, pupil.read_ego4d),
    TableFormat(pupil.is_core, pupil.read_core),
    TableFormat(pupil.is_cloud, pupil.read_cloud),
    TableFormat(tobii.is_pro_lab, tobii.read_pro_lab),
    TableFormat(_is_aria, _refuse_aria),
)
"""A table is read by the first of these that recognises its header."""


def read_gaze(path: StrPath, scene: Scene | None = None, options: GazeOptions | None = None) -> Gaze:
    """Read every sample of a gaze file, usable or not. The format is recognised from the file's content.

    A sample is valid if the tracker trusts it, it lies inside the frame, and it has a time or a frame number.
    Raises `KgtoolError` if the format is unknown, no sample is valid, or no valid one falls within the scene's video.
    """
    path = input_file(path)
    scene = scene or Scene()
    options = options or GazeOptions()
    gaze = _to_gaze(path, _read_samples(path, scene, options), scene, options)
    if scene.footage and scene.footage.duration_s:
        gaze.check_overlap(scene.footage)
    return gaze


def _read_samples(path: Path, scene: Scene, options: GazeOptions) -> Samples:
    if not options.columns:  # A file whose columns the user names is a plain table, whoever wrote it.
        if _is_json_lines(path):
            return tobii.read_glasses(path)
        table = Table.find(path, lambda columns: _table_format(columns) is not None)
        if table and (table_format := _table_format(table.columns)):
            return table_format.read(table, scene, options)
    if layout := plain.find_layout(path, options):
        return plain.read(layout, scene, options)
    if options.columns:
        raise KgtoolError(f"{path}: no row has the columns that --gaze-columns names ({options.columns}).")
    raise KgtoolError(
        f"{path}: this is no gaze format that kgtool knows. Name its columns: --gaze-columns time=T,x=X,y=Y."
    )


def _is_json_lines(path: Path) -> bool:
    first_line = next((line for line in text_lines(path) if line.strip()), "")
    return first_line.lstrip().startswith("{")


def _table_format(columns: Sequence[str]) -> TableFormat | None:
    return next((table_format for table_format in TABLE_FORMATS if table_format.is_header(columns)), None)


def _to_gaze(path: Path, samples: Samples, scene: Scene, options: GazeOptions) -> Gaze:
    """Move the origin to the top left, apply the time offset, mark the valid samples and sort by time."""
    stated_origin = options.origin or samples.origin
    x = samples.x
    y = 1 - samples.y if stated_origin == "bottom-left" else samples.y
    time_s = samples.clock.time_s + options.offset_s
    frame = samples.clock.frame
    if frame is None or options.offset_s:
        frame = scene.frame_at(time_s)

    is_in_frame = (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)
    is_timed = np.isfinite(time_s) | np.isfinite(frame)
    valid = samples.usable & is_in_frame & is_timed
    if not valid.any():
        raise KgtoolError(
            f"{path}: none of its {len(valid):,} samples is usable ({samples.format}): all are lost, blinks or outside "
            "the frame. If they are pixels of a larger picture, pass --gaze-size."
        )

    order = np.argsort(time_s, kind="stable")
    fixation = None
    if samples.fixation is not None and not np.isnan(samples.fixation).all():
        fixation = samples.fixation[order]
    return Gaze(
        path=path,
        summary=_summary(path, samples, stated_origin, valid),
        time_s=time_s[order],
        frame=frame[order],
        x=x[order],
        y=y[order],
        valid=valid[order],
        fixation=fixation,
    )


def _summary(path: Path, samples: Samples, stated_origin: Origin | None, valid: NDArray[np.bool_]) -> str:
    origin = stated_origin or "top-left (assumed; see --gaze-origin)"
    usable = f"{valid.mean():.0%} of {len(valid):,} samples usable"
    return f"{path.name}: {samples.format}; origin {origin}; clock: {samples.clock.description}; {usable}"
