"""Manifests from the folders of public event-camera data sets."""

import re
from collections.abc import Iterator
from dataclasses import replace
from os.path import commonpath
from pathlib import Path
from typing import Literal

from exact_bridge.files.formats import CAMERA_SUFFIXES
from exact_bridge.files.reading import open_events
from grounding.evidence import Span
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table
from study.inputs.event_lists import class_names, listed_files
from study.inputs.manifest import ManifestRow

Layout = Literal["paf", "dvs128-gesture", "hardvs", "seact"]
GESTURE_COLUMNS = ("class", "starttime_usec", "endtime_usec")
HARDVS_CLASS = re.compile(r"action_\d+")
COUNTED_FROM_ONE = ("dvs128-gesture", "hardvs")


def event_rows(
    layout: Layout, folder: StrPath, *, names: StrPath | None = None, split: StrPath | None = None
) -> list[ManifestRow]:
    """The labelled rows of a data set's folder, in order of path.

    `names` is a JSON file with an object from a class's folder or number to its name or caption, or from each name to
    its number. A class that it lacks keeps its label. `split` is a text file whose lines name the recordings to keep,
    as each data set's own lists do.

    Raises `KgtoolError` if no recording is left, or if one is not laid out as that data set's are.
    """
    folder = Path(folder).absolute()
    all_files = sorted(path for path in folder.rglob("*") if _is_recording(path))
    if not all_files:
        raise KgtoolError(f"{folder}: it holds no recording laid out as {layout}'s are.")
    files = listed_files(input_file(split), folder, all_files) if split else all_files
    if layout == "dvs128-gesture":
        rows = list(_gesture_rows(files))
    elif layout == "seact":
        rows = [_row_by_number(path) for path in files]
    else:
        classes_folder = _classes_folder(folder, all_files)
        rows = [_row_by_folder(classes_folder, path) for path in files]
    if not rows:
        raise KgtoolError(f"{folder}: none of its recordings has a label.")
    labels = {row.label: row.label for row in rows}
    if layout == "dvs128-gesture":
        labels = _gesture_labels(folder, list(labels))
    if names:
        labels = class_names(input_file(names), labels, first_number=1 if layout in COUNTED_FROM_ONE else 0)
    return [replace(row, label=labels[row.label]) for row in rows]


def _is_recording(path: Path) -> bool:
    """A hidden file is none: macOS leaves a `._` file beside each one that it copies or packs."""
    return path.suffix.lower() in CAMERA_SUFFIXES and not path.name.startswith(".") and path.is_file()


def _classes_folder(folder: Path, files: list[Path]) -> Path:
    """The folder that holds the classes' folders. An unpacked archive puts it below the one that the user names."""
    for parent in files[0].parents:
        if HARDVS_CLASS.fullmatch(parent.name) and parent.parent.is_relative_to(folder):
            return parent.parent
    shared = Path(commonpath([path.parent for path in files]))
    is_one_class = shared != folder and any(path.parent == shared for path in files)
    return shared.parent if is_one_class else shared


def _row_by_folder(folder: Path, path: Path) -> ManifestRow:
    """PAF and HARDVS keep each class in a folder."""
    if path.parent == folder or not path.is_relative_to(folder):
        raise KgtoolError(f"{path}: it is in no class's folder. Give the folder that holds the classes' folders.")
    return ManifestRow(path=path, name=path.name, label=path.relative_to(folder).parts[0])


def _row_by_number(path: Path) -> ManifestRow:
    """SeAct has a folder for each person, and puts a class's four digits before the date in a file's name."""
    match = re.search(r"\d{4}(?=-)", path.name)
    if match is None:
        raise KgtoolError(f"{path}: its name has no class number, as 0002-2023_10_29_15_58_17.aedat4 has.")
    class_number = int(match[0])
    return ManifestRow(path=path, name=path.name, label=str(class_number), subject=path.parent.name)


def _gesture_rows(files: list[Path]) -> Iterator[ManifestRow]:
    """Each recording holds all gestures. Its `_labels.csv` gives their classes, and times on the camera's clock."""
    for path in files:
        labels_file = path.with_name(f"{path.stem}_labels.csv")
        table = Table.find(labels_file, set(GESTURE_COLUMNS).issubset)
        if table is None:
            raise KgtoolError(f"{labels_file}: it needs the columns class, startTime_usec and endTime_usec.")
        origin_us = open_events(path).start_us
        for line, cells in table.rows(*GESTURE_COLUMNS):
            class_number, start_us, end_us = (
                _whole_number(table, line, column, cell) for column, cell in zip(GESTURE_COLUMNS, cells, strict=True)
            )
            yield ManifestRow(
                path=path,
                name=path.name,
                span=Span(start_s=max(0, start_us - origin_us) / 1e6, end_s=max(0, end_us - origin_us) / 1e6),
                label=str(class_number),
                subject=path.stem.split("_")[0],
            )


def _gesture_labels(folder: Path, class_ids: list[str]) -> dict[str, str]:
    """Each class's name in `gesture_mapping.csv`, or its number if there is no such file."""
    mapping_file = next(folder.rglob("gesture_mapping.csv"), None)
    if mapping_file is None:
        return {class_id: class_id for class_id in class_ids}
    table = Table.find(mapping_file, {"action", "label"}.issubset)
    if table is None:
        raise KgtoolError(f"{mapping_file}: it needs the columns action and label.")
    names = {
        str(_whole_number(table, line, "label", number)): action.replace("_", " ")
        for line, (action, number) in table.rows("action", "label")
    }
    if unnamed := [class_id for class_id in class_ids if not names.get(class_id)]:
        notices.warning("%s has no name for class %s, which keeps its number.", mapping_file, ", ".join(unnamed))
    return {class_id: names.get(class_id) or class_id for class_id in class_ids}


def _whole_number(table: Table, line: int, column: str, cell: str) -> int:
    """Three digits after a point are refused, since that is how some spreadsheets mark thousands."""
    value = table.number(line, column, cell)
    if not value.is_integer() or re.search(r"\.\d{3}$", cell):
        raise table.error(line, f"{column} is {cell[:40]!r}. Write a whole number, with no mark for thousands.")
    return int(value)
