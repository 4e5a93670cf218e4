"""Print a matrix as `print_rows` would print a record for each cell, but in little memory and many times as fast.

The largest affinity matrix has 40 million cells. So each label is formatted once, and a row of the matrix is written
with one `%` operation, whose template holds the labels.
"""

import io
import json
import sys
from collections.abc import Sequence
from typing import NamedTuple

from cli.output import GAP, Format, table_column
from kgtool_support.arrays import Floats
from kgtool_support.tables import write_csv

FULL_DECIMALS = 7  # All that a 32-bit number holds.
TABLE_DECIMALS = 2

Headings = tuple[str, str, str]
"""The names for a cell's row label, its column label and its value."""


class _Layout(NamedTuple):
    """The texts of one format. A record is a row's text, a column's text, and `value`, which is a `%` template."""

    opening: str
    rows: list[str]
    columns: list[str]
    value: str
    separator: str = "\n"
    closing: str = "\n"


def print_matrix(
    matrix: Floats, rows: Sequence[str], columns: Sequence[str], headings: Headings, format: Format
) -> None:
    """Print each cell with its two labels, row by row. There must be a cell, and each must be finite and at least 0."""
    if format == "json":
        layout = _json_layout(rows, columns, headings)
    elif format == "csv":
        layout = _csv_layout(rows, columns, headings)
    else:
        layout = _table_layout(rows, columns, headings, largest=float(matrix.max()))

    endings = [_literal(column) + layout.value for column in layout.columns]
    before = layout.opening
    for row, values in zip(map(_literal, layout.rows), matrix, strict=True):
        template = row + (layout.separator + row).join(endings)
        sys.stdout.write(before + template % tuple(values.astype(float).round(FULL_DECIMALS).tolist()))
        before = layout.separator
    sys.stdout.write(layout.closing)


def _json_layout(rows: Sequence[str], columns: Sequence[str], headings: Headings) -> _Layout:
    def member(name: str, label: str) -> str:
        return f"{json.dumps(name)}: {json.dumps(label, ensure_ascii=False)}, "

    row_name, column_name, value_name = headings
    return _Layout(
        opening="[",
        rows=["{" + member(row_name, label) for label in rows],
        columns=[member(column_name, label) for label in columns],
        value=_literal(json.dumps(value_name)) + ": %r}",
        separator=", ",
        closing="]\n",
    )


def _csv_layout(rows: Sequence[str], columns: Sequence[str], headings: Headings) -> _Layout:
    def line(*cells: str) -> str:
        text = io.StringIO()
        write_csv([], text, cells)
        return text.getvalue()

    def cell_and_comma(label: str) -> str:
        return line(label, "").removesuffix("\n")

    return _Layout(line(*headings), list(map(cell_and_comma, rows)), list(map(cell_and_comma, columns)), value="%r")


def _table_layout(rows: Sequence[str], columns: Sequence[str], headings: Headings, *, largest: float) -> _Layout:
    row_name, column_name, value_name = headings
    row_heading, row_rule, *row_cells = table_column(row_name, rows, None)
    column_heading, column_rule, *column_cells = table_column(column_name, columns, None)
    value_heading, value_rule, _ = table_column(value_name, [largest], TABLE_DECIMALS)
    heading = GAP.join([row_heading, column_heading, value_heading])
    rule = GAP.join([row_rule, column_rule, value_rule])
    return _Layout(
        opening=f"{heading}\n{rule}\n",
        rows=[cell + GAP for cell in row_cells],
        columns=[cell + GAP for cell in column_cells],
        value=f"%{len(value_heading)}.{TABLE_DECIMALS}f",
    )


def _literal(text: str) -> str:
    """Return text as a `%` template that gives it back."""
    return text.replace("%", "%%")
