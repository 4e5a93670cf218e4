from pathlib import Path

import numpy as np
import pytest

from grounding.gaze import GazeOptions, Scene, read_gaze
from grounding.video.footage import Footage
from kg import KgtoolError

SCENE = Scene.of(Footage(Path("v.mp4"), (200, 100), np.arange(100) / 10, 10.0))


@pytest.mark.parametrize(
    "text",
    [
        "0.25 0.5\n0.75 0.5\n0.5 0.25\n",
        "0,25 0,5\n0,75 0,5\n0,5 0,25\n",
        "0.25, 0.5\n0.75, 0.5\n0.5, 0.25\n",
        "x,y\n50,50\n150,50\n100,25\n",
        "0\t0.25\t0.5\n1\t0.75\t0.5\n2\t0.5\t0.25\n",
        "frame x y\n0 50 50\n1 150 50\n2 100 25\n",
        "# time x y\n0.0   0.25 0.5\n0.1   0.75 0.5\n0.2   0.5 0.25\n",
        "9000.0 0.25 0.5\n9000.1 0.75 0.5\n9000.2 0.5 0.25\n",
        "\ufeffSession 4\r\n\r\nY;Time [ms];X\r\n0,5;0;0,25\r\n;;\r\n0,5;100;0,75\r\n0,25;200;0,5\r\n",
    ],
)
def test_tables_as_people_write_them(write, text):
    gaze = read_gaze(write("g.txt", text), SCENE)
    assert np.column_stack([gaze.time_s, gaze.x, gaze.y]) == pytest.approx(
        np.array([[0, 0.25, 0.5], [0.1, 0.75, 0.5], [0.2, 0.5, 0.25]])
    )
    assert gaze.frame.tolist() == [0, 1, 2]
    assert "top-left (assumed" in gaze.summary


def test_options_name_the_columns_the_origin_and_the_offset(write):
    path = write("g.csv", "id,when,across,up\n7,1.0,0.2,0.1\n7,1.1,0.3,0.1\n")
    with pytest.raises(KgtoolError, match="--gaze-columns"):
        read_gaze(path, SCENE)
    for columns in ("time=When,x=across,y=up", "time=2,x=3,y=4"):
        gaze = read_gaze(path, SCENE, GazeOptions("bottom-left", offset_s=2, columns=columns))
        assert (gaze.time_s[0], gaze.frame[0], gaze.x[0], gaze.y[0]) == (3, 30, 0.2, 0.9)


@pytest.mark.parametrize("scene", [SCENE, None])
def test_a_sparse_table_is_in_seconds(write, scene):
    assert read_gaze(write("g.txt", "time x y\n0 .5 .5\n0.5 .5 .5\n"), scene).time_s.tolist() == [0, 0.5]


@pytest.mark.parametrize("options", [(), ("--fps", 10), ("--fps", 10, "--fixations")])
def test_what_the_gaze_command_prints_is_read_back(kgtool, write, options):
    path = write("g.txt", "0.25 0.5\n" * 5 + "nan nan\n1.5 0.5\n" + "0.75 0.5\n" * 5)
    printed = kgtool("gaze", path, *options, "--format", "csv").out
    again = kgtool("gaze", write("own.csv", printed), *options, "--format", "csv").out
    assert len(printed.splitlines()) > 2
    assert [row.split(",")[:4] for row in again.splitlines()] == [row.split(",")[:4] for row in printed.splitlines()]
    assert again.count("true") == printed.count("true")


def test_an_infinite_time_loses_only_its_sample(write):
    gaze = read_gaze(write("g.csv", "time,x,y\n0,.5,.5\ninf,.5,.5\n0.2,.5,.5\n"), SCENE)
    assert gaze.time_s[gaze.valid].tolist() == [0, 0.2]


def test_clock_times(write):
    assert read_gaze(write("g.csv", "time,x,y\n0:01.5,.5,.5\n0:02,.5,.5\n"), SCENE).time_s.tolist() == [1.5, 2]


def test_an_offset_finds_a_short_last_chapter_in_one_gaze_file(write):
    path = write("g.csv", "time,x,y\n" + "".join(f"{n / 10},{n / 1000},0.5\n" for n in range(150, 700)))
    assert read_gaze(path, SCENE, GazeOptions(offset_s=-60)).at(np.array([1.0]))[0, 0] == 0.61
