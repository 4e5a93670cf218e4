"""Fixations in both kinds of graph."""

from dataclasses import replace

from study import Workspace
from study.coding.corrections import Edit
from study.coding.corrections.looks import Place
from study.runs.codings import Codings
from study.runs.ledger import StoredRecording
from study.runs.ledger.edits import NewEdit
from tests.study.runs.test_runs_of_looks import looking, recordings

SCRIPT = "open jar\nopen jar\n-\npour milk\npour milk"
PROPERTIES = ("file", "start_s", "end_s", "x", "y", "noun", "confidence", "unsure", "subject", "checked", "coder")
CURRENT = f"""
MATCH (f:Fixation {{current: true}}) RETURN {", ".join(f"f.{name} AS {name}" for name in PROPERTIES)}
ORDER BY file, start_s
"""


def exported(workspace, run):
    rows = (row for coding in Codings(workspace.ledger).of_run(run) for row in coding.look_rows())
    return [{name: row[name] for name in PROPERTIES} for row in rows]


def column(workspace, query):
    return sorted(value for row in workspace.cypher(query) for value in row.values())


def current_runs(workspace):
    query = "MATCH (r:Run)-->(n:{} {{current: true}}) RETURN DISTINCT r.id"
    return [column(workspace, query.format(label)) for label in ("Segment", "Fixation")]


def test_each_track_is_current_from_its_own_newest_run(address, write):
    inputs = recordings(write, SCRIPT)
    with Workspace(address) as workspace:
        both = workspace.infer(looking(), inputs, looks=True).run
        assert current_runs(workspace) == [[both], [both]]
        looks = workspace.looks(looking(), inputs).run
        assert current_runs(workspace) == [[both], [looks]]
        actions = workspace.infer(looking(), inputs).run
        assert current_runs(workspace) == [[actions], [looks]]
        workspace.delete(looks)
        assert current_runs(workspace) == [[actions], [both]]
        assert column(workspace, "MATCH (f:Fixation) RETURN count(f)") == [10]


def test_corrections_and_revisions_show_at_the_next_query(address, write, monkeypatch):
    inputs = [replace(recording, subject="P01") for recording in recordings(write, SCRIPT, "cut bread")]
    on = "MATCH (f:Fixation {current: true})-[:ON]->(c:Concept) RETURN c.name"
    with Workspace(address) as workspace:
        monkeypatch.setattr(type(workspace.graph.store), "fixations_at_once", 7)
        result = workspace.looks(looking(), inputs)
        assert workspace.cypher(CURRENT) == exported(workspace, result.run)
        assert column(workspace, on) == ["bread"] * 2 + ["jar"] * 4 + ["milk"] * 4

        checked = Place(0.0, 0.4, 0.5, 0.5).checked_as("Knife"), Place(0.5, 0.9, 0.5, 0.5).checked_as(None)
        workspace.ledger.edits.append([NewEdit(StoredRecording.of(inputs[0]), "first", 0, Edit("check", (), checked))])
        assert workspace.cypher(CURRENT) == exported(workspace, result.run)
        assert column(workspace, "MATCH (:Run)-->(f:Fixation {checked: true}) RETURN f.name") == ["(none)", "Knife"]

        for noun in ("cup", "zzyzx"):
            revised = [replace(look, noun=noun) if look.noun == "milk" else look for look in result.looks[:10]]
            workspace.ledger.look_revisions.put(result.run, 0, "first", revised)
            assert workspace.cypher(CURRENT) == exported(workspace, result.run)
        assert column(workspace, on) == ["bread"] * 2 + ["jar"] * 2 + ["knife"]
        assert column(workspace, "MATCH (f:Fixation) RETURN count(f)") == [12 + 2 + 4]

        workspace.delete(result.run)
        assert column(workspace, "MATCH (f:Fixation) RETURN f.name") == ["(none)", "Knife"]
