import io
import re
from dataclasses import replace

import pytest

from grounding import Span
from grounding.gaze import GazeOptions
from kg import KgtoolError
from study import read_manifest, recordings_of
from study.inputs.manifest import ManifestRow, write_manifest

CLEAN = "file,start_s,end_s,verb,noun\na.mp4,0.5,1.25,Turn-On,crème brûlée\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffStudy 4, coder B\r\n\r\nFile;Start_S;End_s;VERB;Noun;notes\r\n;;;;\r\na.mp4;0,5;1,25;Turn-On;crème brûlée;x\r\n",
        'noun\tverb\tend_s\tstart_s\tfile\n"crème brûlée"\t Turn-On \t1.25\t.5\ta.mp4\t\n\n',
    ],
)
def test_manifests_as_people_save_them(write, tmp_path, text):
    assert read_manifest(write("m.csv", text)) == [
        ManifestRow(tmp_path / "a.mp4", "a.mp4", Span(0.5, 1.25), None, "Turn-On", "crème brûlée")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,start_s\na,1\n", "no row has a `file` column"),
        ("file,start,end\na,1,2\n", "Name it 'start_s'"),
        ("file,start_s,end_s\na,2,1\n", "line 2: .*cannot end before"),
        ("file,start_s,end_s\na,0:0:1:12,0:02\n", "line 2: start_s is '0:0:1:12'"),
        ("file,start_s,end_s\na,0,5,1,5\n", "5 cells for 3 columns"),
        ('file,start_s,end_s\na,1,"1,234"\n', "thousands or decimals"),
        ("file,gaze_x,gaze_y\na,320,240\n", "fractions"),
        ("file,verb,verb\na,b,c\n", "two columns are named"),
    ],
)
def test_a_bad_manifest_names_its_cause(write, text, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_manifest(write("m.csv", text))


def test_labels_are_not_read_for_inference(write):
    assert read_manifest(write("m.csv", "file,verb,verb\na.mp4,cut,pour\n"), labels=False)[0].verb == ""


def test_formulas_stay_text_and_come_back_unchanged(write, tmp_path):
    rows = [ManifestRow(tmp_path / "=a.mp4", "=a.mp4", verb="=1+1", noun="'-x", subject="a'b\"c")]
    write_manifest(rows, text := io.StringIO(), tmp_path)
    assert "'=a.mp4" in text.getvalue()
    assert read_manifest(write("m.csv", text.getvalue())) == rows


@pytest.mark.parametrize(
    ("headings", "times"),
    [
        ("Start time (s),End time (s)", "61,62.5"),
        ("start_sec,stop_sec", "61,62.5"),
        ("onset,offset", "61,62.5"),
        ("StartTime,EndTime", "1:01,1:02.5"),
        ("start_s,end_s", "00:01:01,00:01:02.500"),
        ("start_ms,end_ms", "61000,62500"),
        ("Begin Time - ss.msec,End Time - ss.msec,Begin Time - msec", "61,62.5,61000"),
        ("begin,duration", "61,1.5"),
        ("onset_ms,duration", "61000,1500"),
        ("start_s,end_s,duration,start_frame,condition", "61,62.5,1.5,1830,dark"),
    ],
)
def test_times_are_read_under_any_plain_heading(write, headings, times):
    (row,) = read_manifest(write("m.csv", f"The file of coder B\nfile,{headings}\na.mp4,{times}\n"))
    assert row.span == Span(61, 62.5)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start_frame,end_frame", "30,60"),
        ("onset,offset", "30,60"),
        ("begin,end", "61000.5,62500.5"),
        ("Start (frames),Stop (frames)", "30,60"),
        ("Anfang,Ende", "0:01,0:02"),
        ("time_s", "3"),
        ("start_s,length", "1,2"),
        ("gaze_offset_ms", "40"),
        ("gaze_x_px,gaze_y_px", "320,240"),
        ("subjcet", "P1"),
        ("exclude", "yes"),
    ],
)
def test_a_column_that_may_change_the_rows_is_refused_by_name(write, headings, cells):
    with pytest.raises(KgtoolError, match=re.escape(f"the column {headings.split(',')[0]!r}")):
        read_manifest(write("m.csv", f"file,{headings}\na.mp4,{cells}\n"))


def test_a_guess_has_no_label_and_a_missing_value_is_no_label(write):
    text = "file,verb,noun,second_noun,checked\n#1.mp4,cut,bun,knife,TRUE\nb,cut,bun,knife,false\nc,sit,NA,,\n"
    labels = [(row.name, row.verb, row.noun, row.other_nouns) for row in read_manifest(write("m.csv", text))]
    assert labels == [("#1.mp4", "cut", "bun", ("knife",)), ("b", "", "", ()), ("c", "sit", "", ())]


def test_a_recordings_gaze_options_override_the_runs(write):
    text = "file,gaze,gaze_offset_s,gaze_origin\na,g.csv,0,\nb,g.csv,-8:51.5,Bottom left\nb,,,\nc,g.csv,,\n"
    recordings, _ = recordings_of(read_manifest(write("m.csv", text)), GazeOptions(offset_s=2, rate_hz=50))
    assert [recording.gaze_options for recording in recordings] == [
        GazeOptions(offset_s=0, rate_hz=50),
        GazeOptions(offset_s=-531.5, origin="bottom-left", rate_hz=50),
        GazeOptions(offset_s=2, rate_hz=50),
    ]
    with pytest.raises(KgtoolError, match="gaze_offset_s as both"):
        recordings_of(read_manifest(write("m.csv", "file,gaze_offset_s\na,0\na,1\n")))


def test_every_field_of_a_row_comes_back_as_it_was_written(write, tmp_path):
    options = GazeOptions(
        origin="bottom-left", offset_s=-1.5, columns="time=t,x=a,y=b", time_unit="ms", rate_hz=50, size=(1280, 960)
    )
    first = ManifestRow(tmp_path / "# a.mp4", "# a.mp4", Span(1, 2, (0.5, 0.25)), tmp_path / "g.csv", "cut", "+A")
    rows = [replace(first, coder="NA", gaze_options=options, reviewed=(0, 9), other_nouns=("a", "b")), first]
    write_manifest(rows, text := io.StringIO(), tmp_path)
    assert read_manifest(write("m.csv", text.getvalue())) == rows


def test_a_row_of_totals_is_left_out_with_a_warning(write, caplog):
    (row,) = read_manifest(write("m.csv", "file,start_s,end_s,label\na.mp4,1,2,12.0\nTotal,1,2,\n"))
    assert row.label == "12"
    assert "line 3: 'Total' is taken for a row of totals" in caplog.text
