"""A recording is its content, wherever it lies."""

import shutil

import pytest
import sqlalchemy as sa

from kg import KgtoolError
from study import Ledger, Workspace, find_recordings
from study.runs.locating import locate
from tests.scripted import scripted


@pytest.fixture
def sources(write, tmp_path, monkeypatch):
    """Two recordings of one name and size, in a stored run. The working folder is far from them."""
    monkeypatch.chdir(write("far/away/note", "").parent)
    files = [write("disk/study/P01/world.rec", "put cup"), write("disk/study/P02/world.rec", "put jar")]
    with Workspace() as workspace:
        run_id = workspace.infer(scripted(), find_recordings(files)).run
    return [source for source, _ in Ledger().timelines(run_id)]


def paths(sources, *near):
    return [located.required().path for located in locate(Ledger(), sources, near)]


@pytest.mark.parametrize("sizes_known", [True, False])
def test_a_renamed_study_is_found_and_files_of_one_name_are_told_apart(sources, tmp_path, home, sizes_known):
    if not sizes_known:
        with sa.create_engine(f"sqlite:///{home}/ledger.sqlite", poolclass=sa.NullPool).begin() as connection:
            connection.execute(sa.text("DELETE FROM locations"))
    moved = (tmp_path / "disk/study").rename(tmp_path / "disk/renamed")
    (moved / "P01").rename(moved / "P03")
    (moved / "P02").rename(moved / "P01")
    assert paths(sources) == [str(moved / "P03/world.rec"), str(moved / "P01/world.rec")]


def test_a_study_that_was_pointed_out_once_is_remembered(sources, tmp_path):
    moved = shutil.move(tmp_path / "disk/study", tmp_path / "other disk")
    (moved / "P01/world.rec").rename(moved / "first.rec")
    with pytest.raises(KgtoolError, match="--study"):
        paths(sources)
    assert paths(sources, moved) == paths(sources) == [str(moved / "first.rec"), str(moved / "P02/world.rec")]


def test_another_file_at_the_old_path_is_not_taken(sources, write):
    write("disk/study/P01/world.rec", "cut bread")
    assert [located.has_video for located in locate(Ledger(), sources)] == [False, True]
