"""Plain lists with one label a line, as people type them or save them from a spreadsheet."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grounding.vocabulary import MAX_LABELS
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import column_key, text_lines

MAX_LINES = 10 * MAX_LABELS["noun"]
"""Reading stops here, which leaves the longest allowed list ample room for comments and empty lines."""
HEADING_LINES = 4
"""A heading is looked for in this many lines at the top."""
MIN_TITLE_WORDS = 3
"""Labels are mostly one or two words, so a longer first line that stands apart may be a title."""


class Entry(NamedTuple):
    """A line's number, counted from 1, and its text."""

    line: int
    text: str


def read_list(path: Path, headings: Sequence[str]) -> list[Entry]:
    """A list's entries, without empty lines, `#` comments, or a spreadsheet's quotes and padding.

    A line near the top that is one of `headings` is dropped, with whatever is above it. Raises `KgtoolError` if a line
    has several columns, or if there is no heading and the first line may be a title.
    """
    lines = islice(text_lines(path), MAX_LINES)
    entries = [Entry(number, _only_cell(path, number, line)) for number, line in enumerate(lines, 1)]
    heading = _find_heading(entries, headings)
    if heading is not None:
        entries = entries[heading.line :]
    elif _may_start_with_title(entries):
        raise KgtoolError(
            f"{path}, line 1: {entries[0].text!r} may be a title. Start it with #, or remove the empty line."
        )
    return [entry for entry in entries if entry.text and not entry.text.startswith("#")]


def _only_cell(path: Path, number: int, line: str) -> str:
    """A line's text, without trailing separators or enclosing quotes."""
    text = line.strip().rstrip(",;\t ")
    if len(text) > 1 and text.startswith('"') and text.endswith('"'):
        text = text[1:-1].replace('""', '"').strip()
    # Elsewhere, commas and semicolons are part of the label.
    is_unquoted_csv = path.suffix.lower() == ".csv" and not line.lstrip().startswith('"')
    separators = "\t,;" if is_unquoted_csv else "\t"
    if any(separator in text for separator in separators):
        raise KgtoolError(
            f"{path}, line {number}: it has several columns but no header. Add label,synonyms,description."
        )
    return text


def _find_heading(entries: Sequence[Entry], headings: Sequence[str]) -> Entry | None:
    top_entries = [entry for entry in entries[:HEADING_LINES] if entry.text]
    for index, entry in enumerate(top_entries):
        key = column_key(entry.text)
        if key == "label" and index > 0:
            continue  # A label is also a thing on a jar, so the word is a heading only at the very top.
        if key in headings:
            return entry
    return None


def _may_start_with_title(entries: Sequence[Entry]) -> bool:
    """Whether the list opens with a long line that is no comment, then an empty line, and then goes on."""
    if len(entries) < 3:
        return False
    first, second = entries[0].text, entries[1].text
    return len(first.split()) >= MIN_TITLE_WORDS and not first.startswith("#") and not second
