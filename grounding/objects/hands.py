"""Where the hands are, from the image encoder's own patches: for attention, grasping and idle time."""

from collections.abc import Callable, Sequence
from math import isqrt

import numpy as np
from PIL import Image

from kgtool_support.arrays import Floats

HANDS = ("a hand", "a human hand and fingers")
OTHER_THINGS = ("a table", "a wall", "an object")
IS_HAND = 2.0
"""Patch scores are near 0 on other things and 3 to 5 on hands and arms."""
CLIP_SCALE = 50.0
"""Brings the cosines of CLIP's patches to the scale of those scores."""
FEW_HANDS = 0.03
"""As a share of the frame."""
MAP_SIDE = 7
MAP_CELLS = MAP_SIDE**2
ABOVE_THE_HANDS = 0.08
"""Arms come from below, so what is handled lies above the middle of the skin."""
ATTENTION_SHARPNESS = 2.0
RESTING_DEVIATION = 0.3
"""Patches count by how far they stand out as hand, and by a Gaussian of this width around the resting point."""
WHOLE_HAND = 0.02
"""The share of the frame from which attention follows the hands alone."""


def direction(embed: Callable[[Sequence[str]], Floats]) -> Floats:
    """The direction from other things to hands, in the space that `embed` takes texts to."""
    return embed(HANDS).mean(axis=0) - embed(OTHER_THINGS).mean(axis=0)


def closeness(points: Floats, deviation: float, patches: int) -> Floats:
    """For each point, the log of a Gaussian around it at every patch."""
    return -((centres(patches) - points[:, None]) ** 2).sum(axis=-1) / (2 * deviation**2)


def hand_maps(scores: Floats) -> Floats:
    """From each picture's patch scores, the share of each cell of a coarse grid that is hand."""
    side = isqrt(scores.shape[1])
    masks = (scores > IS_HAND).astype(np.float32).reshape(-1, side, side)
    small = (Image.fromarray(mask).resize((MAP_SIDE, MAP_SIDE), Image.Resampling.BOX) for mask in masks)
    return np.array([np.asarray(mask).ravel() for mask in small])


def attention(scores: Floats, resting_point: tuple[float, float]) -> Floats:
    """For each picture, the point that the hands work at. The less of a hand is seen, the nearer the resting point."""
    patches = scores.shape[1]
    resting = np.array([resting_point])
    standing_out = (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-6)
    weights = np.exp(ATTENTION_SHARPNESS * standing_out + closeness(resting, RESTING_DEVIATION, patches))
    at_hands = weights @ centres(patches) / weights.sum(axis=1, keepdims=True) - (0, ABOVE_THE_HANDS)
    seen = np.minimum(1, (scores > IS_HAND).mean(axis=1, keepdims=True) / WHOLE_HAND)
    return np.clip(seen * at_hands + (1 - seen) * resting, 0, 1)


def centres(patches: int) -> Floats:
    """The middle of each patch of a square grid, as fractions of the frame, row by row."""
    side = isqrt(patches)
    steps = (np.arange(side) + 0.5) / side
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
