"""Reading a manifest."""

import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grounding.evidence import Span
from grounding.gaze import GazeOptions
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from kgtool_support.tables import ROW_FILTER, Column, NamedColumns, Table
from study.inputs.manifest.further_columns import read_further_columns
from study.inputs.manifest.gaze_columns import GAZE_OPTION_COLUMNS, read_gaze_options
from study.inputs.manifest.rows import ManifestRow
from study.inputs.manifest.times import Times, time_columns

POINT_REMEDY = "Name a gaze point's columns 'gaze_x' and 'gaze_y', and give them as fractions from the top left."
RECORDING_COLUMNS = (
    Column("file", verbatim=True),
    Column("recording_path", verbatim=True),
    Column("gaze", spellings=("gaze_?(file|path|file_?name)",), lookalikes="(gaze|eye_?tracking)_(data|csv|export)"),
    Column("gaze_x", ("gazex",), lookalikes="(gaze|fixation|norm_pos)(_.+)?_x(_.+)?", remedy=POINT_REMEDY),
    Column("gaze_y", ("gazey",), lookalikes="(gaze|fixation|norm_pos)(_.+)?_y(_.+)?", remedy=POINT_REMEDY),
    *GAZE_OPTION_COLUMNS,
    Column("subject", spellings=("subjects|subject_?id", "participant(_?id)?"), verbatim=True),
    Column("coder", spellings=("coders|coder_?id", "rater|annotator|observer"), verbatim=True),
    Column("reviewed_start_s", lookalikes="reviewed_(start|from).*"),
    Column("reviewed_end_s", lookalikes="reviewed_(end|stop|to).*"),
    ROW_FILTER,
)
SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
"""What a spreadsheet's row of totals has in place of a file."""
ACTION_HEADINGS = "action|behaviou?r"
NOUN_HEADINGS = ("noun", "nouns", "object")


def read_manifest(path: StrPath, *, labels: bool = True) -> list[ManifestRow]:
    """Read a manifest's rows in order. With `labels` off, the label columns are not read at all.

    Relative paths count from the manifest's folder, and need not exist. A row whose `checked` is false is kgtool's own
    guess, and has no label. Other columns are carried, unless they look like times, gaze or labels. Raises
    `KgtoolError` for such a column, and if there is no `file` column, no row, or a cell that makes no sense.
    """
    table = _find_manifest(path)
    label_columns = _label_columns(table.columns) if labels else ()
    named = NamedColumns.match(table, (*time_columns(table.columns), *RECORDING_COLUMNS, *label_columns))
    times = Times.of(named)
    further = read_further_columns(named, _label_columns(table.columns))
    rows, guess_count = [], 0
    for line, cells in named.rows():
        if SUMMARY.fullmatch(cells["file"]) and not _absolute_path(cells["file"], table.path).exists():
            notices.warning("%s: %r is taken for a row of totals, and left out.", table.place(line), cells["file"])
            continue
        is_guess = labels and table.flag(line, "checked", cells["checked"]) is False
        guess_count += is_guess
        row = _parse_row(table, line, cells, times, labels=cells if labels and not is_guess else {})
        if is_guess:
            row = replace(row, checked=False)
        rows.append(replace(row, columns=further[line]) if further else row)
    if not rows:
        raise KgtoolError(f"{path}: there is no row under the header.")
    if guess_count:
        notices.info("%s: %d rows are not checked, so their labels are not used.", path, guess_count)
    return rows


def _find_manifest(path: StrPath) -> Table:
    """The table under the likeliest header. A title may have the word "file" in it too, as `File:,pilot.csv` does."""
    table = (
        Table.find(path, _has_file_and_more, spaces=False, sheet="manifest")
        or Table.find(path, lambda keys: "file" in keys, spaces=False, sheet="manifest")
        or Table.find(path, _has_file_and_more, sheet="manifest")
    )
    if table is None:
        raise KgtoolError(
            f"{path}: no row has a `file` column. A manifest starts with a header such as file,start_s,end_s."
        )
    return table


def _has_file_and_more(keys: Sequence[str]) -> bool:
    if "file" not in keys:
        return False
    known = (*time_columns(keys), *RECORDING_COLUMNS, *_label_columns(keys))
    return any(column.is_headed(key) for column in known for key in keys if key not in ("file", ""))


def _label_columns(keys: Collection[str]) -> Sequence[Column]:
    """The columns of labels. An `action` is the verb where there is a noun beside it, and else the whole label."""
    has_noun = any(heading in keys for heading in NOUN_HEADINGS)
    has_verb = "verb" in keys or "verbs" in keys
    label_headings = ("labels",) if has_verb else ("labels", ACTION_HEADINGS, "activity", "class(_id)?")
    return (
        Column("verb", spellings=("verbs", ACTION_HEADINGS) if has_noun else ("verbs",)),
        Column("noun", spellings=NOUN_HEADINGS),
        Column("other_nouns", spellings=("other_noun", "second_noun")),
        Column("label", spellings=label_headings, is_id=True),
        Column("checked"),
    )


def _parse_row(
    table: Table, line: int, cells: Mapping[str, str], times: Times, labels: Mapping[str, str]
) -> ManifestRow:
    start_and_end = times.read(line, cells)
    point = _pair(table, line, {name: table.number(line, name, cells[name]) for name in ("gaze_x", "gaze_y")})
    reviewed = {name: table.seconds(line, name, cells[name]) for name in ("reviewed_start_s", "reviewed_end_s")}
    if not cells["file"] or "\0" in cells["file"] + cells["recording_path"] + cells["gaze"]:
        raise table.error(line, "the file's name is missing or damaged.")
    if point and not all(0 <= value <= 1 for value in point):
        raise table.error(line, f"the gaze {point} is outside the frame. gaze_x and gaze_y are fractions from 0 to 1.")
    gaze_options = read_gaze_options(table, line, cells)
    other_nouns = [noun.strip() for noun in labels.get("other_nouns", "").split(";")]
    return ManifestRow(
        path=_absolute_path(cells["recording_path"] or cells["file"], table.path),
        name=cells["file"],
        span=Span(*start_and_end, point) if start_and_end else Span(point=point),
        gaze=_absolute_path(cells["gaze"], table.path) if cells["gaze"] else None,
        verb=labels.get("verb", ""),
        noun=labels.get("noun", ""),
        other_nouns=tuple(noun for noun in other_nouns if noun),
        label=labels.get("label", ""),
        subject=cells["subject"],
        reviewed=_pair(table, line, reviewed),
        coder=cells["coder"],
        gaze_options=GazeOptions(**gaze_options),
        checked=table.flag(line, "checked", labels.get("checked", "")),
    )


def _pair(table: Table, line: int, numbers: Mapping[str, float]) -> tuple[float, float] | None:
    """The numbers of two columns that go together, or None if both are missing."""
    first, second = numbers.values()
    if math.isnan(first) != math.isnan(second):
        raise table.error(line, f"give both {' and '.join(numbers)}, or neither.")
    return None if math.isnan(first) else (first, second)


def _absolute_path(cell: str, manifest: Path) -> Path:
    """The file that a cell names, with either kind of slash. Symbolic links are not followed."""
    return Path(os.path.normpath(manifest.absolute().parent / cell.replace("\\", "/")))
