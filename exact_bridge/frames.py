"""A clip of events cut into frames, and the ways of showing those frames to a model or a person."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np
from PIL import Image, ImageDraw

from exact_bridge.events import Events
from exact_bridge.motion import motion_maps
from kgtool_support.arrays import Floats, Ints

COLOURS = np.array([(255, 255, 255), (0, 0, 255), (255, 0, 0), (0, 0, 0)], np.uint8)
"""A pixel is white if it had no event, blue for OFF events, red for ON events, and black for both."""

JITTER_TRIM = 0.15
"""Jitter drops up to this share of a clip's events from each end."""
JITTER_WARP = 0.08
"""The standard deviation of the noise in the matrix that leans and stretches a clip."""
JITTER_SHIFT = 0.05
"""The standard deviation of each of a jittered clip's margins."""

BOX_SAMPLE_EVENTS = 50_000
"""The active box is estimated from at most this many events."""
BOX_PERCENTILES = (0.5, 99.5)
"""The outermost events are left out of the active box, so that noise does not widen it."""
BOX_PADDING = 1.05
MIN_BOX_SHARE = 0.25
"""The active box spans at least this share of the sensor's shorter side."""

BORDER_PX = 2
CAPTION_PX = 18


@dataclass(frozen=True, eq=False)
class Frames:
    """A clip's events with the `cuts` between its frames, as `Framing.cuts` gives them. A frame may be empty."""

    events: Events
    cuts: Ints
    margins: tuple[float, ...] = (0, 0, 0, 0)
    """These move the left, top, right and bottom of the motion maps' box, each by a share of its size."""

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def pictures(self, *, cropped: bool = True) -> list[Image.Image]:
        """Draw each frame in `COLOURS`, cropped to where the clip's events are unless `cropped` is false."""
        width, height = self.events.size
        box = self._active_box() if cropped else (0, 0, width, height)
        pictures = []
        for start, stop in pairwise(self.cuts):
            frame = self.events[start:stop]
            fired = np.zeros((2, height, width), np.uint8)
            fired[frame.on.astype(np.uint8), frame.y, frame.x] = 1
            off, on = fired
            pictures.append(Image.fromarray(COLOURS[off + 2 * on]).crop(box))
        return pictures

    def motion(self) -> Floats:
        """Return each frame's motion maps, a row each, over the part of the sensor where the clip's events are."""
        left, top, right, bottom = box = self._active_box()
        width, height = right - left, bottom - top
        shifts = np.array([width, height, width, height]) * self.margins
        return motion_maps(self.events, self.cuts, np.array(box) + shifts)

    def jittered(self, rng: np.random.Generator) -> "Frames":
        """Return a variant to train on: as many frames, of a clip that is trimmed, leant, stretched and shifted."""
        head_share, tail_share = rng.uniform(0, JITTER_TRIM, 2)
        count = len(self.events)
        trimmed = self.events[int(count * head_share) : int(count * (1 - tail_share))]
        warp = np.eye(2) + rng.normal(0, JITTER_WARP, (2, 2))
        return Frames(
            events=_warped(trimmed, warp),
            cuts=(self.cuts * len(trimmed) / max(1, count)).round().astype(int),
            margins=tuple(rng.normal(0, JITTER_SHIFT, 4)),
        )

    def contact_sheet(self, *, columns: int = 4, side_px: int = 256) -> Image.Image:
        """Draw the uncropped frames in a grid, each `side_px` on its longer side and captioned with its times."""
        width, height = (round(side * side_px / max(self.events.size)) for side in self.events.size)
        cell_width = width + 2 * BORDER_PX
        cell_height = height + 2 * BORDER_PX + CAPTION_PX
        sheet_size = min(columns, len(self)) * cell_width, ceil(len(self) / columns) * cell_height
        sheet = Image.new("RGB", sheet_size, "#ddd")
        for index, (picture, frame) in enumerate(zip(self.pictures(cropped=False), self.to_rows(), strict=True)):
            row, column = divmod(index, columns)
            left = column * cell_width + BORDER_PX
            top = row * cell_height + BORDER_PX
            sheet.paste(picture.resize((width, height), Image.Resampling.BOX), (left, top))
            caption = f"{frame['start_s']:.3f} to {frame['end_s']:.3f} s, {frame['events']:,} events"
            ImageDraw.Draw(sheet).text((left, top + height + BORDER_PX), caption, "black", font_size=12)
        return sheet

    def to_rows(self) -> list[dict[str, float]]:
        """Return each frame's index, times and number of events.

        A frame ends where the next one starts, and the last one at its last event. An empty clip's times are 0.
        """
        end_us = self.events.t_us[-1] if len(self.events) else 0
        times_s = (np.append(self.events.t_us, end_us)[self.cuts] / 1e6).tolist()
        return [
            {"frame": index, "start_s": times_s[index], "end_s": times_s[index + 1], "events": count}
            for index, count in enumerate(np.diff(self.cuts).tolist())
        ]

    def _active_box(self) -> tuple[int, int, int, int]:
        """Return the left, top, right and bottom of a box around the events, as square as the sensor allows."""
        events = self.events
        if not len(events):
            return 0, 0, *events.size
        sensor = np.array(events.size)
        step = 1 + len(events) // BOX_SAMPLE_EVENTS
        low, high = np.percentile([events.x[::step], events.y[::step]], BOX_PERCENTILES, axis=1)
        square_side = max(BOX_PADDING * (high - low).max() + 1, MIN_BOX_SHARE * sensor.min())
        sides = np.minimum(square_side, sensor).round().astype(int)
        left, top = np.clip((low + high - sides) / 2, 0, sensor - sides).round().astype(int).tolist()
        width, height = sides.tolist()
        return left, top, left + width, top + height


def _warped(events: Events, matrix: Floats) -> Events:
    """Apply a 2x2 matrix about the sensor's centre. Events that would leave the sensor stay on its edge."""
    sensor = np.array(events.size)[:, None]
    centre = sensor / 2
    points = matrix @ (np.stack([events.x, events.y]) - centre) + centre
    x, y = np.clip(points, 0, sensor - 1).astype(np.uint16)
    return replace(events, x=x, y=y)
