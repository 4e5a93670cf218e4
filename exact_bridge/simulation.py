"""Events from ordinary video, by the log-intensity threshold model. It has no noise and no refractory time."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from exact_bridge.events import Events, Size
from grounding.video.footage import Footage, open_footage
from kgtool_support.arrays import ranges
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from kgtool_support.progress import progress

DARKEST = 8.0
"""Added to grey levels, so that noise in the dark does not fire without end."""
TICKS = 2**16 - 1
"""Between two frames. 16-bit numbers sort in linear time."""
FRAMES_PER_WRITE = 64


def simulate(video: StrPath, out: StrPath, *, threshold: float = 0.2, width: int = 240) -> int:
    """Write a video's events as `.h5` or `.npz`, on the video's clock, and return their number."""
    footage, out = open_footage(video), Path(out)
    size = width, max(1, round(width * footage.size[1] / footage.size[0]))
    writers = {".h5": _write_hdf5, ".hdf5": _write_hdf5, ".npz": _write_npz}
    if out.suffix.lower() not in writers:
        raise KgtoolError(f"{out.name}: simulated events are written as .h5 or .npz.")
    if not footage.duration_s:
        raise KgtoolError(f"{video}: a still image makes no event.")
    return writers[out.suffix.lower()](simulated(footage, size, threshold), size, out)


def simulated(footage: Footage, size: Size, threshold: float) -> Iterator[Events]:
    """A pixel fires each time its log intensity, taken as linear between frames, moves by `threshold`."""
    times_us, frames = footage.frame_times_s * 1e6, np.arange(len(footage.frame_times_s))
    pictures = progress(footage.pictures(frames, min(size)), desc="Simulating", total=len(frames))
    levels = (
        np.log(np.asarray(picture.convert("L").resize(size, Image.Resampling.BOX), float).ravel() + DARKEST)
        for picture in pictures
    )
    before = next(levels)
    fired_at = before.copy()
    # One event marks time zero, since readers count a late first event as the start.
    yield Events(np.zeros(1, np.int64), np.zeros(1, np.uint16), np.zeros(1, np.uint16), np.zeros(1, bool), size)
    for frame, now in enumerate(levels):
        crossings = np.trunc((now - fired_at) / threshold).astype(int)
        firing = np.flatnonzero(crossings)
        which, nth = ranges(np.ones_like(firing), np.abs(crossings[firing]) + 1)
        pixel = firing[which]
        level = fired_at[pixel] + np.sign(crossings[pixel]) * nth * threshold
        share = np.clip((level - before[pixel]) / (now[pixel] - before[pixel] + 1e-12), 0, 1)
        order = np.argsort(ticks := (share * TICKS).astype(np.uint16), kind="stable")
        t_us = times_us[frame] + ticks[order] / TICKS * (times_us[frame + 1] - times_us[frame])
        y, x = np.divmod(pixel[order], size[0])
        yield Events(t_us.astype(np.int64), x.astype(np.uint16), y.astype(np.uint16), crossings[pixel[order]] > 0, size)
        fired_at, before = fired_at + crossings * threshold, now


def _columns(events: Events) -> dict[str, np.ndarray]:
    return {"t": events.t_us, "x": events.x, "y": events.y, "p": events.on.astype(np.uint8)}


def _write_npz(pieces: Iterator[Events], size: Size, out: Path) -> int:
    events = Events.joined(list(pieces), size)
    with out.open("wb") as file:
        np.savez_compressed(file, width=size[0], height=size[1], **_columns(events))  # type: ignore[arg-type]
    return len(events)


def _write_hdf5(pieces: Iterator[Events], size: Size, out: Path) -> int:
    import h5py

    with h5py.File(out, "w") as file:
        file.attrs.update(width=size[0], height=size[1])
        for name, empty in _columns(Events.joined([], size)).items():
            file.create_dataset(
                f"events/{name}", data=empty, maxshape=(None,), chunks=(1 << 16,), compression="lzf", shuffle=True
            )
        stored = dict(file["events"])
        while some := list(islice(pieces, FRAMES_PER_WRITE)):
            written = len(stored["t"])
            for name, values in _columns(Events.joined(some, size)).items():
                stored[name].resize((written + len(values),))
                stored[name][written:] = values
        return len(stored["t"])
