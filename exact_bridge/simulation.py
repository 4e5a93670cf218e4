"""Simulate events from ordinary video, by the log-intensity threshold model, with no noise and no refractory time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from exact_bridge.events import Events, Size
from exact_bridge.files.writing import writer_for
from grounding.video.footage import Footage, open_footage
from kgtool_support.arrays import Floats, ranges
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from kgtool_support.progress import progress

DARK_OFFSET = 8.0
"""This is added to grey levels, so that noise in the dark does not fire without end."""
TICKS = 2**16 - 1
"""The time between two frames is divided into this many steps, because 16-bit numbers sort in linear time."""


def simulate(video: StrPath, out: StrPath, *, threshold: float = 0.2, width: int = 240) -> int:
    """Write a video's events as `.h5` or `.npz`, on the video's clock, and return their number.

    `threshold` is the change of log intensity that fires an event. The sensor is `width` pixels wide, and has the
    video's shape. Raises `KgtoolError` for a still image, or if `out` has another suffix.
    """
    footage = open_footage(video)
    out = Path(out)
    write = writer_for(out)
    if not footage.duration_s:
        raise KgtoolError(f"{video}: a still image makes no event.")
    video_width, video_height = footage.shown_size
    size = width, max(1, round(width * video_height / video_width))
    return write(simulated(footage, size, threshold), size, out, 0)


def simulated(footage: Footage, size: Size, threshold: float) -> Iterator[Events]:
    """Yield one event that marks time zero, and then the events between each frame and the next.

    A pixel fires each time its log intensity, taken as linear between frames, moves by `threshold`.
    """
    times_us = footage.frame_times_s * 1e6
    intensities = _log_intensities(footage, size)
    before = next(intensities)
    last_fired_level = before.copy()
    yield Events.zeros(1, size)  # Even a video in which nothing moves then gives a recording that can be read.
    for frame, after in enumerate(intensities):
        crossings = np.trunc((after - last_fired_level) / threshold).astype(int)

        # A pixel that crosses n levels fires n events. From here on, each array has an entry for each event.
        firing = np.flatnonzero(crossings)
        firing_index, nth_crossing = ranges(np.ones_like(firing), np.abs(crossings[firing]) + 1)
        pixel = firing[firing_index]
        level = last_fired_level[pixel] + np.sign(crossings[pixel]) * nth_crossing * threshold
        elapsed_share = np.clip((level - before[pixel]) / (after[pixel] - before[pixel] + 1e-12), 0, 1)

        ticks = (elapsed_share * TICKS).astype(np.uint16)
        order = np.argsort(ticks, kind="stable")
        ticks, pixel = ticks[order], pixel[order]
        t_us = times_us[frame] + ticks / TICKS * (times_us[frame + 1] - times_us[frame])
        y, x = np.divmod(pixel, size[0])
        yield Events(t_us.astype(np.int64), x.astype(np.uint16), y.astype(np.uint16), crossings[pixel] > 0, size)

        last_fired_level += crossings * threshold
        before = after


def _log_intensities(footage: Footage, size: Size) -> Iterator[Floats]:
    """Yield each frame at the sensor's size, flattened row by row."""
    frames = np.arange(len(footage.frame_times_s))
    for picture in progress(footage.pictures(frames, min(size)), desc="Simulating", total=len(frames)):
        grey = picture.convert("L").resize(size, Image.Resampling.BOX)
        yield np.log(np.asarray(grey, float).ravel() + DARK_OFFSET)
