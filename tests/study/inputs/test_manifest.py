import io

import pytest

from grounding import Span
from kg import KgtoolError
from study import read_manifest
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
        ("file,start_s,end_s\na,0:01,0:02\n", "line 2: start_s is '0:01'"),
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
