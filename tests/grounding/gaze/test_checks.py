from pathlib import Path

import numpy as np
import pytest

from grounding.gaze import GazeOptions, Scene, read_gaze
from grounding.video.footage import Footage
from kg import KgtoolError

SCENE = Scene.of(Footage(Path("v.mp4"), (960, 540), np.arange(100) / 10, 10.0))


def table(points, header="time,x,y", extra=""):
    return header + "\n" + "".join(f"{row / 10},{x},{y}{extra}\n" for row, (x, y) in enumerate(points * 10))


def first_point(gaze):
    return gaze.x[gaze.valid][0], gaze.y[gaze.valid][0]


@pytest.mark.parametrize(
    ("points", "remedy", "options"),
    [
        ([(25, 50), (80, 10)], "--gaze-size 100x100", GazeOptions(size=(100, 100))),
        ([(480, 540), (1500, 700)], "size of the original video", GazeOptions(size=(1920, 1080))),
        ([(-0.5, 0), (0.2, 0.2)], "--gaze-origin centre", GazeOptions(origin="centre")),
        ([(-240, 0), (200, 150)], "--gaze-origin centre", GazeOptions(origin="center")),
    ],
)
def test_a_doubtful_scale_or_origin_is_refused_with_an_option_that_works(write, points, remedy, options):
    path = write("g.csv", table(points))
    with pytest.raises(KgtoolError, match=remedy):
        read_gaze(path, SCENE)
    gaze = read_gaze(path, SCENE, options)
    assert gaze.valid.all()
    assert first_point(gaze) == (0.25, 0.5)


@pytest.mark.parametrize(
    "text",
    [
        table([(25, 50)], "time,x [%],y [%]"),
        table([(480, 540)], "time,x,y,screen width,screen height", ",1920,1080"),
        "# Resolution: 1920x1080\n" + table([(480, 540)]),
        table(
            [(480, 540)],
            "Recording timestamp,Gaze point X,Gaze point Y,Recording resolution height,Recording resolution width",
            ",1080,1920",
        ),
        table([(240, 270), (-1, -1), (-1, -1)]),
        table([(0.25, 0.5), (9999, 9999), (-32768, -32768)]),
    ],
)
def test_the_scale_is_the_one_stated_and_lost_samples_have_no_say(write, text):
    assert first_point(read_gaze(write("g.csv", text), SCENE)) == (0.25, 0.5)


def test_a_video_of_another_shape_than_stated_gets_a_warning(write, caplog):
    read_gaze(write("g.csv", "# Resolution: 1280x960\n" + table([(480, 540)])), SCENE)
    assert "cropped or padded" in caplog.text


@pytest.mark.parametrize(
    "header", ["time,x,y,subject", "Recording timestamp,Gaze point X,Gaze point Y,Participant name"]
)
def test_two_people_are_refused(write, header):
    with pytest.raises(KgtoolError, match="'P01' and 'P02'"):
        read_gaze(write("g.csv", table([(300, 300)], header, ",P01") + "5,300,300,P02\n"), SCENE)


def test_a_clock_that_starts_again_is_refused_but_disorder_is_not(write):
    rows = table([(0.5, 0.5)] * 3).splitlines(keepends=True)[1:]
    with pytest.raises(KgtoolError, match="starts again"):
        read_gaze(write("g.csv", "".join(rows + rows[:5])), SCENE)
    swapped = [*rows[:10], rows[11], rows[10], *rows[12:]]
    for disordered in (rows[::-1], swapped, np.random.default_rng(0).permutation(rows)):
        assert read_gaze(write("g.csv", "".join(disordered)), SCENE).valid.sum() == 30


def test_rows_are_frames_only_if_they_fit_and_no_clock_is_ignored(write):
    path = write("g.csv", "0.5,0.5\n" * 300)
    with pytest.raises(KgtoolError, match=r"--gaze-rate .* 30 if"):
        read_gaze(path, SCENE)
    assert read_gaze(path, SCENE, GazeOptions(rate_hz=30)).frame[-1] == 99
    with pytest.raises(KgtoolError, match="'device_time' may be a clock"):
        read_gaze(write("g.csv", table([(0.5, 0.5)], "device time,x,y")), SCENE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("note,x,y\n" + ",0.5,0.5\n" * 20 + "Total,10,10\n", "total of the others"),
        ("#DIV/0!,0.5\n0.5,0.5\n", "line 1: .* '#DIV/0!'"),
        ("x;y;screen width;screen height\n480;270;1,920;1,080\n", "thousands separator"),
    ],
)
def test_what_a_spreadsheet_leaves_in_a_table_is_named(write, text, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_gaze(write("g.csv", text), SCENE)
