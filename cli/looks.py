"""Fixations on standard output."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cli.output import Format, Record, print_rows

if TYPE_CHECKING:
    from reasoning.looks import Look

NONE_SHOWN = "(none)"


def print_looks(looks: Sequence["Look"], format: Format) -> None:
    """Print a run's fixations. A table has the column `id` only if the tracker numbered some."""
    from reasoning.looks import COLUMNS

    columns = list(COLUMNS)
    if format == "table" and all(look.id is None for look in looks):
        columns.remove("id")
    print_rows(with_none_named([look.to_row() for look in looks], format), format, columns, by_file=True)


def with_none_named(rows: list[Record], format: Format) -> list[Record]:
    """Rows in which, for a table, a missing noun is spelled out. JSON keeps its null, and CSV its empty cell."""
    return [row | {"noun": row["noun"] or NONE_SHOWN} for row in rows] if format == "table" else rows
