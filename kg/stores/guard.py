"""Refuse the Cypher that a read-only connection would still run: file access, procedures and administration.

Writes to the graph are refused by the database itself.
"""

import re

from kgtool_support.errors import KgtoolError

TOKEN = re.compile(
    r"""(?P<comment>//[^\n\r]*|/\*.*?\*/)|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`"""
    r"""|0x[0-9a-f]+|\d+(?:e\d+)?|[^\W\d]\w*|[!-~]""",
    re.DOTALL | re.IGNORECASE,
)
OPENINGS = frozenset({"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL", "SHOW"})
PROCEDURES = frozenset({
    "SHOW_TABLES", "TABLE_INFO", "SHOW_CONNECTION", "DB_VERSION",
    "DB.LABELS", "DB.RELATIONSHIPTYPES", "DB.PROPERTYKEYS",
    "DB.SCHEMA.VISUALIZATION", "DB.INDEX.VECTOR.QUERYNODES", "DB.AWAITINDEXES", "DBMS.COMPONENTS",
})  # fmt: skip
PLUGIN_NAMESPACES = frozenset({"APOC", "GDS", "GENAI"})


def refusal(what: str) -> KgtoolError:
    return KgtoolError(f"The query was refused: cypher is read-only, and this {what}. Pass --write to run it.")


def check_read_only(query: str) -> None:
    # Neo4j expands \\uXXXX before it parses and Ladybug does not, so both readings must be harmless.
    for text in {query, re.sub(r"\\u+([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), query)}:
        _check([match[0].upper() for match in TOKEN.finditer(text) if not match["comment"]])


def _check(tokens: list[str]) -> None:
    tokens = tokens[tokens[:1] in (["EXPLAIN"], ["PROFILE"]) : -1 if tokens[-1:] == [";"] else None]
    if not tokens:
        raise KgtoolError("The query is empty.")
    if ";" in tokens:
        raise refusal("holds more than one statement")
    for place, token in enumerate(tokens):
        before, after = tokens[place - 1] if place else "", [*tokens[place + 1 : place + 12], ""]
        if token == "LOAD" and after[0] in ("CSV", "FROM", "WITH"):
            raise refusal("reads a file")
        if token == "TERMINATE" and after[0].startswith("TRANSACTION"):
            raise refusal("stops a transaction")
        if token.strip("`").split(".")[0] in PLUGIN_NAMESPACES and (after[0] == "." or "." in token):
            raise refusal("calls a plugin")
        if token == "CALL" and after[0] not in ("{", "(") and not (before == ":" and after[0] in ")]"):
            name = re.match(r"\S+( \. \S+)*|", " ".join(after))[0].replace(" ", "")  # type: ignore[index]
            if name not in PROCEDURES and name[:1] not in ",:":
                raise refusal(f"calls {name.lower()}")
    if tokens[0] not in OPENINGS:
        raise refusal(f"starts with {tokens[0][:20]}")
