"""One contract for both stores."""

import shutil

import pytest

from kg import KgtoolError, KnowledgeGraph
from tests.builders import assertions, vectors
from tests.kg.stores.queries import count, edges

BAN = "start,relation,end,action\npipette,UsedFor,pour,\nknife,HasProperty,sharp,ban\n"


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
