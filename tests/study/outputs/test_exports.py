"""Exports, checked with other people's readers where there are any."""

import csv
import json

import numpy as np
import pytest
import webvtt

from grounding import Recording, Span, open_footage
from study import Ledger, Workspace, codings_named, export, read_manifest
from study.coding.corrections import Label
from study.coding.corrections.operations import Check, Shown
from study.outputs.overlay import _captions
from study.review.review import Review
from study.runs.codings import Codings
from tests.scripted import scripted


def check(start_s, end_s, label, coder="first"):
    review = Review(Ledger(), coder=coder)
    review.apply(0, review.sheet(0).history.version, Check(Shown(start_s, end_s, label)), allow_new=True)


def exported(**options):
    (file,) = export(Ledger(), "last", "json", "out.json", force=True, **options)
    return json.loads(file.read_text("utf-8"))["segments"]


def test_tables_and_subtitles(video, tmp_path):
    for kind in ("csv", "json", "vtt", "mp4"):
        export(Ledger(), "last", kind, f"out.{kind}")
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        assert [(row["file"], row["verb"]) for row in csv.DictReader(file)][1] == (f"'{video.name}", "'=1+1")
    assert json.loads((tmp_path / "out.json").read_text("utf-8"))["segments"][2]["noun"] == "crème"
    assert [(cue.start, cue.raw_text) for cue in webvtt.read("out.vtt")][1] == ("00:00:02.000", "=1+1 &lt;/script&gt;")
    assert open_footage("out.mp4").frame_times_s == pytest.approx(open_footage(video).frame_times_s, abs=1e-3)


def test_no_export_overwrites_an_input_or_without_force(video, kgtool, write):
    before = video.read_bytes()
    assert "is an input" in kgtool("export", "last", "--to", "mp4", "--out", video, "--force").err
    assert "is an input" in kgtool("report", "last", "--out", video, "--force").err
    mine = write("mine.csv", "mine")
    assert "--force" in kgtool("export last --to csv --out mine.csv").err
    assert (video.read_bytes(), mine.read_text()) == (before, "mine")
    assert kgtool("export last --to csv --out mine.csv --force").code == 0


def test_a_moved_study_is_exported_and_never_overwritten(video, kgtool, tmp_path):
    (tmp_path / "moved").mkdir()
    moved = video.rename(tmp_path / "moved/a.mp4")
    for command in (("export", "last", "--to", "vtt"), ("report", "last"), ("explain", "last")):
        assert "is an input" in kgtool(*command, "--out", moved, "--force").err
    for kind in ("eaf", "boris"):
        assert kgtool("export", "last", "--to", kind, "--out", f"out.{kind}").code == 0
        assert "moved/a.mp4" in (tmp_path / f"out.{kind}").read_text("utf-8")


def test_an_exported_table_is_a_manifest_wherever_it_is_written(video):
    export(Ledger(), "last", "csv", "tables/out.csv")
    assert {(row.path, row.name) for row in read_manifest("tables/out.csv")} == {(video, video.name)}


def test_tables_show_the_coding_and_a_guess_read_back_is_no_label(video):
    inferred = exported(guesses=True)
    check(2, 4, Label("rinse", "jar", ("tap", "brush")))
    check(0, 2, Label("take", "jar"), coder="second")
    assert [(row["verb"], row["checked"], row["coder"], bool(row["configuration"])) for row in exported()] == [
        ("take", True, "second", True),
        ("rinse", True, "first", False),
        ("a'b\"c", False, None, True),
    ]
    assert [row["verb"] for row in exported(coder="first", checked_only=True)] == ["rinse"]
    assert exported(guesses=True) == inferred
    export(Ledger(), "last", "csv", "out.csv")
    assert [(row.verb, row.other_nouns, row.coder) for row in read_manifest("out.csv")] == [
        ("take", (), "second"),
        ("rinse", ("tap", "brush"), "first"),
        ("", (), ""),
    ]
    export(Ledger(), "last", "csv", "guesses.csv", guesses=True)
    assert [row.verb for row in read_manifest("guesses.csv")] == ["", "", ""]


@pytest.mark.parametrize("kind", ["eaf", "boris"])
def test_only_guesses_are_marked_and_added_words_are_offered(video, kind):
    check(2, 4, Label("rinse", "jar"))
    export(Ledger(), "last", kind, f"out.{kind}")
    (coding,) = codings_named(f"out.{kind}")
    assert (coding.coder, [entry.is_guess for entry in coding.entries]) == ("first", [True, False, True])
    (blank,) = export(Ledger(), "last", kind, f"blank.{kind}", blank=True, coder="second")
    assert [word in blank.read_text("utf-8") for word in ("rinse", '"second"', 'first"')] == [True, True, False]


def test_a_table_keeps_the_order_of_a_manifest_that_alternates(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a = Recording(write("a.rec", "take milk\n-\ncut bread"), "a", spans=(Span(2, 3), Span(0, 1), Span(2, 3)))
    b = Recording(write("b.rec", "put cup"), "b", spans=(Span(0, 1),))
    with Workspace() as workspace:
        workspace.infer(scripted(), [a, b], rows=[[0, 2, 3], [1]])
    assert [row["verb"] for row in exported()] == ["cut", "put", "take", "cut"]
    check(0, 1, Label("open", "milk"))
    check(1, 2, Label("pour", "milk"))
    assert [row["verb"] for row in exported()] == ["cut", "put", "open", "pour", "cut"]


def test_a_checked_caption_has_no_confidence(video):
    check(2, 4, Label("rinse", "jar", ("tap",)))
    (recording,) = Codings(Ledger()).of_run(Ledger().run("last").id)
    guess, checked = _captions(recording.segments, np.array([1.0, 3.0]))
    assert (guess.endswith("%"), checked) == (True, "rinse jar (tap)")
