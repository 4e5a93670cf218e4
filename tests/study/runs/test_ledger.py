"""The ledger's contract, on SQLite and on PostgreSQL, and its copy in both graphs."""

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from grounding import Recording, Span, Vocabulary
from kg import KgtoolError
from study import Ledger, Workspace, find_recordings
from study.runs.ledger.tables import metadata
from tests.builders import assertions, vectors
from tests.conftest import PASSWORD
from tests.scripted import scripted

BREAKFAST = "take milk\ntake milk\nopen milk\nopen milk\n-\n-\ncut bread knife\ncut bread\n"
ENERGIES = """
MATCH (c:Configuration)-[:HAS_GENERATOR]->(g) OPTIONAL MATCH (g)-[b:BOND]->()
WITH c, g, sum(coalesce(b.energy, 0.0)) AS bonds
RETURN c.id AS id, c.energy AS stated, sum(g.energy + bonds) AS summed
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    return request.getfixturevalue("postgresql_url") if request.param == "postgresql" else f"sqlite:///{tmp_path}/l.db"


def segments(workspace):
    return workspace.cypher("MATCH (:Run)-[:HAS_SEGMENT]->(s) RETURN s.verb AS verb, s.noun AS noun ORDER BY s.id")


def test_the_migrations_give_the_tables(url):
    Ledger(url)
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        assert (
            compare_metadata(MigrationContext.configure(connection, opts={"version_table": "kgtool_version"}), metadata)
            == []
        )
        connection.execute(sa.text("UPDATE kgtool_version SET version_num = '999'"))
        connection.commit()
    with pytest.raises(KgtoolError, match="later kgtool"):
        Ledger(url)


def test_a_run_comes_back_whole_with_what_made_it(url, write):
    recognizer, files = (
        scripted(seed=3),
        [write("a.rec", BREAKFAST), write("b.rec", "broken"), write("c.rec", "put cup")],
    )
    with Workspace(ledger=url) as workspace:
        result = workspace.infer(recognizer, find_recordings(files))
    ledger = Ledger(url)
    run = ledger.run("last")
    assert (run, run.recordings, run.failed, run.finished) == (ledger.run(result.run[:5]), 3, 1, True)
    assert list(ledger.timeline(run.id)) == [*recognizer.recognize(files[0]), *recognizer.recognize(files[2])]
    provenance = ledger.provenance(run.id)
    assert (provenance["seed"], provenance["knowledge"]) == (3, recognizer.knowledge.version)
    assert len(ledger.sources(run.id)[0][0].sha256) == 64
    with pytest.raises(KgtoolError, match="no run '%'"):
        ledger.run("%")


def test_a_manifests_rows_keep_their_order_across_files(url, write):
    a = Recording(write("a.rec", BREAKFAST), "a", spans=(Span(6, 8), Span(0, 2)))
    b = Recording(write("b.rec", "put cup"), "b", spans=(Span(0, 1),))
    with Workspace(ledger=url) as workspace:
        timeline = workspace.infer(scripted(), [a, b], rows=[[0, 2], [1]]).timeline
    assert [segment.verb for segment in timeline] == ["cut", "put", "take"]


def test_a_wrong_password_is_not_shown(postgresql_url):
    with pytest.raises(KgtoolError, match="authentication failed") as caught:
        Ledger(postgresql_url.replace(PASSWORD, "hunter2-hunter2"))
    assert "hunter2" not in str(caught.value)
    assert PASSWORD not in Ledger(postgresql_url).address


def test_runs_are_published_once_survive_reloads_and_can_be_deleted(address, write):
    with Workspace(address) as workspace:
        result = workspace.infer(scripted(), find_recordings([write("a.rec", BREAKFAST)]))
        expected = [{"verb": segment.verb, "noun": segment.noun} for segment in result.timeline]
        energies = workspace.cypher(ENERGIES)
        assert len(energies) == 5 * len(expected) == 15
        assert [row["summed"] for row in energies] == pytest.approx([row["stated"] for row in energies])
        workspace.ledger.note(workspace.graph.store.state().id, result.run, published=False)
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
