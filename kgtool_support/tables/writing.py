"""CSV that is safe to open in a spreadsheet, and that `Table` reads back as it was."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from kgtool_support.tables.cells import guarded


def write_csv(rows: Iterable[dict[str, Any]], file: TextIO, columns: Sequence[str]) -> None:
    """Write a header of `columns`, then those values of each row. One that is absent or None gives an empty cell.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `Table` takes off.
    """
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(guarded, columns))
    for row in rows:
        writer.writerow([guarded(value) if isinstance(value, str) else value for value in map(row.get, columns)])
