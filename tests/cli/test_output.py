"""Tables for people, and CSV with no JSON in its cells."""

import csv
import io
import shutil

import pytest

from cli.output import print_record, print_rows
from tests.conftest import COFFEE, ROOT

SEGMENTS = [
    {"file": "long/a.mp4", "start_s": 1 / 3, "verb": "take", "confidence": 0.5},
    {"file": "long/b.mp4", "start_s": 0.0, "verb": "cut", "confidence": 0.123456},
    {"file": "long/a.mp4", "start_s": 12.0, "verb": "put", "confidence": float("nan")},
]


@pytest.fixture
def stored(home):
    return shutil.copytree(ROOT / "tests/stored/format-1", home)


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_table_names_each_file_once_and_rounds(capsys):
    print_rows(SEGMENTS, "table", by_file=True)
    assert capsys.readouterr().out.splitlines() == [
        "long/a.mp4",
        "start_s  verb  confidence",
        "-------  ----  ----------",
        "   0.33  take        0.50",
        "  12.00  put",
        "",
        "long/b.mp4",
        "start_s  verb  confidence",
        "-------  ----  ----------",
        "   0.00  cut         0.12",
    ]


def test_csv_keeps_the_file_column_and_every_digit(capsys):
    print_rows(SEGMENTS, "csv", by_file=True)
    assert csv_rows(capsys.readouterr().out)[1] == {name: str(value) for name, value in SEGMENTS[1].items()}


def test_nested_values_become_columns(capsys):
    report = {"rounds": [{"error": 0.5, "kept": True}], "intervals": {"verb": (1.5, 2)}, "none": [], "empty": {}}
    print_record(report, "csv")
    assert csv_rows(capsys.readouterr().out) == [
        {"rounds.1.error": "0.5", "rounds.1.kept": "true", "intervals.verb": "1.5; 2", "none": "", "empty": ""}
    ]


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "runs",
        "runs --show last",
        "explain last",
        "agreement last last",
        "agreement a.csv b.csv",
        "path open jar",
        "affordances jar",
        "objects pour",
        "ego jar",
        "cypher 'MATCH (s:Segment)-[r]->(c) RETURN s, r, [c, c] AS nodes, [[1, 2], [3]] AS lists, {a: {b: 1}} AS map'",
    ],
)
def test_no_csv_cell_holds_json(stored, kgtool, write, monkeypatch, tmp_path, command):
    monkeypatch.chdir(tmp_path)
    for name, verb in (("a.csv", "take"), ("b.csv", "put")):
        write(name, f"file,start_s,end_s,verb,noun\n{COFFEE},0,1,{verb},cup\n{COFFEE},1,2,stir,cup\n")
    outcome = kgtool(f"{command} --format csv")
    cells = [cell for row in csv_rows(outcome.out) for cell in row.values()]
    assert cells, outcome.err
    assert [cell for cell in cells if cell.startswith(("[", "{"))] == []


@pytest.mark.parametrize("command", ["path store jar", "affordances jar", "objects pour", "explain last --segment 2"])
def test_paths_fit_100_columns(stored, kgtool, command):
    lines = kgtool(command).out.splitlines()
    assert 0 < max(map(len, lines)) <= 100


def test_json_gives_a_path_with_its_weights_and_sources_and_a_table_gives_it_from_left_to_right(kgtool):
    in_full = "open <-[ReceivesAction 2 household]- lidded_container <-[IsA 2 household]- jar"
    assert kgtool("path open jar --format json").json["path"] == in_full
    assert "jar -IsA-> lidded container -ReceivesAction-> open" in kgtool("path open jar").out
