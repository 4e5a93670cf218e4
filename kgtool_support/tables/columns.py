"""Matching a hand-made table's headings to the columns that a reader knows.

People add columns of their own, such as `notes`, and those are left alone. But a column that would change what the
rows mean is never ignored: it is read if its heading is plain, and otherwise refused by name.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables.cells import column_key, parse_flag
from kgtool_support.tables.records import split_line
from kgtool_support.tables.table import Table

MIN_TYPO_LETTERS = 6
"""One letter away from a shorter name lies another word: `code` is no slip for `coder`."""
NO_TEXT = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "NULL"})
"""What R, pandas, Excel and databases write in a cell that has no text."""


@dataclass(frozen=True)
class Column:
    """A column that a reader knows. Its patterns match whole headings, as `column_key` spells them."""

    name: str
    spellings: tuple[str, ...] = ()
    """Patterns of the other headings that plainly mean it, the plainest first."""
    lookalikes: str = ""
    """A pattern of the headings that may have been meant for it. They are refused where it is absent."""
    resembles: Callable[[Collection[str]], bool] | None = None
    """Whether the distinct values of an unknown column, in lower case, give it away as a lookalike."""
    remedy: str = ""
    """What to do about a lookalike, if there is more to it than renaming."""
    verbatim: bool = False
    """Whether `NA` and the like are text here, as a person's initials are, and not an empty cell."""
    is_id: bool = False
    """Whether `12.0` is `12`. In a column of ids that has a gap, pandas writes them all as floats."""

    def text(self, cell: str) -> str:
        """Return what a cell of this column says."""
        if cell in NO_TEXT and not self.verbatim:
            return ""
        return cell.removesuffix(".0") if self.is_id and re.fullmatch(r"\d+\.0", cell) else cell

    def is_headed(self, key: str) -> bool:
        """Return whether a heading with this key plainly means the column."""
        return key == self.name or any(re.fullmatch(pattern, key) for pattern in self.spellings)


ROW_FILTER = Column(
    "",
    lookalikes="(ex|in)clude[ds]?|skip|ignore|omit",
    remedy="Every row counts, so delete the rows that you do not want, and this column.",
)
"""Stands for the columns with which people switch rows off, in a table that has no such switch."""


@dataclass(frozen=True)
class NamedColumns:
    """A table, with the key of the heading under which it has each known column."""

    table: Table
    keys: Mapping[str, str]
    """By the column's name. Absent columns are left out."""
    columns: Sequence[Column]

    @classmethod
    def match(cls, table: Table, columns: Sequence[Column], *, harmless: Collection[str] = ()) -> "NamedColumns":
        """Find each of `columns` in a table. Of two that a heading could mean, the earlier takes it.

        Raises `KgtoolError` if two headings mean one column equally, or if a column is absent and a heading that is
        not `harmless` is its lookalike, or is one slip of the finger from its name.
        """
        keys = {column.name: column.name for column in columns if column.name and column.name in table.columns}
        for column in columns:
            if column.name not in keys and (key := _other_spelling(table, column, taken=keys.values())):
                keys[column.name] = key
        matched = cls(table, keys, columns)
        for key in matched.unknown_keys:
            for column in columns:
                if key not in harmless and column.name not in keys and _is_lookalike(table, key, column):
                    raise matched.refusal(key, column.remedy or f"If it holds {column.name}, name it {column.name!r}.")
        _warn_of_rows_above(table)
        return matched

    @property
    def unknown_keys(self) -> list[str]:
        """The keys of the headings that are not read."""
        return [key for key in self.table.columns if key and key not in self.keys.values()]

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each row's line number, and its cells by column name. An absent column has empty cells.

        A header that comes again, as where files were joined, is no row.
        """
        present = [column for column in self.columns if column.name in self.keys]
        empty = {column.name: "" for column in self.columns}
        keys = [self.keys[column.name] for column in present]
        for line, cells in self.table.rows(*keys):
            if all(column_key(cell) == key for cell, key in zip(cells, keys, strict=True)) and len(keys) > 1:
                continue
            yield line, empty | {column.name: column.text(cell) for column, cell in zip(present, cells, strict=True)}

    def refusal(self, key: str, remedy: str) -> KgtoolError:
        """Return, for the caller to raise, an error that names a column as its heading is written."""
        heading = self.table.headings[self.table.columns.index(key)]
        cause = f"the column {heading!r} may change what the rows mean, and kgtool cannot tell how"
        return KgtoolError(f"{self.table.path}: {cause}. {remedy} If it is only a note, name it 'notes'.")


def is_yes_or_no(values: Collection[str]) -> bool:
    """Return whether a column's distinct values are verdicts. A column of ones may be a count, and 0.0 a score."""
    return set(values) != {"1"} and all(parse_flag(value) is not None and value.isalnum() for value in values)


def _other_spelling(table: Table, column: Column, taken: Collection[str]) -> str | None:
    for pattern in column.spellings:
        keys = [key for key in table.columns if key not in taken and re.fullmatch(pattern, key)]
        if len(keys) > 1:
            raise KgtoolError(f"{table.path}: both {keys[0]!r} and {keys[1]!r} may be {column.name}. Rename one.")
        if keys:
            return keys[0]
    return None


def _is_lookalike(table: Table, key: str, column: Column) -> bool:
    from rapidfuzz.distance import OSA  # Only a table with unknown columns pays for this import.

    if re.fullmatch(column.lookalikes, key):
        return True
    if len(column.name) >= MIN_TYPO_LETTERS and OSA.distance(key, column.name) == 1:
        return True
    if column.resembles is None or table.columns.count(key) > 1 or key == "notes":
        return False
    values = {cell.casefold() for _, (cell,) in table.rows(key) if cell and cell not in NO_TEXT}
    return bool(values) and column.resembles(values)


def _warn_of_rows_above(table: Table) -> None:
    """Warn of a title that is as wide as the header. Sorting a sheet can move its header down among the rows."""
    for line, text in table.title:
        cells = split_line(text, table.separator)
        if len(cells) == len(table.columns) and sum(map(bool, cells)) > max(1, len(cells) // 2):
            notices.warning("%s: this looks like a row, but is above the header, and left out.", table.place(line))
