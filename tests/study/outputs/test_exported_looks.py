"""Fixations in exports, and back again through `import` and `correct`."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pympi
import pytest
import webvtt
from PIL import Image

from grounding import Recording, open_footage
from grounding.gaze import Fixation
from grounding.looks.evidence import LookEvidence
from kg import KgtoolError
from study import (
    Ledger,
    Recognizer,
    Workspace,
    codings_named,
    correct,
    export,
    import_rows,
    read_manifest,
    recordings_of,
)
from study.coding.look_entries import LookEntry, looks_in_milliseconds
from study.outputs.overlay import _annotated
from tests.conftest import COFFEE
from tests.study.conftest import ODD, OnVideo

FIXATIONS = (Fixation(-0.1, 0.4, 0.25, 0.5, 7), Fixation(1, 1.3, 1 / 3, 0.1, 8), Fixation(2, 2.5, 0.9, 0.9, 9))
NOUNS = ["jar", "</script>", None]


class Looking(OnVideo):
    def look_evidence(self, recording, vocabulary):
        return LookEvidence(FIXATIONS, 9.0 * np.eye(4)[[0, 1, 3]], np.eye(3))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video = Path(shutil.copy(COFFEE, tmp_path / "a.mp4"))
    plain = [Recording(video, "a.mp4", COFFEE.with_name("coffee-gaze.txt"))]

    def store(*, actions=False, recordings=plain):
        with Workspace() as workspace:
            recognizer = Recognizer(ODD, front_end=Looking())
            if actions:
                return workspace.infer(recognizer, recordings, looks=True)
            return workspace.looks(recognizer, recordings)

    return store


def exported(**options):
    (file,) = export(Ledger(), "last", "json", "out.json", force=True, **options)
    return json.loads(file.read_text("utf-8"))


def table(name):
    with Path(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_table_of_fixations_is_a_manifest_whose_checked_rows_are_stored(run, kgtool, write):
    run()
    export(Ledger(), "last", "csv", "out.csv")
    assert [row.span.point for row in read_manifest("out.csv")] == [(one.x, one.y) for one in FIXATIONS]
    assert "set that to true" in kgtool("correct --manifest out.csv").err
    write("out.csv", Path("out.csv").read_text().replace("False,,\n", "True,,first\n", 1).replace("jar", "CRÈME"))
    assert kgtool("correct --manifest out.csv --format json").json[0]["fixations"] == 1
    found = [(row["id"], row["noun"], row["coder"]) for row in exported()["fixations"]]
    assert found == [(7, "crème", "first"), (8, "</script>", None), (9, None, None)]
    assert [row["id"] for row in exported(checked_only=True)["fixations"]] == [7]
    assert [row["noun"] for row in exported(guesses=True)["fixations"]] == NOUNS
    assert "has no actions" in kgtool("export last --to csv --track actions --out b.csv").err


def test_a_run_with_both_tracks_has_one_in_a_csv_and_both_elsewhere(run, kgtool):
    run(actions=True)
    assert "--track looks" in kgtool("export last --to csv --out a.csv").err
    kgtool("export last --to csv --track looks --out b.csv")
    assert (table("a.csv")[0]["verb"], table("b.csv")[0]["id"]) == ("take", "7")
    assert [len(exported()[key]) for key in ("segments", "fixations")] == [3, 3]
    assert "fixations" not in exported(track="actions")
    export(Ledger(), "last", "vtt", "out.vtt")
    assert [cue.raw_text for cue in webvtt.read("out.vtt")][:2] == ["take jar", "looking at jar"]
    export(Ledger(), "last", "mp4", "out.mp4")
    assert len(open_footage("out.mp4").frame_times_s) == len(open_footage(COFFEE).frame_times_s)


@pytest.mark.parametrize("kind", ["eaf", "boris"])
def test_coding_files_keep_ids_places_and_guesses(run, write, kind):
    run(actions=True)
    correct(Ledger(), read_manifest(write("m.csv", "file,start_s,end_s,checked\na.mp4,1,1.3,yes\n")), coder="first")
    export(Ledger(), "last", kind, f"out.{kind}")
    (coding,) = codings_named(f"out.{kind}")
    assert (len(coding.entries), coding.coder) == (3, "first")
    assert [(look.id, look.label, look.point, look.is_guess) for look in coding.looks] == [
        (7, "jar", (0.25, 0.5), True),
        (8, "(none)", (0.33333, 0.1), False),
        (9, "(none)", (0.9, 0.9), True),
    ]
    export(Ledger(), "last", kind, f"blank.{kind}", blank=True, coder="second")
    (blank,) = codings_named(f"blank.{kind}")
    assert (blank.entries, blank.coder) == ((), "second")
    assert [(look.id, look.label, look.is_guess) for look in blank.looks] == [(id, "", False) for id in (7, 8, 9)]


def test_a_fixation_edited_in_elan_comes_back_and_no_time_becomes_idle(run, kgtool):
    run()
    export(Ledger(), "last", "eaf", "a.eaf")
    assert "no fixation has a person's label" in kgtool("import a.eaf --out m.csv").err
    document = pympi.Eaf("a.eaf")
    assert list(document.get_tier_names()) == ["fixation", "fixation_note"]
    annotations = document.tiers["fixation"][0]
    annotations["a3"] = (*annotations["a3"][:2], "jar", None)
    document.to_file("b.eaf")
    kgtool("import b.eaf --out m.csv")
    kgtool("correct --manifest m.csv")
    found = [(row["noun"], row["checked"]) for row in exported()["fixations"]]
    assert found == [("jar", False), ("jar", True), (None, False)]
    assert kgtool("agreement b.eaf last --guesses --format json").json["relabelled"] == 1
    (result,) = correct(Ledger(), import_rows("b.eaf", reviewed=(0, np.inf)))
    assert (result.fixations, result.idle_s, len(exported()["fixations"])) == (3, 0, 3)


def test_further_columns_are_carried_and_replace_none_of_kgtools(run, write):
    text = "file,start_s,end_s,gaze_x,gaze_y,condition,trial,configuration\n"
    text += "".join(f"a.mp4,{max(0, one.start_s)},{one.end_s},{one.x},{one.y},dark,{one.id},A\n" for one in FIXATIONS)
    run(recordings=recordings_of(read_manifest(write("m.csv", text)))[0])
    export(Ledger(), "last", "csv", "out.csv")
    assert [(row["condition"], row["trial"]) for row in table("out.csv")] == [("dark", id) for id in "789"]
    run(
        actions=True,
        recordings=[
            Recording(Path("a.mp4"), "a.mp4", COFFEE.with_name("coffee-gaze.txt"), columns={"configuration": "A"})
        ],
    )
    segment = exported()["segments"][0]
    assert (segment["manifest_configuration"], type(segment["configuration"])) == ("A", dict)


def test_overlapping_fixations_are_cut_back_to_fit_a_tier():
    looks = [LookEntry(0, 1.01, "jar"), LookEntry(1, 2, "cup"), LookEntry(3, 3, "cup")]
    assert [look[:2] for look in looks_in_milliseconds(looks, Path("a.mp4"))] == [(0, 1000), (1000, 2000)]
    with pytest.raises(KgtoolError, match="no length"):
        looks_in_milliseconds(looks[2:], Path("a.jpg"))


@pytest.mark.parametrize(("x", "columns"), [(0.1, slice(55, 120)), (0.99, slice(300, 380))])
def test_the_overlay_names_a_look_on_the_side_of_the_ring_that_has_room(x, columns):
    named, bare = (_annotated(Image.new("RGB", (400, 240)), np.array([x, 0.5]), "", name) for name in ("jar", ""))
    assert (np.array(named)[:, columns].any(), np.array(bare)[:, columns].any()) == (True, False)
