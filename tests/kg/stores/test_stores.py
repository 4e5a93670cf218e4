"""One contract for both stores."""

import shutil
import subprocess
import sys
from textwrap import dedent
from unittest.mock import Mock

import pytest

from kg import KgtoolError, KnowledgeGraph
from kg.stores.embedded import EmbeddedStore
from kg.stores.neo4j import Neo4jStore
from tests.builders import assertions, vectors
from tests.conftest import PASSWORD, free_port

EDGES = "MATCH (a:Concept)-[r]->(b:Concept) WHERE r.source = $source RETURN a.name AS a, type(r) AS r, b.name AS b, r.weight AS w"
BAN = "start,relation,end,action\npipette,UsedFor,pour,\nknife,HasProperty,sharp,ban\n"


@pytest.fixture
def files(write):
    return write("a.csv", assertions()), write("n.txt", vectors("knife=dagger bread cut"))


@pytest.fixture
def loaded(graph, files):
    graph.load_conceptnet(files[0], numberbatch=files[1])
    return graph


def edges(graph, source="conceptnet"):
    return {tuple(row.values()) for row in graph.cypher(EDGES, {"source": source})}


def count(graph, pattern):
    return graph.cypher(f"MATCH {pattern} RETURN count(*) AS n")[0]["n"]


def test_what_is_loaded_is_there_for_cypher(loaded):
    assert len(edges(loaded)) == 14
    assert {
        ("knife", "UsedFor", "cut", 2),
        ("o'clock", "RelatedTo", "time", 1),
        ("jazz", "dbpedia/genre", "music", 0.5),
    } < edges(loaded)
    assert ("jar", "IsA", "lidded_container", 2) in edges(loaded, "household")
    (row,) = loaded.cypher("MATCH (c:Concept {name: 'dagger'}) RETURN c")
    assert sum(value**2 for value in row["c"]["embedding"]) == pytest.approx(1)


def test_loading_twice_changes_nothing(loaded, files):
    before = loaded.store.state(), count(loaded, "(n)"), count(loaded, "()-[r]->()")
    loaded.load_conceptnet(files[0], numberbatch=files[1])
    assert (loaded.store.state(), count(loaded, "(n)"), count(loaded, "()-[r]->()")) == before


def test_each_file_replaces_only_its_own_layer(loaded, write):
    loaded.load_conceptnet(numberbatch=write("n2.txt", vectors("soup=broth knife", seed=1)))
    assert len(edges(loaded)) == 14
    loaded.load_conceptnet(write("b.csv", assertions("soup IsA food 3")))
    assert edges(loaded) == {("soup", "IsA", "food", 3)}
    with_vectors = loaded.cypher("MATCH (c:Concept) WHERE c.embedding IS NOT NULL RETURN c.name AS name ORDER BY name")
    assert [row["name"] for row in with_vectors] == ["broth", "knife", "soup"]
    assert count(loaded, "(c:Concept) WHERE c.name IN ['dagger', 'jazz']") == 0


def test_the_store_alone_gives_the_same_answers_bans_included(loaded, write, tmp_path, address):
    loaded.add_knowledge(write("k.csv", BAN))
    if address == "embedded":
        shutil.copytree(loaded.home / "graph", tmp_path / "second" / "graph")
    with KnowledgeGraph(address, home=tmp_path / "second") as second:
        ours, theirs = loaded.knowledge(), second.knowledge()
    assert theirs.version == ours.version
    assert theirs.ego_edges("knife") == ours.ego_edges("knife")
    assert theirs.similar("knife") == ours.similar("knife")
    assert theirs.path("pour", "pipette").path.edges[0].source == "user"
    assert ("HasProperty", "sharp") not in {(edge.relation, edge.end) for edge in theirs.ego_edges("knife")}


