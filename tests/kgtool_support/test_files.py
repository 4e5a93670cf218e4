import subprocess
import sys

import pytest

from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, file_digest, input_file, replacing, sweep_drafts


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "no such file"), (".", "not a file"), ("empty", "is empty"), ("x" * 5000, "longer")],
    ids=["absent", "folder", "empty", "long"],
)
def test_an_unusable_input_names_its_cause(tmp_path, write, name, cause):
    write("empty", "")
    with pytest.raises(KgtoolError, match=cause):
        input_file(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, write):
    target = write("result.txt", "old")
    with pytest.raises(RuntimeError), replacing(target) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


def test_only_a_dead_writers_draft_is_swept(tmp_path, write):
    theirs = write(".partial-my_notes/notes.txt", "mine").parent
    script = """
import pathlib, sys
from kgtool_support.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(draft, flush=True)
    input()
"""
    command = [sys.executable, "-c", script, tmp_path / "a.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        draft = tmp_path / writer.stdout.readline().strip()
        sweep_drafts(tmp_path)
        assert draft.read_text() == "half"
        writer.kill()
    with replacing(tmp_path / "b.txt") as draft:
        draft.write_text("whole")
        sweep_drafts(tmp_path)
    assert set(tmp_path.iterdir()) == {theirs, tmp_path / "b.txt"}


def test_a_file_that_changes_is_hashed_again(write):
    assert file_digest(write("a", "one")) == file_digest(write("b", "one"))
    assert file_digest(write("a", "other")) != file_digest(write("b", "one"))


def test_a_digest_keeps_its_parts_apart():
    assert digest("ab", "c") != digest("a", "bc")
