import gzip
import json

import openpyxl
import pytest
from PIL import Image

from kg import KgtoolError
from study import import_rows
from study.coding.boris import write_boris
from study.coding.coding import Coding, Entry
from tests.study.coding.files import (
    aggregated_events,
    as_text,
    film,
    imported,
    observation,
    old_tabular_events,
    project,
    tabular_events,
)

TABLES = [aggregated_events, tabular_events, old_tabular_events]
CUT = (1, 2.5, "", "cut", "bread")
CHAPTERS = ["one.mp4", "two.mp4"]
LATE_BOUTS = [
    (4, 5.5, "", "cut", "bread,knife"),
    (6, 6, "", "nod", ""),
    (10, 12, "", "wash", "None"),
    (13, 14, "partner", "pour", "milk"),
]
"""Bouts in two videos of 8 s, on a clock that starts at 3 s."""
LATE_ROWS = [
    ("one.mp4", 1, 2.5, "cut", "bread", ("knife",), ""),
    ("one.mp4", 3, 3, "nod", "", (), ""),
    ("one.mp4", 7, 8, "wash", "", (), ""),
    ("two.mp4", 0, 1, "wash", "", (), ""),
    ("two.mp4", 2, 3, "pour", "milk", (), "partner"),
]


def save_workbook(path, *sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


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


@pytest.mark.parametrize("table", TABLES)
def test_a_coding_gives_the_same_rows_as_a_project_and_as_a_table(tmp_path, write, table):
    for name in CHAPTERS:
        film(tmp_path / name)
    stored = project(o=observation(CHAPTERS, LATE_BOUTS, offset_s=3))
    (tmp_path / "a.boris.gz").write_bytes(gzip.compress(stored.encode()))
    rows = table(CHAPTERS, LATE_BOUTS, offset_s=3)
    files = [write("a.boris", stored), write("a.tsv", as_text(rows)), save_workbook(tmp_path / "a.xlsx", rows)]
    for path in (*files, tmp_path / "a.boris.gz", tmp_path):
        assert imported(path, "other_nouns", "subject") == LATE_ROWS, path


def test_a_workbook_can_have_an_observation_on_each_sheet(tmp_path):
    book = save_workbook(tmp_path / "a.xlsx", tabular_events(["a.mp4"], [CUT]), tabular_events(["b.mp4"], [CUT]))
    assert [name for name, *_ in imported(book)] == ["a.mp4", "b.mp4"]


def test_joined_tables_keep_their_own_videos_and_offsets(write):
    rows = aggregated_events(["a.mp4"], [CUT]) + aggregated_events(["b.mp4"], [CUT, CUT], offset_s=1)
    rows[3][2] = ""
    assert [row[:2] for row in imported(write("a.tsv", as_text(rows)))] == [("a.mp4", 1), ("b.mp4", 0), ("b.mp4", 0)]
    rows[3][2] = 0.5
    with pytest.raises(KgtoolError, match="different time offsets"):
        import_rows(write("b.tsv", as_text(rows[2:])))


def test_an_old_table_names_only_the_videos_that_have_events(tmp_path, write):
    for name in CHAPTERS:
        film(tmp_path / name)
    header = "Observation id\tMedia file\tTotal length\tBehavior\tModifiers\tStart (s)\tStop (s)\n"
    first, second = "o\tone.mp4\t16\tcut\tbread\t1\t2\n", "o\ttwo.mp4\t16\tpour\tmilk\t10\t11\n"
    assert imported(write("a.tsv", header + second + first))[1] == ("two.mp4", 2, 3, "pour", "milk")
    with pytest.raises(KgtoolError, match="videos that the table does not name"):
        import_rows(write("b.tsv", header + second))


def test_creation_dates_are_taken_off_a_project_and_refused_in_a_table(write):
    dates = {"one.mp4": 1_700_000_000, "two.mp4": 1_700_000_500}
    bouts = [(1_700_000_001.1, 1_700_000_002, "", "cut", "bread"), (1_700_000_509, 1_700_000_510, "", "pour", "milk")]
    dated = observation(CHAPTERS, bouts, media_creation_date_as_offset=True)
    dated["media_info"]["media_creation_time"] = dates
    rows = imported(write("a.boris", project(o=dated)))
    assert rows == [("one.mp4", 1.1, 2, "cut", "bread"), ("two.mp4", 1, 2, "pour", "milk")]
    with pytest.raises(KgtoolError, match="times are dates: import the project"):
        import_rows(write("a.tsv", as_text(aggregated_events(CHAPTERS, bouts))))


def test_a_video_in_the_second_player_has_its_own_offset(write):
    heard = observation(["mic.wav"], [CUT], file={"1": ["mic.wav"], "2": ["a.mp4"]}, media_info={"offset": {"2": -2}})
    assert imported(write("a.boris", project(o=heard))) == [("a.mp4", 3, 4.5, "cut", "bread")]


def test_an_odd_observation_is_named_and_the_rest_imported(write, caplog):
    odd = {
        "live": observation([], [CUT], type="LIVE", file=[]),
        "pictures": {"type": "IMAGES", "events": [["NA", "", "nod", "", "", 1, "1.jpg"]]},
        "unstopped": observation(["b.mp4"], [(1, 1, "", "cut", "bread")]),
        "damaged": observation(["c.mp4"], [], events=[[None]]),
        "unmeasured": observation(CHAPTERS, [CUT], media_info={}),
    }
    stored = project(**odd, sound=observation(["a.mp4"], [CUT, (30, 31, "", "pour", "milk|left")]))
    assert imported(write("a.boris", stored)) == [("a.mp4", 1, 2.5, "cut", "bread")]
    for expected in (*map(repr, odd), "1 events lie outside", "first set of modifiers"):
        assert expected in caplog.text


def test_a_row_that_is_no_event_is_left_out_with_a_warning(write, caplog):
    rows = aggregated_events(["a.mp4"], [CUT, ("NA", "NA", "", "pour", "milk"), (3, "NA", "", "wash", "cup")])
    rows.append(["Total", *[""] * 7, 4, 2.5])
    rows.append([*[""] * 5, "Total", "", "", 4, 9])
    assert imported(write("a.tsv", as_text(rows))) == [("a.mp4", 1, 2.5, "cut", "bread")]
    assert [f"line {line}:" in caplog.text for line in range(2, 7)] == [False, True, True, True, True]


def test_tabular_events_that_start_inside_a_state_are_not_paired_askew(write):
    header, _, *rows, _ = tabular_events(["a.mp4"], [CUT, (4, 5, "", "cut", "bread")])
    with pytest.raises(KgtoolError, match="never started"):
        import_rows(write("a.tsv", as_text([header, *rows])))


@pytest.mark.parametrize("table", TABLES)
def test_a_guess_is_no_label_in_a_table(write, table):
    bouts = [
        (0, 1, "", "cut", "cup (large)", "kgtool guess: cut cup (large)"),
        (1, 2, "", "pour", "None", "kgtool guess: pour"),
        (2, 3, "", "wash", "salt, coarse", "kgtool guess: wash salt, coarse - ask Anna"),
        (4, 5, "", "cut", "None", "kgtool guess: cut bread"),
    ]
    rows = imported(write("a.tsv", as_text(table(["a.mp4"], bouts))))
    assert [verb for _, _, _, verb, _ in rows] == ["", "", "", "cut"]


def test_an_export_has_no_character_that_boris_forbids(tmp_path):
    coding = Coding(film(tmp_path / "a.mp4"), (Entry(0, 1, "cut|chop", "a (b), `c`|~"),))
    write_boris([coding], [], ["cup (large)"], tmp_path / "a.boris")
    (behaviour,) = json.loads((tmp_path / "a.boris").read_text())["behaviors_conf"].values()
    assert not set("(|),`~") & set("".join([behaviour["code"], *behaviour["modifiers"]["0"]["values"]]))


def test_an_image_cannot_be_exported(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    with pytest.raises(KgtoolError, match="still image"):
        write_boris([Coding(tmp_path / "a.png", ())], ["cut"], ["bread"], tmp_path / "a.boris")


@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: data[2:], lambda data: data[:12] + data[20:]])
def test_a_damaged_archive_gives_a_message(tmp_path, damage):
    (tmp_path / "a.boris.gz").write_bytes(damage(gzip.compress(project().encode())))
    with pytest.raises(KgtoolError, match="damaged"):
        import_rows(tmp_path / "a.boris.gz")
