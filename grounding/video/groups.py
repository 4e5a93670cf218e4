"""Decoding overlapping groups of frames in one pass."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from PIL import Image

from grounding.video.footage import Footage
from kgtool_support.arrays import Ints

Prepared = TypeVar("Prepared")


def frame_groups(
    footage: Footage, groups: Ints, short_side_px: int, prepare: Callable[[Image.Image], Prepared]
) -> Iterator[list[Prepared]]:
    """For each row of frame numbers, those frames after `prepare`, which is called once for each distinct frame.

    A frame is kept only until its last use, so memory stays small if the rows are roughly in time order.
    """
    last_use = {frame: number for number, group in enumerate(groups.tolist()) for frame in group}
    wanted = np.unique(groups).astype(np.int64)
    decoded = zip(wanted.tolist(), footage.pictures(wanted, short_side_px), strict=True)
    held: dict[int, Prepared] = {}
    for number, group in enumerate(groups.tolist()):
        while max(group) not in held:
            frame, picture = next(decoded)
            held[frame] = prepare(picture)
        yield [held[frame] for frame in group]
        held = {frame: prepared for frame, prepared in held.items() if last_use[frame] > number}
