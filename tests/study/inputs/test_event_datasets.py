import json

import numpy as np
import pytest

from kg import KgtoolError
from study.inputs.event_datasets import event_rows

DAVIS = b"#!AER-DAT2.0\r\n# AEChip: eu.seebetter.ini.chips.davis.Davis346red\r\n"


def test_data_set_layouts(write, tmp_path):
    for name in ("paf/sit/a.aedat", "paf/wave/b.aedat", "seact/m1/hui0015-2023_08_19.aedat4"):
        write(name, "x")
    assert [
        row.label for row in event_rows("paf", tmp_path / "paf", split=write("split.txt", "some/where/b.aedat 3\n"))
    ] == ["wave"]
    (row,) = event_rows("seact", tmp_path / "seact", names=write("names.json", '{"15": "A person waves."}'))
    assert (row.label, row.subject) == ("A person waves.", "m1")
    write("g/user01_led.aedat", DAVIS + np.array([0, 80_000_000], ">u4").tobytes())
    write("g/user01_led_labels.csv", "class,startTime_usec,endTime_usec\n2,81000000,83500000\n")
    write("g/gesture_mapping.csv", "action,label\nright_hand_wave,2\n")
    (row,) = event_rows("dvs128-gesture", tmp_path / "g")
    assert (row.span.start_s, row.span.end_s, row.label, row.subject) == (1, 3.5, "right hand wave", "user01")
    names = write("names.json", '{"hand clapping": 0, "right hand waving": 1, "left hand wave": 2}')
    assert [row.label for row in event_rows("dvs128-gesture", tmp_path / "g", names=names)] == ["right hand waving"]


@pytest.fixture
def hardvs(write, tmp_path):
    for name in ("action_001/dvSave-1/dvSave-1.npz", "action_002/dvSave-1/dvSave-1.npz", "action_002/dvSave-1/._a.npz"):
        write(f"data/MINIHARDVS/{name}", "x")
    return tmp_path / "data"


@pytest.mark.parametrize(
    "line",
    [
        "/HARDVS/EVENT_files/action_002/dvSave-1/dvSave-1.npz",
        "G:\\Data sets\\action_002\\dvSave-1\\dvSave-1.npz\t2",
        "action_002/dvSave-1 12 1",
        '"action_002/dvSave-1/dvSave-1.aedat4",2',
    ],
)
def test_a_split_is_matched_on_the_tails_of_paths(hardvs, write, line):
    assert [row.label for row in event_rows("hardvs", hardvs, split=write("val.txt", line))] == ["action_002"]


def test_a_split_never_takes_a_namesake(hardvs, write, caplog):
    split = write("val.txt", "/a/action_001/dvSave-1/dvSave-1.npz\n/a/action_003/dvSave-1/dvSave-1.npz\n")
    assert [row.label for row in event_rows("hardvs", hardvs, split=split)] == ["action_001"]
    assert "1 of its lines name no recording" in caplog.text
    with pytest.raises(KgtoolError, match="line 1: it fits both"):
        event_rows("hardvs", hardvs, split=write("val.txt", "dvSave-1.npz"))


def test_paths_with_spaces_and_names_that_are_the_folders(write, tmp_path):
    for name in ("get up/a_1.2.aedat", "sit down/a_1.2.aedat", "sit down/b 1.aedat"):
        write(f"paf/{name}", "x")
    split = write("val.txt", "G:\\PAF\\get up\\a_1.2.aedat\nb 1\n")
    rows = event_rows("paf", tmp_path / "paf", split=split, names=write("n.json", '{"get up": 0, "sit down": 1}'))
    assert [(row.label, row.name) for row in rows] == [("get up", "a_1.2.aedat"), ("sit down", "b 1.aedat")]


@pytest.mark.parametrize(
    "names",
    [
        {"waving": 1, " clapping": 2},
        {"waving": 0, "clapping": 1},
        {"waving": "1", "clapping": "2"},
        {"waving": "action_001", "clapping": "action_002"},
        {"0": "nothing", "1": "waving", "2": "clapping"},
        {"action_001": "waving", "action_002": "clapping"},
    ],
)
def test_names_are_read_either_way_round(hardvs, write, names):
    rows = event_rows("hardvs", hardvs, names=write("names.json", json.dumps(names)))
    assert [row.label for row in rows] == ["waving", "clapping"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ('{"7": "waving"}', "names none of"),
        ('{"1": 0, "2": 1}', "only numbers"),
        ('{"waving": 1, "clapping": 1}', "same number"),
        ('{"1": null}', "must be a JSON object"),
    ],
)
def test_names_that_cannot_apply_are_refused(hardvs, write, names, cause):
    with pytest.raises(KgtoolError, match=cause):
        event_rows("hardvs", hardvs, names=write("names.json", names))


@pytest.mark.parametrize("row", ["2;1.000;2.000", "2;;2000"])
def test_a_gestures_times_are_whole_microseconds(write, tmp_path, row):
    write("g/user01_led.aedat", DAVIS + bytes(8))
    write("g/user01_led_labels.csv", f"class;startTime_usec;endTime_usec\n{row}\n")
    with pytest.raises(KgtoolError, match="line 2: starttime_usec"):
        event_rows("dvs128-gesture", tmp_path / "g")
