"""The table in which users add to the knowledge, ban edges, or withdraw what they said."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

from kg.relations import RELATIONS
from kg.terms import to_term
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import (
    SEPARATORS,
    Column,
    NamedColumns,
    Table,
    column_key,
    is_written,
    is_yes_or_no,
    split_line,
    text_lines,
)

ACTION_WORDS = frozenset({"add", "ban", "banned", "forget", "remove", "delete"})


def _are_actions(values: Collection[str]) -> bool:
    return "ban" in values or is_yes_or_no(values) or ACTION_WORDS.issuperset(values)


COLUMNS = (
    Column("start", verbatim=True),
    Column("relation"),
    Column("end", verbatim=True),
    Column("weight", spellings=("weights|strength",)),
    Column(
        "action",
        spellings=("actions|operation|op",),
        lookalikes="forget|remove|delete|negated?|(ex|in)cluded?",
        resembles=_are_actions,
        remedy="To ban an edge, name the column `action` and put `ban` in it.",
    ),
    Column("allowed", spellings=("allow",)),
    Column("banned", spellings=("bans?",)),
)
HEADLESS_COLUMNS = ("start", "relation", "end", "weight", "action")
REQUIRED_COLUMNS = frozenset({"start", "relation", "end"})
EXPORTED_COLUMNS = frozenset({"source"})  # What `ego` prints beside an edge.
DEFAULT_WEIGHT = 2.0  # As strong as the household graph's strongest edges.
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

    An empty weight is `DEFAULT_WEIGHT`. An empty action is `add`, or `ban` if an `allowed` column says no or a `banned`
    one yes. Raises `KgtoolError` if there is no row, or naming the first column or row that is wrong.
    """
    table = Table.find(path, REQUIRED_COLUMNS.issubset, sheet="knowledge") or _headless_table(input_file(path))
    named = NamedColumns.match(table, COLUMNS)
    if unused := [key for key in named.unknown_keys if key not in EXPORTED_COLUMNS]:
        message = "%s: the column %s is not used. Those that are: %s."
        notices.warning(message, path, unused[0], ", ".join(HEADLESS_COLUMNS))
    changes = [_parse_change(table, line, cells) for line, cells in named.rows()]
    if not changes:
        raise KgtoolError(f"{path}: there is no row under the header.")
    return changes


def _headless_table(path: Path) -> Table:
    """Take a file as rows of `HEADLESS_COLUMNS`, provided that the second cell of its first row is a relation."""
    first_line = next(filter(is_written, text_lines(path)), "")
    for separator in SEPARATORS:
        cells = split_line(first_line, separator)
        if len(cells) >= len(REQUIRED_COLUMNS) and _parse_relation(cells[1]):
            return Table(path, separator, columns=HEADLESS_COLUMNS, preamble=())
    raise KgtoolError(f"{path}: no header found. The first row should be start,relation,end (then weight and action).")


def _parse_relation(cell: str) -> str | None:
    """Return the relation that a cell names in any spelling (`UsedFor`, `used for`, `/r/UsedFor`), or None."""
    return RELATION_BY_KEY.get(column_key(cell.removeprefix("/r/")).replace("_", ""))


def _parse_change(table: Table, line: int, cells: dict[str, str]) -> Change:
    weight = table.number(line, "weight", cells["weight"])
    if math.isnan(weight):
        weight = DEFAULT_WEIGHT

    relation = _parse_relation(cells["relation"])
    if relation is None:
        examples = "IsA, UsedFor or ReceivesAction"
        raise table.error(line, f"{cells['relation']!r} is not a ConceptNet relation, such as {examples}.")

    start, end = to_term(cells["start"]), to_term(cells["end"])
    if not start or not end or start == end:
        raise table.error(line, "start and end must be two different terms.")

    action = _parse_action(table, line, cells)
    if action == "add" and weight <= 0:
        remedy = "To remove an edge, set action to ban."
        raise table.error(line, f"weight is {cells['weight']}; it must be positive. {remedy}")
    return Change(start, relation, end, weight, action)


def _parse_action(table: Table, line: int, cells: dict[str, str]) -> Action:
    is_allowed = table.flag(line, "allowed", cells["allowed"])
    is_banned = table.flag(line, "banned", cells["banned"]) or is_allowed is False
    action = cells["action"].casefold() or ("ban" if is_banned else "add")
    if action not in get_args(Action):
        raise table.error(line, f"action is {action!r}; it can be add, ban or forget.")
    if is_banned and action != "ban":
        raise table.error(line, f"action is {action!r}, but another column bans the edge. Keep one of them.")
    return cast(Action, action)
