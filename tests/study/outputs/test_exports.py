"""Exports, checked with other people's readers where there are any."""

import csv
import json

import pytest
import webvtt

from grounding import open_footage
from study import Ledger, export, read_manifest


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
