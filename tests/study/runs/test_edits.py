"""Corrections in the ledger, on SQLite and on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sqlalchemy as sa
from alembic import command, config

from study import Ledger, Workspace, correct, find_recordings, read_manifest
from study.coding.corrections import Edit, Label, Stretch
from study.runs import ledger as ledger_package
from study.runs.codings import Codings
from study.runs.ledger import StoredRecording
from study.runs.ledger.edits import NewEdit, StaleError
from study.runs.ledger.tables import metadata
from tests.conftest import ROOT
from tests.scripted import scripted

RELEASED = ROOT / "tests/stored/format-1/ledger.sqlite"


def adding(verb):
    return Edit(verb, (), (Stretch(0, 1, "checked", Label(verb, "jar")),))


def test_a_released_ledger_keeps_its_rows_and_takes_corrections(url):
    released = sa.create_engine(f"sqlite:///file:{RELEASED}?immutable=1&uri=true", poolclass=sa.NullPool)
    with released.connect() as source, sa.create_engine(url, poolclass=sa.NullPool).begin() as target:
        old = sa.MetaData()
        old.reflect(source)
        settings = config.Config(attributes={"connection": target})
        settings.set_main_option("script_location", str(Path(ledger_package.__file__).parent))
        command.upgrade(settings, source.scalar(sa.select(old.tables["kgtool_version"])))
        rows = {table.name: source.execute(table.select()).mappings().all() for table in old.sorted_tables}
        for table in old.sorted_tables:
            if table.name in metadata.tables and rows[table.name]:
                target.execute(table.insert(), rows[table.name])

    ledger = Ledger(url)
    run_id = ledger.run("last").id
    assert [guess.verb for guess in ledger.timeline(run_id)] == [row["verb"] for row in rows["segments"]] != []
    ledger.edits.append([NewEdit(ledger.sources(run_id)[0][0], "first", 0, adding("shake"))])
    assert Codings(Ledger(url)).of_run(run_id)[0].segments[0].label == Label("shake", "jar")


def test_corrections_outlive_a_moved_folder_a_new_run_and_the_old_one(url, write, tmp_path):
    write("old/a.rec", "take jar\ntake jar\nput jar\nput jar")
    manifest = write("old/m.csv", "file,start_s,end_s,verb,noun\na.rec,0,2,open,jar\n")
    with Workspace(ledger=url) as workspace:
        first = workspace.infer(scripted(), find_recordings([tmp_path / "old/a.rec"])).run
        correct(workspace.ledger, read_manifest(manifest))
        (tmp_path / "old").rename(tmp_path / "new")
        second = workspace.infer(scripted(seed=1), find_recordings([tmp_path / "new/a.rec"])).run
        workspace.delete(first)
    (coding,) = Codings(Ledger(url)).of_run(second)
    assert [(segment.label.verb, segment.checked) for segment in coding.segments] == [("open", True), ("put", False)]


def test_of_two_writers_that_race_for_one_edit_number_one_stores_all_and_the_other_nothing(url):
    ledger, start = Ledger(url), threading.Barrier(2)

    def store(verb):
        sources = [StoredRecording(name, name, sha256=name) for name in (verb, "shared")]
        start.wait()
        try:
            ledger.edits.append([NewEdit(source, "first", 0, adding(verb)) for source in sources])
        except StaleError:
            return None
        return verb

    with ThreadPoolExecutor(2) as pool:
        (winner,) = filter(None, pool.map(store, ["take", "put"]))
    assert [edit.name for *_, edit in ledger.edits.log()] == [winner, winner]
    assert ledger.edits.sources().keys() == {winner, "shared"}
