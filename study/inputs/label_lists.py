"""Plain lists with one label a line, as people type them or save them from a spreadsheet."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grounding.vocabulary import MAX_LABELS
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import cell_text, column_key, sheet_names, stated_separator, text_lines

MAX_LINES = 10 * MAX_LABELS["noun"]
"""A longer file is refused, which leaves the longest allowed list ample room for comments and empty lines."""
HEADING_LINES = 4
"""A heading is looked for in this many lines at the top."""
MIN_TITLE_WORDS = 3
"""Labels are mostly one or two words, so a longer first line that stands apart may be a title."""
COMMENT = re.compile(r"(?:^|\s)#(?!\d).*|^```.*")
"""A number sign opens a comment, except in `C#`, `tube #2` and `#2 pencil`."""
SEPARATOR = re.compile(r"\t|[,;](?! )")
"""What parts the cells of a table. In `key, car` the comma is the label's own."""


class Entry(NamedTuple):
    """A line's number, counted from 1, and its text."""

    line: int
    text: str


def read_list(path: Path, headings: Collection[str], sheet: str) -> list[Entry]:
    """A list's entries, without empty lines, `#` comments, or a spreadsheet's quotes and padding.

    A line near the top that is one of `headings` is dropped, with any title above it. Of a workbook with several
    sheets, the one named `sheet` is read. Raises `KgtoolError` if there are several columns, or if the first line may
    be a title or a heading as well as a label.
    """
    name, *other_sheets = sheet_names(path, sheet) or [None]
    if other_sheets:
        raise KgtoolError(f"{path}: it has several sheets. Name the one to read {sheet!r}.")
    is_table = name is not None or path.suffix.lower() in (".csv", ".tsv")
    lines = list(islice(text_lines(path, name), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise KgtoolError(f"{path}: it has more than {MAX_LINES:,} lines, which is the limit.")
    cells = [Entry(number, _cell(line)) for number, line in enumerate(lines, 1)]
    entries = [Entry(line, text) for line, cell in cells if (text := _label(cell))]

    if heading := _find_heading(path, entries, headings, is_table=is_table):
        warn_of_title(path, [entry for entry in entries if entry.line < heading.line])
        entries = [entry for entry in entries if entry.line > heading.line]
    elif _may_start_with_title(entries, cells):
        cause = f"{entries[0].text!r} may be a title"
        raise KgtoolError(f"{path}, line 1: {cause}. Start it with #, or remove the empty line.")
    _check_one_column(path, [cells[entry.line - 1] for entry in entries], is_table=is_table)
    return entries


def warn_of_title(path: Path, title: Sequence[tuple[int, str]]) -> None:
    """Name the lines above a heading, by their number and text. They are not read, and might be labels."""
    if title:
        texts = ", ".join(repr(_cell(text)) for _, text in title)
        notices.warning("%s: %s, above the heading, is taken for a title and left out.", path, texts[:200])


def _cell(line: str) -> str:
    """A line without the empty cells around it. One that is in quotes loses any comment after them."""
    if stated_separator(line):
        return ""
    text = line.strip().strip(",;\t ")
    quoted = re.fullmatch(r'("(?:[^"]|"")*")\s*(#.*)?', text)
    return quoted[1] if quoted else text


def _label(cell: str) -> str:
    if _is_quoted(cell):
        cell = cell[1:-1].replace('""', '"')
    return cell_text(COMMENT.sub("", cell).rstrip(",;\t "))


def _is_quoted(cell: str) -> bool:
    return re.fullmatch(r'"(?:[^"]|"")*"', cell) is not None


def _check_one_column(path: Path, cells: Sequence[Entry], *, is_table: bool) -> None:
    """Refuse a table that has no header, and a quote that is not closed.

    In a spreadsheet's file one line with a separator is a second column. In a text, most lines must have one.
    """
    bare = [Entry(line, COMMENT.sub("", text).rstrip(",;\t ")) for line, text in cells if not _is_quoted(text)]
    for line, text in bare:
        if text.startswith('"') and text.count('"') % 2:
            raise KgtoolError(f"{path}, line {line}: a quote opens here and is not closed. Close it, or remove it.")
    split = [entry for entry in bare if SEPARATOR.search(entry.text)]
    with_commas = [entry for entry in bare if re.search("[,;]", entry.text)]
    if not is_table and len(split) < len(cells) / 2:
        split = [entry for entry in split if "\t" in entry.text]
    if len(with_commas) == len(cells) and (is_table or len(cells) == 1):
        split = with_commas
    if split:
        remedy = (
            "Put one label on each line, in quotes if it has a comma, or add the header label,synonyms,description."
        )
        raise KgtoolError(f"{path}, line {split[0].line}: it has several columns but no header. {remedy}")


def _find_heading(path: Path, entries: Sequence[Entry], headings: Collection[str], *, is_table: bool) -> Entry | None:
    """The heading, if any. `label` is also a verb and a thing, so it is a heading only where a table begins."""
    for index, entry in enumerate(entries[:HEADING_LINES]):
        key = column_key(entry.text)
        if key in headings:
            return entry
        if key not in ("label", "labels"):
            continue
        is_under_a_gap = index > 0 and entry.line > entries[index - 1].line + 1
        if is_table and (index == 0 or is_under_a_gap):
            notices.info("%s, line %d: %r is taken for a heading.", path, entry.line, entry.text)
            return entry
        if index == 0:
            cause = f"{entry.text!r} may be a heading or a label"
            raise KgtoolError(f"{path}, line {entry.line}: {cause}. Start a heading with #, or move a label down.")
    return None


def _may_start_with_title(entries: Sequence[Entry], cells: Sequence[Entry]) -> bool:
    """Whether the list opens with a long line that is no comment, then an empty line, and then goes on."""
    if len(entries) < 2 or entries[0].line > 1:
        return False
    return len(entries[0].text.split()) >= MIN_TITLE_WORDS and not cells[1].text
