"""A clip of events as pictures for the encoder, and as coarse maps of where and which way things move."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from exact_bridge.events import Events
from kgtool_support.arrays import Floats, Ints

COLOURS = np.array([(255, 255, 255), (0, 0, 255), (255, 0, 0), (0, 0, 0)], np.uint8)
"""No event, OFF, ON, both."""
GRID, SLICES = 32, 3
MOTION_FEATURES = 512
TRIM, WARP, SHIFT = 0.15, 0.08, 0.05


@dataclass(frozen=True, eq=False)
class Frames:
    events: Events
    cuts: Ints
    margins: tuple[float, ...] = (0, 0, 0, 0)
    """Moves each side of the motion maps' box, by a share of its size."""

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def pictures(self, *, cropped: bool = True) -> list[Image.Image]:
        """Binary frames: of the part of the sensor where the clip's events are, or of all of it."""
        events, (width, height), pictures = self.events, self.events.size, []
        box = self._active_box() if cropped else (0, 0, width, height)
        for start, stop in pairwise(self.cuts):
            seen = np.zeros((2, height, width), np.uint8)
            seen[events.on[start:stop].astype(np.uint8), events.y[start:stop], events.x[start:stop]] = 1
            pictures.append(Image.fromarray(COLOURS[seen[0] + 2 * seen[1]]).crop(box))
        return pictures

    def jittered(self, rng: np.random.Generator) -> "Frames":
        """For training: as many frames, of a clip that is trimmed a little, and leans, shifts and stretches."""
        start, stop = (len(self.events) * np.abs([0, 1] - rng.uniform(0, TRIM, 2))).astype(int)
        events = self.events[start:stop]
        size = np.array(events.size)[:, None]
        points = (np.eye(2) + rng.normal(0, WARP, (2, 2))) @ (np.stack([events.x, events.y]) - size / 2) + size / 2
        x, y = np.clip(points, 0, size - 1).astype(np.uint16)
        cuts = (self.cuts * len(events) / max(1, len(self.events))).round().astype(int)
        return Frames(replace(events, x=x, y=y), cuts, tuple(rng.normal(0, SHIFT, 4)))

    def motion(self) -> Floats:
        """For each frame, the density of events on a 16x16 grid, and their flow in four directions on an 8x8 one.

        Binary pictures lose both, and an encoder that was trained on photographs would not see them.
        """
        events, box = self.events, np.array(self._active_box())
        left, top, right, bottom = box + np.tile(box[2:] - box[:2], 2) * self.margins
        column = np.clip((events.x - left) * GRID / (right - left), 0, GRID - 1).astype(int)
        cell = np.clip((events.y - top) * GRID / (bottom - top), 0, GRID - 1).astype(int) * GRID + column
        parts = [part for start, stop in pairwise(self.cuts) for part in np.array_split(cell[start:stop], SLICES)]
        maps = np.array([np.bincount(part, minlength=GRID**2) * GRID**2 / max(1, len(part)) for part in parts])
        maps = gaussian_filter(np.sqrt(maps).reshape(-1, SLICES, GRID, GRID), (0, 0, 1.2, 1.2))
        slopes = np.stack(np.gradient((maps[:, 1:] + maps[:, :-1]) / 2, axis=(2, 3)), axis=1)
        flow = -(np.diff(maps, axis=1)[:, None] * slopes).mean(axis=2)
        flow = gaussian_filter(np.concatenate([flow, -flow], axis=1).clip(0), (0, 0, 2, 2))
        blocks = _pooled(maps.mean(axis=1), 16), np.sqrt(_pooled(flow, 8))
        return np.hstack([block.reshape(len(self), -1) for block in blocks]).astype(np.float32)

    def contact_sheet(self, *, columns: int = 4, side_px: int = 256) -> Image.Image:
        width, height = (round(side * side_px / max(self.events.size)) for side in self.events.size)
        sheet = Image.new(
            "RGB", (min(columns, len(self)) * (width + 4), ceil(len(self) / columns) * (height + 22)), "#ddd"
        )
        for number, (picture, row) in enumerate(zip(self.pictures(cropped=False), self.to_rows(), strict=True)):
            left, top = number % columns * (width + 4) + 2, number // columns * (height + 22) + 2
            sheet.paste(picture.resize((width, height), Image.Resampling.BOX), (left, top))
            caption = f"{row['start_s']:.3f} to {row['end_s']:.3f} s, {row['events']:,} events"
            ImageDraw.Draw(sheet).text((left, top + height + 2), caption, "black", font_size=12)
        return sheet

    def to_rows(self) -> list[dict[str, float]]:
        times = np.append(self.events.t_us, self.events.t_us[-1:] if len(self.events) else 0)[self.cuts] / 1e6
        spans = zip(pairwise(times.tolist()), np.diff(self.cuts).tolist(), strict=True)
        return [
            {"frame": number, "start_s": start, "end_s": end, "events": count}
            for number, ((start, end), count) in enumerate(spans)
        ]

    def _active_box(self) -> tuple[int, int, int, int]:
        """Around all but a hundredth of the events: square, as far as the sensor allows."""
        events, size = self.events, np.array(self.events.size)
        if not len(events):
            return 0, 0, *self.events.size
        step = 1 + len(events) // 50_000
        low, high = np.percentile([events.x[::step], events.y[::step]], [0.5, 99.5], axis=1)
        sides = np.minimum(max(1.05 * (high - low).max() + 1, size.min() / 4), size).round().astype(int)
        corner = np.clip((low + high - sides) / 2, 0, size - sides).round().astype(int)
        (left, top), (width, height) = corner.tolist(), sides.tolist()
        return left, top, left + width, top + height


def _pooled(maps: Floats, side: int) -> Floats:
    return maps.reshape(*maps.shape[:-2], side, GRID // side, side, GRID // side).mean(axis=(-3, -1))
