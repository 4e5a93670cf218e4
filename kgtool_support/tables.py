"""Delimited text as people save it: any usual separator, a title above the header, empty rows, decimal commas."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file

MAX_LINE_CHARS = 1 << 20
MAX_TEXT_CHARS = 8 << 30
MAX_PREAMBLE_LINES = 200
SEPARATORS = ("\t", ";", ",", "|", " ")
FORMULA = re.compile(r"'*[=+\-@\t\r]")
MISSING = frozenset({"", "-", "nan", "na", "n/a", "#n/a", "null", "none"})


def text_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, gzipped if it is named so."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    total = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARS + 1):
                total += len(line)
                if len(line) > MAX_LINE_CHARS or total > MAX_TEXT_CHARS:
                    limits = f"{MAX_LINE_CHARS:,} characters a line and {MAX_TEXT_CHARS >> 30} GB of text"
                    raise KgtoolError(f"{path}: the file is past the limits of {limits}.")
                yield line
    except UnicodeDecodeError:
        raise KgtoolError(f"{path}: this is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise KgtoolError(f"{path}: the gzip file is damaged or cut short ({error}). Copy it again.") from None


def column_key(heading: str) -> str:
    """The spelling under which a heading is matched.

    >>> column_key(" Gaze X [px]"), column_key("Start-s")
    ('gaze_x_px', 'start_s')
    """
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def parse_number(cell: str) -> float | None:
    """A cell's value with either decimal mark, NaN for a missing one, and None for other text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan if cell.casefold() in MISSING else None


def split_line(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(_reader([line.strip(" \n")], separator), [])]
    except csv.Error:
        return []


def _reader(lines: Iterator[str] | list[str], separator: str) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


@dataclass(frozen=True)
class Table:
    """A file's layout. `columns` are spelled by `column_key`; `preamble` is every line above the first row."""

    path: Path
    separator: str
    columns: tuple[str, ...]
    preamble: tuple[str, ...]

    @classmethod
    def find(cls, path: StrPath, is_header: Callable[[Sequence[str]], bool], *, spaces: bool = True) -> "Table | None":
        """The table under the first line that `is_header` accepts, split by any separator."""
        path = input_file(path)
        lines = list(islice(text_lines(path), MAX_PREAMBLE_LINES))
        for count, line in enumerate(lines, 1):
            splits = {mark: tuple(map(column_key, split_line(line.removeprefix("# "), mark))) for mark in SEPARATORS}
            # Spaces separate only where nothing else does: "start time,x,y" has three columns.
            if not spaces or any(mark in line.strip() for mark in SEPARATORS[:-1]):
                del splits[" "]
            fitting = [mark for mark, columns in splits.items() if is_header(columns)]
            if fitting:
                mark = max(fitting, key=lambda mark: len(splits[mark]))
                return cls(path, mark, splits[mark], tuple(lines[:count]))
        return None

    @classmethod
    def headless(cls, path: Path) -> "Table | None":
        """The table that starts at the first row of numbers. Its columns are named 1, 2 and so on."""
        lines = list(islice(text_lines(path), MAX_PREAMBLE_LINES))
        for skipped, line in enumerate(lines):
            for separator in sorted(SEPARATORS, key=lambda mark: mark == ","):  # In `0,5 0,4` the commas are decimal.
                cells = split_line(line.rstrip(f"{separator} \n"), separator)
                if len(cells) > 1 and all(parse_number(cell) is not None and cell[-1:] != "," for cell in cells):
                    return cls(
                        path, separator, tuple(str(place + 1) for place in range(len(cells))), tuple(lines[:skipped])
                    )
        return None

    @property
    def has_unknown_header(self) -> bool:
        """Whether a table that was taken as headless has a line above it with a cell for each column."""
        above = next((line for line in reversed(self.preamble) if line.strip()), "#")
        return above[0] != "#" and sum(map(bool, split_line(above, self.separator))) == len(self.columns)

    def number_rows(self, *names: str) -> Iterator[list[float]]:
        for line, cells in self.rows(*names):
            try:
                yield [float(cell) for cell in cells]
            except ValueError:
                yield [self.number(line, name, cell) for name, cell in zip(names, cells, strict=True)]

    def rows(self, *names: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and its cells under `names`; a column that is absent gives empty cells."""
        if twice := [name for name in names if self.columns.count(name) > 1]:
            raise KgtoolError(f"{self.path}: two columns are named {twice[0]!r}. Rename or remove one.")
        width, skipped = len(self.columns), len(self.preamble)
        places = [self.columns.index(name) if name in self.columns else width for name in names]
        reader = _reader(islice(text_lines(self.path), skipped, None), self.separator)
        try:
            for cells in reader:
                line = reader.line_num + skipped
                if not "".join(cells).strip() or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
                    continue
                if any(cell.strip() for cell in cells[width:]):
                    raise self.error(line, f"it has {len(cells)} cells for {width} columns. Quote cells that hold "
                                     f"{self.separator!r}.")  # fmt: skip
                cells += [""] * (width + 1 - len(cells))
                yield line, [cells[place].replace("\xa0", " ").strip() for place in places]
        except csv.Error as error:
            raise self.error(reader.line_num + skipped, f"{error}. Look for an unclosed quote.") from None

    def number(self, line: int, column: str, cell: str) -> float:
        """A cell as a number, NaN where it is missing."""
        value = parse_number(cell)
        if value is None or math.isinf(value):
            raise self.error(line, f"{column} is {cell[:40]!r}, which is not a plain number.")
        if "," in cell and self.separator == "," and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
            raise self.error(
                line, f"{column} is {cell!r}, where the comma may mark thousands or decimals. Use a point."
            )
        return value

    def error(self, line: int, cause: str) -> KgtoolError:
        return KgtoolError(f"{self.path}, line {line}: {cause}")


def write_csv(rows: Iterable[dict[str, Any]], file: TextIO, columns: Sequence[str]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which `as_typed` takes off."""

    def cell(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows([cell(row.get(column)) for column in columns] for row in rows)


def as_typed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
