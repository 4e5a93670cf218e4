"""Turning a decoded frame into the picture that a player shows: upright, in its true shape and standard colours."""

from dataclasses import dataclass

import av
import numpy as np
from PIL import Image

from grounding.video import colour

SQUARE_TOLERANCE = 0.01
"""Pixels this close to square count as square. Scaling a video to even sides leaves them a little off."""


@dataclass(frozen=True)
class Display:
    """How a video's frames are shown. Its first frame settles that, so a later one of another size is scaled to fit."""

    frame_size: tuple[int, int]
    """The width and height of a frame as it is decoded."""
    pixel_aspect: float
    """A pixel's width over its height."""
    transposes: bool
    mirrors: bool
    flips: bool
    """Every quarter turn and reflection is these three in turn: swap the axes, left and right, and top and bottom."""

    @classmethod
    def of(cls, stream: av.VideoStream, frame: av.VideoFrame) -> "Display":
        """As a stream and its first frame state it. A rotation is rounded to quarter turns."""
        aspect = float(stream.sample_aspect_ratio or 1)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # The matrix takes (x, y) to (ax + cy, bx + dy).
        (a, b), (c, d) = np.eye(2) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
        transposes = bool(abs(b) > abs(a))
        return cls(
            frame_size=(frame.width, frame.height),
            pixel_aspect=aspect if abs(aspect - 1) > SQUARE_TOLERANCE else 1.0,
            transposes=transposes,
            mirrors=bool((c if transposes else a) < 0),
            flips=bool((b if transposes else d) < 0),
        )

    @property
    def stored_size(self) -> tuple[int, int]:
        """The upright picture's width and height, counted in the file's own pixels."""
        return self._upright(*self.frame_size)

    @property
    def shown_size(self) -> tuple[int, int]:
        """The upright picture's width and height in square pixels."""
        return self._upright(*self._stretched(1.0))

    def picture(self, frame: av.VideoFrame, scale: float) -> Image.Image:
        """A frame as an RGB picture, `scale` times `shown_size`."""
        width, height = self._stretched(scale)
        interpolation = "AREA" if scale < 1 else None
        if colour.is_standard(frame):
            pixels = frame.reformat(width, height, "rgb24", interpolation=interpolation).to_ndarray()
        else:
            deep = frame.reformat(width, height, "rgb48le", interpolation=interpolation).to_ndarray()
            pixels = colour.to_standard(deep.astype(np.uint16, copy=False), frame.color_trc, frame.color_primaries)
        if self.transposes:
            pixels = pixels.swapaxes(0, 1)
        if self.mirrors:
            pixels = np.fliplr(pixels)
        if self.flips:
            pixels = np.flipud(pixels)
        return Image.fromarray(pixels)

    def _stretched(self, scale: float) -> tuple[int, int]:
        width, height = self.frame_size
        return max(1, round(width * self.pixel_aspect * scale)), max(1, round(height * scale))

    def _upright(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.transposes else (width, height)
