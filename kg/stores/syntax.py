"""What kgtool reads in a query's text for the user's convenience: its comments, options and headings.

Safety rests on none of this. `kg.stores.guard` has the database parse the very text that it will run.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

TOKEN = re.compile(
    r"""
      (?P<comment> //[^\n\r]* | /\*.*?\*/ )
    | '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*"    # a string
    | (?P<name> (?:`[^`]*`)+ | \w+ )           # a name, a keyword or digits
    | \S
    """,
    re.DOTALL | re.VERBOSE,
)
OPTIONS = re.compile(
    r"\s*(?:(?:EXPLAIN(?:\s+LOGICAL)?|PROFILE|CYPHER(?:\s+[\d.]+)?(?:\s+\w+\s*=\s*\w+)*)\b\s*)*", re.IGNORECASE
)
AFTER_RETURN = frozenset({"ORDER", "SKIP", "LIMIT", "UNION"})
BEFORE_NAME = frozenset({"RETURN", "WITH", "DISTINCT", "AS", *".$,+-/=<>"})  # A keyword after these is only a name.

Token = re.Match[str]


def tidy(query: str) -> str:
    """Return a query with spaces in place of its comments, and without a final semicolon.

    Ladybug does not end a comment at `**/`, and would skip the clauses from there to the end of the next comment.

    >>> tidy("RETURN /** a **/ '//'; // b")
    "RETURN           '//'"
    """
    blanked = TOKEN.sub(lambda token: re.sub(r"\S", " ", token[0]) if token["comment"] else token[0], query)
    return blanked.rstrip("; \t\r\n")


def split_options(query: str) -> tuple[str, str]:
    """Return the options that open a tidy query, and the statement that follows them.

    >>> split_options("CYPHER 25 PROFILE RETURN 1")
    ('CYPHER 25 PROFILE ', 'RETURN 1')
    """
    statement = OPTIONS.sub("", query, count=1)
    return query.removesuffix(statement), statement


def with_on_quoted(query: str) -> str:
    """Return a query in which the link type `ON` is quoted. Ladybug reserves the word, and Neo4j does not.

    >>> with_on_quoted("MERGE (f)-[:ON]->(c) ON CREATE SET c.name = ':ON'")
    "MERGE (f)-[:`ON`]->(c) ON CREATE SET c.name = ':ON'"
    """
    pairs = pairwise(TOKEN.finditer(query))
    link_types = {token.start() for before, token in pairs if token[0].upper() == "ON" and before[0] in (":", "|")}
    return TOKEN.sub(lambda token: f"`{token[0]}`" if token.start() in link_types else token[0], query)


def typed_headings(query: str, columns: list[str]) -> list[str]:
    """Return the `columns` of a tidy query's result, with each unaliased expression named as it was typed.

    Neo4j names them so. Ladybug prints its own form of the expression, which can run to hundreds of characters.

    >>> typed_headings("MATCH (a)-[r]->() RETURN *, type(r), 1 AS n LIMIT 3", ["a", "r", "CASE ...", "n"])
    ['a', 'r', 'type(r)', 'n']
    """
    options, statement = split_options(query)
    items = _returned_items(statement)
    stars = [index for index, item in enumerate(items) if item[-1][0] == "*"]
    if options.strip() or len(items) > len(columns) or (not stars and len(items) < len(columns)):
        return columns
    headings = list(columns)
    for index, item in enumerate(items):
        is_variable = len(item) == 1 and item[0]["name"]
        is_aliased = len(item) > 2 and item[-2][0].upper() == "AS"
        if is_variable or is_aliased:
            continue
        typed = statement[item[0].start() : item[-1].end()]
        if not stars or index < stars[0]:
            headings[index] = typed
        elif index > stars[-1]:  # A star stands for any number of columns, so these are counted from the end.
            headings[index - len(items)] = typed
    return headings


def _returned_items(statements: str) -> list[list[Token]]:
    """Return the outer tokens of each item of the last statement's first RETURN, which names a union's columns."""
    items: list[list[Token]] = []
    previous, has_ended = "", False
    for token in _outer_tokens(statements):
        word = token[0].upper()
        keyword = None if previous in BEFORE_NAME else word
        if word == ";":
            items, has_ended = [], False
        elif not items:
            items = [[]] if keyword == "RETURN" else []
        elif has_ended or keyword in AFTER_RETURN:
            has_ended = True
        elif word == ",":
            items.append([])
        elif (previous, word) != ("RETURN", "DISTINCT"):
            items[-1].append(token)
        previous = word
    return [item for item in items if item]


def _outer_tokens(text: str) -> Iterator[Token]:
    """Yield the tokens that are inside no brackets, and the outermost brackets themselves."""
    depth = 0
    for token in TOKEN.finditer(text):
        if token[0] in (")", "]", "}"):
            depth -= 1
        if depth == 0:
            yield token
        if token[0] in ("(", "[", "{"):
            depth += 1
