"""A manifest's columns on how to read a gaze file: `gaze_NAME` for each field of `GazeOptions`."""

import math
import re
from collections.abc import Mapping
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from grounding.gaze import GazeOptions
from kgtool_support.tables import Column, Table, column_key

OPTION_TYPES = get_type_hints(GazeOptions)
SIZE = re.compile(r"([1-9]\d{0,8})\s*[xX\N{MULTIPLICATION SIGN}]\s*([1-9]\d{0,8})")
OTHER_HEADINGS = {
    "offset_s": Column(
        "gaze_offset_s",
        spellings=("gaze_offset(_sec|_seconds)?",),
        lookalikes=r"((gaze|time|sync)_(offset|delay|lag|shift)|offset)(_(s|sec|seconds|ms|frames?))?",
        remedy="If it is added to the gaze's times, name it 'gaze_offset_s' and give it in seconds.",
    ),
    "rate_hz": Column("gaze_rate_hz", spellings=("gaze_rate",)),
    "time_unit": Column(
        "gaze_time_unit",
        lookalikes="time_units?",
        remedy="Put the rows' unit in their headings, as in start_ms. A gaze file's goes under 'gaze_time_unit'.",
    ),
}
"""The options that people also head in other ways, such as by the name of their flag on the command line."""
GAZE_OPTION_COLUMNS = tuple(OTHER_HEADINGS.get(name, Column(f"gaze_{name}")) for name in OPTION_TYPES)


def read_gaze_options(table: Table, line: int, cells: Mapping[str, str]) -> dict[str, Any]:
    """The options that a row's cells give, by field. Raises `KgtoolError` for a value that an option cannot have."""
    return {name: _parse(table, line, name, cell) for name in OPTION_TYPES if (cell := cells[f"gaze_{name}"])}


def gaze_option_cells(options: Mapping[str, Any]) -> dict[str, Any]:
    """The cells, by column, from which `read_gaze_options` gives back `options`."""
    return {
        f"gaze_{name}": "x".join(map(str, value)) if isinstance(value, tuple) else value
        for name, value in options.items()
    }


def _parse(table: Table, line: int, name: str, cell: str) -> Any:
    """A cell as the type of its option: one of some words, a size, a number, or text."""
    column, kind = f"gaze_{name}", _without_none(OPTION_TYPES[name])
    value: Any = cell
    if get_origin(kind) is Literal:
        value = next((word for word in get_args(kind) if column_key(word) == column_key(cell)), None)
        expected = " or ".join(get_args(kind))
    elif get_origin(kind) is tuple:
        match = SIZE.fullmatch(cell)
        value, expected = match and (int(match[1]), int(match[2])), "a size such as 1280x960"
    elif name == "offset_s":
        seconds = table.seconds(line, column, cell)
        value, expected = None if math.isnan(seconds) else seconds, "a time in seconds"
    elif kind is float:
        number = table.number(line, column, cell)
        value, expected = number if number > 0 else None, "a positive number"
    if value is None:
        raise table.error(line, f"{column} is {cell[:40]!r}; it can be {expected}.")
    return value


def _without_none(kind: Any) -> Any:
    return get_args(kind)[0] if NoneType in get_args(kind) else kind
