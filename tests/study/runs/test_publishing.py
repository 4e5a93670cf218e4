"""The copy of the ledger's runs in both kinds of graph."""

import pytest

from grounding import Vocabulary
from study import Workspace, find_recordings
from tests.builders import assertions, vectors
from tests.scripted import scripted

BREAKFAST = "take milk\ntake milk\nopen milk\nopen milk\n-\n-\ncut bread knife\ncut bread\n"
ENERGIES = """
MATCH (c:Configuration)-[:HAS_GENERATOR]->(g) OPTIONAL MATCH (g)-[b:BOND]->()
WITH c, g, sum(coalesce(b.energy, 0.0)) AS bonds
RETURN c.id AS id, c.energy AS stated, sum(g.energy + bonds) AS summed
"""


def segments(workspace):
    return workspace.cypher("MATCH (:Run)-[:HAS_SEGMENT]->(s) RETURN s.verb AS verb, s.noun AS noun ORDER BY s.id")


def test_runs_are_published_once_survive_reloads_and_can_be_deleted(address, write):
    with Workspace(address) as workspace:
        result = workspace.infer(scripted(), find_recordings([write("a.rec", BREAKFAST)]))
        expected = [{"verb": segment.verb, "noun": segment.noun} for segment in result.timeline]
        energies = workspace.cypher(ENERGIES)
        assert len(energies) == 5 * len(expected) == 15
        assert [row["summed"] for row in energies] == pytest.approx([row["stated"] for row in energies])
        workspace.ledger.set_published(workspace.graph.store.state().id, result.run, published=False)
        workspace.graph.load_conceptnet(write("a.csv", assertions()), numberbatch=write("n.txt", vectors("milk")))
        assert segments(workspace) == expected
        assert workspace.cypher(
            "MATCH (:Generator {role: 'object'})-[:DENOTES]->(c {name: 'milk'}) RETURN c.name LIMIT 1"
        )
        workspace.graph.unload()
        assert workspace.cypher("MATCH (n) RETURN count(n) AS n") == [{"n": 0}]
        second = workspace.infer(scripted(), find_recordings([write("b.rec", "put cup")]))
        workspace.delete(second.run)
        assert segments(workspace) == expected
        assert workspace.cypher("MATCH (c:Configuration) RETURN count(c) AS n") == [{"n": 15}]


def test_users_text_stays_text_in_the_graph(address, write):
    words = Vocabulary(("a'b\"c", "</script>"), ("=1+1", '{"x":1}', "crème", "}) DETACH DELETE (n) //"))
    with Workspace(address) as workspace:
        workspace.infer(scripted(words), find_recordings([write("a'; --.rec", 'a\'b"c {"x":1}')]))
        assert segments(workspace) == [{"verb": "a'b\"c", "noun": '{"x":1}'}]


def test_a_lost_graph_gets_its_runs_back(write):
    with Workspace() as workspace:
        workspace.infer(scripted(), find_recordings([write("a.rec", "put cup")]))
        workspace.graph.store.file.unlink()
        assert segments(workspace) == [{"verb": "put", "noun": "cup"}]
