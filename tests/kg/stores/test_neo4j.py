from unittest.mock import Mock

import pytest
from neo4j import Driver, ManagedTransaction
from neo4j.exceptions import SessionExpired

from kg import KgtoolError, KnowledgeGraph
from kg.stores.neo4j import Neo4jStore
from tests.conftest import PASSWORD, free_port
from tests.kg.stores.queries import count, edges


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


@pytest.mark.parametrize("layer", ["conceptnet", "household"], ids=["in batches", "in one transaction"])
def test_a_transaction_that_loses_its_server_is_run_again(neo4j, files, monkeypatch, layer):
    run, failures = ManagedTransaction.run, [SessionExpired("The leader changed.")]

    def run_then_fail(transaction, text, parameters=None):
        result = run(transaction, text, parameters)
        if failures and layer in (parameters or {}).get("source", []):
            result.consume()
            raise failures.pop()
        return result

    monkeypatch.setattr(ManagedTransaction, "run", run_then_fail)
    with KnowledgeGraph(neo4j) as graph:
        graph.load_conceptnet(files[0])
        assert not failures
        assert count(graph, f"()-[r {{source: '{layer}'}}]->()") == len(edges(graph, layer)) > 0


def test_every_session_waits_for_what_the_earlier_ones_wrote(neo4j, monkeypatch):
    session, managers = Driver.session, []

    def watched(driver, **settings):
        managers.append(settings["bookmark_manager"])
        return session(driver, **settings)

    monkeypatch.setattr(Driver, "session", watched)
    with KnowledgeGraph(neo4j) as graph:
        graph.cypher("CREATE (:Note)", write=True)
        assert count(graph, "(:Note)") == 1
    (manager,) = set(managers)
    assert manager.get_bookmarks()
