"""Write events as npz or HDF5, in a layout that `open_events` reads."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from exact_bridge.events import Events, Size

PIECES_PER_WRITE = 64
HDF5_CHUNK_EVENTS = 1 << 16


def write_npz(pieces: Iterator[Events], size: Size, out: Path) -> int:
    """Write the events, all of which are held in memory at once, and return their number."""
    events = Events.joined(list(pieces), size)
    width, height = size
    with out.open("wb") as file:
        np.savez_compressed(file, width=width, height=height, **_named_arrays(events))
    return len(events)


def write_hdf5(pieces: Iterator[Events], size: Size, out: Path) -> int:
    """Write the events a few pieces at a time, and return their number."""
    import h5py

    width, height = size
    with h5py.File(out, "w") as file:
        file.attrs.update(width=width, height=height)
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
        while batch := list(islice(pieces, PIECES_PER_WRITE)):
            events = Events.joined(batch, size)
            for name, values in _named_arrays(events).items():
                datasets[name].resize((written + len(events),))
                datasets[name][written:] = values
            written += len(events)
    return written


WRITERS = {".h5": write_hdf5, ".hdf5": write_hdf5, ".npz": write_npz}


def _named_arrays(events: Events) -> dict[str, Any]:
    return {"t": events.t_us, "x": events.x, "y": events.y, "p": events.on.astype(np.uint8)}
