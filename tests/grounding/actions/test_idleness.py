import numpy as np
import pytest
from PIL import Image
from skimage import data as photographs

from grounding.actions.idleness import idle_odds
from grounding.actions.movement import movement
from grounding.objects.hands import MAP_SIDE


def hand_map(rows, columns):
    cells = np.zeros((MAP_SIDE, MAP_SIDE))
    cells[rows, columns] = 1
    return cells.reshape(1, -1)


@pytest.mark.parametrize(
    ("rows", "columns", "speed", "is_idle"),
    [
        pytest.param(slice(-3, None), slice(3, 5), 0.1, False, id="own hands at work"),
        pytest.param(slice(-3, None), slice(3, 5), 0.001, True, id="own hands at rest"),
        pytest.param(slice(0, 3), slice(3, 5), 0.1, True, id="another person's hands"),
        pytest.param(slice(0, 0), slice(0, 0), 0.1, True, id="no hands"),
        pytest.param(slice(None), slice(None), 0.1, True, id="a hand over the lens"),
    ],
)
def test_only_the_wearers_own_moving_hands_are_action(rows, columns, speed, is_idle):
    hands = hand_map(rows, columns)
    assert (idle_odds(hands, np.full_like(hands, speed))[0] > 0) == is_idle


def test_a_hand_with_no_arm_in_view_belongs_to_whoever_has_the_hands_nearby():
    middle, below, above = hand_map(3, 3), hand_map(slice(4, None), 3), hand_map(slice(0, 3), 3)
    for nearby, is_idle in ((below, False), (above, True)):
        hands = np.vstack([nearby, middle, nearby])
        assert (idle_odds(hands, np.full_like(hands, 0.1))[1] > 0) == is_idle


def test_a_turning_head_is_told_from_a_moving_thing():
    scene = Image.fromarray(photographs.astronaut())
    before, panned = scene.crop((0, 0, 448, 448)), scene.crop((12, 0, 460, 448))
    moved = before.copy()
    moved.paste(before.crop((150, 150, 300, 300)), (162, 150))
    by_camera, by_thing = movement(before, panned, 0.2), movement(before, moved, 0.2)
    assert by_camera[-1] == pytest.approx(12 / 448 / 0.2, rel=0.1)
    assert by_thing[-1] < 0.01
    assert np.sort(by_thing[:-1])[-10:].mean() > 5 * np.sort(by_camera[:-1])[-10:].mean()
