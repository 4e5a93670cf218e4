"""`current` in both kinds of graph: each recording's coding, once, however it came about."""

import json
from dataclasses import replace

import pytest

from kg.stores import schema
from study import Workspace, find_recordings
from study.coding.corrections import Edit, Label, Stretch
from study.runs.codings import Codings
from study.runs.ledger import StoredRecording
from study.runs.ledger.edits import NewEdit
from tests.cli.test_read_only_home import run_read_only
from tests.scripted import scripted

BREAKFAST = "take milk\ntake milk\nopen milk\nopen milk\n-\n-\ncut bread knife\ncut bread knife\n"
PROPERTIES = ("file", "start_s", "end_s", "verb", "noun", "second_noun", "confidence", "subject", "checked", "coder")
CURRENT = f"""
MATCH (s:Segment {{current: true}}) RETURN {", ".join(f"s.{name} AS {name}" for name in PROPERTIES)}
ORDER BY file, start_s
"""
JSON_LIKE = '{"x": 1}'


def infer(workspace, *files, subject=""):
    return workspace.infer(scripted(), [replace(found, subject=subject) for found in find_recordings(files)]).run


def source_of(file, subject=""):
    return replace(StoredRecording.of(find_recordings([file])[0]), subject=subject)


def check(workspace, source, start_s, end_s, *words):
    stretch = Stretch(start_s, end_s, "checked", Label(*words))
    version = workspace.ledger.edits.counts().get((source.sha256, "ann"), 0)
    workspace.ledger.edits.append([NewEdit(source, "ann", version, Edit("check", (), (stretch,)))])


def undo(workspace, source):
    history = workspace.ledger.edits.histories()[source.sha256]["ann"]
    workspace.ledger.edits.append([NewEdit(source, "ann", history.version, history.undoing())])


def exported(workspace, run):
    rows = (row for coding in Codings(workspace.ledger).of_run(run) for row in coding.to_rows())
    return [{name: row[name] for name in PROPERTIES} for row in rows]


def column(workspace, query):
    return sorted(value for row in workspace.cypher(query) for value in row.values())


def test_current_follows_edits_revisions_and_runs(address, write):
    file = write("a.rec", BREAKFAST)
    source = source_of(file, JSON_LIKE)
    with Workspace(address) as workspace:
        first = infer(workspace, file)
        assert workspace.cypher(CURRENT) == exported(workspace, first)
        nodes = column(workspace, "MATCH (n) WHERE n.run IS NOT NULL RETURN n.id")

        check(workspace, source, 1, 4, "pour", "Coffee", ("cup",))
        assert workspace.cypher(CURRENT) == exported(workspace, first)
        assert column(workspace, "MATCH (s:Segment {current: true, inferred: true}) RETURN s.id") == [f"{first}/3"]
        denoted = (
            "MATCH (:Run)-[:HAS_SEGMENT]->(:Segment {checked: true})-->(:Configuration)-->(:Generator)-->(c:Concept)"
        )
        assert column(workspace, f"{denoted} RETURN c.name") == ["coffee", "cup", "pour"]

        undo(workspace, source)
        assert workspace.cypher(CURRENT) == exported(workspace, first)
        assert column(workspace, "MATCH (n) WHERE n.run IS NOT NULL RETURN n.id") == nodes

        check(workspace, source, 1, 4, "pour", "Coffee", ("cup",))
        checked = column(workspace, "MATCH (s:Segment {checked: true}) RETURN s.id")
        take, _, cut = workspace.ledger.guesses(first, 0)
        workspace.ledger.revisions.put(first, 0, "ann", [take, replace(cut, configurations=cut.configurations[1:])])
        assert workspace.cypher(CURRENT) == exported(workspace, first)
        assert column(workspace, "MATCH (s:Segment {checked: true}) RETURN s.id") == checked

        second = infer(workspace, write("b.rec", BREAKFAST), write("c.rec", BREAKFAST))
        assert workspace.cypher(CURRENT) == exported(workspace, second)[:3]
        workspace.delete(second)
        assert workspace.cypher(CURRENT) == exported(workspace, first)
        workspace.delete(first)
        assert column(workspace, "MATCH (s:Segment) RETURN s.name") == ["pour Coffee (cup)"]


def test_each_graph_of_a_ledger_gets_corrections_that_have_no_run(neo4j, write):
    source = source_of(write("a.rec", BREAKFAST))
    with Workspace() as embedded, Workspace(neo4j) as shared:
        check(embedded, source, 0, 1, "take", "jar")
        assert [row["noun"] for row in embedded.cypher(CURRENT)] == ["jar"]
        assert embedded.cypher(CURRENT) == shared.cypher(CURRENT)
        undo(shared, source)
        assert shared.cypher(CURRENT) == embedded.cypher(CURRENT) == []


