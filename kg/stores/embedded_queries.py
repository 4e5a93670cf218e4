"""Run a user's query on an open Ladybug connection."""

import re
from typing import Any

import ladybug

from kg.stores.base import Properties
from kg.stores.guard import check_keywords, failure, refusal
from kg.stores.syntax import split_options, typed_headings

SEVERAL_STATEMENTS = "Connection Exception: We do not support prepare multiple statements."


def check_read_only(connection: ladybug.Connection, query: str) -> None:
    """Raise `KgtoolError` unless a query keeps to the graph. Writes are left for the read-only database to refuse."""

    def parses(text: str) -> bool:
        return _syntax_error(connection, text) is None

    if error := _syntax_error(connection, query):
        raise failure(query, error, write=False)
    check_keywords(query, parses)
    # Only a query can follow a clause. COPY, EXPORT, ATTACH, INSTALL, a setting and every other command cannot.
    _, statement = split_options(query)
    if not parses(f"UNWIND [] AS nothing {statement}"):
        raise refusal("is a command, not a query with a RETURN")


def run_query(
    connection: ladybug.Connection, query: str, parameters: Properties, *, write: bool
) -> tuple[list[str], list[list[Any]]]:
    """Return the headings and rows of a query's last statement. Raises `RuntimeError` if Ladybug does."""
    # Given text, the driver may rewrite it. A prepared statement is run just as it was checked.
    results = connection.execute(
        query if write else ladybug.PreparedStatement(connection, query, parameters), parameters
    )
    result = results[-1] if isinstance(results, list) else results
    return typed_headings(query, result.get_column_names()), [[_plain(value) for value in row] for row in result]


def _syntax_error(connection: ladybug.Connection, text: str) -> str | None:
    """Return the parser's complaint about a text, or None if it has none.

    Preparing one statement already opens the files that it names. Given two, Ladybug parses both and goes no further.
    """
    message = ladybug.PreparedStatement(connection, f"RETURN 1;\n{text}").get_error_message()
    if message == SEVERAL_STATEMENTS:
        return None
    return re.sub(r"(?<=\(line: )\d+", lambda line: str(int(line[0]) - 1), message) or "It holds no statement."


def _plain(value: Any) -> Any:
    """Turn Ladybug's nodes, links and paths into the same dictionaries as the Neo4j store gives."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
    if "_LABEL" in value:
        properties = {key: _plain(item) for key, item in value.items() if not key.startswith("_") and item is not None}
        is_link = "_SRC" in value
        return {"type": value["_LABEL"], **properties} if is_link else properties
    return {key: _plain(item) for key, item in value.items()}
