"""Storing checked fixations from a manifest, training on them, and comparing them."""

import pytest
from PIL import Image

from kg import KgtoolError
from study import Ledger, Recognizer, Workspace, correct, find_recordings, read_manifest, training_set
from tests.scripted import WORDS, ScriptedLooks

HEADER = "file,start_s,end_s,gaze_x,gaze_y,verb,noun,checked\n"


@pytest.fixture(autouse=True)
def run(write, tmp_path, monkeypatch):
    """Two fixations in each second: on a jar, on milk, and on nothing."""
    monkeypatch.chdir(tmp_path)
    with Workspace() as workspace:
        recordings = find_recordings([write("a.rec", "take jar\npour milk\n-\n")])
        workspace.looks(Recognizer(WORDS, front_end=ScriptedLooks()), recordings)


@pytest.fixture
def load(write):
    return lambda rows, coder="first": correct(Ledger(), read_manifest(write("m.csv", HEADER + rows)), coder=coder)


def trained():
    return [(row.span.start_s, row.span.point, row.verb, row.noun, row.checked) for row in training_set(Ledger()).rows]


def test_a_row_is_a_fixation_by_its_point_or_its_times(load, kgtool):
    rows = (
        "a.rec,0,0.4,0.51,0.5,,Cup,\n"  # Its point was rounded.
        "a.rec,0.52,0.9,,,,lid,\n"
        "a.rec,1,1.4,0.5,0.5,,,\n"  # Nobody has said.
        "a.rec,1.5,1.9,,,,,true\n"
        "a.rec,0,3,,,,milk,\n"  # These are no fixation's times.
        "a.rec,2,2.4,0.1,0.1,,jar,\n"
    )
    assert [(result.fixations, result.changed) for result in load(rows) + load(rows)] == [(4, True), (4, False)]
    assert trained() == [
        (0, (0.5, 0.5), "", "cup", True),
        (0.5, (0.5, 0.5), "", "lid", True),
        (1.5, (0.5, 0.5), "", "", True),
        (2, (0.1, 0.1), "", "jar", True),
    ]
    assert training_set(Ledger()).vocabulary.nouns == (*WORDS.nouns, "lid")
    assert kgtool("runs --show last --format json").json["inputs"][0]["checked_fixations"] == {"first": 4}
    assert "with 4 fixation(s)" in kgtool("history").out


def test_both_tracks_are_one_edit_and_a_later_row_replaces_an_earlier(load, kgtool):
    load("a.rec,0,1,,,take,jar,\na.rec,0,0.4,0.5,0.5,,cup,\n")
    assert len(kgtool("history --format json").json) == 1
    load("a.rec,0,0.4,0.5,0.5,,milk,\n")
    assert trained() == [(0, None, "take", "jar", None), (0, (0.5, 0.5), "", "milk", True)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("a.rec,0,0.4,0.5,0.5,,cup,\na.rec,0,0.4,0.5,0.5,,jar,\n", "on both"), ("a.rec,0,3,,,,cup,\n", "No row")],
)
def test_rows_that_settle_nothing_are_refused(load, rows, message):
    with pytest.raises(KgtoolError, match=message):
        load(rows)


def test_points_on_a_picture_need_no_run(load):
    Image.new("RGB", (8, 8)).save("b.png")
    load("b.png,,,0.5,0.5,,lid,\nb.png,,,0.51,0.5,,,true\n")
    assert trained() == [(None, (0.5, 0.5), "", "lid", True), (None, (0.51, 0.5), "", "", True)]
    assert training_set(Ledger()).vocabulary.nouns == ("lid",)


def test_only_fixations_that_both_coders_checked_are_compared(load, kgtool):
    load("a.rec,0,0.4,,,,jar,\na.rec,1,1.4,,,,milk,\na.rec,2,2.4,,,,,true\na.rec,2.5,2.9,,,,cup,\n")
    load("a.rec,0,0.4,,,,jar,\na.rec,1,1.4,,,,,true\na.rec,2,2.4,,,,,true\n", coder="second")
    found = kgtool("agreement last last --out picture.svg --format json").json
    assert [found[key] for key in ("track", "agreed", "relabelled", "unpaired")] == ["looks", 2, 1, 1]
    assert found["event_kappa"] == pytest.approx((2 / 3 - 1 / 3) / (1 - 1 / 3))
    assert [(row["a"], row["b"]) for row in found["disagreements"]] == [("milk", "(none)")]
    for sides in ("last last --coder-a second", "m.csv last"):
        found = kgtool(f"agreement {sides} --guesses --format json").json
        assert [found[key] for key in ("agreed", "relabelled", "unpaired")] == [2, 1, 3]
    assert kgtool("agreement last last --by-code --format csv").out.splitlines()[1].startswith("(none),1,2,1,0.5,1.0,")
    assert "precision" in kgtool("agreement last last").out


def test_a_manifest_of_fixations_is_evaluated_with_an_empty_noun_as_none(write, kgtool, monkeypatch):
    monkeypatch.setattr(Recognizer, "gaze_front_end", ScriptedLooks())
    answers = [("jar", ""), ("milk", ""), ("milk", ""), ("cup", "false"), ("", ""), ("", "true")]
    rows = [f"a.rec,{n / 2},{n / 2 + 0.4},0.5,0.5,,{noun},{checked}\n" for n, (noun, checked) in enumerate(answers)]
    monkeypatch.setattr(Recognizer, "check_looks", lambda *_: None)
    write("m.csv", HEADER + "".join(rows))
    found = kgtool("evaluate --manifest m.csv --format json").json
    assert (found["fixations"], found["accuracy"], found["baselines"]["majority"]["accuracy"]) == (5, 80, 40)
