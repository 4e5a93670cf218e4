import csv
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.gaze import GazeOptions, Scene, read_gaze
from grounding.video.footage import Footage
from kg import KgtoolError

SCENE = Scene.of(Footage(Path("v.mp4"), (200, 100), np.arange(100) / 10, 10.0))


def test_every_expected_row_of_the_real_exports(data):
    with (data / "gaze/expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["status"] not in ("needs_calibration", "not_gaze_row")]
    for name in {row["file"] for row in rows}:
        expected = [row for row in rows if row["file"] == name]
        width, height, fps = (expected[0][key] for key in ("video_width", "video_height", "fps_assumed"))
        scene = Scene((int(width), int(height)) if width else None, float(fps) if fps[:1].isdigit() else None)
        gaze = read_gaze(data / "gaze" / name, scene, GazeOptions("bottom-left" if "plain" in name else None))
        for row in expected:
            fits = gaze.valid == (row["status"] in ("use", "before_video"))
            for column, tolerance in (("time_s", 0.002), ("frame", 1), ("x", 0.001), ("y", 0.001)):
                if row[column]:
                    fits &= np.abs(getattr(gaze, column) - float(row[column])) <= tolerance
            assert fits.any(), row


def test_aria_is_told_what_is_missing(data):
    with pytest.raises(KgtoolError, match="calibration"):
        read_gaze(data / "gaze/aria/gen2_general_eye_gaze.csv")


def test_a_pupil_export_needs_its_timestamps(data, tmp_path):
    with pytest.raises(KgtoolError, match=r"world_timestamps\.csv"):
        read_gaze(shutil.copy(data / "gaze/pupil_neon/gaze.csv", tmp_path), SCENE)


def test_a_stale_sample_is_not_reused(write):
    gaze = read_gaze(
        write("g.txt", "time x y\n0.0 0.1 0.1\n0.1 nan nan\n0.2 0.2 0.2\n0.3 1.5 0.2\n5.0 0.9 0.9\n"), SCENE
    )
    np.testing.assert_array_equal(gaze.at(np.array([0.04, 0.3, 2.0, 5.1]))[:, 0], [0.1, 0.2, np.nan, 0.9])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\x00\x01", "binary file"),
        ("once upon a time\n", "no gaze format"),
        ("x,y\n", "no sample"),
        ("x,y\nnan,nan\n0,0\n", "none of its 2 samples is usable"),
        ("frame,x,y\n5000,0.5,0.5\n5001,0.5,0.5\n", "does not overlap"),
        ("x,y\n0.5,0.5\n0.5,oops\n", "line 3: y is 'oops'"),
        ("x,y\n0,5,0,5\n", "line 2: it has 4 cells"),
        ('{"ts": 1, "gp": [0.5', "line 1: this is not JSON"),
        ("x" * 2_000_000, "past the limits"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_name_their_cause(write, content, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_gaze(write("g.txt", content), SCENE)


HEADERS = [
    "",
    "time,x,y",
    "Frame\tL POR X [px]\tL POR Y [px]",
    "gaze_timestamp,world_index,norm_pos_x,norm_pos_y",
    "Recording timestamp\tGaze point X\tGaze point Y",
    '{"ts":1,"vts":0}',
]


PIECES = [
    "0",
    "1",
    "0.5",
    "-3",
    "1e400",
    "inf",
    "nan",
    "00:00:01:02",
    ",",
    "\t",
    " ",
    "\n",
    '"',
    "x",
    '{"gp":[1],"ts":1,"s":0}',
]


@given(st.sampled_from(HEADERS), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_samples_or_a_message(tmp_path_factory, header, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed-gaze.txt"
    path.write_text(f"{header}\n{''.join(pieces)}")
    with suppress(KgtoolError):
        gaze = read_gaze(path, SCENE)
        assert ((gaze.x[gaze.valid] >= 0) & (gaze.y[gaze.valid] <= 1)).all()
