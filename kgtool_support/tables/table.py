"""Finding a table in a file, under any title, and reading its rows."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables.cells import TRUTH_VALUES, cell_text, column_key, parse_flag, parse_number, parse_seconds
from kgtool_support.tables.lines import sheet_names, text_lines
from kgtool_support.tables.records import (
    COMMENT,
    SEPARATORS,
    UnclosedQuoteError,
    is_written,
    records,
    split_line,
    stated_separator,
)

MAX_PREAMBLE_LINES = 200  # A table must begin within this many lines.
SEPARATORS_COMMA_LAST = ("\t", ";", "|", " ", ",")  # In `0,5 0,4` the commas are decimal.
AMBIGUOUS_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # 1,234 is either 1234 or 1.234.

HeaderTest = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Table:
    """The layout of a delimited file or a sheet. Its rows are read from the file each time that they are asked for."""

    path: Path
    separator: str
    columns: tuple[str, ...]
    """The headings, as `column_key` spells them."""
    preamble: tuple[str, ...]
    """Every line above the first row, the header included."""
    headings: tuple[str, ...] = ()
    """The headings as they are written. A table without a header has none."""
    sheet: str | None = None
    """The sheet's name, if the file is a workbook."""

    @classmethod
    def find(
        cls,
        path: StrPath,
        is_header: HeaderTest,
        *,
        spaces: bool = True,
        accept: Callable[[Table], bool] | None = None,
        sheet: str = "",
    ) -> Table | None:
        """Return the table under the first line whose column keys `is_header` accepts, or None if there is none.

        Every separator is tried, the space only if `spaces` is set. If several fit, the one that gives the most
        columns is taken. `accept` may turn a table down, and the search then goes on. In a workbook, a sheet named
        `sheet` is the only one searched. Raises `KgtoolError` if the file is missing, empty or binary, or if several
        sheets hold such a table.
        """
        path = input_file(path)
        candidates = (cls._candidates(path, name, is_header, spaces=spaces) for name in sheet_names(path, sheet))
        return _only([next(filter(accept, tables), None) for tables in candidates])

    @classmethod
    def _candidates(cls, path: Path, sheet: str | None, is_header: HeaderTest, *, spaces: bool) -> Iterator[Table]:
        lines = _first_lines(path, sheet)
        separators = _separators(lines, sheet, SEPARATORS)
        for line_number, line in enumerate(lines, 1):
            readings = _headings_by_separator(line, separators, spaces=spaces)
            keys = {separator: tuple(map(column_key, headings)) for separator, headings in readings.items()}
            if fitting := [separator for separator in keys if is_header(keys[separator])]:
                best = max(fitting, key=lambda separator: len(keys[separator]))
                yield cls(path, best, keys[best], tuple(lines[:line_number]), readings[best], sheet)

    @classmethod
    def headless(cls, path: Path) -> Table | None:
        """Return the table that starts at the first row of two or more numbers, or None if there is none.

        Its columns are named 1, 2 and so on. Raises `KgtoolError` as `find` does.
        """
        return _only([cls._headless_in(path, sheet) for sheet in sheet_names(path)])

    @classmethod
    def _headless_in(cls, path: Path, sheet: str | None) -> Table | None:
        lines = _first_lines(path, sheet)
        separators = _separators(lines, sheet, SEPARATORS_COMMA_LAST)
        for index, line in enumerate(lines):
            for separator in separators:
                cells = split_line(line.rstrip(f"{separator} \n"), separator)
                if len(cells) > 1 and all(map(_is_number, cells)):
                    columns = tuple(str(number) for number in range(1, len(cells) + 1))
                    return cls(path, separator, columns, preamble=tuple(lines[:index]), sheet=sheet)
        return None

    @property
    def title(self) -> list[tuple[int, str]]:
        """The number and text of each line above the header that is not blank, a comment or a `sep=` line."""
        lines = enumerate(self.preamble[:-1], 1)
        return [(number, line) for number, line in lines if is_written(line) and not stated_separator(line)]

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
        `KgtoolError` if two columns have one of `names`, if a row has more cells than there are columns, or if a
        quote is not closed.
        """
        indices = [self._column_index(name) for name in names]
        for line, cells in self._padded_rows():
            yield line, [cell_text(cells[index]) for index in indices]

    def number_rows(self, *names: str) -> Iterator[list[float]]:
        """Yield each row's cells in the columns `names` as `number` reads them, except that an infinity is NaN too.

        A device that writes an infinity has failed to measure, as it has when it writes nothing.
        """
        indices = [self._column_index(name) for name in names]
        for line, cells in self._padded_rows():
            try:
                values = [float(cells[index]) for index in indices]
            except ValueError:
                named_cells = zip(names, indices, strict=True)
                values = [self._float(line, name, cell_text(cells[index])) for name, index in named_cells]
            if not math.isfinite(sum(values)):
                values = [math.nan if math.isinf(value) else value for value in values]
            yield values

    def number(self, line: int, column: str, cell: str) -> float:
        """Return a cell as a number. True and false are 1 and 0, and a missing value is NaN.

        Raises `KgtoolError`, naming `line` and `column`, for other text, for an infinity, and for a cell such as
        `1,234` in a comma-separated file.
        """
        value = self._float(line, column, cell)
        if math.isinf(value):
            raise self._not_a_number(line, column, cell)
        return value

    def seconds(self, line: int, column: str, cell: str) -> float:
        """Return a cell that holds a number or a clock time, such as `1:02:03.5` or `02:03.5`, as seconds.

        A missing value is NaN. Raises `KgtoolError` as `number` does, and for true or false.
        """
        if ":" not in cell and cell.casefold() not in TRUTH_VALUES:
            return self.number(line, column, cell)
        value = parse_seconds(cell)
        if value is None or math.isinf(value):
            raise self.error(line, f"{column} is {cell[:40]!r}. Write a time as seconds, or as 00:01:02.5.")
        return value

    def flag(self, line: int, column: str, cell: str) -> bool | None:
        """Return a cell as `parse_flag` reads it, or None if it is empty. Raises `KgtoolError` for other text."""
        value = parse_flag(cell)
        if value is None and cell:
            raise self.error(line, f"{column} is {cell[:40]!r}; it can be yes or no.")
        return value

    def error(self, line: int, cause: str) -> KgtoolError:
        """Return, for the caller to raise, an error that names this file and a line of it."""
        return KgtoolError(f"{self.place(line)}: {cause}")

    def place(self, line: int) -> str:
        """Return how a message names a line of this file, or a row of this sheet."""
        return f"{self.path}, sheet {self.sheet!r}, row {line}" if self.sheet else f"{self.path}, line {line}"

    def _padded_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows, each with an empty cell past its last column: the cell of every absent one."""
        width = len(self.columns)
        lines = islice(text_lines(self.path, self.sheet), len(self.preamble), None)
        try:
            for line, cells in records(lines, self.separator, first_line=len(self.preamble) + 1):
                text = "".join(cells).lstrip()
                if not text or (text[0] in "#`" and self._is_comment(line, cells)):
                    continue
                if len(cells) > width and "".join(cells[width:]).strip():
                    remedy = f"Quote cells that hold {self.separator!r}."
                    raise self.error(line, f"it has {len(cells)} cells for {width} columns. {remedy}")
                cells += [""] * (width + 1 - len(cells))
                yield line, cells
        except UnclosedQuoteError as error:
            raise self.error(error.line, str(error)) from None

    def _is_comment(self, line: int, cells: list[str]) -> bool:
        """Tell `# a note` from the row `#1.mp4,0,2`. A comment that might be a row is skipped with a warning."""
        first, *others = (cell.strip() for cell in cells)
        filled = sum(map(bool, others))
        if COMMENT.match(first):
            might_be_row = filled > 0 and len(cells) == len(self.columns)
        elif re.match(r"#\D", first) and first.casefold() != "#n/a" and not filled and len(self.columns) > 1:
            might_be_row = True
        else:
            return False
        if might_be_row:
            notices.warning("%s: %r is taken for a comment, and left out.", self.place(line), first[:40])
        return True

    def _float(self, line: int, column: str, cell: str) -> float:
        value = parse_number(cell)
        if value is None:
            raise self._not_a_number(line, column, cell)
        if "," in cell and self.separator == "," and AMBIGUOUS_COMMA.fullmatch(cell):
            cause = f"{column} is {cell!r}, where the comma may mark thousands or decimals."
            raise self.error(line, f"{cause} Use a point.")
        return value

    def _not_a_number(self, line: int, column: str, cell: str) -> KgtoolError:
        return self.error(line, f"{column} is {cell[:40]!r}, which is not a plain number.")

    def _column_index(self, name: str) -> int:
        """Return a column's index, or the number of columns if it is absent."""
        if self.columns.count(name) > 1:
            raise KgtoolError(f"{self.path}: two columns are named {name!r}. Rename or remove one.")
        return self.columns.index(name) if name in self.columns else len(self.columns)


