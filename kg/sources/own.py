"""The user's own assertions and bans: the table they write, and the versioned file that keeps them."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from kg.edges import Assertion
from kg.relations import RELATIONS, SYMMETRIC
from kg.terms import to_term
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file, replacing
from kgtool_support.tables import SEPARATORS, Table, column_key, split_line, text_lines

FORMAT = 1
COLUMNS = ("start", "relation", "end", "weight", "action")
RELATION_BY_KEY = {column_key(relation).replace("_", ""): relation for relation in RELATIONS}


class Change(NamedTuple):
    """`forget` withdraws an earlier `add` or `ban` of the same edge."""

    start: str
    relation: str
    end: str
    weight: float
    action: Literal["add", "ban", "forget"]


def read_changes(path: StrPath) -> list[Change]:
    table = Table.find(path, lambda columns: {"start", "relation", "end"} <= set(columns)) or _headless(
        input_file(path)
    )
    if unknown := [column for column in table.columns if column and column not in COLUMNS]:
        if {"ban", "banned", "allowed"} & set(unknown):
            raise KgtoolError(f"{path}: to ban an edge, name the column `action` and put `ban` in it.")
        notices.warning("%s: the column %s is not used. Those that are: %s.", path, unknown[0], ", ".join(COLUMNS))
    changes = [_change(table, line, *cells) for line, cells in table.rows(*COLUMNS)]
    if not changes:
        raise KgtoolError(f"{path}: there is no row under the header.")
    return changes


def _headless(path: Path) -> Table:
    first = next((line for line in text_lines(path) if line.strip()), "")
    for separator in SEPARATORS:
        cells = split_line(first, separator)
        if len(cells) >= 3 and _relation(cells[1]):
            return Table(path, separator, COLUMNS, ())
    raise KgtoolError(f"{path}: no header found. The first row should be start,relation,end (then weight and action).")


def _relation(cell: str) -> str | None:
    return RELATION_BY_KEY.get(column_key(cell.removeprefix("/r/")).replace("_", ""))


def _change(table: Table, line: int, start: str, relation: str, end: str, weight: str, action: str) -> Change:
    known, action = _relation(relation), action.casefold() or "add"
    start, end, value = to_term(start), to_term(end), table.number(line, "weight", weight)
    if known is None:
        raise table.error(line, f"{relation!r} is not a ConceptNet relation, such as IsA, UsedFor or ReceivesAction.")
    if not start or not end or start == end:
        raise table.error(line, "start and end must be two different terms.")
    if action not in ("add", "ban", "forget"):
        raise table.error(line, f"action is {action!r}; it can be add, ban or forget.")
    if action == "add" and value <= 0:
        raise table.error(line, f"weight is {weight}; it must be positive. To remove an edge, set action to ban.")
    return Change(start, known, end, 2.0 if math.isnan(value) else value, action)  # type: ignore[arg-type]


def _key(row: Assertion | Change) -> tuple[str, ...]:
    return (row.relation, *(sorted if row.relation in SYMMETRIC else list)((row.start, row.end)))


def applied(changes: Iterable[Change], to: Iterable[Assertion]) -> list[Assertion]:
    """The assertions that stand after `changes`, in order; the last word on an edge wins."""
    standing = {_key(row): row for row in to}
    for change in changes:
        standing.pop(_key(change), None)
        if change.action != "forget":
            standing[_key(change)] = Assertion(*change[:3], change.weight if change.action == "add" else 0.0)
    return sorted(standing.values())


def load(file: Path) -> list[Change]:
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
    latest = {_key(change): change._asdict() for change in changes}
    with replacing(file) as draft:
        draft.write_text(json.dumps({"format": FORMAT, "changes": list(latest.values())}, indent=1), "utf-8")
