"""Whether the wearer is doing anything: their own hands must be in view, and must move."""

import numpy as np
from scipy import ndimage

from grounding.objects.hands import MAP_SIDE
from kgtool_support.arrays import Floats

SUREST_ODDS = 5.0
"""No moment is taken to be idle, or active, at longer log-odds than these."""
SUREST_ODDS_OF_A_STILL = 1.0
"""One picture of an action often misses the hands, and so may a moment next to one that shows them."""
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
NEARBY_MOMENTS = 7
CLEARLY_LOW = 0.6
"""A hand with no arm in view is the wearer's if it is this low, or if hands are in the lower half in nearby moments."""
HEIGHTS = np.repeat((np.arange(MAP_SIDE) + 0.5) / MAP_SIDE, MAP_SIDE)
PART_OF_A_HAND = 0.2


def idle_odds(hand_maps: Floats, speeds: Floats | None) -> Floats:
    """For each moment, the log-odds that the wearer's hands do nothing.

    `speeds` gives the movement of each cell of the hand maps. For stills it is None, and seeing a hand is enough.
    """
    are_low_nearby = ndimage.uniform_filter1d(hand_maps @ (HEIGHTS - 0.5), NEARBY_MOMENTS) > 0
    own = np.array([own_hands(one, are_low_nearby=low) for one, low in zip(hand_maps, are_low_nearby, strict=True)])
    area = own.mean(axis=1)
    is_beside_hands = ndimage.maximum_filter1d(area, 3) > SMALLEST_HAND
    absent = np.minimum(_odds_below(area, SMALLEST_HAND), np.where(is_beside_hands, SUREST_ODDS_OF_A_STILL, np.inf))
    reasons = [absent, -_odds_below(area, LARGEST_HANDS)]
    if speeds is None:
        return np.minimum(np.max(reasons, axis=0), SUREST_ODDS_OF_A_STILL)
    speed = (own * speeds).sum(axis=1) / np.maximum(own.sum(axis=1), PART_OF_A_HAND)
    at_rest = np.where(area > 0, _odds_below(speed, RESTING_SPEED), -SUREST_ODDS)
    return np.max([*reasons, at_rest], axis=0)


def stationary_odds(camera_speeds: Floats) -> Floats:
    """For each moment, the log-odds that the wearer's head and body are at rest."""
    return _odds_below(camera_speeds, WALKING_SPEED)


def own_hands(hand_map: Floats, *, are_low_nearby: bool) -> Floats:
    """A hand map without other people's hands: those that enter from above, or that lie high up and touch no edge."""
    grid = hand_map.reshape(MAP_SIDE, MAP_SIDE)
    regions, count = ndimage.label(grid > PART_OF_A_HAND, structure=np.ones((3, 3)))
    heights = HEIGHTS.reshape(grid.shape)
    is_edge = np.pad(np.zeros((MAP_SIDE - 2, MAP_SIDE - 2), bool), 1, constant_values=True)
    own = np.zeros_like(grid)
    for number in range(1, count + 1):
        region = regions == number
        if is_edge[region].any():
            is_own = region[-1].any() or heights[region & is_edge].mean() > HIGHEST_ENTRY
        else:
            is_own = are_low_nearby or heights[region].mean() > CLEARLY_LOW
        if is_own:
            own[region] = grid[region]
    return own.ravel()


def _odds_below(values: Floats, threshold: float) -> Floats:
    """The log-odds that what was measured as `values` is really below `threshold`."""
    return np.clip(STEEPNESS * np.log(threshold / np.maximum(values, 1e-9)), -SUREST_ODDS, SUREST_ODDS)