def test_only_an_edited_recording_is_written_and_an_interruption_changes_nothing(address, write, monkeypatch):
    files = write("a.rec", BREAKFAST), write("b.rec", "put cup")
    with Workspace(address) as workspace:
        run, store = infer(workspace, *files), workspace.graph.store
        before = workspace.cypher(CURRENT)
        check(workspace, source_of(files[0]), 0, 2, "take", "jar")

        def interrupt(*_):
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(store, "_add_links", interrupt)
            workspace.cypher(CURRENT)
        assert workspace.graph.cypher(CURRENT) == before

        written, publish = [], store.publish_codings
        monkeypatch.setattr(store, "publish", interrupt)
        monkeypatch.setattr(store, "publish_codings", lambda codings: (written.extend(codings), publish(codings)))
        assert workspace.cypher(CURRENT) == workspace.cypher(CURRENT) == exported(workspace, run)
        assert [coding.recording for coding in written] == [source_of(files[0]).sha256]


def downgrade(graph):
    """Leave a graph as the first release wrote it, and then add a user's own node, link and property."""
    added = schema.added_properties("Segment", schema.FIRST_RUN_SCHEMA)
    state = {name: value for name, value in vars(graph.store.state()).items() if name != "schema"}
    if graph.is_embedded:
        statements = [
            *(f"ALTER TABLE Segment DROP {name}" for name in added),
            *(f"DROP TABLE `{table}`" for table in ("KgtoolVersion", "ON", "HAS_FIXATION", "Fixation")),
            "CREATE NODE TABLE Note(id SERIAL PRIMARY KEY, text STRING)",
            "CREATE REL TABLE ABOUT(FROM Note TO Segment)",
            "ALTER TABLE Segment ADD checked STRING",
        ]
    else:
        statements = [
            f"MATCH (s:Segment) REMOVE {', '.join(f's.{name}' for name in added)}",
            "MATCH (n:KgtoolVersion) DELETE n",
            "DROP CONSTRAINT kgtool_kgtoolversion",
        ]
    statements += [
        "MATCH (s:Segment {verb: 'take'}) SET s.checked = 'by me' CREATE (:Note {text: 'blurred'})-[:ABOUT]->(s)",
        f"MATCH (s:KgtoolState) SET s.json = '{json.dumps(state)}'",
    ]
    for statement in statements:
        graph.store.query(statement, {}, write=True, timeout_s=60)


def test_a_graph_of_the_first_schema_gains_the_properties_and_keeps_what_the_user_wrote(address, write):
    file = write("a.rec", BREAKFAST)
    with Workspace(address) as workspace:
        first, second = infer(workspace, file, subject="p1"), infer(workspace, file, subject=JSON_LIKE)
        downgrade(workspace.graph)
        check(workspace, source_of(file), 0, 2, "take", "jar")
        assert workspace.cypher(CURRENT) == exported(workspace, second)
        noted = """
            MATCH (:Note)-[:ABOUT]->(s) RETURN s.id AS id, s.own_checked AS own, s.checked AS checked,
            s.current AS current, s.subject AS subject ORDER BY subject
        """
        assert [list(row.values()) for row in workspace.cypher(noted)] == [
            [f"{first}/1", "by me", False, False, "p1"],
            [f"{second}/1", "by me", False, False, JSON_LIKE],
        ]


def test_an_embedded_graph_gains_any_new_table(write, monkeypatch):
    with Workspace() as workspace:
        infer(workspace, write("a.rec", BREAKFAST))
        workspace.cypher("CREATE NODE TABLE Look(id INT64 PRIMARY KEY); CREATE (:Look {id: 7})", write=True)
        monkeypatch.setitem(schema.NODES, "Look", {"id": "STRING"})
        monkeypatch.setitem(schema.LINKS, "AT", schema.LinkType("Look", "Concept", {}))
        monkeypatch.setitem(schema.RUN_SCHEMA, "Look", ["id"])
        assert workspace.cypher("MATCH (l:Look)-[:AT]->(:Concept) RETURN l") == []
        assert column(workspace, "MATCH (l:own_Look) RETURN l.id") == [7]


def test_a_read_only_graph_of_the_first_schema_still_answers(home, write):
    with Workspace() as workspace:
        infer(workspace, write("a.rec", BREAKFAST))
        downgrade(workspace.graph)
    ((status, printed),) = run_read_only(home, "cypher 'MATCH (s:Segment) RETURN count(s) AS n' --format json")
    assert (status, json.loads(printed)) == (0, [{"n": 3}])
