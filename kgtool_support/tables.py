"""Delimited text as people save it: any usual separator, a title above the header, empty rows, decimal commas."""

from __future__ import annotations

import csv
import gzip
import math
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file

if TYPE_CHECKING:
    from _csv import Reader

MAX_LINE_CHARS = 1 << 20
MAX_TEXT_CHARS = 8 << 30
MAX_PREAMBLE_LINES = 200  # A table must begin within this many lines.
SEPARATORS = ("\t", ";", ",", "|", " ")
SEPARATORS_COMMA_LAST = ("\t", ";", "|", " ", ",")  # In `0,5 0,4` the commas are decimal.
COMMENT_OPENINGS = ("#", "```")
MISSING = frozenset({"", "-", "nan", "na", "n/a", "#n/a", "null", "none"})
AMBIGUOUS_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # 1,234 is either 1234 or 1.234.
FORMULA = re.compile(r"'*[=+\-@\t\r]")  # What a spreadsheet would run, after any apostrophes that guard it.

HeaderTest = Callable[[Sequence[str]], bool]


def text_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, each with its newline. A file named `.gz` is decompressed.

    Raises `KgtoolError` for another encoding, for damaged gzip data, and for a line or a text that is past its limit.
    """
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
    """Return the spelling under which a heading is matched: its words in lower case, joined by underscores.

    >>> column_key(" Gaze X [px]"), column_key("Start-s")
    ('gaze_x_px', 'start_s')
    """
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def parse_number(cell: str) -> float | None:
    """Return a cell's number, written with a decimal point or comma. A missing value is NaN, and other text None.

    >>> parse_number("1,5"), parse_number("N/A"), parse_number("left")
    (1.5, nan, None)
    """
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan if cell.casefold() in MISSING else None


def split_line(line: str, separator: str) -> list[str]:
    """Return one line's cells, unquoted and stripped. A blank or unreadable line has none."""
    try:
        cells = next(_csv_reader([line.strip(" \n")], separator), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Table:
    """The layout of a delimited file. Its rows are read from the file each time that they are asked for."""

    path: Path
    separator: str
    columns: tuple[str, ...]
    """The headings, as `column_key` spells them."""
    preamble: tuple[str, ...]
    """Every line above the first row, the header included."""

    @classmethod
    def find(cls, path: StrPath, is_header: HeaderTest, *, spaces: bool = True) -> Table | None:
        """Return the table under the first line whose column keys `is_header` accepts, or None if there is none.

        Every separator is tried, the space only if `spaces` is set. If several fit, the one that gives the most
        columns is taken. Raises `KgtoolError` if the file is missing or empty.
        """
        path = input_file(path)
        lines = _first_lines(path)
        for line_number, line in enumerate(lines, 1):
            readings = _columns_by_separator(line, spaces=spaces)
            fitting = [separator for separator, columns in readings.items() if is_header(columns)]
            if fitting:
                best = max(fitting, key=lambda separator: len(readings[separator]))
                return cls(path, best, columns=readings[best], preamble=tuple(lines[:line_number]))
        return None

    @classmethod
    def headless(cls, path: Path) -> Table | None:
        """Return the table that starts at the first row of two or more numbers, or None if there is none.

        Its columns are named 1, 2 and so on.
        """
        lines = _first_lines(path)
        for index, line in enumerate(lines):
            for separator in SEPARATORS_COMMA_LAST:
                cells = split_line(line.rstrip(f"{separator} \n"), separator)
                if len(cells) > 1 and all(map(_is_number, cells)):
                    columns = tuple(str(number) for number in range(1, len(cells) + 1))
                    return cls(path, separator, columns=columns, preamble=tuple(lines[:index]))
        return None

    @property
    def has_unknown_header(self) -> bool:
        """Whether a table from `headless` seems to have a header: a line above it with a cell for each column."""
        written_lines = [line for line in self.preamble if line.strip()]
        if not written_lines or written_lines[-1].startswith("#"):
            return False
        headings = [cell for cell in split_line(written_lines[-1], self.separator) if cell]
        return len(headings) == len(self.columns)

    def rows(self, *names: str) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line number, counted from 1, and its cells in the columns `names`.

        Blank rows and comments are skipped. An absent column, or a row that stops short, gives empty cells. Raises
        `KgtoolError` if two columns have one of `names`, or if a row has more cells than there are columns.
        """
        indices = [self._column_index(name) for name in names]
        width = len(self.columns)
        lines_skipped = len(self.preamble)
        reader = _csv_reader(islice(text_lines(self.path), lines_skipped, None), self.separator)
        try:
            for cells in reader:
                line = lines_skipped + reader.line_num
                is_blank = not "".join(cells).strip()
                if is_blank or (cells[0].startswith(COMMENT_OPENINGS) and not any(cells[1:])):
                    continue
                if any(cell.strip() for cell in cells[width:]):
                    remedy = f"Quote cells that hold {self.separator!r}."
                    raise self.error(line, f"it has {len(cells)} cells for {width} columns. {remedy}")
                cells += [""] * (width + 1 - len(cells))  # One past the last column: the cell of every absent one.
                yield line, [cells[index].replace("\N{NO-BREAK SPACE}", " ").strip() for index in indices]
        except csv.Error as error:
            raise self.error(lines_skipped + reader.line_num, f"{error}. Look for an unclosed quote.") from None

    def number_rows(self, *names: str) -> Iterator[list[float]]:
        """Yield each row's cells in the columns `names` as numbers, with NaN for those that are missing.

        A row that `float` can read is taken as it is, infinities included. Any other goes through `number`.
        """
        for line, cells in self.rows(*names):
            try:
                yield [float(cell) for cell in cells]
            except ValueError:
                yield [self.number(line, name, cell) for name, cell in zip(names, cells, strict=True)]

    def number(self, line: int, column: str, cell: str) -> float:
        """Return a cell as a number, or NaN if its value is missing.

        Raises `KgtoolError`, naming `line` and `column`, for other text, for an infinity, and for a cell such as
        `1,234` in a comma-separated file.
        """
        value = parse_number(cell)
        if value is None or math.isinf(value):
            raise self.error(line, f"{column} is {cell[:40]!r}, which is not a plain number.")
        if "," in cell and self.separator == "," and AMBIGUOUS_COMMA.fullmatch(cell):
            cause = f"{column} is {cell!r}, where the comma may mark thousands or decimals."
            raise self.error(line, f"{cause} Use a point.")
        return value

    def error(self, line: int, cause: str) -> KgtoolError:
        """Return, for the caller to raise, an error that names this file and a line of it."""
        return KgtoolError(f"{self.path}, line {line}: {cause}")

    def _column_index(self, name: str) -> int:
        """Return a column's index, or the number of columns if it is absent."""
        if self.columns.count(name) > 1:
            raise KgtoolError(f"{self.path}: two columns are named {name!r}. Rename or remove one.")
        return self.columns.index(name) if name in self.columns else len(self.columns)


def write_csv(rows: Iterable[dict[str, Any]], file: TextIO, columns: Sequence[str]) -> None:
    """Write a header of `columns`, then those values of each row. One that is absent or None gives an empty cell.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `as_typed` takes off.
    """
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_escape_formula, columns))
    for row in rows:
        writer.writerow([_escape_formula(row.get(column)) for column in columns])


def as_typed(cell: str) -> str:
    """Return a cell without the apostrophe that `write_csv` puts before a formula. Other apostrophes stay.

    >>> as_typed("'=1+1"), as_typed("'tis")
    ('=1+1', "'tis")
    """
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _escape_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def _csv_reader(lines: Iterable[str], separator: str) -> Reader:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _first_lines(path: Path) -> list[str]:
    return list(islice(text_lines(path), MAX_PREAMBLE_LINES))


def _columns_by_separator(line: str, *, spaces: bool) -> dict[str, tuple[str, ...]]:
    """Return the column keys that each separator would give if `line` were the header."""
    separators = [separator for separator in SEPARATORS if separator != " "]
    # Spaces separate only where nothing else does: "start time,x,y" has three columns.
    if spaces and not any(separator in line.strip() for separator in separators):
        separators.append(" ")
    header = line.removeprefix("# ")
    return {separator: tuple(map(column_key, split_line(header, separator))) for separator in separators}


def _is_number(cell: str) -> bool:
    # A comma at the end is a separator, as in `1, 2, 3`, and not a decimal comma.
    return parse_number(cell) is not None and not cell.endswith(",")