def test_own_knowledge_survives_a_reload_and_an_unload_and_can_be_forgotten(loaded, write, files):
    loaded.add_knowledge(write("k.csv", BAN))
    loaded.load_conceptnet(write("b.csv", assertions("soup IsA food 3")), numberbatch=write("n2", vectors("soup")))
    loaded.unload()
    loaded.load_conceptnet(files[0])
    assert edges(loaded, "user") == {("pipette", "UsedFor", "pour", 2), ("knife", "BANS", "sharp", 0)}
    loaded.add_knowledge(write("k.csv", "start,relation,end,action\nknife,HasProperty,sharp,forget\n"))
    assert loaded.knowledge().index.states("knife", "HasProperty", "sharp")


def test_other_peoples_nodes_and_links_survive_a_reload_and_their_nodes_an_unload(loaded, write):
    if loaded.is_embedded:
        loaded.cypher("CREATE NODE TABLE Note(text STRING PRIMARY KEY)", write=True)
        loaded.cypher("CREATE REL TABLE ABOUT(FROM Note TO Concept)", write=True)
    loaded.cypher("MATCH (c:Concept {name: 'jazz'}) CREATE (:Note {text: 'mine'})-[:ABOUT]->(c)", write=True)
    loaded.cypher(
        "MATCH (c:Concept {name: 'knife'}) CREATE (:Concept {name: 'mine'})-[:IsA {source: 'conceptnet'}]->(c)",
        write=True,
    )
    loaded.load_conceptnet(write("b.csv", assertions("soup IsA food 3")), numberbatch=write("n2", vectors("jazz")))
    assert count(loaded, "(:Note)-[:ABOUT]->(c:Concept {name: 'jazz'}) WHERE c.embedding IS NOT NULL") == 1
    assert count(loaded, "(:Concept {name: 'mine'})-[:IsA]->(:Concept {name: 'knife'})") == 1
    assert loaded.knowledge().index.find("mine") is None
    loaded.unload()
    assert (count(loaded, "(n)"), count(loaded, "(n:Note)"), count(loaded, "(:Concept {name: 'mine'})")) == (2, 1, 1)


def test_a_foreign_knife_is_neither_used_nor_touched(neo4j, files):
    with KnowledgeGraph(neo4j) as graph:
        graph.cypher(
            "CREATE (:Concept {name: 'knife', owner: 'them'})-[:UsedFor {weight: 9}]->(:Concept {name: 'war'}), (:Run {id: 1})",
            write=True,
        )
        before = graph.cypher("MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r ORDER BY n.name")
        graph.load_conceptnet(files[0], numberbatch=files[1])
        assert graph.knowledge().index.find("war") is None
        assert count(graph, "(n) WHERE n.kgtool AND n.name IS NULL") == 0
        graph.unload()
        assert graph.cypher("MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r ORDER BY n.name") == before
        assert graph.cypher("SHOW CONSTRAINTS") == []


def test_neo4j_has_a_vector_index(neo4j, files):
    with KnowledgeGraph(neo4j) as graph:
        graph.load_conceptnet(numberbatch=files[1])
        graph.cypher("CALL db.awaitIndexes()")
        rows = graph.cypher(
            "MATCH (c:KgtoolConcept {name: 'knife'}) CALL db.index.vector.queryNodes('kgtool_embedding', 2, c.embedding) "
            "YIELD node RETURN node.name AS name"
        )
    assert [row["name"] for row in rows] == ["knife", "dagger"]


def test_a_half_finished_neo4j_load_is_refused_then_completed(neo4j, files, monkeypatch):
    with KnowledgeGraph(neo4j) as graph:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Neo4jStore, "_add_vectors", Mock(side_effect=KeyboardInterrupt))
            graph.load_conceptnet(files[0], numberbatch=files[1])
        for reader in (graph.knowledge, lambda: graph.cypher("RETURN 1")):
            with pytest.raises(KgtoolError, match="has not finished"):
                reader()
        graph.load_conceptnet(files[0], numberbatch=files[1])
        assert count(graph, "()-[r {source: 'conceptnet'}]->()") == 14
        assert graph.knowledge().similar("knife")[0][0] == "dagger"


