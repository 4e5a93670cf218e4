"""Manifests: a CSV of recordings or their segments, with or without labels."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TextIO

from grounding.evidence import Recording, Span
from grounding.gaze import GazeOptions
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from kgtool_support.tables import Table, write_csv

RECORDING_COLUMNS = (
    "file",
    "start_s",
    "end_s",
    "gaze",
    "gaze_x",
    "gaze_y",
    "subject",
    "reviewed_start_s",
    "reviewed_end_s",
)
LABEL_COLUMNS = ("verb", "noun", "other_nouns", "label")
ALL_COLUMNS = RECORDING_COLUMNS + LABEL_COLUMNS
MISNAMED_COLUMNS = {
    "start": "start_s",
    "end": "end_s",
    "stop": "end_s",
    "start_time": "start_s",
    "end_time": "end_s",
    "start_ms": "start_s",
    "end_ms": "end_s",
    "stop_s": "end_s",
    "gaze_file": "gaze",
}
"""Likely mistakes, each with the right name. They are refused, since ignoring them would drop the times or the gaze."""


@dataclass(frozen=True)
class ManifestRow:
    """A recording, or a stretch of one, with whatever labels it has. An empty label means that nobody has said."""

    path: Path
    name: str
    """What results call the file. In a manifest that was read, it is the `file` cell as written."""
    span: Span = field(default_factory=Span)
    gaze: Path | None = None
    verb: str = ""
    noun: str = ""
    other_nouns: tuple[str, ...] = ()
    label: str = ""
    """The name or class id of the whole activity, where it is not given as a verb and a noun."""
    subject: str = ""
    reviewed: tuple[float, float] | None = None
    """The start and end, in seconds, of what a person has gone through. Time in it that no row covers is idle."""
    coder: str = ""
    """Who gave the label."""
    gaze_options: GazeOptions = field(default_factory=GazeOptions)
    """How to read the gaze file. A field that is not at its default overrides the one given for the whole run."""


def read_manifest(path: StrPath, *, labels: bool = True) -> list[ManifestRow]:
    """Read a manifest's rows in order. With `labels` off, the label columns are not read at all.

    Relative paths count from the manifest's folder, and need not exist. Unknown columns are ignored, except for
    `MISNAMED_COLUMNS`. Raises `KgtoolError` if there is no `file` column, no row, or a cell that makes no sense.
    """
    table = Table.find(path, lambda columns: "file" in columns)
    if table is None:
        raise KgtoolError(
            f"{path}: no row has a `file` column. A manifest starts with a header such as file,start_s,end_s."
        )
    for wrong, right in MISNAMED_COLUMNS.items():
        if wrong in table.columns and right not in table.columns:
            raise KgtoolError(
                f"{path}: kgtool does not read the column {wrong!r}. Name it {right!r}; times are in seconds."
            )
    columns = ALL_COLUMNS if labels else RECORDING_COLUMNS
    rows = []
    for line, cells in table.rows(*columns):
        cells_by_column = dict(zip(columns, cells, strict=True))
        rows.append(_parse_row(table, line, cells_by_column))
    if not rows:
        raise KgtoolError(f"{path}: there is no row under the header.")
    return rows


def recordings_of(
    rows: Sequence[ManifestRow], options: GazeOptions | None = None
) -> tuple[list[Recording], list[list[int]]]:
    """One recording for each file, in order of first mention, and for each recording the indices of its rows.

    A gaze file that one row names serves the whole recording. Raises `KgtoolError` if its rows name different ones.
    """
    indices_by_path: dict[Path, list[int]] = {}
    for index, row in enumerate(rows):
        indices_by_path.setdefault(row.path, []).append(index)
    row_indices = list(indices_by_path.values())
    recordings = [_recording([rows[index] for index in indices], options or GazeOptions()) for indices in row_indices]
    return recordings, row_indices


def untrimmed(recordings: Iterable[Recording]) -> list[Recording]:
    """Copies of the recordings without their spans, so that kgtool finds the segments itself."""
    return [replace(recording, spans=()) for recording in recordings]


def write_manifest(rows: Iterable[ManifestRow], file: TextIO, folder: Path) -> None:
    """Write rows as CSV, with paths relative to `folder`. Columns that are empty throughout are left out."""
    records = [_cells(row, folder) for row in rows]
    used_columns = [column for column in ALL_COLUMNS if any(record[column] not in (None, "") for record in records)]
    write_csv(records, file, used_columns)


def _recording(rows: Sequence[ManifestRow], options: GazeOptions) -> Recording:
    """The recording that some rows of one file describe."""
    first = rows[0]
    gaze_files = {row.gaze for row in rows if row.gaze is not None}
    if len(gaze_files) > 1:
        raise KgtoolError(
            f"{first.path}: its rows in the manifest name {len(gaze_files)} different gaze files. Keep one."
        )
    return Recording(
        path=first.path,
        name=first.name,
        gaze=next(iter(gaze_files), None),
        gaze_options=options,
        spans=tuple(row.span for row in rows),
    )


def _cells(row: ManifestRow, folder: Path) -> dict[str, str | float | None]:
    gaze_x, gaze_y = row.span.point or (None, None)
    reviewed_start_s, reviewed_end_s = row.reviewed or (None, None)
    return {
        "file": _relative_path(row.path, folder),
        "start_s": row.span.start_s,
        "end_s": row.span.end_s,
        "gaze": _relative_path(row.gaze, folder) if row.gaze else None,
        "gaze_x": gaze_x,
        "gaze_y": gaze_y,
        "subject": row.subject,
        "reviewed_start_s": reviewed_start_s,
        "reviewed_end_s": reviewed_end_s,
        "verb": row.verb,
        "noun": row.noun,
        "other_nouns": ";".join(row.other_nouns),
        "label": row.label,
    }


def _relative_path(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _parse_row(table: Table, line: int, cells: dict[str, str]) -> ManifestRow:
    times = _number_pair(table, line, cells, "start_s", "end_s")
    point = _number_pair(table, line, cells, "gaze_x", "gaze_y")
    if not cells["file"] or "\0" in cells["file"] + cells["gaze"]:
        raise table.error(line, "the file's name is missing or damaged.")
    span = Span(point=point)
    if times:
        start_s, end_s = times
        if start_s < 0 or end_s < start_s:
            raise table.error(line, f"it runs from {start_s:g} to {end_s:g} s. A row cannot end before it starts.")
        span = Span(start_s, end_s, point)
    if point and not all(0 <= value <= 1 for value in point):
        raise table.error(line, f"the gaze {point} is outside the frame. gaze_x and gaze_y are fractions from 0 to 1.")
    other_nouns = [noun.strip() for noun in cells.get("other_nouns", "").split(";")]
    return ManifestRow(
        path=_absolute_path(cells["file"], table.path),
        name=cells["file"],
        span=span,
        gaze=_absolute_path(cells["gaze"], table.path) if cells["gaze"] else None,
        verb=cells.get("verb", ""),
        noun=cells.get("noun", ""),
        other_nouns=tuple(noun for noun in other_nouns if noun),
        label=cells.get("label", ""),
        subject=cells["subject"],
        reviewed=_number_pair(table, line, cells, "reviewed_start_s", "reviewed_end_s"),
    )


def _number_pair(
    table: Table, line: int, cells: dict[str, str], first_column: str, second_column: str
) -> tuple[float, float] | None:
    """The numbers in two columns that go together, or None if both are empty."""
    first = table.number(line, first_column, cells[first_column])
    second = table.number(line, second_column, cells[second_column])
    if math.isnan(first) != math.isnan(second):
        raise table.error(line, f"give both {first_column} and {second_column}, or neither.")
    return None if math.isnan(first) else (first, second)


def _absolute_path(cell: str, manifest: Path) -> Path:
    """The file that a cell names, with either kind of slash. Symbolic links are not followed."""
    return Path(os.path.normpath(manifest.absolute().parent / cell.replace("\\", "/")))
