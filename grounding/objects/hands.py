"""Where the hands are, from the image encoder's own patches: an estimate of attention, and a sign of grasping."""

from collections.abc import Callable, Sequence
from math import isqrt

import numpy as np
from PIL import Image

from kgtool_support.arrays import Floats

HANDS = ("a hand", "a human hand and fingers")
OTHER_THINGS = ("a table", "a wall", "an object")
IS_HAND = 2.0
"""Patch scores are near 0 on other things and 3 to 5 on hands and arms."""
FEW_HANDS = 0.03
"""As a share of the frame."""
MAP_SIDE = 7
MAP_CELLS = MAP_SIDE**2
ABOVE_THE_HANDS = 0.08
"""Arms come from below, so what is handled lies above the middle of the skin."""


def direction(embed: Callable[[Sequence[str]], Floats]) -> Floats:
    return embed(HANDS).mean(axis=0) - embed(OTHER_THINGS).mean(axis=0)


def closeness(points: Floats, deviation: float, patches: int) -> Floats:
    """For each point, the log of a Gaussian around it at every patch."""
    return -((_centres(patches) - points[:, None]) ** 2).sum(axis=-1) / (2 * deviation**2)


def hand_maps(scores: Floats) -> Floats:
    """The share of each cell of a coarse grid that is hand."""
    side = isqrt(scores.shape[1])
    masks = (scores > IS_HAND).astype(np.float32).reshape(-1, side, side)
    small = (Image.fromarray(mask).resize((MAP_SIDE,) * 2, Image.Resampling.BOX) for mask in masks)
    return np.array([np.asarray(mask).ravel() for mask in small])


def attention(scores: Floats, resting_point: tuple[float, float]) -> Floats:
    """The point that the hands work at; the resting point, as far as no hand is seen."""
    resting = np.array([resting_point])
    standing_out = (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-6)
    weights = np.exp(2 * standing_out + closeness(resting, 0.3, scores.shape[1]))
    at_hands = weights @ _centres(scores.shape[1]) / weights.sum(axis=1, keepdims=True) - (0, ABOVE_THE_HANDS)
    seen = np.minimum(1, (scores > IS_HAND).mean(axis=1, keepdims=True) / 0.02)
    return np.clip(seen * at_hands + (1 - seen) * resting, 0, 1)


def idle_odds(area: Floats, usual: float) -> Floats:
    """Log-odds that nothing is being done: hands that are usually in view have left it.

    A recording with hardly any hands, such as one of looking alone, is never idle.
    """
    return np.clip(6 * (0.25 - area / usual), -3, 3) if usual > FEW_HANDS else np.full(len(area), -3.0)


def _centres(patches: int) -> Floats:
    steps = (np.arange(side := isqrt(patches)) + 0.5) / side
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