@pytest.mark.parametrize(
    "mishap",
    [
        "EmbeddedStore._add_links = lambda *_: os.kill(os.getpid(), 9)",
        "EmbeddedStore._save = lambda *_: os.kill(os.getpid(), 9)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(graph.store.file) + 4096,) * 2)",
    ],
    ids=["killed while storing", "killed at the end", "disk full"],
)
def test_a_mishap_leaves_the_embedded_graph_as_it_was(files, write, mishap):
    graph = KnowledgeGraph()
    graph.load_conceptnet(files[0])
    before = edges(graph), graph.knowledge().version
    larger = write("b.csv", assertions(";".join(f"a{n} IsA b{n} 1" for n in range(50_000))))
    script = f"""
        import os, resource, kg
        from kg.stores.embedded import EmbeddedStore
        graph = kg.KnowledgeGraph()
        {mishap}
        graph.load_conceptnet({str(larger)!r})
    """
    assert subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True).returncode != 0
    assert (edges(graph), graph.knowledge().version) == before
    graph.load_conceptnet(larger)
    assert count(graph, "()-[r:IsA {source: 'conceptnet'}]->()") == 50_000
    assert not list(graph.home.glob("graph/.partial-*"))


def test_a_lost_embedded_file_is_rebuilt_without_its_sources(files):
    graph = KnowledgeGraph()
    graph.load_conceptnet(files[0], numberbatch=files[1])
    assert isinstance(graph.store, EmbeddedStore)
    for file in (*files, graph.store.file):
        file.unlink()
    assert len(edges(graph)) == 14


def test_cypher_is_read_only(loaded, tmp_path):
    target, before = tmp_path / "out.csv", count(loaded, "(n)")
    for query in (
        "CREATE (:Concept {name: 'x'})",
        "MATCH (c:Concept) DETACH DELETE c",
        "MATCH (c:Concept {name: 'knife'}) SET c.kgtool = false",
        f"COPY (MATCH (c:Concept) RETURN c.name) TO '{target}'",
        f"/* look */ profile copy (RETURN 1) TO '{target}'",
        f"RETURN 1; COPY (RETURN 1) TO '{target}'",
        f"EXPORT DATABASE '{target}'",
        f"WITH 1 AS x LOAD /**/ FROM '{target}' RETURN *",
        f"WITH 1 AS x \\u004cOAD CSV FROM 'file://{target}' AS row RETURN row",
        f"CALL read_csv_serial('{target}') RETURN *",
        f"CALL `read_csv_serial`('{target}') RETURN *",
        f"RETURN apoc.load.json('file://{target}')",
    ):
        with pytest.raises(KgtoolError, match=r"read-only.*--write"):
            loaded.cypher(query)
    assert (count(loaded, "(n)"), target.exists()) == (before, False)
    assert loaded.cypher("RETURN 'LOAD CSV; CREATE' AS payload;") == [{"payload": "LOAD CSV; CREATE"}]


def test_a_slow_query_is_stopped(loaded):
    with pytest.raises(KgtoolError, match=r"stopped after 0\.3 s"):
        loaded.cypher(
            "MATCH (a:Concept), (b:Concept), (c:Concept), (d:Concept) WHERE a.name + b.name = d.name + c.name + 'x' + a.name RETURN count(*)",
            timeout_s=0.3,
        )


def test_a_mistaken_query_is_explained(loaded):
    with pytest.raises(KgtoolError, match="The query failed"):
        loaded.cypher("MATCH (c RETURN c")


def test_connection_faults_are_named_without_the_password(neo4j, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", f"not-{PASSWORD}")
    for address, cause in (
        (neo4j, "login was refused"),
        (f"bolt://127.0.0.1:{free_port()}", "cannot be reached"),
        (neo4j.replace("//", f"//neo4j:{PASSWORD}@"), "holds credentials"),
        ("127.0.0.1:7687", "must be `embedded` or a Neo4j URI"),
    ):
        with pytest.raises(KgtoolError, match=cause) as caught, KnowledgeGraph(address) as graph:
            graph.knowledge()
        assert PASSWORD not in str(caught.value)
