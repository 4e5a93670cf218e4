import pytest

from kg import KgtoolError, KnowledgeGraph
from study import Workspace, evaluate, find_recordings, read_manifest
from tests.scripted import scripted

NEVER_POURED = "start,relation,end\nmilk,NotReceivesAction,pour\n"


@pytest.fixture
def team(neo4j, write, tmp_path):
    """A workspace whose graph has a colleague's denial, which the default graph lacks."""
    with KnowledgeGraph(neo4j, home=tmp_path / "colleague") as graph:
        graph.add_knowledge(write("k.csv", NEVER_POURED))
    with Workspace(neo4j) as workspace:
        yield workspace


def test_a_workspace_reasons_with_its_own_graphs_knowledge(team, write):
    recognizer, recording = scripted(), write("a.rec", "milk")
    assert recognizer.recognize(recording)[0].verb == "pour"
    result = team.infer(recognizer, find_recordings([recording]))
    assert result.timeline[0].verb != "pour"
    assert team.ledger.provenance(result.run)["knowledge"] == team.graph.knowledge().version
    rows = read_manifest(write("m.csv", "file,start_s,end_s,verb,noun\na.rec,0,1,pour,milk\n"))
    assert evaluate(team, recognizer, rows)["verb"] == 0


def test_another_graphs_knowledge_is_refused_if_it_was_asked_for(team, write):
    recognizer = scripted(knowledge=KnowledgeGraph().knowledge())
    with pytest.raises(KgtoolError, match="Make it with knowledge="):
        team.infer(recognizer, find_recordings([write("a.rec", "milk")]))
    assert team.ledger.runs() == []


def test_an_earlier_version_of_the_same_graph_is_kept(write):
    with Workspace() as workspace:
        recognizer = scripted(knowledge=workspace.graph.knowledge())
        workspace.graph.add_knowledge(write("k.csv", NEVER_POURED))
        assert workspace.infer(recognizer, find_recordings([write("a.rec", "milk")])).timeline[0].verb == "pour"


def test_two_coders_of_the_same_time_are_not_evaluated_as_one(write):
    write("a.rec", "take jar\ntake jar\n")
    manifest = write("m.csv", "file,start_s,end_s,verb,noun,coder\na.rec,0,2,take,jar,c1\na.rec,1,2,open,jar,c2\n")
    with Workspace() as workspace, pytest.raises(KgtoolError, match="both 'c1' and 'c2'"):
        evaluate(workspace, scripted(), read_manifest(manifest))
