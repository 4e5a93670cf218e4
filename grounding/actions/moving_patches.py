"""Choosing the part of a clip that a video transformer needs to see."""

import numpy as np
from scipy.ndimage import uniform_filter

from kgtool_support.arrays import Ints

PATCH_PX = 16
OWN_CHANGE = 0.5
"""A patch counts by the change around it, since a held thing may be still, and by this share of its own change."""
CENTRE = (0.5, 0.55)
CENTRE_DEVIATION = 0.42
"""Hands work near the middle of the view, while a turning head changes its edges most. Both are shares of the frame."""


def moving_patches(frames: np.ndarray, count: int) -> Ints:
    """The `count` patches that change most over a clip of RGB frames, numbered row by row and in that order.

    V-JEPA 2 learned from clips with the same patches hidden in every frame, so it does well without the others. In a
    clip that does not change, the patches are those nearest the middle.
    """
    _, height, width, _ = frames.shape
    rows, columns = height // PATCH_PX, width // PATCH_PX
    change = np.abs(np.diff(frames.astype(np.int16), axis=0)).sum(axis=0, dtype=np.int16)
    change = change.reshape(rows, PATCH_PX, columns, -1).mean(axis=(1, 3)) + 1
    y, x = np.meshgrid((np.arange(rows) + 0.5) / rows, (np.arange(columns) + 0.5) / columns, indexing="ij")
    centrality = np.exp(-((x - CENTRE[0]) ** 2 + (y - CENTRE[1]) ** 2) / (2 * CENTRE_DEVIATION**2))
    scores = (uniform_filter(change, 3, mode="nearest") + OWN_CHANGE * change) * centrality
    return np.sort(np.argsort(-scores, axis=None, kind="stable")[:count])
