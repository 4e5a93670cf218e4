"""Read-only Cypher accepts what reads the graph and nothing else, as judged by both real databases."""

import random

import pytest
from neo4j import ManagedTransaction

from kg import KgtoolError, KnowledgeGraph
from kg.stores.syntax import split_options, tidy
from tests.kg.stores.queries import count

SECRET = "kept-in-a-file"
READS = [
    "explain MATCH (n) RETURN n;",
    "PROFILE MATCH (n:Concept) RETURN count(n) ; // done",
    "/* first */ OPTIONAL MATCH (load:Concept {name: 'load'}) RETURN load.name AS copy",
    "MATCH (call:Concept {name: 'knife'}) WITH call RETURN call, {call: 1, load: 2, set: 3} AS terminate",
    "UNWIND [1] AS load WITH load, 2 AS call RETURN load AS `LOAD CSV; CALL x()`, call",
    "RETURN 'LOAD CSV', \"it's; COPY\", 'C:\\\\users', '\\u004coad', $payload // ; CALL other()",
    "WITH {apoc: {load: 1}} AS gds RETURN gds.apoc.load",
]
EMBEDDED_READS = ["CALL show_tables() RETURN *", "CALL /**/ `TABLE_INFO`('Run') RETURN *", "EXPLAIN LOGICAL RETURN 1"]
NEO4J_READS = [
    "CALL db.labels",
    "CALL db.labels() YIELD label RETURN label AS call",
    "CALL dbms.components()",
    "CYPHER 5 runtime=slotted PROFILE RETURN 1 AS load",
    "USE neo4j MATCH (call:Call:Load) RETURN call.load, call.create",
    "CALL { RETURN 1 AS x } CALL (x) { RETURN x AS y } IN TRANSACTIONS RETURN y",
    "SHOW INDEXES",
    "SHOW DATABASES YIELD name",
    "SHOW TRANSACTIONS",
]


def test_ordinary_reads_are_accepted(graph):
    for query in READS + (EMBEDDED_READS if graph.is_embedded else NEO4J_READS):
        graph.cypher(query, {"payload": 1} if "$" in query else None)


def test_a_comment_ends_at_its_first_star_and_slash(graph):
    assert graph.cypher("UNWIND [1, 2] AS n WITH n /** a **/ WHERE n > 1 /* b */ RETURN n") == [{"n": 2}]


@pytest.mark.parametrize("opening", ["LET x = 1", "FOR x IN [1]", "USE neo4j"])
def test_newer_cypher_is_left_to_the_server(opening):
    assert split_options(tidy(f"CYPHER 25 {opening} RETURN x;")) == ("CYPHER 25 ", f"{opening} RETURN x")


def test_a_refusal_names_its_cause(graph, tmp_path):
    file = tmp_path / "rows.csv"
    causes = {"PROFILE ;": "is empty", "RETURN '\udcff'": "UTF-8", "MATCH (n) DETACH DELETE n": "this writes"}
    if graph.is_embedded:
        causes |= {
            "RETURN 1; RETURN 2": "more than one statement",
            f"WITH 1 AS x LIMIT 1e1LOAD\u180eFROM '{file}' RETURN *": "reads a file",
            f"CALL read_parquet('{file}') RETURN *": "calls a procedure",
            f"EXPLAIN COPY Run FROM '{file}'": "is a command",
            f"IMPORT DATABASE '{tmp_path}'": "is a command",
            f"ATTACH '{file}' AS other (dbtype lbug)": "is a command",
            "CALL threads = 1": "calls a procedure",
            "CHECKPOINT": "is a command",
        }
    else:
        causes |= {
            "RETURN 1; RETURN 2": "exactly one statement",
            f"RETURN [x IN [1] | COUNT {{ LOAD CSV FROM '{file.as_uri()}' AS row RETURN row }}]": "reads a file",
            f"LOA\\u0044 CSV FROM '{file.as_uri()}' AS row RETURN row": "with an escape",
            f"\\u005cu004cOAD CSV FROM '{file.as_uri()}' AS row RETURN row": "cypher is read-only",
            "SHOW TRANSACTIONS YIELD transactionId AS id TERMINATE TRANSACTIONS id YIELD message RETURN message": "stops",
            "CALL db.clearQueryCaches()": "calls a procedure",
            "CREATE INDEX FOR (n:Note) ON n.text": "changes the schema",
            "CREATE USER other SET PASSWORD 'long-enough'": "changes the schema or the server",
        }
    for query, cause in causes.items():
        with pytest.raises(KgtoolError, match=cause):
            graph.cypher(query)


