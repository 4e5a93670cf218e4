"""Loading a manifest as corrections."""

import shutil

import numpy as np
import pytest
from PIL import Image

from grounding import GazeOptions, Recording
from kg import KgtoolError
from study import Ledger, Workspace, correct, edit_history, read_manifest, training_set
from study.review.review import Review
from study.runs.codings import Codings
from tests.builders import write_video
from tests.conftest import ROOT
from tests.scripted import scripted

HEADER = "file,start_s,end_s,verb,noun\n"


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    """Two videos of ten seconds, which are in no run."""
    monkeypatch.chdir(tmp_path)
    for shade, name in enumerate(("a.mp4", "b.mp4")):
        write_video(tmp_path / name, [np.full((16, 16, 3), 99 * shade, np.uint8)] * 10, fps=1)


@pytest.fixture
def load(write):
    def load(text, ledger=None, **options):
        return correct(ledger or Ledger(), read_manifest(write("m.csv", text)), **options)

    return load


def stored(ledger=None, coder=None):
    return [
        (stretch.start_s, stretch.end_s, str(stretch.label) or stretch.kind)
        for recording in Codings(ledger or Ledger(), coder=coder).corrected()
        for stretch in recording.corrections
    ]


def test_labelled_rows_are_stored_once_and_reviewed_gaps_are_idle(url, load):
    ledger = Ledger(url)
    text = (
        "file,start_s,end_s,label,checked,reviewed_start_s,reviewed_end_s\n"
        "a.mp4,1,2.01,take jar,,0,8\na.mp4,2,3,Take cup,,0,8\na.mp4,4,5,put jar,false,0,8\nb.mp4,,,wave,,,\n"
    )
    assert [(row.segments, row.idle_s, row.changed) for row in load(text, ledger)] == [(2, 5, True), (1, 0, True)]
    assert stored(ledger) == [
        *[(0, 1, "idle"), (1, 2, "take jar"), (2, 3, "take cup"), (3, 4, "idle"), (5, 8, "idle")],
        (0, 10, "wave"),
    ]
    assert not any(row.changed for row in load(text, ledger))
    assert [edit.file for edit in edit_history(ledger)] == ["a.mp4", "b.mp4"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("b.mp4,1,3,put,jar\nb.mp4,2,4,cut,bread", r'b.mp4: "put jar" \(1 to 3 s\) overlaps "cut bread".*--manifest'),
        ("b.mp4,1,30,put,jar", "b.mp4.*past the recording's end"),
        ("c.mp4,1,3,put,jar", "c.mp4: there is no such file"),
        ("m.csv,1,3,put,jar", "m.csv: .*not a video"),
        (f"b.mp4,1,3,put,{'x' * 400}", "longer than"),
    ],
)
def test_a_bad_row_stores_nothing_of_any_recording(load, rows, message):
    with pytest.raises(KgtoolError, match=message):
        load(f"{HEADER}a.mp4,1,2,take,jar\n{rows}\n")
    assert stored() == []


@pytest.mark.parametrize(
    ("row", "after"),
    [
        ("2.2,5.1,open,jar", [(2.2, 5.1, "open jar"), (6, 9, "put jar")]),
        ("2,3,take,jar", [(2, 3, "take jar"), (6, 9, "put jar")]),
        ("2,6.5,take,jar", [(2, 6.5, "take jar"), (6.5, 9, "put jar")]),
        ("6.1,7,cut,jar", [(2, 6, "take jar"), (6.1, 7, "cut jar"), (7, 9, "put jar")]),
    ],
)
def test_a_row_replaces_its_time_and_leaves_no_sliver(load, row, after):
    load(f"{HEADER}a.mp4,2,6,take,jar\na.mp4,6,9,put,jar\n")
    load(f"{HEADER}a.mp4,{row}\n")
    assert stored() == after


def test_each_row_is_its_coders_unless_one_is_named(load, kgtool, write):
    load("file,start_s,end_s,verb,noun,coder\na.mp4,1,3,take,jar,first\na.mp4,2,4,put,jar,second\n")
    assert (stored(coder="first"), stored(coder="second")) == ([(1, 3, "take jar")], [(2, 4, "put jar")])
    write("m.csv", "file,start_s,end_s,verb,noun,coder\nb.mp4,1,3,take,jar,first\n")
    assert kgtool("correct --manifest m.csv --coder third --format json").json[0]["coder"] == "third"
    assert [edit["file"] for edit in kgtool("history --coder third --format json").json] == ["b.mp4"]
    assert "'first', 'second', 'third'" in kgtool("history --coder fourth").err


def test_stills_and_event_recordings(load):
    Image.new("RGB", (8, 8)).save("still.png")
    shutil.copy(ROOT / "tests/stored/format-1/events.npz", "events.npz")
    load("file,start_s,end_s,gaze_x,gaze_y,verb,noun\nevents.npz,0.5,1,,,cut,bread\nstill.png,,,0.25,0.5,take,jar\n")
    assert stored() == [(0.5, 1, "cut bread"), (0, 0, "take jar")]
    assert vars(training_set(Ledger()).rows[1].span) == {"start_s": None, "end_s": None, "point": (0.25, 0.5)}


def test_a_manifest_saved_by_the_report_is_loaded_after_its_study_has_moved(url, load, write, tmp_path, caplog):
    video, gaze = write("old/a.rec", "take jar\ntake jar\nput jar\nput jar"), write("old/gaze.txt", "0.5 0.5")
    with Workspace(ledger=url) as workspace:
        recording = Recording(video, "a.rec", gaze, GazeOptions(origin="bottom-left"), subject="P1")
        workspace.infer(scripted(), [recording])
    (tmp_path / "old").rename(tmp_path / "new")
    rows = [(0, 2, "Open", "jar"), (2, 4, "", ""), ("NaN", "NaN", "cut", "bread"), ("", "", "", "")]
    lines = [f'"{video}","{start}","{end}","{gaze}","{verb}","{noun}"\n' for start, end, verb, noun in rows]
    ledger = Ledger(url)
    load("file,start_s,end_s,gaze,verb,noun\n" + "".join(lines), ledger, coder="first")
    assert "(cut bread) has no times" in caplog.text
    (row,) = training_set(ledger).rows
    assert (row.path, row.gaze) == (tmp_path / "new/a.rec", tmp_path / "new/gaze.txt")
    assert (row.verb, row.subject, row.gaze_options.origin) == ("open", "P1", "bottom-left")

    assert Review(ledger, coder="first").apply(0, 1, "undo")
    assert stored(ledger) == []


def test_a_later_manifest_keeps_what_was_noted_unless_it_says_otherwise(load, write):
    write("gaze.txt", "0.5 0.5")
    load("file,gaze,subject,verb,noun\na.mp4,gaze.txt,P1,take,jar\n", gaze=GazeOptions(origin="bottom-left"))
    load("file,verb,noun\na.mp4,take,jar\n", gaze=GazeOptions(offset_s=2))
    (row,) = training_set(Ledger()).rows
    assert (row.subject, row.gaze.name, row.gaze_options) == ("P1", "gaze.txt", GazeOptions("bottom-left", 2))
