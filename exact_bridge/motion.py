"""Motion maps: coarse grids that show where a frame's events are, and which way they move.

They are kgtool's addition to ExACT. Binary pictures lose both facts, and an encoder that was trained on photographs
would not see them.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter

from exact_bridge.events import Events
from kgtool_support.arrays import Floats, Ints

GRID = 32
"""Events are counted on a grid with this many cells a side, which is then pooled to the two sizes below."""
DENSITY_GRID = 16
FLOW_GRID = 8
DENSITY_FEATURES = DENSITY_GRID**2
FLOW_FEATURES = 4 * FLOW_GRID**2
"""There is a grid for each of four directions: down, right, up and left."""
MOTION_FEATURES = DENSITY_FEATURES + FLOW_FEATURES
SLICES = 3
"""Each frame is cut into this many slices in time. The flow comes from the change between them."""
DENSITY_BLUR_CELLS = 1.2
FLOW_BLUR_CELLS = 2


def motion_maps(events: Events, cuts: Ints, box: Floats) -> Floats:
    """Return a row of `MOTION_FEATURES` numbers for each frame: its density, then its flow.

    The grids cover `box`, given as left, top, right and bottom. An event outside it counts for the nearest cell.
    """
    density = _slice_densities(_cells(events, box), cuts)
    blocks = _pooled(density.mean(axis=1), DENSITY_GRID), np.sqrt(_pooled(_flow(density), FLOW_GRID))
    return np.hstack([block.reshape(len(density), -1) for block in blocks]).astype(np.float32)


def _cells(events: Events, box: Floats) -> Ints:
    """Return the cell of each event, numbered row by row."""
    left, top, right, bottom = box
    column = np.clip((events.x - left) * GRID / (right - left), 0, GRID - 1).astype(int)
    row = np.clip((events.y - top) * GRID / (bottom - top), 0, GRID - 1).astype(int)
    return row * GRID + column


def _slice_densities(cells: Ints, cuts: Ints) -> Floats:
    """Return frames by slices by rows by columns. Events that are spread evenly give 1 everywhere."""
    densities = []
    for start, stop in pairwise(cuts):
        for time_slice in np.array_split(cells[start:stop], SLICES):
            densities.append(np.bincount(time_slice, minlength=GRID**2) * GRID**2 / max(1, len(time_slice)))
    grids = np.sqrt(np.array(densities)).reshape(-1, SLICES, GRID, GRID)
    return gaussian_filter(grids, (0, 0, DENSITY_BLUR_CELLS, DENSITY_BLUR_CELLS))


def _flow(density: Floats) -> Floats:
    """Return frames by directions by rows by columns. As in optical flow, motion is minus change times slope."""
    between_slices = (density[:, 1:] + density[:, :-1]) / 2
    slopes = np.stack(np.gradient(between_slices, axis=(2, 3)), axis=1)
    change = np.diff(density, axis=1)[:, None]
    down_and_right = -(change * slopes).mean(axis=2)
    directions = np.concatenate([down_and_right, -down_and_right], axis=1).clip(0)
    return gaussian_filter(directions, (0, 0, FLOW_BLUR_CELLS, FLOW_BLUR_CELLS))


def _pooled(grids: Floats, side: int) -> Floats:
    """Average the last two axes down to `side` cells each."""
    return grids.reshape(*grids.shape[:-2], side, GRID // side, side, GRID // side).mean(axis=(-3, -1))
