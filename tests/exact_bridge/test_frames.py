import numpy as np

from exact_bridge.events import Events
from exact_bridge.frames import Frames


def test_frames_are_red_blue_black_and_white():
    events = Events(
        np.arange(4),
        np.array([0, 1, 2, 2], np.uint16),
        np.zeros(4, np.uint16),
        np.array([True, False, True, False]),
        (4, 1),
    )
    (picture,) = Frames(events, np.array([0, 4])).pictures(cropped=False)
    assert np.asarray(picture)[0].tolist() == [[255, 0, 0], [0, 0, 255], [0, 0, 0], [255, 255, 255]]
