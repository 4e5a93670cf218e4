"""The user's own assertions and bans: how changes apply, and the versioned file that keeps them."""

import json
from collections.abc import Iterable
from pathlib import Path

from kg.edges import Assertion
from kg.relations import SYMMETRIC
from kg.sources.changes import Change as Change
from kg.sources.changes import read_changes as read_changes
from kgtool_support.errors import KgtoolError
from kgtool_support.files import replacing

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
