"""Run a user's query in an open Neo4j session."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

import neo4j
from neo4j.exceptions import CypherSyntaxError

from kg.stores.base import Properties
from kg.stores.guard import ESCAPED_LETTER, check_keywords, disarm, refusal
from kg.stores.syntax import split_options

SEVERAL_STATEMENTS = "Expected exactly one statement per query"
SHOW_COMMAND = re.compile(r"(USE\s+[\w.-]+\s+)?SHOW\s", re.IGNORECASE | re.ASCII)


def run_query(
    session: neo4j.Session, query: str, parameters: Properties, *, write: bool, timeout_s: float
) -> tuple[list[str], list[list[Any]]]:
    """Return a query's headings and rows. Raises `TimeoutError`, a refusal unless `write` is set, or a driver's error.

    A read is tried again if its server fails. A write is not, since part of it may have been committed.
    """

    def table(result: neo4j.Result) -> tuple[list[str], list[list[Any]]]:
        deadline = time.monotonic() + timeout_s
        rows = []
        for record in result:
            rows.append([_plain(value) for value in record])
            if time.monotonic() > deadline:
                raise TimeoutError
        return list(result.keys()), rows

    @neo4j.unit_of_work(timeout=timeout_s)
    def read(transaction: neo4j.ManagedTransaction) -> tuple[list[str], list[list[Any]]]:
        return table(transaction.run(query, parameters))

    if not write:
        operators = _read_only_plan(session, query, parameters)
        opens_transactions = any(operator.startswith("Transaction") for operator in operators)
        if not opens_transactions:
            return session.execute_read(read)
    return table(session.run(neo4j.Query(query, timeout=timeout_s), parameters))


def _read_only_plan(session: neo4j.Session, query: str, parameters: Properties) -> list[str]:
    """Return the operators of a query's plan, root first. Raises `KgtoolError` unless the query keeps to the graph.

    The operators alone would not tell: they leave out a LOAD CSV or a procedure in a subquery within an expression.
    """
    summary = _explain(session, query, parameters)
    check_keywords(query, lambda text: _parses(session, text))
    if summary.query_type in ("w", "rw"):
        raise refusal("writes")
    operators = list(_operators(summary.plan or {}))
    is_query = bool(operators) and operators[0].startswith("ProduceResults")
    if not is_query and not SHOW_COMMAND.match(split_options(query)[1]):
        raise refusal("changes the schema or the server")
    _check_functions(session, query, parameters)
    return operators


def _check_functions(session: neo4j.Session, query: str, parameters: Properties) -> None:
    """Raise `KgtoolError` if a valid query calls a plugin's function, which can do anything.

    It does if it stops being valid once the plugins' namespaces are misspelt, wherever they occur.
    """
    names = session.execute_read(lambda transaction: transaction.run("SHOW USER DEFINED FUNCTIONS").value("name"))
    namespaces = {re.escape(name.split(".")[0]) + r"\b" for name in names}
    altered = disarm(query, [*namespaces, ESCAPED_LETTER])
    if names and altered != query:
        try:
            _explain(session, altered, parameters)
        except CypherSyntaxError:
            raise refusal("calls a plugin") from None


def _explain(session: neo4j.Session, query: str, parameters: Properties) -> neo4j.ResultSummary:
    """Have a query planned and not run. Its own PROFILE is left out, because Neo4j rejects the two together."""
    options, statement = split_options(query)
    text = f"EXPLAIN {re.sub('(?i)PROFILE', '', options)}{statement}"
    return session.execute_read(lambda transaction: transaction.run(text, parameters).consume())


def _parses(session: neo4j.Session, text: str) -> bool:
    """Return whether a text is well formed. Given a second statement, Neo4j parses both and goes no further."""
    try:
        _explain(session, f"{text}\n;RETURN 1", {})
    except CypherSyntaxError as error:
        return str(error.message).startswith(SEVERAL_STATEMENTS)
    return False


def _operators(plan: Mapping[str, Any]) -> Iterator[str]:
    if plan:
        yield plan["operatorType"]
    for child in plan.get("children", []):
        yield from _operators(child)


def _plain(value: Any) -> Any:
    """Turn a node into its properties, a link into those and its `type`, and a path into lists of both."""
    if isinstance(value, neo4j.graph.Path):
        return {"nodes": _plain(list(value.nodes)), "relationships": _plain(list(value.relationships))}
    if isinstance(value, neo4j.graph.Relationship):
        return {"type": value.type, **value}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value
