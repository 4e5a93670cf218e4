"""Whether the wearer is doing anything: their own hands must be in view, and must move."""

import numpy as np
from scipy import ndimage

from grounding.objects.hands import MAP_SIDE
from kgtool_support.arrays import Floats

SUREST_ODDS = 5.0
"""No moment is taken to be idle, or active, at longer log-odds than these."""
SUREST_ODDS_OF_A_STILL = 1.0
"""One picture of an action often misses the hands. At these odds it is still sure to be called unsure."""
SMALLEST_HAND = 0.008
LARGEST_HANDS = 0.65
"""As shares of the frame. Less is a stray patch, and more is a hand over the lens."""
RESTING_SPEED = 0.006
WALKING_SPEED = 0.05
"""In frames a second: the speeds of the hands and of the camera at which rest and movement are equally likely."""
STEEPNESS = 2.5
"""The log-odds that a factor of e in an area or a speed is worth."""
HIGHEST_ENTRY = 0.4
"""The wearer's arms come into view lower than this share of the way down the frame, and a companion's higher."""
PART_OF_A_HAND = 0.2


def idle_odds(hand_maps: Floats, speeds: Floats | None) -> Floats:
    """For each moment, the log-odds that the wearer's hands do nothing.

    `speeds` gives the movement of each cell of the hand maps. For stills it is None, and seeing a hand is enough.
    """
    own = np.array([own_hands(hand_map) for hand_map in hand_maps])
    area = own.mean(axis=1)
    reasons = [_odds_below(area, SMALLEST_HAND), -_odds_below(area, LARGEST_HANDS)]
    if speeds is None:
        return np.minimum(np.max(reasons, axis=0), SUREST_ODDS_OF_A_STILL)
    speed = (own * speeds).sum(axis=1) / np.maximum(own.sum(axis=1), PART_OF_A_HAND)
    return np.max([*reasons, _odds_below(speed, RESTING_SPEED)], axis=0)


def stationary_odds(camera_speeds: Floats) -> Floats:
    """For each moment, the log-odds that the wearer's head and body are at rest."""
    return _odds_below(camera_speeds, WALKING_SPEED)


def own_hands(hand_map: Floats) -> Floats:
    """A hand map without other people's hands: those that enter from above, or that lie high up and touch no edge."""
    grid = hand_map.reshape(MAP_SIDE, MAP_SIDE)
    regions, count = ndimage.label(grid > PART_OF_A_HAND, structure=np.ones((3, 3)))
    heights = np.broadcast_to((np.arange(MAP_SIDE)[:, None] + 0.5) / MAP_SIDE, grid.shape)
    is_edge = np.pad(np.zeros((MAP_SIDE - 2, MAP_SIDE - 2), bool), 1, constant_values=True)
    own = np.zeros_like(grid)
    for number in range(1, count + 1):
        region = regions == number
        entry = region & is_edge if (region & is_edge).any() else region
        if region[-1].any() or heights[entry].mean() > HIGHEST_ENTRY:
            own[region] = grid[region]
    return own.ravel()


def _odds_below(values: Floats, threshold: float) -> Floats:
    """The log-odds that what was measured as `values` is really below `threshold`."""
    return np.clip(STEEPNESS * np.log(threshold / np.maximum(values, 1e-9)), -SUREST_ODDS, SUREST_ODDS)
