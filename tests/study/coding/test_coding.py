"""Exports, imports and agreement, checked with other people's readers where there are any."""

import csv
import json
import shutil

import pympi
import pytest
import webvtt
from PIL import Image

from grounding import Vocabulary, open_footage
from study import Ledger, Recognizer, Workspace, export, find_recordings, import_rows, read_manifest
from study.coding.elan import Tiers
from tests.conftest import COFFEE
from tests.scripted import Scripted, seen

ODD = Vocabulary(("take", "=1+1", "a'b\"c"), ("jar", "</script>", "crème"))
SCRIPT = ["take jar"] * 2 + ["=1+1 </script>"] * 2 + ["-"] * 2 + ["a'b\"c crème"] * 2


class OnVideo(Scripted):
    def check(self, recording):
        pass

    def evidence(self, recording, query):
        return [seen(SCRIPT, ODD)]


@pytest.fixture
def video(tmp_path, monkeypatch):
    """A stored run of three segments, on a real video with an awkward name."""
    monkeypatch.chdir(tmp_path)
    path = shutil.copy(COFFEE, tmp_path / "=a&b 'é'.mp4")
    with Workspace() as workspace:
        workspace.infer(
            Recognizer(ODD, front_end=OnVideo()), find_recordings([path.name], COFFEE.with_name("coffee-gaze.txt"))
        )
    return path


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


@pytest.mark.parametrize(
    ("changed", "deleted"),
    [(["verb"], ["verb", "noun", "activity"]), (["activity"], ["activity"]), (["verb", "activity"], ["verb"])],
)
def test_an_edit_in_elan_is_exactly_what_agreement_reports(video, kgtool, changed, deleted):
    kgtool("export last --to eaf --out a.eaf")
    document = pympi.Eaf("a.eaf")
    assert set(document.controlled_vocabularies) == set(document.get_tier_names()) == {"verb", "noun", "activity"}
    for tier in changed:
        document.remove_annotation(tier, 500)
        document.add_annotation(tier, 0, 2000, {"verb": "open", "activity": "open jar"}[tier])
    for tier in deleted:
        document.remove_annotation(tier, 7000)
    document.to_file("b.eaf")
    found = kgtool("agreement last b.eaf --out picture.png --format json").json
    assert [(row["kind"], row["start_s"], row["b"]) for row in found["disagreements"]] == [
        ("relabelled", 0, "open jar"),
        ("missed", 6, None),
    ]
    assert (found["agreed"], found["event_kappa"], found["time_kappa"]) == (
        1,
        pytest.approx(0.25),
        pytest.approx(0.385, abs=0.01),
    )
    assert Image.open("picture.png").width > 300
    assert [(row.verb, row.noun) for row in import_rows("b.eaf")] == [("open", "jar"), ("", "")], "a guess is no label"


@pytest.mark.parametrize("kind", ["eaf", "boris"])
def test_an_export_comes_back_whole_once_it_is_reviewed(video, kgtool, kind):
    kgtool(f"export last --to {kind} --out coding/a.{kind}")
    assert kgtool("import coding --out m.csv --reviewed all --subject 'a&(.)'").code == 0
    rows = read_manifest("m.csv")
    assert [(row.path, row.span.start_s, row.verb, row.noun, row.subject) for row in rows][1:] == [
        (video, 2, "=1+1", "</script>", "b"),
        (video, 6, "a'b\"c", "crème", "b"),
    ]
    assert kgtool("agreement m.csv last --format json").json["event_kappa"] == 1
    kgtool(f"export last --to {kind} --out blank.{kind} --blank")
    assert kgtool(f"agreement last blank.{kind} --format json").json["missed"] == 3


def test_a_coders_own_elan_file_with_other_tiers(tmp_path, kgtool):
    document = pympi.Eaf()
    document.add_linguistic_type("tag", "Symbolic_Association", timealignable=False)
    document.add_tier("Action", part="P07")
    document.add_tier("Thing", "tag", parent="Action")
    document.add_annotation("Action", 1000, 2500, "turn on")
    document.add_ref_annotation("Thing", "Action", 1500, "tap")
    document.add_linked_file("file:///C:/old/laptop/p7.mp4", mimetype="video/mp4")
    document.to_file(tmp_path / "p7.eaf")
    assert "its tiers: default, Action, Thing" in kgtool("import", tmp_path, "--out", tmp_path / "m.csv").err
    (row,) = import_rows(tmp_path, tiers=Tiers("action", "thing"))
    assert (row.path, row.span.end_s, row.verb, row.noun, row.subject) == (
        tmp_path / "p7.mp4",
        2.5,
        "turn on",
        "tap",
        "P07",
    )


def test_an_old_boris_project_and_a_table_of_aggregated_events(write):
    events = [[11.0, "", "cut bread", "", ""], [12.5, "", "cut bread", "", ""], [13.0, "", "nod", "", ""]]
    behaviours = {"0": {"code": "cut bread", "type": "State event"}, "1": {"code": "nod", "type": "Point event"}}
    observation = {"file": ["D:\\films\\a.avi"], "time offset": 10, "events": events}
    write("old/a.boris", json.dumps({"behaviors_conf": behaviours, "observations": {"first": observation}}))
    table = write(
        "old/b.tsv",
        "Observation id\tSubject\tBehavior\tModifier #1\tStart (s)\tStop (s)\tMedia file name\no\tP1\tpour\tmilk\t1,5\t2\tb.mp4\n",
    )
    found = [(row.name, row.span.start_s, row.span.end_s, row.verb, row.noun) for row in import_rows(table.parent)]
    assert found == [("a.avi", 1, 2.5, "cut", "bread"), ("a.avi", 3, 3, "nod", ""), ("b.mp4", 1.5, 2, "pour", "milk")]
