"""The user's file is the truth about their own knowledge."""

import errno
from unittest.mock import Mock

import pytest

from kg import KgtoolError, KnowledgeGraph
from kg.index import cache, sync
from tests.kg.stores.queries import edges


@pytest.fixture
def add(write):
    return lambda graph, *rows: graph.add_knowledge(write("k.csv", "\n".join(["start,relation,end,action", *rows])))


def tools(graph):
    """The user's kinds of tool, on which the index and Cypher must agree."""
    indexed = {edge.start for edge in graph.knowledge().ego_edges("tool") if edge.source == "user"}
    assert indexed == {start for start, relation, _, _ in edges(graph, "user") if relation == "IsA"}
    return indexed


def test_an_older_file_that_is_restored_is_the_truth(graph, home, add):
    file = home / "knowledge.json"
    add(graph, "pipette,IsA,tool,", "burette,IsA,tool,")
    older, version = file.read_bytes(), graph.knowledge().version
    add(graph, "spatula,IsA,tool,", "pipette,IsA,tool,ban", "burette,IsA,tool,forget")
    newer = file.read_bytes()
    file.write_bytes(older)
    assert (graph.knowledge().version, tools(graph)) == (version, {"pipette", "burette"})
    file.write_bytes(newer)
    assert tools(graph) == {"spatula"}


def test_a_lost_file_wipes_nothing(graph, home, add):
    add(graph, "pipette,IsA,tool,")
    (home / "knowledge.json").unlink()
    assert tools(graph) == {"pipette"}
    add(graph, "spatula,IsA,tool,")
    assert tools(graph) == {"pipette", "spatula"}


def test_a_restored_file_leaves_a_colleagues_rows_in_a_shared_graph(neo4j, home, tmp_path, add):
    with KnowledgeGraph(neo4j) as mine, KnowledgeGraph(neo4j, home=tmp_path / "colleague") as theirs:
        add(mine, "pipette,IsA,tool,", "funnel,IsA,tool,")
        older = (home / "knowledge.json").read_bytes()
        add(mine, "spatula,IsA,tool,")
        assert tools(theirs) == {"pipette", "funnel", "spatula"}
        add(theirs, "burette,IsA,tool,", "funnel,IsA,tool,ban")
        (home / "knowledge.json").write_bytes(older)
        assert tools(mine) == tools(theirs) == {"pipette", "burette"}


@pytest.mark.parametrize("step", ["file", "layer", "index", "store", "notes"])
def test_on_a_full_disk_rows_apply_only_if_there_is_no_error(add, monkeypatch, step):
    graph = KnowledgeGraph()
    add(graph, "pipette,IsA,tool,")
    owner, name = {
        "file": (sync, "flush"),
        "layer": (cache.LayerCache, "put"),
        "index": (cache.LayerCache, "index"),
        "store": (graph.store, "replace"),
        "notes": (cache.LayerCache, "record_layers"),
    }[step]
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        if step == "notes":
            add(graph, "spatula,IsA,tool,")
        else:
            with pytest.raises(OSError, match="No space"):
                add(graph, "spatula,IsA,tool,")
    assert tools(graph) == ({"pipette", "spatula"} if step == "notes" else {"pipette"})


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        '{"format": 1, "changes": [{"start": "a", "relation": "Likes", "end": "b", "weight": 2, "action": "add"}]}',
        '{"format": 1, "changes": [{"start": "a", "relation": "IsA", "end": "b", "weight": "2", "action": "add"}]}',
    ],
)
def test_a_damaged_file_is_named(write, content):
    write("home/knowledge.json", content)
    with pytest.raises(KgtoolError, match=r"knowledge\.json: the file is damaged"):
        KnowledgeGraph().knowledge()
