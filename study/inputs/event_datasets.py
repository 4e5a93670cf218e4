"""Manifests from the folders of public event-camera data sets."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from exact_bridge.files.formats import CAMERA_SUFFIXES
from exact_bridge.files.reading import open_events
from grounding.evidence import Span
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table, text_lines
from study.inputs.manifest import ManifestRow

Layout = Literal["paf", "dvs128-gesture", "hardvs", "seact"]
GESTURE_COLUMNS = ("class", "starttime_usec", "endtime_usec")


def event_rows(
    layout: Layout, folder: StrPath, *, names: StrPath | None = None, split: StrPath | None = None
) -> list[ManifestRow]:
    """The labelled rows of a data set's folder, in order of path.

    `names` is a JSON file with an object from a class's folder or number to its name or caption. A class that it lacks
    keeps its label. `split` is a text file whose lines name the recordings to keep, as each data set's own lists do.

    Raises `KgtoolError` if no recording is left, or if one is not laid out as that data set's are.
    """
    folder = Path(folder).absolute()
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in CAMERA_SUFFIXES)
    if split:
        files = _listed_in(input_file(split), files)
    if layout == "dvs128-gesture":
        rows = list(_gesture_rows(folder, files))
    elif layout == "seact":
        rows = [_row_by_number(path) for path in files]
    else:
        rows = [_row_by_folder(folder, path) for path in files]
    if not rows:
        raise KgtoolError(f"{folder}: it holds no recording laid out as {layout}'s are.")
    class_names = _read_class_names(input_file(names)) if names else {}
    return [replace(row, label=class_names.get(row.label, row.label)) for row in rows]


def _listed_in(split: Path, files: list[Path]) -> list[Path]:
    """The files whose name, with or without its suffix, is a word or a part of a path in the split file."""
    listed: set[str] = set()
    for line in text_lines(split):
        listed.update(re.split(r"[\s/\\]+", line))
    return [path for path in files if path.name in listed or path.stem in listed]


def _row_by_folder(folder: Path, path: Path) -> ManifestRow:
    """PAF and HARDVS keep each class in a folder."""
    class_folder, *below = path.relative_to(folder).parts
    if not below:
        raise KgtoolError(f"{path}: it is in no class's folder. Give the folder that holds the classes' folders.")
    return ManifestRow(path=path, name=path.name, label=class_folder)


def _row_by_number(path: Path) -> ManifestRow:
    """SeAct has a folder for each person, and puts a class's four digits before the date in a file's name."""
    match = re.search(r"\d{4}(?=-)", path.name)
    if match is None:
        raise KgtoolError(f"{path}: its name has no class number, as 0002-2023_10_29_15_58_17.aedat4 has.")
    class_number = int(match[0])
    return ManifestRow(path=path, name=path.name, label=str(class_number), subject=path.parent.name)


def _gesture_rows(folder: Path, files: list[Path]) -> Iterator[ManifestRow]:
    """Each recording holds all gestures. Its `_labels.csv` gives their classes, and times on the camera's clock."""
    gesture_names = _gesture_names(folder)
    for path in files:
        labels_file = path.with_name(f"{path.stem}_labels.csv")
        table = Table.find(labels_file, set(GESTURE_COLUMNS).issubset)
        if table is None:
            raise KgtoolError(f"{labels_file}: it needs the columns class, startTime_usec and endTime_usec.")
        origin_us = open_events(path).start_us
        for class_number, start_us, end_us in table.number_rows(*GESTURE_COLUMNS):
            class_id = f"{class_number:g}"
            yield ManifestRow(
                path=path,
                name=path.name,
                span=Span(start_s=max(0, start_us - origin_us) / 1e6, end_s=max(0, end_us - origin_us) / 1e6),
                label=gesture_names.get(class_id, class_id),
                subject=path.stem.split("_")[0],
            )


def _gesture_names(folder: Path) -> dict[str, str]:
    """Each class number's name, from `gesture_mapping.csv`. There are none if that file or its header is missing."""
    mapping_file = next(folder.rglob("gesture_mapping.csv"), None)
    if mapping_file is None:
        return {}
    table = Table.find(mapping_file, {"action", "label"}.issubset)
    if table is None:
        return {}
    return {class_id: action.replace("_", " ") for _, (action, class_id) in table.rows("action", "label")}


def _read_class_names(file: Path) -> dict[str, str]:
    try:
        names = json.loads("".join(text_lines(file)))
        return {label: str(name) for label, name in names.items()}
    except (ValueError, AttributeError, RecursionError):
        raise KgtoolError(f'{file}: it must be a JSON object such as {{"action_001": "waving"}}.') from None
