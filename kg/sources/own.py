"""The user's own assertions and bans: the table they write, and the versioned file that keeps them."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

from kg.edges import Assertion
from kg.relations import RELATIONS, SYMMETRIC
from kg.terms import to_term
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file, replacing
from kgtool_support.tables import SEPARATORS, Table, column_key, split_line, text_lines

FORMAT = 1
COLUMNS = ("start", "relation", "end", "weight", "action")
REQUIRED_COLUMNS = frozenset({"start", "relation", "end"})
MISTAKEN_BAN_COLUMNS = frozenset({"ban", "banned", "allowed"})  # To ignore one would add the edges that it bans.
DEFAULT_WEIGHT = 2.0  # As strong as the household graph's strongest edges.
BAN_WEIGHT = 0.0
RELATION_BY_KEY = {column_key(relation).replace("_", ""): relation for relation in RELATIONS}

Action = Literal["add", "ban", "forget"]


class Change(NamedTuple):
    """One row of a user's table.

    `add` states an edge, `ban` hides it whoever states it, and `forget` withdraws an earlier `add` or `ban` of it.
    Only `add` uses the weight.
    """

    start: str
    relation: str
    end: str
    weight: float
    action: Action


def read_changes(path: StrPath) -> list[Change]:
    """Read a table of `start,relation,end[,weight][,action]`, which needs no header if its columns are in that order.

    An empty weight is `DEFAULT_WEIGHT` and an empty action is `add`. Raises `KgtoolError` if there is no row, or
    naming the first row that is wrong.
    """
    table = Table.find(path, REQUIRED_COLUMNS.issubset) or _headless_table(input_file(path))
    unknown = [column for column in table.columns if column and column not in COLUMNS]
    if MISTAKEN_BAN_COLUMNS.intersection(unknown):
        raise KgtoolError(f"{path}: to ban an edge, name the column `action` and put `ban` in it.")
    if unknown:
        notices.warning("%s: the column %s is not used. Those that are: %s.", path, unknown[0], ", ".join(COLUMNS))
    changes = [_parse_change(table, line, cells) for line, cells in table.rows(*COLUMNS)]
    if not changes:
        raise KgtoolError(f"{path}: there is no row under the header.")
    return changes


def apply_changes(changes: Iterable[Change], assertions: Iterable[Assertion]) -> list[Assertion]:
    """Return `assertions` as they stand after `changes`, sorted. The last change to an edge wins.

    A ban becomes an assertion of weight zero. To forget an edge that is not there does nothing.
    """
    standing = {_edge_key(assertion): assertion for assertion in assertions}
    for change in changes:
        if change.action == "forget":
            standing.pop(_edge_key(change), None)
        else:
            weight = change.weight if change.action == "add" else BAN_WEIGHT
            standing[_edge_key(change)] = Assertion(change.start, change.relation, change.end, weight)
    return sorted(standing.values())


def load(file: Path) -> list[Change]:
    """Return the changes that `save` wrote, or none if the file does not exist.

    Raises `KgtoolError` if the file is damaged, or in a later format.
    """
    if not file.exists():
        return []
    try:
        document = json.loads(file.read_text("utf-8"))
        if document["format"] > FORMAT:
            raise KgtoolError(f"{file}: a later kgtool wrote this file. Upgrade kgtool.")
        return [Change(**row) for row in document["changes"]]
    except (ValueError, KeyError, TypeError) as error:
        raise KgtoolError(f"{file}: the file is damaged ({error}). Restore it, or move it away.") from None


def save(file: Path, changes: Iterable[Change]) -> None:
    """Replace `file` with JSON that holds the last change to each edge."""
    latest = {_edge_key(change): change._asdict() for change in changes}
    with replacing(file) as draft:
        draft.write_text(json.dumps({"format": FORMAT, "changes": list(latest.values())}, indent=1), "utf-8")


def _edge_key(edge: Assertion | Change) -> tuple[str, str, str]:
    """Identify an edge. Both directions of a symmetric relation are the same edge."""
    if edge.relation in SYMMETRIC and edge.end < edge.start:
        return edge.relation, edge.end, edge.start
    return edge.relation, edge.start, edge.end


def _headless_table(path: Path) -> Table:
    """Take a file as rows of `COLUMNS`, provided that the second cell of its first row is a relation."""
    first_line = next((line for line in text_lines(path) if line.strip()), "")
    for separator in SEPARATORS:
        cells = split_line(first_line, separator)
        if len(cells) >= len(REQUIRED_COLUMNS) and _parse_relation(cells[1]):
            return Table(path, separator, columns=COLUMNS, preamble=())
    raise KgtoolError(f"{path}: no header found. The first row should be start,relation,end (then weight and action).")


def _parse_relation(cell: str) -> str | None:
    """Return the relation that a cell names in any spelling (`UsedFor`, `used for`, `/r/UsedFor`), or None."""
    return RELATION_BY_KEY.get(column_key(cell.removeprefix("/r/")).replace("_", ""))


def _parse_change(table: Table, line: int, cells: list[str]) -> Change:
    start_cell, relation_cell, end_cell, weight_cell, action_cell = cells
    weight = table.number(line, "weight", weight_cell)
    if math.isnan(weight):
        weight = DEFAULT_WEIGHT

    relation = _parse_relation(relation_cell)
    if relation is None:
        examples = "IsA, UsedFor or ReceivesAction"
        raise table.error(line, f"{relation_cell!r} is not a ConceptNet relation, such as {examples}.")

    start, end = to_term(start_cell), to_term(end_cell)
    if not start or not end or start == end:
        raise table.error(line, "start and end must be two different terms.")

    action = action_cell.casefold() or "add"
    if action not in get_args(Action):
        raise table.error(line, f"action is {action!r}; it can be add, ban or forget.")
    if action == "add" and weight <= 0:
        raise table.error(line, f"weight is {weight_cell}; it must be positive. To remove an edge, set action to ban.")
    return Change(start, relation, end, weight, cast(Action, action))
