"""Each measure, against the study that conftest.py lays out."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from kg import KgtoolError
from study import Ledger, Observations, Recognizer, Workspace, measures, methods_paragraph, read_manifest, recordings_of
from study.measuring.actions import leads
from study.measuring.events import Event, Events
from study.measuring.windows import Window
from tests.scripted import WORDS, ScriptedLooks

TRIALS = "file,subject,start_s,end_s,condition,trial\na.mp4,P01,1.5,4,easy,1\na.mp4,P01,4,8,hard,2\n"


def cells(table, columns, file="a.mp4"):
    return [tuple(row[name] for name in columns.split()) for row in table.rows if row["file"] == file]


def near(*rows):
    return [approx(row, abs=1e-6) for row in rows]


def test_looks(study):
    table = measures(study)
    assert cells(table, "noun dwell_s share_of_time share_of_dwell fixations mean_fixation_s") == near(
        ("jar", 4.25, 4.25 / 10, 4.25 / 6.75, 4, 4.25 / 4),
        ("cup", 2, 0.2, 2 / 6.75, 2, 1),
        ("knife", 0, 0, 0, 0, None),
        (None, 0.5, 0.05, 0.5 / 6.75, 1, 0.5),
    )
    # The jar's first visit includes a saccade, and the two seconds with no fixation part the cup's visits.
    assert cells(table, "visits visit_s first_fixation_s measured_s checked_share overall_checked_share") == near(
        (3, 4.5, 0.5, 10, 1 / 4, 2 / 7),
        (2, 2, 5, 10, 0, 2 / 7),
        (0, 0, None, 10, None, 2 / 7),
        (1, 0.5, 2, 10, 1, 2 / 7),
    )
    assert cells(table, "noun dwell_s", "b.mp4") == [("jar", 0), ("cup", 1), ("knife", 0), (None, 0)]
    assert table.to_frame().shape == (8, len(table.columns))
    assert cells(measures(study, guesses=True), "noun dwell_s checked_share")[2] == ("knife", 0.5, 0)


def test_transitions(study):
    assert cells(measures(study, table="transitions"), "from to count probability checked_share") == [
        ("jar", "cup", 1, 0.5, 0),
        ("jar", None, 1, 0.5, 1),
        ("cup", "jar", 1, 1, 0),
        (None, "jar", 1, 1, 0),
    ]


def test_actions(study):
    table = measures(study, table="actions")
    assert cells(table, "verb noun count total_s mean_s first_action_s checked_share overall_checked_share") == [
        ("open", "jar", 1, 1.5, 1.5, 4.5, 1, 0.4),
        ("take", "cup", 1, 3, 3, 6.5, 0, 0.4),
        ("take", "jar", 2, 2.5, 1.25, 2, 0, 0.4),
        ("wave", None, 1, 1, 1, 10, 1, 0.4),
    ]
    assert cells(table, "count total_s mean_s checked_share", "b.mp4") == [(0, 0, None, None)] * 4


def test_eye_hand_lead(study):
    columns = "verb noun search_start_s lead_s already_looking action_checked checked_share"
    assert cells(measures(study, table="eye-hand"), columns) == near(
        ("take", "jar", 0, 1.5, False, False, 2 / 5),
        ("open", "jar", 4, 0.5, True, True, 1 / 3),  # The search stops at the end of `take jar`.
        ("take", "cup", 3.5, 1.5, False, False, 0),
        ("take", "jar", 6.5, 0.5, False, False, 0),
        ("wave", None, 7, None, None, True, 1 / 3),
    )
    assert cells(measures(study, table="eye-hand", max_lead_s=0.25), "lead_s")[2] == (-1.5,)


def test_an_object_that_is_not_looked_at_has_no_lead():
    (lead,) = leads(Events([Event(5, 6, "cup", "take")]), Events([Event(1, 2, "cup"), Event(6, 7, "cup")]), Window(), 3)
    assert lead.lead_s is None


def test_windows_cut_what_straddles_their_edges(study, write, caplog):
    trials = write("trials.csv", TRIALS)
    table = measures(study, manifest=trials)
    assert table.columns[:7] == ("file", "subject", "condition", "trial", "window_start_s", "window_end_s", "noun")
    assert cells(table, "subject condition trial noun dwell_s share_of_time fixations first_fixation_s") == [
        ("P01", "easy", "1", "jar", 1.5, 0.6, 2, 0),
        ("P01", "easy", "1", "cup", 0, 0, 0, None),
        ("P01", "easy", "1", "knife", 0, 0, 0, None),
        ("P01", "easy", "1", None, 0.5, 0.2, 1, 0.5),
        ("P01", "hard", "2", "jar", 1, 0.25, 1, 0),
        ("P01", "hard", "2", "cup", 1, 0.25, 1, 1),
        ("P01", "hard", "2", "knife", 0, 0, 0, None),
        ("P01", "hard", "2", None, 0, 0, 0, None),
    ]
    assert len(table.rows) == 8
    assert "lacks 1 recording(s), which are left out" in caplog.text
    done = cells(measures(study, table="actions", manifest=trials), "trial verb noun total_s first_action_s")
    assert [row for row in done if row[3]] == [
        ("1", "take", "jar", 2, 0.5),
        ("2", "open", "jar", 1.5, 0.5),
        ("2", "take", "cup", 1.5, 2.5),
    ]
    assert cells(measures(study, table="eye-hand", manifest=trials), "trial lead_s") == [
        ("1", 1.5),
        ("2", 0.5),
        ("2", 1.5),
    ]
    assert cells(measures(study, table="transitions", manifest=trials), "trial from to") == [
        ("1", "jar", None),
        ("1", None, "jar"),
        ("2", "jar", "cup"),
    ]


def test_a_manifest_finds_a_renamed_recording_and_keeps_its_columns_apart(study, write, sources):
    shutil.move(sources[0].path, Path(sources[0].path).with_name("renamed.mp4"))
    table = measures(study, manifest=write("m.csv", "file,subject,visits\nrenamed.mp4,P01,first\n"))
    assert cells(table, "subject manifest_visits visits")[0] == ("P01", "first", 3)
    assert cells(table, "subject manifest_visits", "b.mp4")[0] == (None, None)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("file,subject\nc.mp4,P01\n", "none of its files is in the run"),
        ("file,subject\na.mp4,P01\na.mp4,P02\n", "both P01 and P02"),
        ("file,condition\na.mp4,easy\na.mp4,hard\n", "both easy and hard as condition"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(study, write, manifest, message):
    with pytest.raises(KgtoolError, match=message):
        measures(study, manifest=write("m.csv", manifest))


def test_the_rows_of_a_run_of_looks_are_its_windows(write):
    write("a.rec", "jar\njar\ncup\ncup\n")
    manifest = write("m.csv", "file,start_s,end_s,condition,trial\na.rec,0,1,easy,1\na.rec,1,4,easy,2\n")
    recordings, _ = recordings_of(read_manifest(manifest))
    with Workspace() as workspace:
        workspace.looks(Recognizer(WORDS, front_end=ScriptedLooks()), recordings)
    rows = cells(measures(Ledger()), "condition trial noun fixations", "a.rec")
    assert [row for row in rows if row[3]] == [
        ("easy", "1", "jar", 2),
        ("easy", "2", "jar", 2),
        ("easy", "2", "cup", 4),
    ]


def test_a_missing_track_comes_from_the_newest_run_that_has_it(store, sources, caplog):
    caplog.set_level("INFO", "kgtool")
    actions = store("actions")
    with pytest.raises(KgtoolError, match="Run `kgtool looks` on them"):
        measures(Ledger(), table="eye-hand")
    looks = store("looks", sources=sources[:1])
    assert cells(measures(Ledger(), actions, "eye-hand"), "lead_s")[0] == (1.5,)
    assert f"taken from run {looks}" in caplog.text
    assert "such as b.mp4, so they are left out" in caplog.text


def test_a_recording_with_no_gaze_gets_no_zeros(store, sources):
    store("actions", "looks", sources=[sources[0], replace(sources[1], gaze=None)])
    assert {row["file"] for row in measures(Ledger()).rows} == {"a.mp4"}


def test_the_methods_say_what_was_run_and_checked(study, store):
    text = methods_paragraph(study, Observations.read(study))
    assert "We analysed 2 recordings. Fixations were taken as the gaze file gave them." in text
    assert "one of 3 objects or to none, allowing a gaze error of" in text
    assert "Of the 8 fixations in the recordings, 2 (25.0%) were checked, by 1 coder." in text
    assert "Of the 5 actions in the recordings, 2 (40.0%) were checked" in text
    assert "photographs" not in text
    assert "revised" not in text
    run = study.run("last").id
    study.look_revisions.put(run, 1, "first", study.looks(run, 1))
    assert "Guesses were revised" in methods_paragraph(study, Observations.read(study))

    store("looks", ids=False, extensions=[], photos="abc")
    text = methods_paragraph(study, Observations.read(study, guesses=True))
    for fact in ("I-DT", "at least 100 ms", "ViT-B-16-SigLIP2", "example photographs", "none was checked"):
        assert fact in text


def test_the_command_writes_a_table_and_a_plot(study, kgtool, write, tmp_path):
    trials = write("trials.csv", TRIALS.replace("easy", "=$\\x$"))
    out, picture = tmp_path / "out" / "looks.csv", tmp_path / "scarf.svg"
    outcome = kgtool("measures", "--manifest", trials, "--out", out, "--scarf", picture, "--methods")
    assert outcome.out.startswith("We analysed 1 recording of 1 participant, and measured 2 time windows")
    knife = list(csv.DictReader(out.read_text("utf-8").splitlines()))[2]
    assert (knife["condition"], knife["fixations"], knife["first_fixation_s"]) == ("'=$\\x$", "0", "")
    assert "checked (the rest are guesses)" in picture.read_text("utf-8")

    assert "exists already" in kgtool("measures", "--out", out).err
    assert "is an input" in kgtool("measures", "--manifest", trials, "--out", trials, "--force").err
    assert ".png, .svg or .pdf" in kgtool("measures --scarf a.gif").err
    assert "(none)" in kgtool("measures").out
    assert json.loads(kgtool("measures --table eye-hand --max-lead 0.25 --format json").out)[2]["lead_s"] == -1.5
