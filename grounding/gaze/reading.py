"""Recognise a gaze file's format, and bring its samples to one convention."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grounding.gaze import fixations, plain
from grounding.gaze.checks import check_no_total, check_one_clock, check_one_source, positions_in_frame
from grounding.gaze.columns import named_columns
from grounding.gaze.samples import Gaze, GazeOptions, Samples, Scene
from grounding.gaze.trackers import begaze, neon, pupil, tobii, varjo
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table

GAZE_HEADING = re.compile(r"x|(.*_)?(gaze|fixation|por)(.*_)?x(_.*)?")
"""A heading that marks a table as gaze, even if the rest of it is not understood."""
OTHER_TABLES_COLUMNS = frozenset({"verb", "p", "polarity"})
"""Manifests and results may have a gaze point, and an event camera's tables an x and a y, yet none is gaze."""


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
    TableFormat(varjo.is_header, varjo.read),
    TableFormat(_is_aria, _refuse_aria),
    TableFormat(fixations.is_header, fixations.read),
    TableFormat(plain.is_header, plain.read),
)
"""A table is read by the first of these that recognises its header."""


def read_gaze(path: StrPath, scene: Scene | None = None, options: GazeOptions | None = None) -> Gaze:
    """Read every sample of a gaze file, usable or not. The format is recognised from the file's content.

    A sample is valid if the tracker trusts it, it lies inside the frame, and it has a time or a frame number.
    Raises `KgtoolError` if the format is unknown, the file fails one of `checks`, no sample is valid, or no valid one
    falls within the scene's video.
    """
    path = input_file(path)
    scene = scene or Scene()
    options = options or GazeOptions()
    if not math.isfinite(options.offset_s or 0):
        raise KgtoolError(f"--gaze-offset is {options.offset_s}, which is no number of seconds.")
    gaze = _to_gaze(path, _read_samples(path, scene, options), scene, options)
    if scene.footage and scene.footage.duration_s:
        gaze.check_overlap(scene.footage)
    return gaze


def holds_gaze(path: Path, options: GazeOptions | None = None) -> bool:
    """Whether the first lines of a text file or a workbook are those of gaze. A file that cannot be read holds none.

    Gaze in an unknown layout counts if a heading gives it away, so that reading it says which option is needed.
    """
    try:
        table = (
            _find_table(path, options or GazeOptions())
            or _find_table(path, GazeOptions())
            or Table.find(path, lambda columns: any(map(GAZE_HEADING.fullmatch, columns)), spaces=False)
        )
        return OTHER_TABLES_COLUMNS.isdisjoint(table.columns) if table else tobii.is_glasses(path)
    except KgtoolError:
        return False


def _read_samples(path: Path, scene: Scene, options: GazeOptions) -> Samples:
    if neon.GAZE_FILE.fullmatch(path.name):
        return neon.read(path, scene, options)
    if path.suffix == ".pldata":
        raise KgtoolError(f"{path}: this is Pupil Core's own format. Export gaze_positions.csv with Pupil Player.")
    if tobii.is_glasses(path):
        return tobii.read_glasses(path)
    if table := _find_table(path, options):
        check_one_source(table)
        return _reader(table, options)(table, scene, options)
    if options.columns:
        raise KgtoolError(f"{path}: no row has the columns that --gaze-columns names ({options.columns}).")
    raise KgtoolError(
        f"{path}: this is no gaze format that kgtool knows. Name its columns: --gaze-columns time=T,x=X,y=Y."
    )


def _find_table(path: Path, options: GazeOptions) -> Table | None:
    """The table with the columns that the options name, by heading or by number, or else one of a known layout."""
    names = set(named_columns(options).values())
    if not names:
        return Table.find(path, lambda columns: _table_format(columns) is not None) or plain.find_headless(path)
    table = Table.headless(path) if all(map(str.isdigit, names)) else Table.find(path, names.issubset)
    return table if table and names.issubset(table.columns) else None


def _table_format(columns: Sequence[str]) -> TableFormat | None:
    return next((table_format for table_format in TABLE_FORMATS if table_format.is_header(columns)), None)


def _reader(table: Table, options: GazeOptions) -> Callable[[Table, Scene, GazeOptions], Samples]:
    """A table whose columns the user names is a plain one, unless it is Varjo's, where every view is centred."""
    table_format = _table_format(table.columns)
    if table_format is None or (options.columns and not varjo.is_header(table.columns)):
        return plain.read
    return table_format.read


def _to_gaze(path: Path, samples: Samples, scene: Scene, options: GazeOptions) -> Gaze:
    """Check the samples against the scene, apply the time offset, mark the valid samples and sort by time."""
    time_s = samples.clock.time_s + (options.offset_s or 0)
    check_no_total(path, samples)
    check_one_clock(path, np.where(samples.usable, time_s, np.nan))
    x, y, placement = positions_in_frame(path, samples, scene, options)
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

    is_sample = is_timed | ~np.isnan(x)  # A row with neither, such as one of units under the header, is no sample.
    order = np.argsort(time_s, kind="stable")
    order = order[is_sample[order]]
    fixation = None
    if samples.fixation is not None and not np.isnan(samples.fixation).all():
        fixation = samples.fixation[order]
    usable = f"{valid[order].mean():.0%} of {len(order):,} samples usable"
    return Gaze(
        path=path,
        summary=f"{path.name}: {samples.format}; {placement}; clock: {samples.clock.description}; {usable}",
        time_s=time_s[order],
        frame=frame[order],
        x=x[order],
        y=y[order],
        valid=valid[order],
        fixation=fixation,
    )
