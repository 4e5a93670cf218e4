"""Whatever happens to the files that kgtool derives, its answers stay the same."""

import os
import shutil
from unittest.mock import Mock

import pytest

from kg import KnowledgeGraph
from kg.index import building
from kgtool_support import seals
from tests.builders import assertions, vectors


def flip_bytes(file):
    """The size and the time of modification stay as they were."""
    status, content = file.stat(), bytearray(file.read_bytes())
    for position in range(len(content) * 3 // 4, len(content), 7):
        content[position] ^= 1
    file.write_bytes(content)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


DAMAGES = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "truncated": lambda file: os.truncate(file, file.stat().st_size // 2),
    "other JSON": lambda file: file.write_text("[1]"),
    "flipped": flip_bytes,
}


@pytest.fixture
def loaded(write):
    graph = KnowledgeGraph()
    graph.load_conceptnet(write("a.csv", assertions()), numberbatch=write("n.txt", vectors("knife=dagger bread cut")))
    graph.add_knowledge(write("k.csv", "start,relation,end,action\nknife,HasProperty,sharp,ban\npipette,IsA,tool,\n"))
    return graph


def answers(graph):
    knowledge = graph.knowledge()
    return (
        knowledge.version,
        knowledge.index.counts(),
        knowledge.ego_edges("knife", radius=2),
        knowledge.path("cut", "bread"),
        knowledge.index.label_vectors(["knife", "dagger", "bread", "cut"]).tolist(),
    )


def files_in(*folders):
    return sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_each_derived_file_is_made_again(loaded, home, damage, monkeypatch):
    monkeypatch.setattr(loaded.store, "state", Mock(return_value=loaded.store.state()))  # Opening the graph is slow.
    before = answers(loaded)
    index = home / "cache/index" / before[0]
    for file in [*files_in(index), index.with_suffix(".seal"), *files_in(home / "layers")]:
        damage(file)
        assert answers(loaded) == before, file
        assert seals.is_intact(index)

    loaded = KnowledgeGraph()
    loaded.store.file.unlink()  # The copies of the layers, and the note of them, must be whole again by now.
    assert answers(loaded) == before


@pytest.mark.parametrize("damage", ["emptied", "flipped"])
def test_all_derived_files_are_made_again_at_once(loaded, home, damage):
    before = answers(loaded)
    for file in files_in(home / "cache", home / "layers"):
        DAMAGES[damage](file)
    assert loaded.cypher("MATCH (c:Concept {name: 'pipette'}) RETURN c.name AS name") == [{"name": "pipette"}]
    assert answers(loaded) == before


def test_a_layer_that_is_lost_with_its_graph_is_named(loaded, home, caplog):
    loaded.store.file.unlink()
    (home / "layers" / f"{loaded.synchroniser._cache.recorded_layers('embedded')['numberbatch']}.parquet").unlink()
    assert loaded.knowledge().index.counts()["vectors"] == 0
    assert "copy of numberbatch" in caplog.text


def test_a_copied_home_is_read_through_once_and_never_rebuilt(loaded, home, tmp_path, monkeypatch):
    before = answers(loaded)
    copy = KnowledgeGraph(home=shutil.copytree(home, tmp_path / "copy"))
    monkeypatch.setattr(building, "write_index", Mock(side_effect=AssertionError))
    assert answers(copy) == before
    monkeypatch.setattr(seals, "_crc32", Mock(side_effect=AssertionError))
    assert answers(copy) == before


def test_abandoned_drafts_are_swept_and_a_users_files_are_kept(write, home):
    drafts = [write(f"home/{folder}/.partial-a1b2c3d4/x", "half") for folder in ("layers", "cache/index")]
    theirs = [write(f"home/{name}", "mine") for name in ("layers/a.parquet", "layers/a.json", "cache/index/old/a")]
    graph = KnowledgeGraph()
    for number in range(4):
        graph.add_knowledge(write("k.csv", f"start,relation,end\nthing{number},IsA,tool\n"))
    assert not any(draft.parent.exists() for draft in drafts)
    assert all(file.exists() for file in theirs)
    assert len(list(home.glob("cache/index/*.seal"))) == 3
