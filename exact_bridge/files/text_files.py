"""The decoder for tables of events, with or without a header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from exact_bridge.events import Size
from exact_bridge.files.columns import (
    COLUMN_KEYS,
    column_pieces,
    matrix_pieces,
    named_columns,
    named_unit,
    unclear_columns,
)
from exact_bridge.files.decoding import PIECE_EVENTS, AmbiguousFileError, Decoded, size_in_text
from exact_bridge.files.formats import EventOptions
from kgtool_support.tables import Table, parse_number, split_line, text_lines

FAERY_HEADER = re.compile(r"x@(\d+)\W+y@(\d+)")
SIZE_LINE = re.compile(r"^(\d+)[ \t,;]+(\d+)\s*\Z", re.MULTILINE)
"""E2VID's files, among others, give the width and the height on the line above the events."""
GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
SAMPLED_ROWS = 1000


def decode_text(path: Path, options: EventOptions) -> Decoded:
    """Decode a table. Its columns are known by `options.columns`, else by its header, else by their values."""
    table = Table.find(path, lambda columns: named_columns(columns) is not None) or _headless(path)
    if table is None or len(table.columns) < len(COLUMN_KEYS):
        raise ValueError("it is not a video, an image, or a table of events with the columns t, x, y and p")
    size = _stated_size(table)
    names = None if options.columns else named_columns(table.columns)
    unit = options.time_unit or (named_unit(names[0]) if names else None)
    if not options.time_unit and unit != "s":
        _check_points(table, names or table.columns)
    if names:
        return Decoded(size, column_pieces((list(matrix.T) for matrix in _matrices(table, names)), unit))
    if table.has_unknown_header and not options.columns:
        raise unclear_columns("it is not a video or an image, and its header does not name t, x, y and p")
    return Decoded(size, matrix_pieces(_matrices(table, table.columns), options))


def _headless(path: Path) -> Table | None:
    """Return the table of numbers in a file, if it has one."""
    table = Table.headless(path)
    if table is None:
        return None
    if len(table.columns) == 2:
        return _below_size(table)
    above = split_line(table.preamble[-1], table.separator) if table.preamble else []
    is_damaged_row = len(above) == len(table.columns) and sum(parse_number(cell) is None for cell in above) == 1
    # As a row, it is refused with its line number. As a title, it would be dropped without a word.
    return replace(table, preamble=table.preamble[:-1]) if is_damaged_row else table


def _below_size(table: Table) -> Table:
    """If a table's first row is a width and a height, return the table of events below it."""
    *preamble, next_row = islice(text_lines(table.path, table.sheet), len(table.preamble) + 2)
    cells = split_line(next_row, table.separator)
    if len(cells) == len(COLUMN_KEYS) and SIZE_LINE.search("".join(preamble)):
        return replace(table, columns=("1", "2", "3", "4"), preamble=tuple(preamble))
    return table


def _check_points(table: Table, names: Sequence[str]) -> None:
    """Raise `AmbiguousFileError` if every point may mark thousands, as it does where cells are parted by semicolons."""
    if table.separator != ";":
        return
    pointed = [cell for _, cells in islice(table.rows(*names), SAMPLED_ROWS) for cell in cells if "." in cell]
    if pointed and all(map(GROUPED_THOUSANDS.fullmatch, pointed)):
        cause = f"the point in {pointed[0]} may mark thousands. If it does, save the table without such marks"
        raise AmbiguousFileError(cause, option="--time-unit", values="s, ms, us or ns, if it marks decimals")


def _matrices(table: Table, names: Sequence[str]) -> Iterator[np.ndarray]:
    """Yield the columns `names` a piece at a time, with a row for each event."""
    rows = table.number_rows(*names)
    while len(values := np.fromiter(chain.from_iterable(islice(rows, PIECE_EVENTS)), np.float64)):
        yield values.reshape(-1, len(names))


def _stated_size(table: Table) -> Size | None:
    preamble = "".join(table.preamble).lower()
    if sides := FAERY_HEADER.search(preamble) or SIZE_LINE.search(preamble):
        return int(sides[1]), int(sides[2])
    return size_in_text(preamble)
