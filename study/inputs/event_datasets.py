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


def event_rows(
    layout: Layout, folder: StrPath, *, names: StrPath | None = None, split: StrPath | None = None
) -> list[ManifestRow]:
    """`names` is a JSON object from a class's folder or number to its name or caption.

    `split` is a text file whose lines name the recordings to keep, as each data set's own lists do.
    """
    folder = Path(folder).absolute()
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in CAMERA_SUFFIXES)
    if split:
        listed = {part for line in text_lines(input_file(split)) for part in re.split(r"[\s/\\]+", line)}
        files = [path for path in files if {path.name, path.stem} & listed]
    if layout == "dvs128-gesture":
        rows = list(_gestures(folder, files))
    else:
        rows = [_by_number(path) if layout == "seact" else _by_folder(folder, path) for path in files]
    if not rows:
        raise KgtoolError(f"{folder}: it holds no recording laid out as {layout}'s are.")
    renamed = _names(input_file(names)) if names else {}
    return [replace(row, label=renamed.get(row.label, row.label)) for row in rows]


def _by_folder(folder: Path, path: Path) -> ManifestRow:
    """PAF and HARDVS keep each class in a folder."""
    top, *below = path.relative_to(folder).parts
    if not below:
        raise KgtoolError(f"{path}: it is in no class's folder. Give the folder that holds the classes' folders.")
    return ManifestRow(path, path.name, label=top)


def _by_number(path: Path) -> ManifestRow:
    """SeAct has a folder for each person, and puts a class's four digits before the date in a file's name."""
    if (number := re.search(r"\d{4}(?=-)", path.name)) is None:
        raise KgtoolError(f"{path}: its name has no class number, as 0002-2023_10_29_15_58_17.aedat4 has.")
    return ManifestRow(path, path.name, label=str(int(number[0])), subject=path.parent.name)


def _gestures(folder: Path, files: list[Path]) -> Iterator[ManifestRow]:
    """Each recording holds all gestures. Its `_labels.csv` gives their classes, and times on the camera's clock."""
    mapping = next(folder.rglob("gesture_mapping.csv"), None)
    classes = mapping and Table.find(mapping, lambda columns: {"action", "label"} <= set(columns))
    names = (
        {number: action.replace("_", " ") for _, (action, number) in classes.rows("action", "label")} if classes else {}
    )
    for path in files:
        columns, labels = ("class", "starttime_usec", "endtime_usec"), path.with_name(f"{path.stem}_labels.csv")
        if (table := Table.find(labels, set(columns).issubset)) is None:
            raise KgtoolError(f"{labels}: it needs the columns class, startTime_usec and endTime_usec.")
        start_us = open_events(path).start_us
        for number, *times in table.number_rows(*columns):
            start_s, end_s = (max(0, time - start_us) / 1e6 for time in times)
            yield ManifestRow(
                path,
                path.name,
                Span(start_s, end_s),
                label=names.get(f"{number:g}", f"{number:g}"),
                subject=path.stem.split("_")[0],
            )


def _names(file: Path) -> dict[str, str]:
    try:
        return {key: str(name) for key, name in json.loads("".join(text_lines(file))).items()}
    except (ValueError, AttributeError, RecursionError):
        raise KgtoolError(f'{file}: it must be a JSON object such as {{"action_001": "waving"}}.') from None
