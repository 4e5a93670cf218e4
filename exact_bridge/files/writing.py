"""Write events as npz or HDF5, in a layout that `open_events` reads.

Times are saved as microseconds from the recording's start, and the camera's clock at that start as `t_offset`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from exact_bridge.events import Events, Size
from exact_bridge.files.decoding import PIECE_EVENTS
from exact_bridge.files.reading import EventFile
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath

HDF5_CHUNK_EVENTS = 1 << 16
LATEST_KEPT_START_US = 24 * 3600 * 10**6
"""A clock that gives the date would make a recording decades long, and nearly all of it empty."""

Writer = Callable[[Iterator[Events], Size, Path, int], int]
"""It takes the events, the sensor's size, the file and the start on the camera's clock, and returns the count."""


def writer_for(out: Path) -> Writer:
    """Return the writer for a file's suffix. Raises `KgtoolError` unless that is `.h5`, `.hdf5` or `.npz`."""
    writers = {".h5": _write_hdf5, ".hdf5": _write_hdf5, ".npz": _write_npz}
    if out.suffix.lower() not in writers:
        raise KgtoolError(f"Events are written as .h5 or .npz, not as {out.suffix or 'a file with no suffix'}.")
    return writers[out.suffix.lower()]


def save_events(recording: EventFile, out: StrPath, *, keep_clock: bool = False) -> int:
    """Write a recording as `.h5` or `.npz`, which is then read alike with no options, and return its number of events.

    With `keep_clock`, the copy's time zero is that of the camera's clock, and not the recording's first event.
    """
    out = Path(out)
    write = writer_for(out)
    if not keep_clock:
        return write(recording.pieces(), recording.size, out, recording.start_us)
    if not 0 <= recording.start_us <= LATEST_KEPT_START_US:
        start = f"{recording.start_us / 1e6:,.3f} s"
        raise KgtoolError(
            f"{recording.path}: its clock starts at {start}, not within a day of zero. Drop --keep-clock."
        )
    return write(replace(recording, start_us=0).pieces(), recording.size, out, 0)


def _write_npz(pieces: Iterator[Events], size: Size, out: Path, start_us: int) -> int:
    """Write the events, all of which are held in memory at once, and return their number."""
    events = Events.joined(list(pieces), size)
    width, height = size
    with out.open("wb") as file:
        np.savez_compressed(file, width=width, height=height, t_offset=start_us, **_named_arrays(events))
    return len(events)


def _write_hdf5(pieces: Iterator[Events], size: Size, out: Path, start_us: int) -> int:
    """Write the events a few pieces at a time, and return their number."""
    try:
        import h5py
    except ImportError:
        raise KgtoolError("Writing HDF5 needs h5py. In kgtool's folder, run pip install '.[events]'.") from None

    width, height = size
    with h5py.File(out, "w") as file:
        file.attrs.update(width=width, height=height)
        file["t_offset"] = start_us
        for name, empty in _named_arrays(Events.zeros(0, size)).items():
            file.create_dataset(
                f"events/{name}",
                data=empty,
                maxshape=(None,),
                chunks=(HDF5_CHUNK_EVENTS,),
                compression="lzf",
                shuffle=True,
            )
        datasets = dict(file["events"])
        written = 0
        for events in _gathered(pieces, size):
            for name, values in _named_arrays(events).items():
                datasets[name].resize((written + len(events),))
                datasets[name][written:] = values
            written += len(events)
    return written


def _gathered(pieces: Iterator[Events], size: Size) -> Iterator[Events]:
    """Join small pieces into large ones, since each write compresses its last chunk again."""
    held: list[Events] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += len(piece)
        if count >= PIECE_EVENTS:
            yield Events.joined(held, size)
            held, count = [], 0
    yield Events.joined(held, size)


def _named_arrays(events: Events) -> dict[str, Any]:
    return {"t": events.t_us, "x": events.x, "y": events.y, "p": events.on.astype(np.uint8)}
