"""The ledger's contract, on SQLite and on PostgreSQL."""

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from grounding import Recording, Span
from kg import KgtoolError
from study import Ledger, Workspace, find_recordings
from study.runs.ledger.tables import metadata
from tests.conftest import PASSWORD
from tests.scripted import scripted

BREAKFAST = "take milk\ntake milk\nopen milk\nopen milk\n-\n-\ncut bread knife\ncut bread\n"


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    return request.getfixturevalue("postgresql_url") if request.param == "postgresql" else f"sqlite:///{tmp_path}/l.db"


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
    recognizer = scripted(seed=3)
    files = [write("a.rec", BREAKFAST), write("b.rec", "broken"), write("c.rec", "put cup")]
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
