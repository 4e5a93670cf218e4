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
from kgtool_support.tables import Table, as_typed, write_csv

PLACE_COLUMNS = (
    "file", "start_s", "end_s", "gaze", "gaze_x", "gaze_y", "subject", "reviewed_start_s", "reviewed_end_s",
)  # fmt: skip
LABEL_COLUMNS = ("verb", "noun", "other_nouns", "label")
MISNAMED = {"start": "start_s", "end": "end_s", "stop": "end_s", "start_time": "start_s", "end_time": "end_s",
            "start_ms": "start_s", "end_ms": "end_s", "stop_s": "end_s", "gaze_file": "gaze"}  # fmt: skip


@dataclass(frozen=True)
class ManifestRow:
    """Empty labels mean that nobody has said. Within `reviewed`, time with no row is known to be idle."""

    path: Path
    name: str
    span: Span = field(default_factory=Span)
    gaze: Path | None = None
    verb: str = ""
    noun: str = ""
    other_nouns: tuple[str, ...] = ()
    label: str = ""
    subject: str = ""
    reviewed: tuple[float, float] | None = None


def read_manifest(path: StrPath, *, labels: bool = True) -> list[ManifestRow]:
    """With `labels` off, their columns are not read at all."""
    table = Table.find(path, lambda columns: "file" in columns)
    if table is None:
        raise KgtoolError(
            f"{path}: no row has a `file` column. A manifest starts with a header such as file,start_s,end_s."
        )
    for wrong, right in MISNAMED.items():
        if wrong in table.columns and right not in table.columns:
            raise KgtoolError(
                f"{path}: kgtool does not read the column {wrong!r}. Name it {right!r}; times are in seconds."
            )
    columns = PLACE_COLUMNS + LABEL_COLUMNS * labels
    rows = [
        _row(table, line, dict(zip(columns, map(as_typed, cells), strict=True))) for line, cells in table.rows(*columns)
    ]
    if not rows:
        raise KgtoolError(f"{path}: there is no row under the header.")
    return rows


def recordings_of(
    rows: Sequence[ManifestRow], options: GazeOptions | None = None
) -> tuple[list[Recording], list[list[int]]]:
    """One recording for each file, and the numbers of its rows."""
    numbers: dict[Path, list[int]] = {}
    for number, row in enumerate(rows):
        numbers.setdefault(row.path, []).append(number)
    recordings = []
    for path, own in numbers.items():
        gaze = {rows[number].gaze for number in own} - {None}
        if len(gaze) > 1:
            raise KgtoolError(f"{path}: its rows in the manifest name {len(gaze)} different gaze files. Keep one.")
        spans = tuple(rows[number].span for number in own)
        recordings.append(Recording(path, rows[own[0]].name, next(iter(gaze), None), options or GazeOptions(), spans))
    return recordings, list(numbers.values())


def untrimmed(recordings: Iterable[Recording]) -> list[Recording]:
    return [replace(recording, spans=()) for recording in recordings]


def write_manifest(rows: Iterable[ManifestRow], file: TextIO, folder: Path) -> None:
    """Paths are written relative to `folder`, and columns that are empty throughout are left out."""

    def relative(path: Path | None) -> str | None:
        return Path(os.path.relpath(path, folder)).as_posix() if path else None

    table = []
    for row in rows:
        place = (
            relative(row.path),
            row.span.start_s,
            row.span.end_s,
            relative(row.gaze),
            *(row.span.point or (None, None)),
        )
        cells = (
            *place,
            row.subject,
            *(row.reviewed or (None, None)),
            row.verb,
            row.noun,
            ";".join(row.other_nouns),
            row.label,
        )
        table.append(dict(zip(PLACE_COLUMNS + LABEL_COLUMNS, cells, strict=True)))
    used = [name for name in PLACE_COLUMNS + LABEL_COLUMNS if any(row[name] not in (None, "") for row in table)]
    write_csv(table, file, used)


def _row(table: Table, line: int, cells: dict[str, str]) -> ManifestRow:
    def pair(*columns: str) -> tuple[float, float] | None:
        first, second = (table.number(line, column, cells[column]) for column in columns)
        if math.isnan(first) != math.isnan(second):
            raise table.error(line, f"give both {' and '.join(columns)}, or neither.")
        return None if math.isnan(first) else (first, second)

    def beside(name: str) -> Path:
        return Path(os.path.normpath(table.path.absolute().parent / name.replace("\\", "/")))

    times, point = pair("start_s", "end_s"), pair("gaze_x", "gaze_y")
    if not cells["file"] or "\0" in cells["file"] + cells["gaze"]:
        raise table.error(line, "the file's name is missing or damaged.")
    if times and not 0 <= times[0] <= times[1]:
        raise table.error(line, f"it runs from {times[0]:g} to {times[1]:g} s. A row cannot end before it starts.")
    if point and not all(0 <= value <= 1 for value in point):
        raise table.error(line, f"the gaze {point} is outside the frame. gaze_x and gaze_y are fractions from 0 to 1.")
    others = tuple(filter(None, map(str.strip, cells.get("other_nouns", "").split(";"))))
    verb, noun, label = (cells.get(column, "") for column in ("verb", "noun", "label"))
    gaze, reviewed = beside(cells["gaze"]) if cells["gaze"] else None, pair("reviewed_start_s", "reviewed_end_s")
    span = Span(times[0], times[1], point) if times else Span(point=point)
    return ManifestRow(
        beside(cells["file"]), cells["file"], span, gaze, verb, noun, others, label, cells["subject"], reviewed
    )
