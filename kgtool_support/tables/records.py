"""From lines of delimited text to their cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from kgtool_support.tables.cells import cell_text

SEPARATORS = ("\t", ";", ",", "|", " ")
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
"""The first line with which a file tells Excel its separator."""
COMMENT = re.compile(r"#(?:[#\s]|$)|```")
"""How a comment opens. The fence is what is left of a table copied from Markdown."""


class UnclosedQuoteError(ValueError):
    """A quote that opens on `line`, counted from 1, runs on into other rows."""

    def __init__(self, line: int) -> None:
        super().__init__('a quote opens here and is not closed. Close it, or write a quote inside a cell as "".')
        self.line = line


def split_line(line: str, separator: str) -> list[str]:
    """Return one line's cells, unquoted and stripped. A blank or unreadable line has none."""
    try:
        cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell_text(cell) for cell in cells]


def is_written(line: str) -> bool:
    """Return whether a line holds more than separators, and is no comment."""
    text = line.strip('\t\n ",;|')
    return bool(text) and not COMMENT.match(text)


def stated_separator(first_line: str) -> str | None:
    """Return the separator that a line such as `sep=;` states, or None for any other line."""
    match = SEPARATOR_LINE.fullmatch(first_line)
    return match[1] if match and match[1] not in '"\r' else None


def records(lines: Iterator[str], separator: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of the line on which each record starts, and its cells, which may still be padded.

    A quoted cell may hold line breaks. Raises `UnclosedQuoteError` if one ends anywhere but at the end of a cell.
    """
    number = first_line
    for line in lines:
        if '"' in line and not COMMENT.match(line):
            cells, line_count = _quoted_record(line, lines, separator, number)
        else:
            cells, line_count = line.split(None if separator == " " else separator), 1
        yield number, cells
        number += line_count


def _quoted_record(line: str, rest: Iterable[str], separator: str, number: int) -> tuple[list[str], int]:
    """Return a record's cells and the number of lines that it takes. Stray quotes within one line are forgiven."""
    try:
        reader = csv.reader([line, ""], delimiter=separator, skipinitialspace=True)
        cells = next(reader)
        if reader.line_num > 1:
            reader = csv.reader(chain([line], rest), delimiter=separator, skipinitialspace=True, strict=True)
            cells = next(reader)
    except csv.Error:
        raise UnclosedQuoteError(number) from None
    # Two stray quotes can close each other. What lies between them then has the separators of whole rows.
    if reader.line_num > 1 and any(_holds_rows(cell, separator, len(cells)) for cell in cells):
        raise UnclosedQuoteError(number)
    return cells, reader.line_num


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    breaks = cell.count("\n")
    return width > 2 and breaks > 0 and cell.count(separator) == breaks * (width - 1)
