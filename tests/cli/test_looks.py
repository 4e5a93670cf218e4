"""`looks`, `infer --looks` and `gaze --dwell` on real files, with a rule in place of the image model."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from grounding import LookEvidence, VideoFrontEnd, open_footage
from grounding.looks.fixations import fixations_of
from grounding.looks.front_end import GazeFrontEnd
from kg import KgtoolError
from reasoning.timeline import Timeline
from study import Adapter, Ledger, Recognizer, look_vocabulary
from study.runs.rebuilding import rebuilt_recognizer
from tests.conftest import COFFEE
from tests.scripted import seen

GAZE = COFFEE.with_name("coffee-gaze.txt")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch, write):
    """The first noun is on the left of every frame, and nothing is on the right."""

    def look_evidence(self, recording, vocabulary):
        fixations, span = fixations_of(recording, open_footage(recording.path))
        columns = [0 if fixation.x < 0.5 else -1 for fixation in fixations]
        scores = 9 * np.eye(len(vocabulary.nouns) + 1)[columns]
        return LookEvidence(fixations, scores, scores / 9, span)

    monkeypatch.setattr(GazeFrontEnd, "look_evidence", look_evidence)
    monkeypatch.chdir(tmp_path)
    write("nouns.txt", "jar\ncup\n")
    for shade, name in enumerate(("a.png", "b.png", "photos/poster 3/1.png", "photos/poster 4/1.png")):
        Image.new("L", (64, 48), shade).save(write(name, ""))
    write("m.csv", "file,gaze_x,gaze_y,noun\na.png,0.1,0.5,x\nb.png,0.9,0.5,y\na.png,0.2,0.5,z\n")


def test_a_manifest_gives_a_fixation_for_each_row_in_order(kgtool):
    command = "looks --manifest m.csv --nouns nouns.txt"
    printed = kgtool(f"{command} --format json").json
    assert list(printed) == ["run", "fixations"]
    answers = [(row["file"], row["x"], row["noun"]) for row in printed["fixations"]]
    assert answers == [("a.png", 0.1, "jar"), ("b.png", 0.9, None), ("a.png", 0.2, "jar")]
    rows = csv.DictReader(kgtool(f"{command} --format csv").out.splitlines())
    assert [row["noun"] for row in rows] == ["jar", "", "jar"]
    assert "(none)" in kgtool(command).out
    assert kgtool("runs --format json").json[0]["fixations"] == 3
    assert "has fixations and no segments" in kgtool("explain last").err


def test_photos_alone_are_the_nouns_and_stay_with_the_run(kgtool, monkeypatch, tmp_path):
    monkeypatch.setattr(Recognizer, "interpreter_with", None)  # Nothing is prepared for verbs.
    outcome = kgtool("looks --manifest m.csv --photos photos --tolerance 0.05")
    assert (outcome.code, "lacks" in outcome.err) == (0, False)
    provenance = Ledger().provenance(Ledger().run("last").id)
    assert provenance["nouns"] == ["poster 3", "poster 4"]
    assert provenance["settings"]["perception"]["gaze_tolerance"] == 0.05
    assert "is an input" in kgtool("export last --to csv --force --out 'photos/poster 3/1.png'").err

    rebuilt = rebuilt_recognizer(provenance, Recognizer(looks_only=True).knowledge)
    assert rebuilt.provenance()["photos"] == provenance["photos"]
    moved = (tmp_path / "photos").rename(tmp_path / "moved")
    with pytest.raises(KgtoolError, match="--photos"):
        rebuilt_recognizer(provenance, rebuilt.knowledge)
    assert rebuilt_recognizer(provenance, rebuilt.knowledge, photos=moved).vocabulary == rebuilt.vocabulary


def test_photos_and_an_adapter_are_found_in_a_moved_study(kgtool, monkeypatch, tmp_path):
    Adapter({}, {}).save("old/work/adapter")
    shutil.copytree("photos", "old/photos")
    assert kgtool("looks --manifest m.csv --photos old/photos --adapter old/work/adapter").code == 0
    provenance, knowledge = Ledger().provenance(Ledger().run("last").id), Recognizer(looks_only=True).knowledge
    new = (tmp_path / "old").rename(tmp_path / "new")
    monkeypatch.chdir(new)
    rebuilt = rebuilt_recognizer(provenance, knowledge)
    assert (rebuilt.photos.folder, rebuilt.adapter.folder) == (new / "photos", new / "work/adapter")
    shutil.rmtree("photos/poster 4")
    with pytest.raises(KgtoolError, match="--photos"):
        rebuilt_recognizer(provenance, knowledge)


def test_an_adapter_of_another_model_is_refused_before_anything_is_encoded(monkeypatch):
    monkeypatch.setattr(GazeFrontEnd, "look_evidence", None)
    adapter = Adapter({}, {}, look_answers=["jar"], look_features="another model")
    with pytest.raises(KgtoolError, match="seen by another model"):
        Recognizer(adapter=adapter, looks_only=True).looks(COFFEE, gaze=GAZE)


def test_an_adapters_nouns_are_those_of_its_examples():
    assert look_vocabulary(adapter=Adapter({}, {}, look_answers=["jar", "", "Jar", "cup"])).nouns == ("jar", "cup")


def test_a_recording_with_no_gaze_is_skipped_or_keeps_its_actions(kgtool, write, monkeypatch):
    monkeypatch.setattr(VideoFrontEnd, "evidence", lambda _, __, query: [seen(["open jar"] * 2, query.vocabulary)])
    for name, file in (("in/with.mp4", COFFEE), ("in/with.txt", GAZE)):
        shutil.copy(file, write(name, ""))
    outcome = kgtool("looks in a.png --nouns nouns.txt")
    assert outcome.code == 1
    assert "a.png: it has no gaze" in outcome.err
    assert "1 of 2 recordings were skipped" in outcome.err

    outcome = kgtool("infer in a.png --looks --nouns nouns.txt --preset fast --format json")
    assert "a.png has no gaze, so it gets actions and no fixations" in outcome.err
    assert {row["file"] for row in outcome.json["segments"]} == {"in/with.mp4", "a.png"}
    assert {row["file"] for row in outcome.json["fixations"]} == {"in/with.mp4"}

    gazeless = kgtool("infer in/with.mp4 --looks --nouns nouns.txt --preset fast --format json").json
    (newest,) = Ledger().newest_recordings("looks").values()
    assert (gazeless["fixations"], newest.run_id) == ([], outcome.json["run"])


def test_a_run_with_only_one_tracks_results_does_not_say_that_it_has_none(kgtool, monkeypatch):
    options = ("--looks", "--nouns", "nouns.txt", "--preset", "fast")
    monkeypatch.setattr(VideoFrontEnd, "evidence", lambda _, __, query: [seen(["open jar"] * 2, query.vocabulary)])
    outcome = kgtool("infer", "a.png", *options)
    assert ("No fixation was found" in outcome.err, "No results" in outcome.err) == (True, False)

    monkeypatch.setattr(Recognizer, "recognize", lambda *_: Timeline(()))
    outcome = kgtool("infer", COFFEE, "--gaze", GAZE, *options)
    assert ("not seen to do anything" in outcome.err, "No results" in outcome.err) == (True, False)
    assert "jar" in outcome.out


def test_gaze_names_the_same_objects_and_stores_nothing(kgtool):
    options = ("--nouns", "nouns.txt", "--format", "json")
    listed = kgtool("gaze", GAZE, "--video", COFFEE, "--fixations", *options).json
    dwell = kgtool("gaze", GAZE, "--video", COFFEE, "--dwell", *options).json
    assert Ledger().runs() == []
    stored = kgtool("looks", COFFEE, "--gaze", GAZE, *options).json["fixations"]
    assert list(listed[0]) == ["start_s", "end_s", "x", "y", "id", "noun", "confidence"]
    assert listed == [{name: row[name] for name in listed[0]} for row in stored]
    counts = {noun: sum(row["noun"] == noun for row in stored) for noun in ("jar", None)}
    assert {row["noun"]: row["fixations"] for row in dwell} == counts


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("looks", "Give recordings"),
        ("looks a.png", "it has no gaze"),
        ("looks --manifest m.csv --tolerance 2", "--tolerance is a share"),
        ("looks --manifest m.csv --tolerance nan", "--tolerance is a share"),
        ("looks --manifest m.csv --photos nowhere", "no such folder"),
    ],
)
def test_bad_input_gets_one_message_and_stores_nothing(kgtool, command, message):
    outcome = kgtool(command)
    assert (outcome.code, message in outcome.err, Ledger().runs()) == (1, True, [])
