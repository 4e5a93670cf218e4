"""The user's own assertions and bans: how changes apply, and the versioned file that keeps them."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

from kg.edges import Assertion
from kg.relations import RELATIONS, SYMMETRIC
from kg.sources.changes import DEFAULT_WEIGHT, Action
from kg.sources.changes import Change as Change
from kg.sources.changes import read_changes as read_changes
from kgtool_support.errors import KgtoolError

FORMAT = 1
BAN_WEIGHT = 0.0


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


def merge(base: Iterable[Change], current: Iterable[Change], assertions: Iterable[Assertion]) -> list[Assertion]:
    """Return shared `assertions`, sorted, as they stand once one user's changes have gone from `base` to `current`.

    What only `base` states is withdrawn, unless somebody has changed that edge since. What is new in `current` is
    applied, and what both have is left alone.
    """
    base, current = set(base), list(current)
    withdrawn = set(apply_changes(base.difference(current), []))
    remaining = [assertion for assertion in assertions if assertion not in withdrawn]
    return apply_changes([change for change in current if change not in base], remaining)


def as_change(assertion: Assertion) -> Change:
    """Return the change that gives an assertion or a ban."""
    if assertion.weight == BAN_WEIGHT:
        return Change(assertion.start, assertion.relation, assertion.end, DEFAULT_WEIGHT, "ban")
    return Change(*assertion, action="add")


def encode(changes: Iterable[Change]) -> bytes:
    """Return the content of the user's file: JSON that holds the last change to each edge."""
    latest = {_edge_key(change): change._asdict() for change in changes}
    return json.dumps({"format": FORMAT, "changes": list(latest.values())}, indent=1).encode()


def decode(content: bytes, file: Path) -> list[Change]:
    """Return the changes that `encode` wrote. Raises `KgtoolError`, naming `file`, for damage or a later format."""
    try:
        document = json.loads(content)
        if document["format"] > FORMAT:
            raise KgtoolError(f"{file}: a later kgtool wrote this file. Upgrade kgtool.")
        return [_stored_change(row) for row in document["changes"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise KgtoolError(f"{file}: the file is damaged ({error}). Restore it, or move it away.") from None


def _stored_change(row: dict[str, Any]) -> Change:
    """Return a row of the user's file. Raises `ValueError` or `TypeError` if `add-knowledge` cannot have written it."""
    change = Change(**row)
    has_terms = all(isinstance(term, str) and term for term in (change.start, change.end))
    has_weight = math.isfinite(change.weight) and (change.weight > 0 or change.action != "add")
    if not (has_terms and has_weight and change.relation in RELATIONS and change.action in get_args(Action)):
        raise ValueError(f"the row {row} is not a change to an edge")
    return change


def _edge_key(edge: Assertion | Change) -> tuple[str, str, str]:
    """Identify an edge. Both directions of a symmetric relation are the same edge."""
    if edge.relation in SYMMETRIC and edge.end < edge.start:
        return edge.relation, edge.end, edge.start
    return edge.relation, edge.start, edge.end