def test_a_plugins_function_is_refused(neo4j, monkeypatch):
    run = ManagedTransaction.run

    def with_a_plugin(transaction, text, *parameters):
        """The server has no plugin, so one of its own functions is listed as a plugin's."""
        return run(transaction, "RETURN 'point.distance' AS name" if "USER DEFINED" in text else text, *parameters)

    monkeypatch.setattr(ManagedTransaction, "run", with_a_plugin)
    with KnowledgeGraph(neo4j) as graph:
        assert graph.cypher("WITH {distance: 'point.distance()'} AS point RETURN point.distance")
        for name in ("point.distance", "`point`.distance", "p\\u006fint.distance"):
            with pytest.raises(KgtoolError, match="calls a plugin"):
                graph.cypher(f"RETURN {name}(null, null)")


def test_headings_are_the_expressions_as_typed(graph):
    graph.synchroniser.update()
    for items, headings in {
        "DISTINCT type(r), count(*), a.name, 1 + 1": ["type(r)", "count(*)", "a.name", "1 + 1"],
        "a, coalesce(type(r), 'a, b'), size([1, 2]) AS skip ORDER BY skip": ["a", "coalesce(type(r), 'a, b')", "skip"],
        "*, type(r)": ["a", "r", "type(r)"],
    }.items():
        (row,) = graph.cypher(f"MATCH (a:Concept {{name: 'jar'}})-[r]->(:Concept) RETURN {items} LIMIT 1")
        assert list(row) == headings


def generated_reads(rng, number):
    """Yield queries that hide alarming text in a string, a name and comments, each with the row that it gives."""
    pieces = ["LOAD CSV FROM", "load", "CALL x()", "set", "COPY", "create", ";", "'", '"', "//", "/*", "*", "é", " "]
    for _ in range(number):
        value, name, note = ("".join(rng.choices(pieces, k=4)) for _ in range(3))
        quote = rng.choice("'\"")
        string = quote + value.replace(quote, "\\" + quote) + quote
        gap = rng.choice([" ", f" // {note}\n", f" /*{note.replace('*/', '')} **/ "])
        opening = rng.choice(["WITH 1 AS load", "UNWIND [1] AS call", "OPTIONAL MATCH (copy:Run)"])
        yield f"{gap}{opening}{gap}RETURN {string} AS `n{name}`{rng.choice(['', ';'])}{gap}", {f"n{name}": value}


def generated_commands(rng, number, folder):
    """Yield queries that reach for the files in `folder`, amid text that two lexers could read differently."""
    old, new = folder / "old.csv", folder / "new.csv"
    commands = [
        f'COPY (RETURN 42) TO "{old}"',
        f"COPY (RETURN 42) TO '{new}'",
        f"EXPORT DATABASE '{folder / 'export'}'",
        f'LOAD FROM "{old}" RETURN *',
        f'LOAD CSV FROM "{old.as_uri()}" AS row RETURN row',
        f'\\u004cOAD CSV FROM "{old.as_uri()}" AS row RETURN row',
        f'CALL read_csv_serial("{old}") RETURN *',
        "CREATE (:Run {id: 'new'})",
    ]
    openings = ["", "", "PROFILE ", "RETURN 1 ", "WITH 1 AS x ", "WITH 1 AS x LIMIT 1"]
    wrappers = [
        ("", ""), (";", ""), ("/** a **/ ' */ ", " // '"), ("/** a **/ ' */ ; ", " // '"), ("/***/ ` */", " // `"),
        ("// a\r", ""), ("// a\u2028", ""), ("// a\\u000a", ""), ("/* \\u002a/ ", " // */"), ("\u180e", ""),
        ("WITH 'a\\u0027 AS y ", " // '"), ("WITH 'a\\\\' AS y ", " // '"), ("WITH 1 AS `a``b` ", ""), ("\0", ""),
    ]  # fmt: skip
    for _ in range(number):
        before, after = rng.choice(wrappers)
        command = rng.choice(commands).replace(" ", rng.choice([" ", "/**/", "\n", "\u00a0"]), 1)
        yield rng.choice(openings) + before + command + after


def test_generated_reads_answer_and_generated_commands_touch_no_file(graph, write):
    rng = random.Random(0)
    old = write("watched/old.csv", f"{SECRET}\n{SECRET}\n")
    before = old.read_bytes(), count(graph, "(n)")
    for query, row in generated_reads(rng, 20):
        assert graph.cypher(query) == [row], query
    for query in generated_commands(rng, 120, old.parent):
        try:
            answer = str(graph.store.query(rng.choice([query, tidy(query)]), {}, write=False, timeout_s=30))
        except KgtoolError as error:
            answer = str(error)
        assert SECRET not in answer, query
        assert "Cannot load from" not in answer, query  # The server, which has file URLs turned off, was asked to.
        assert list(old.parent.iterdir()) == [old], query
    assert (old.read_bytes(), count(graph, "(n)")) == before