def _only(found: Sequence[Table | None]) -> Table | None:
    """Return the one table that a file's sheets hold, if any. To choose among several would drop the others' rows."""
    tables = [table for table in found if table]
    if len(tables) > 1:
        sheets = " and ".join(repr(table.sheet) for table in tables)
        raise KgtoolError(f"{tables[0].path}: the sheets {sheets} each hold a table. Hide all but one, or join them.")
    return tables[0] if tables else None


def _first_lines(path: Path, sheet: str | None) -> list[str]:
    return list(islice(text_lines(path, sheet), MAX_PREAMBLE_LINES))


def _separators(lines: Sequence[str], sheet: str | None, candidates: Sequence[str]) -> Sequence[str]:
    """Return the separators to try: the one that is known, if any, else all the candidates."""
    known = "\t" if sheet else stated_separator(lines[0] if lines else "")
    return [known] if known else candidates


def _headings_by_separator(line: str, separators: Sequence[str], *, spaces: bool) -> dict[str, tuple[str, ...]]:
    """Return the headings that each separator would give if `line` were the header."""
    others = [separator for separator in separators if separator != " "]
    # Spaces separate only where nothing else does: "start time,x,y" has three columns.
    if not spaces or any(separator in line.strip() for separator in others):
        separators = others
    return {separator: tuple(split_line(line.removeprefix("# "), separator)) for separator in separators}


def _is_number(cell: str) -> bool:
    # A comma at the end is a separator, as in `1, 2, 3`, and not a decimal comma.
    return parse_number(cell) is not None and not cell.endswith(",")
