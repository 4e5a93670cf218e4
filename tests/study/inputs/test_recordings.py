import os
from unittest.mock import Mock

import numpy as np
import pytest

from grounding.gaze import GazeOptions
from study import find_recordings
from study.inputs.recordings import gaze_of


def test_a_folder_pairs_videos_with_their_gaze(write, tmp_path):
    expected = {
        "a.mp4": "a.txt", "b.MOV": "b_gaze.csv", "c.mp4": None, "neon/scene.mp4": "neon/gaze.csv",
        "g3/scenevideo.mp4": "g3/gazedata.gz", "core/world.mp4": "core/exports/001/gaze_positions.csv",
    }  # fmt: skip
    for name in (*expected, *filter(None, expected.values()), "core/eye0.mp4", "cover.png", "._a.mp4"):
        write(f"study/{name}", "x")
    folder = tmp_path / "study"
    assert {r.path: r.gaze for r in find_recordings([folder])} == {
        folder / v: g and folder / g for v, g in expected.items()
    }


def pairs(folder, **options):
    found = find_recordings([folder], options=GazeOptions(**options))
    assert options or all(gaze_of(recording.path) == recording.gaze for recording in found)
    return {
        recording.path.relative_to(folder).as_posix(): recording.gaze and recording.gaze.name for recording in found
    }


@pytest.mark.parametrize(
    "content",
    [
        "file,start_s,end_s,verb,noun\na.mp4,0,1,take,cup\n",
        "file,start_s,end_s,gaze_x,gaze_y,verb,noun\na.mp4,0,1,0.5,0.5,take,cup\n",
        "t,x,y,p\n1,2,3,1\n",
        "time,acc_x,acc_y\n0,1,2\n",
        "The participant sneezed.\n",
        b"\0\1\2",
    ],
)
def test_a_table_named_after_a_video_is_its_gaze_only_if_it_holds_gaze(write, tmp_path, content):
    write("s/a.mp4", "x")
    write("s/a.csv", content)
    assert pairs(tmp_path / "s") == {"a.mp4": None}
    write("s/a.txt", "0.5 0.5\n")
    assert pairs(tmp_path / "s") == {"a.mp4": "a.txt"}


def test_named_columns_make_an_unknown_table_gaze(write, tmp_path):
    write("s/a.mp4", "x")
    write("s/a.csv", "across,down\n0.5,0.5\n")
    assert pairs(tmp_path / "s", columns="x=across,y=down") == {"a.mp4": "a.csv"}


def test_a_trackers_clean_video_is_preferred_to_its_exports(write, tmp_path):
    files = {
        "core": ["world.mp4", "exports/000/world.mp4", "exports/000/gaze_positions.csv"],
        "player": ["scene.mp4", "world.mp4", "scene_timestamps.csv", "gaze.csv"],
        "neon": ["Neon Scene Camera v1 ps1.mp4", "Neon Scene Camera v1 ps2.mp4", "Neon Sensor Module v1 ps1.mp4"],
        "neon/export": ["world.mp4", "gaze.csv", "../gaze ps1.raw", "../imu ps1.raw"],
        "varjo": ["varjo_capture_1.mp4", "varjo_gaze_output_1.csv"],
    }
    for folder, names in files.items():
        for name in names:
            write(f"s/{folder}/{name}", "x")
    assert pairs(tmp_path / "s") == {
        "core/world.mp4": "gaze_positions.csv",
        "neon/Neon Scene Camera v1 ps1.mp4": "gaze ps1.raw",
        "neon/Neon Scene Camera v1 ps2.mp4": "gaze ps1.raw",
        "player/scene.mp4": "gaze.csv",
        "varjo/varjo_capture_1.mp4": "varjo_gaze_output_1.csv",
    }


def test_videos_and_event_recordings_are_all_used(write, tmp_path):
    for name in ("a.mp4", "b.aedat4", "more/notes.dat", "cover.png"):
        write(f"s/{name}", "x")
    np.savez(tmp_path / "s/more/c.npz", t=[0, 1000], x=[1, 2], y=[1, 2], p=[0, 1])
    np.savez(tmp_path / "s/calibration.npz", camera_matrix=np.eye(3))
    assert list(pairs(tmp_path / "s")) == ["a.mp4", "b.aedat4", "more/c.npz"]


def test_a_folder_is_listed_once_however_many_videos_it_has(write, tmp_path, monkeypatch):
    for number in range(30):
        write(f"s/{number}.mp4", "x")
        write(f"s/{number}.csv", "x,y\n")
    monkeypatch.setattr(os, "scandir", scandir := Mock(wraps=os.scandir))
    assert all(recording.gaze for recording in find_recordings([tmp_path / "s"]))
    assert scandir.call_count < 10
