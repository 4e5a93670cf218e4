"""Refuse the Cypher that a read-only connection would still run: file access, procedures and administration.

Writes to the graph are refused by the database itself.
"""

import re

from kgtool_support.errors import KgtoolError

TOKEN = re.compile(
    r"""
      (?P<comment> //[^\n\r]* | /\*.*?\*/ )
    | '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*"    # a string
    | `[^`]*`                                  # a quoted name
    | 0x[0-9a-f]+ | \d+(?:e\d+)?               # a number, which a keyword may follow with no space
    | [^\W\d]\w*                               # a keyword or a name
    | [!-~]                                    # any other visible ASCII character
    """,
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
UNICODE_ESCAPE = re.compile(r"\\u+([0-9a-fA-F]{4})")
DOTTED_NAME = re.compile(r"\S+( \. \S+)*")  # Among tokens that are joined by spaces.
LOOKAHEAD_TOKENS = 11  # More than any of `ALLOWED_PROCEDURES` has in its name.

ALLOWED_OPENINGS = frozenset({"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL", "SHOW"})
ALLOWED_PROCEDURES = frozenset({
    "SHOW_TABLES", "TABLE_INFO", "SHOW_CONNECTION", "DB_VERSION",
    "DB.LABELS", "DB.RELATIONSHIPTYPES", "DB.PROPERTYKEYS",
    "DB.SCHEMA.VISUALIZATION", "DB.INDEX.VECTOR.QUERYNODES", "DB.AWAITINDEXES", "DBMS.COMPONENTS",
})  # fmt: skip
PLUGIN_NAMESPACES = frozenset({"APOC", "GDS", "GENAI"})


def check_read_only(query: str) -> None:
    """Raise `KgtoolError` unless `query` is one statement that keeps to the graph.

    It must open with one of `ALLOWED_OPENINGS`, load no file, stop no transaction, use no plugin, and call only
    `ALLOWED_PROCEDURES`. Words in strings and comments do not count. An empty query is an error too.
    """
    # Neo4j expands \uXXXX before it parses and Ladybug does not, so both readings must be harmless.
    _check_statement(_tokens(query))
    expanded = UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), query)
    if expanded != query:
        _check_statement(_tokens(expanded))


def refusal(what: str) -> KgtoolError:
    """Return, for the caller to raise, the error for a query that does `what`, such as "reads a file"."""
    return KgtoolError(f"The query was refused: cypher is read-only, and this {what}. Pass --write to run it.")


def _tokens(query: str) -> list[str]:
    """Return a query's tokens in upper case, without comments, a leading EXPLAIN or PROFILE, or a final semicolon."""
    tokens = [match[0].upper() for match in TOKEN.finditer(query) if not match["comment"]]
    if tokens and tokens[0] in ("EXPLAIN", "PROFILE"):
        del tokens[0]
    if tokens and tokens[-1] == ";":
        del tokens[-1]
    return tokens


def _check_statement(tokens: list[str]) -> None:
    if not tokens:
        raise KgtoolError("The query is empty.")
    if ";" in tokens:
        raise refusal("holds more than one statement")
    for index, token in enumerate(tokens):
        next_token = _token_at(tokens, index + 1)
        if token == "LOAD" and next_token in ("CSV", "FROM", "WITH"):
            raise refusal("reads a file")
        if token == "TERMINATE" and next_token.startswith("TRANSACTION"):
            raise refusal("stops a transaction")
        if _names_plugin(token, next_token):
            raise refusal("calls a plugin")
        if token == "CALL":
            procedure = _called_procedure(tokens, index)
            if procedure is not None and procedure not in ALLOWED_PROCEDURES:
                raise refusal(f"calls {procedure.lower()}")
    if tokens[0] not in ALLOWED_OPENINGS:
        raise refusal(f"starts with {tokens[0][:20]}")


def _names_plugin(token: str, next_token: str) -> bool:
    """Return whether a token begins a name in a plugin's namespace. In backticks, the whole name is one token."""
    namespace = token.strip("`").split(".")[0]
    return namespace in PLUGIN_NAMESPACES and (next_token == "." or "." in token)


def _called_procedure(tokens: list[str], index: int) -> str | None:
    """Return the name of the procedure that the CALL at `index` runs, or None if that word runs no procedure."""
    next_token = _token_at(tokens, index + 1)
    opens_subquery = next_token in ("{", "(")
    is_label = _token_at(tokens, index - 1) == ":" and next_token in (")", "]")  # (n:Call)
    is_variable_or_key = next_token in (",", ":")  # RETURN call, n
    if opens_subquery or is_label or is_variable_or_key:
        return None
    name = DOTTED_NAME.match(" ".join(tokens[index + 1 : index + 1 + LOOKAHEAD_TOKENS]))
    return name[0].replace(" ", "") if name else None


def _token_at(tokens: list[str], index: int) -> str:
    """Return a token, or the empty string beyond either end of the query."""
    return tokens[index] if 0 <= index < len(tokens) else ""
