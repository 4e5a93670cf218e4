from pathlib import Path

import numpy as np
import pytest

from grounding.gaze import Scene, find_fixations, read_gaze
from grounding.video.footage import Footage, open_footage

SCENE = Scene.of(Footage(Path("v.mp4"), (200, 100), np.arange(100) / 10, 10.0))


def test_the_trackers_own_fixations_are_used(data):
    scene = Scene.of(open_footage(data / "gaze/pupil_core/world.mp4"))
    first = find_fixations(read_gaze(data / "gaze/pupil_core/gaze_positions.csv", scene))[0]
    assert (first.start_s, first.end_s - first.start_s) == pytest.approx((0.073, 0.184), abs=0.005)
    assert (first.x, first.y) == pytest.approx((0.512, 1 - 0.580), abs=0.005)


def test_fixations_are_detected_where_the_tracker_gives_none(write):
    x = [0.2] * 20 + [0.3, 0.4, 0.5, 0.6] + [0.7] * 30
    gaze = read_gaze(write("g.txt", "".join(f"{i / 50} {value} 0.5\n" for i, value in enumerate(x))), SCENE)
    found = [(round(f.x, 2), f.start_s, f.end_s) for f in find_fixations(gaze)]
    assert found == [(0.2, 0, 0.38), (0.7, 0.48, 1.06)]


def test_gaze_with_no_times_asks_for_a_frame_rate(kgtool, write):
    assert "Pass --video or --fps" in kgtool("gaze", write("g.csv", "x,y\n" + "0.5,0.5\n" * 9), "--fixations").err
