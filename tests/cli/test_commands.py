"""The commands, as a user types them."""

import csv
import io
import shutil
import subprocess
import sys

import networkx as nx
import pytest

from tests.conftest import COFFEE, COFFEE_GAZE, COFFEE_WORDS, free_port

FIRST_QUERY = (
    "MATCH (s:Segment)-[:INTERPRETED_AS {rank: 1}]->(c)-[:HAS_GENERATOR]->(g) RETURN s.start_s, g.role, g.name"
)


def test_the_main_job_gives_the_same_on_both_stores(data, clip, neo4j, kgtool, monkeypatch, tmp_path):
    knowledge, table = data / "conceptnet", data / "gaze/frame_table"
    jobs = [
        (
            data / "gtea/S2_Cheese_C1.mp4",
            "--verbs",
            data / "gtea/verbs.txt",
            "--nouns",
            data / "gtea/nouns.txt",
            "--solver",
            "anneal",
        ),
        (table / "worldCamera.mp4", "--gaze", table / "gazeData_world.tsv", *COFFEE_WORDS),
    ]
    results = []
    for store in ("embedded", neo4j):
        monkeypatch.setenv("KGTOOL_DB", f"sqlite:///{tmp_path}/{len(results)}.db")
        loaded = kgtool(
            "load-conceptnet",
            knowledge / "assertions-en.csv.gz",
            "--numberbatch",
            knowledge / "numberbatch-en.txt.gz",
            "--graph",
            store,
            "--format",
            "json",
        )
        assert [row["rows_read"] for row in loaded.json] == [719_968, 11_600]
        segments = [
            kgtool("infer", *job, "--preset", "fast", "--graph", store, "--format", "json").json["segments"]
            for job in jobs
        ]
        rows = kgtool("--graph", store, "cypher", FIRST_QUERY, "--format", "json").json
        results.append((segments, sorted(tuple(row.values()) for row in rows)))
    assert results[0] == results[1]
    cheese = results[0][0][0]
    assert {"file", "start_s", "end_s", "verb", "noun", "confidence", "unsure", "energy", "alternatives"} <= set(
        cheese[0]
    )
    assert {"cheese", "bread"} & {segment["noun"] for segment in cheese}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("infer nothing.mp4", "nothing.mp4: no such file"),
        ("infer empty.mp4", "empty.mp4: the file is empty"),
        ("infer cut.mp4", "cut.mp4: this is not a video or image, or it is cut short"),
        ("infer words.txt", "words.txt: its events cannot be read: it is not a video"),
        ("infer coffee.mp4 --gaze words.txt", "words.txt: this is no gaze format"),
        ("infer coffee.mp4 --gaze late.txt", "does not overlap coffee.mp4"),
        ("infer coffee.mp4 --graph bolt://127.0.0.1:PORT", "cannot be reached"),
        ("infer coffee.mp4 --preset paper", "needs ConceptNet"),
        ("infer coffee.mp4 --adapter .", "not a kgtool adapter"),
        ("infer --manifest late.csv", "runs past the recording's end"),
        ("infer " + "x" * 5000, "longer than 4000"),
        ("explain last", "There is no run"),
        ("affordances knive", "Did you mean knife"),
        ("load-conceptnet words.txt", "five tab-separated"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_input_gets_one_message_and_stores_nothing(kgtool, write, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.chdir(tmp_path)
    # No model may be needed to find any of these.
    monkeypatch.setattr("grounding.objects.encoder.ImageEncoder.model", None)
    shutil.copy(COFFEE, tmp_path)
    write("empty.mp4", "")
    write("cut.mp4", COFFEE.read_bytes()[:300])
    write("words.txt", "just words\n")
    write("late.txt", "frame x y\n900 .5 .5\n")
    write("late.csv", "file,start_s,end_s\ncoffee.mp4,2000,4000\n")
    outcome = kgtool(arguments.replace("PORT", str(free_port())))
    assert (outcome.code, outcome.out, outcome.err.count("Error:")) == (1, "", 1)
    assert cause in outcome.err.splitlines()[-1]
    assert kgtool("runs --format json").json == []


def test_a_bad_recording_is_skipped_and_changes_no_other(clip, kgtool, write, tmp_path):
    write("study/a.mp4", "broken")
    shutil.copy(COFFEE, tmp_path / "study/b.mp4")
    shutil.copy(COFFEE_GAZE, tmp_path / "study/b-gaze.txt")
    options = (*COFFEE_WORDS, "--preset", "fast", "--format", "csv")
    together = kgtool("infer", tmp_path / "study", *options)
    assert together.code == 1
    assert "Skipped" in together.err
    assert "1 of 2 recordings were skipped" in together.err
    assert together.out == kgtool("infer", tmp_path / "study/b.mp4", "--gaze", COFFEE_GAZE, *options).out
    assert kgtool("explain", "last", "--segment", 2, "--out", tmp_path / "c.graphml").out.count("household") > 1
    assert {"action", "object"} <= set(dict(nx.read_graphml(tmp_path / "c.graphml").nodes(data="role")).values())


def test_a_recording_in_which_nothing_is_done_is_a_run_with_no_segments(clip, pan, kgtool, tmp_path):
    outcome = kgtool("infer", pan.path, *COFFEE_WORDS, "--preset", "fast")
    assert outcome.code == 0
    assert "not seen to do anything" in outcome.err
    assert kgtool("report", "last", "--out", tmp_path / "report.html").code == 0


def test_a_tracker_folder_and_dwell_times(data, clip, pan, kgtool):
    assert (
        "Pupil Core; origin bottom-left"
        in kgtool("infer", data / "gaze/pupil_core", *COFFEE_WORDS, "--preset", "fast").err
    )
    dwell = kgtool(
        "gaze", pan.gaze, "--video", pan.path, "--dwell", *COFFEE_WORDS[2:], "--preset", "fast", "--format", "json"
    ).json
    seconds = {row["noun"]: row["dwell_s"] for row in dwell}
    assert seconds["spoon"] > 3
    assert seconds.get("coffee", 0) + seconds.get("cup", 0) > 2  # The gaze is on the coffee in the cup.
    assert 6 < sum(row["dwell_s"] for row in dwell) <= 8


def test_output_shapes(kgtool, write):
    samples = kgtool(
        "gaze", write("g.txt", "0 100 50\n1 nan nan\n"), "--size", "200x100", "--fps", 10, "--format", "json"
    ).json
    assert samples == [
        {"time_s": 0, "frame": 0, "x": 0.5, "y": 0.5, "valid": True},
        {"time_s": 0.1, "frame": 1, "x": None, "y": None, "valid": False},
    ]
    table = kgtool(
        "affinity",
        "--verbs",
        write("v.txt", "Turn-On\n"),
        "--nouns",
        write("n.txt", "Lamps\nbread\n"),
        "--format",
        "csv",
    )
    header, lamp, bread = csv.reader(io.StringIO(table.out))
    assert (header, lamp[:2]) == (["verb", "noun", "affinity"], ["Turn-On", "Lamps"])
    assert float(lamp[2]) > float(bread[2])
    assert kgtool("path open jar --format json").json["edges"][0]["source"] == "household"


def test_commands_that_run_no_model_import_no_torch():
    script = """
import sys
from cli.main import app
for command in ("status", "runs", "ego knife", "affordances jar", "cypher RETURN 1"):
    app(command.split(maxsplit=1), standalone_mode=False)
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).returncode == 0
