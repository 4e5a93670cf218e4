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


def interrupted(url, files, monkeypatch):
    """Start a run, and stop it as Ctrl-C would when it reaches the last file."""
    recognizer = scripted()
    recognize = recognizer.recognize

    def until_the_last(recording):
        if recording.path == files[-1]:
            raise KeyboardInterrupt
        return recognize(recording)

    monkeypatch.setattr(recognizer, "recognize", until_the_last)
    with Workspace(ledger=url) as workspace, pytest.raises(KeyboardInterrupt):
        workspace.infer(recognizer, find_recordings(files))


def infer(url, *files):
    with Workspace(ledger=url) as workspace:
        return workspace.infer(scripted(), find_recordings(files)).run


@pytest.mark.parametrize("count", [1, 2])
def test_last_is_never_a_part_of_a_run_nor_the_run_before_it(url, write, monkeypatch, caplog, count):
    infer(url, write("earlier.rec", "put cup"))
    interrupted(url, [write(f"{number}.rec", BREAKFAST) for number in range(count)], monkeypatch)
    ledger = Ledger(url)
    with pytest.raises(KgtoolError, match=f"unfinished, with {count - 1} of.*resume"):
        ledger.run("last")
    part = ledger.run("last", any_state=True)
    assert ledger.run(part.id) == part
    assert "unfinished" in caplog.text


def test_last_is_the_run_just_resumed(url, write, monkeypatch):
    files = [write("a.rec", BREAKFAST), write("b.rec", "put cup")]
    interrupted(url, files, monkeypatch)
    other = infer(url, files[0])
    resumed = infer(url, *files)
    assert [run.id for run in Ledger(url).runs()] == [other, resumed]
    assert Ledger(url).run("last").id == resumed


def test_last_is_each_users_own(url, write, monkeypatch, tmp_path):
    def become(name, home):
        monkeypatch.setenv("LOGNAME", name)
        monkeypatch.setenv("KGTOOL_HOME", str(tmp_path / home))

    people = [("p1", "shared"), ("p2", "shared"), ("p1", "laptop")]
    made = []
    for person in people:
        become(*person)
        made.append(infer(url, write("a.rec", BREAKFAST)))
    for person, run_id in zip(people, made, strict=True):
        become(*person)
        assert Ledger(url).run("last").id == run_id
    become("p3", "shared")
    with pytest.raises(KgtoolError, match=f"no run in this ledger. The newest is {made[-1]}, by p1"):
        Ledger(url).run("last")
