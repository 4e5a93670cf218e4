"""Excel and LibreOffice workbooks, as the tab-separated text that their sheets would be saved as."""

import csv
import datetime
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How a zip archive (.xlsx, .ods) and a compound file (.xls) begin."""
MAX_WORKBOOK_BYTES = 1 << 30
"""A sheet is held in memory whole. This many bytes, once unpacked, are some thirty million cells."""


def is_workbook(path: Path) -> bool:
    """Return whether a file begins as workbooks do. Its name is no guide: some programs call their text `.xls`."""
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def read_sheets(path: Path) -> dict[str, list[str]]:
    """Return, by name, each visible sheet that is not empty, as one line of text for each of its rows.

    Raises `KgtoolError` if the workbook is damaged, locked with a password, or past `MAX_WORKBOOK_BYTES`.
    """
    status = path.stat()
    return _read_sheets(path, status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _read_sheets(path: Path, *_version: int) -> dict[str, list[str]]:
    """Parse a workbook once, though several readers may look for their header in it."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if _unpacked_bytes(path) > MAX_WORKBOOK_BYTES:
            raise KgtoolError(f"{path}: it unpacks to more than {MAX_WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV.")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            visible = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in visible]
    except (CalamineError, zipfile.BadZipFile) as error:
        cause = f"this is a binary file, and no workbook that can be opened ({error})"
        raise KgtoolError(f"{path}: {cause}. Save the table as CSV, or as .xlsx with no password.") from None
    return {sheet.name: [_line(row) for row in _rows(sheet)] for sheet in sheets if sheet.start}


def _rows(sheet: "CalamineSheet") -> Iterator[list[Any]]:
    """Yield the rows from the first, from the first column in use. A cell merged downwards is in each of its rows."""
    from python_calamine import MergedCellsNotSupported

    first_column = sheet.start[1] if sheet.start else 0
    continued = defaultdict(list)
    with suppress(MergedCellsNotSupported):
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            for number in range(top + 1, min(bottom + 1, sheet.total_height + 1)):
                continued[number].append(column - first_column)
    above: list[Any] = []
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        merged = continued.get(number, ())
        above = [above[index] if index in merged else value for index, value in enumerate(row)]
        yield above


def _unpacked_bytes(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _line(row: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter="\t", lineterminator="\n").writerow(map(_text, row))
    return line.getvalue()


def _text(value: object) -> str:
    """Return a cell's value as text on one line. A workbook keeps every number as a float, even a class id."""
    match value:
        case str():
            return " ".join(value.splitlines())
        case bool():
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case datetime.timedelta():
            minutes, seconds = divmod(abs(value).total_seconds(), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
        case _:
            return str(getattr(value, "value", value))  # An error's `value` is what Excel shows, such as #DIV/0!.
