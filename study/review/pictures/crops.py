"""A small picture of what lies around each fixation, cut from the frame at its full resolution."""

import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from grounding.video.footage import Footage
from kgtool_support.errors import KgtoolError
from study.coding.corrections.looks import Fixated
from study.review.pictures.thumbnails import small_jpeg

CROP_SHARE = 0.25
"""Of the frame's short side. On a tracker's scene camera that is about 15 degrees, which shows a jar and its place."""
MAX_CROP_PX = 256
"""Twice the size at which the grid shows a crop, for dense screens."""
MOST_CACHED = 10_000
"""They take about 100 MB."""


class Crops:
    """Cuts crops, and keeps the latest. It is thread-safe, and decodes for one caller at a time."""

    def __init__(self) -> None:
        self._cache: dict[tuple[object, ...], str] = {}
        self._lock = threading.Lock()

    def of(self, footage: Footage, fixations: Sequence[Fixated]) -> list[str | None]:
        """Return a JPEG in base64 for each fixation, or None if its frame cannot be decoded.

        It is of the fixation's middle frame, with the point at its centre, so it is black beyond the frame's edge.
        """
        frames = footage.frames_at(np.array([(fixation.start_s + fixation.end_s) / 2 for fixation in fixations]))
        places = [(frame, fixation.x, fixation.y) for frame, fixation in zip(frames.tolist(), fixations, strict=True)]
        with self._lock:
            missing = sorted({place for place in places if (footage.path, *place) not in self._cache})
            with suppress(KgtoolError, OSError):
                pictures = footage.pictures(np.array([frame for frame, _, _ in missing])) if missing else []
                for (frame, x, y), picture in zip(missing, pictures, strict=True):
                    self._cache[footage.path, frame, x, y] = small_jpeg(_around(picture, x, y), MAX_CROP_PX)
            crops = [self._cache.get((footage.path, *place)) for place in places]
            while len(self._cache) > MOST_CACHED:
                del self._cache[next(iter(self._cache))]
        return crops


def _around(picture: Image.Image, x: float, y: float) -> Image.Image:
    side = max(1, round(CROP_SHARE * min(picture.size)))
    left, top = round(x * picture.width - side / 2), round(y * picture.height - side / 2)
    return picture.crop((left, top, left + side, top + side))
