"""A manifest's further columns, such as `condition`, which mean nothing to kgtool and are carried into its results."""

from collections.abc import Mapping, Sequence

from kgtool_support.tables import Column, NamedColumns
from kgtool_support.tables.columns import NO_TEXT

RESULT_KEYS = frozenset(
    {"confidence", "unsure", "energy", "activity", "alternatives", "second_noun", "id", "x", "y", "run"}
)
"""The columns that kgtool adds to its own tables of results, which also serve as manifests."""


def read_further_columns(named: NamedColumns, labels: Sequence[Column]) -> dict[int, dict[str, str]]:
    """Return each row's cells in the columns that are not read, by its line and then by the heading as it is written.

    Empty cells are left out. So are `labels`, kgtool's own results, and two columns that share a heading.
    """
    table = named.table
    keys = [
        key
        for key in named.unknown_keys
        if key not in RESULT_KEYS and table.columns.count(key) == 1 and not any(one.is_headed(key) for one in labels)
    ]
    if not keys:
        return {}
    headings = [table.headings[table.columns.index(key)].strip() for key in keys]
    return {
        line: {heading: cell for heading, cell in zip(headings, cells, strict=True) if cell and cell not in NO_TEXT}
        for line, cells in table.rows(*keys)
    }


def shared_columns(rows: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Return the columns that have the same value in all of some rows, of which there is at least one."""
    first, *others = rows
    return {heading: value for heading, value in first.items() if all(row.get(heading) == value for row in others)}
