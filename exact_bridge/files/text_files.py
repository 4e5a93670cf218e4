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
from exact_bridge.files.decoding import PIECE_EVENTS, Decoded, size_in_text
from exact_bridge.files.formats import EventOptions
from kgtool_support.tables import Table, split_line, text_lines

FAERY_HEADER = re.compile(r"x@(\d+)\W+y@(\d+)")
SIZE_LINE = re.compile(r"^(\d+)[ \t,;]+(\d+)\s*\Z", re.MULTILINE)
"""E2VID's files, among others, give the width and the height on the line above the events."""


def decode_text(path: Path, options: EventOptions) -> Decoded:
    """Decode a table. Its columns are known by `options.columns`, else by its header, else by their values."""
    table = Table.find(path, lambda columns: named_columns(columns) is not None) or _headless(path)
    if table is None or len(table.columns) < len(COLUMN_KEYS):
        raise ValueError("it is not a video, an image, or a table of events with the columns t, x, y and p")
    size = _stated_size(table)
    if not options.columns:
        if names := named_columns(table.columns):
            batches = (list(matrix.T) for matrix in _matrices(table, names))
            return Decoded(size, column_pieces(batches, options.time_unit or named_unit(names[0])))
        if table.has_unknown_header:
            raise unclear_columns("it is not a video or an image, and its header does not name t, x, y and p")
    return Decoded(size, matrix_pieces(_matrices(table, table.columns), options))


def _headless(path: Path) -> Table | None:
    """Return the table of numbers in a file. If its first row is a size, the events are the rows below that."""
    table = Table.headless(path)
    if table is None or len(table.columns) != 2:
        return table
    *preamble, next_row = islice(text_lines(path, table.sheet), len(table.preamble) + 2)
    cells = split_line(next_row, table.separator)
    if len(cells) == len(COLUMN_KEYS) and SIZE_LINE.search("".join(preamble)):
        return replace(table, columns=("1", "2", "3", "4"), preamble=tuple(preamble))
    return table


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
