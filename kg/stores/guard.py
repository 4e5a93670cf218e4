"""Refuse the Cypher that a read-only connection would still run: file access, procedures and administration.

Only the database's own parser knows whether the letters `load` are a keyword, or part of a string, a comment or a
name, so it is asked. An underscore is put after every occurrence of them in the raw text. A string, a comment or a
name is still one afterwards, but a keyword is not. So if the altered text parses, the query has no such keyword.
"""

import re
from collections.abc import Callable, Iterable

from kgtool_support.errors import KgtoolError

ALLOWED_PROCEDURES = (
    # Ladybug
    "catalog_version", "current_setting", "db_version", "show_connection", "show_functions", "show_graphs",
    "show_indexes", "show_loaded_extensions", "show_macros", "show_sequences", "show_tables", "show_warnings",
    "stats_info", "storage_info", "storage_version", "table_info",
    # Neo4j, whose own READ mode is no guide: plugins give it to procedures that read files and call other servers.
    "db.awaitIndex", "db.awaitIndexes", "db.index.fulltext.listAvailableAnalyzers", "db.index.fulltext.queryNodes",
    "db.index.fulltext.queryRelationships", "db.index.vector.queryNodes", "db.index.vector.queryRelationships",
    "db.info", "db.labels", "db.ping", "db.propertyKeys", "db.relationshipTypes", "db.schema.nodeTypeProperties",
    "db.schema.relTypeProperties", "db.schema.visualization", "dbms.components", "dbms.info", "dbms.showCurrentUser",
)  # fmt: skip

_ALLOWED_NAME = "|".join(
    r"\s*\.\s*".join(f"(?:{part}|`{part}`)" for part in name.split(".")) for name in ALLOWED_PROCEDURES
)
_SUBQUERY = r"\s*[{(]"
_ALLOWED_CALL = rf"\s+(?:{_ALLOWED_NAME})(?:\s*\(|\s+YIELD\s|\s*\Z)"
ESCAPED_LETTER = r"\\u+00(?:[46][1-9a-f]|[57][0-9a])"  # Neo4j expands these before it parses, even in a keyword.

FORBIDDEN = {
    ";": "holds more than one statement",
    "load": "reads a file",
    "terminate": "stops a transaction",
    f"call(?!{_SUBQUERY}|{_ALLOWED_CALL})": "calls a procedure that may do more than read the graph",
    ESCAPED_LETTER: "spells a keyword with an escape",
}
"""What a query may hold only in strings, comments and names, and what it does if it holds that anywhere else."""

SUGGESTS_COMMAND = re.compile(r"\b(attach|call|copy|csv|export|import|install|load)\b|;", re.IGNORECASE)


def check_keywords(query: str, parses: Callable[[str], bool]) -> None:
    """Raise `KgtoolError` if a well-formed query uses any of `FORBIDDEN` as syntax.

    `parses` tells whether the database's parser accepts a text. It must run nothing, and look up no name.
    """
    for pattern, cause in FORBIDDEN.items():
        altered = disarm(query, [pattern])
        if altered != query and not parses(altered):
            raise refusal(cause)


def disarm(query: str, patterns: Iterable[str]) -> str:
    """Return a query with an underscore after every match of any of `patterns`, in whatever case.

    >>> disarm("LOAD FROM 'payload.csv' RETURN *", ["load"])
    "LOAD_ FROM 'payload_.csv' RETURN *"
    """
    return re.sub("|".join(patterns), r"\g<0>_", query, flags=re.IGNORECASE | re.ASCII)


def refusal(what: str) -> KgtoolError:
    """Return, for the caller to raise, the error for a query that does `what`, such as "reads a file"."""
    return KgtoolError(f"The query was refused: cypher is read-only, and this {what}. Pass --write to run it.")


def failure(query: str, message: object, *, write: bool) -> KgtoolError:
    """Return, for the caller to raise, the error for a query that the database rejected with `message`.

    If the query may be a mistyped command, the error also says that putting it right will not be enough.
    """
    text = f"The query failed: {message}"
    if not write and SUGGESTS_COMMAND.search(query):
        text += "\nAlso, cypher is read-only: to reach files or run several statements, it needs --write."
    return KgtoolError(text)
