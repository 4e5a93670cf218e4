"""Open any event recording: checked once from end to end, then read in pieces."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from exact_bridge.events import Columns, Events, Size
from exact_bridge.files import array_files, camera_files
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file

DECODERS = {
    ".aedat": camera_files.aedat, ".aedat4": camera_files.aedat, ".raw": camera_files.raw, ".dat": camera_files.dat,
    ".h5": array_files.hdf5, ".hdf5": array_files.hdf5, ".npz": array_files.npz,
}  # fmt: skip
MAX_SIDE_PX = 4096
MAX_DISORDER_US = 100_000
"""Cameras let events overtake each other by a little. More than this is a broken clock, or the wrong column."""
OWN_CLOCK_US = 1_000_000
"""Times that start later than this are the camera's uptime or the date, and are counted from the first event."""


@dataclass(frozen=True)
class EventFile:
    """Where a file does not state its sensor's size, `size` is the smallest that holds every event."""

    path: Path
    size: Size
    events: int
    on_events: int
    start_us: int
    """The file's own time at the recording's start."""
    duration_s: float

    def pieces(self) -> Iterator[Events]:
        for _, (t, x, y, on) in _checked(self.path):
            yield Events(t - self.start_us, x, y, on, self.size)

    def read(self) -> Events:
        return Events.joined(list(self.pieces()), self.size)

    def clips(self, bounds: Sequence[Sequence[float]]) -> Iterator[tuple[int, Events]]:
        """The number and events of each stretch, given in seconds: earliest first, holding no more than it must."""
        pieces, held = self.pieces(), list[Events]()
        for number in sorted(range(len(bounds)), key=lambda number: bounds[number][0]):
            start_s, end_s = bounds[number]
            while not held or held[-1].t_us[-1] < end_s * 1e6:
                held = [piece for piece in held if piece.t_us[-1] >= start_s * 1e6]
                if (piece := next(pieces, None)) is None:
                    break
                held.append(piece)
            yield number, Events.joined([piece.between(start_s, end_s) for piece in held], self.size)


def open_events(path: StrPath) -> EventFile:
    path, count, on_count, extent, first_us, last_us, stated = input_file(path), 0, 0, (0, 0), None, 0, None
    for stated, (t, x, y, on) in _checked(path):  # noqa: B007
        count, on_count = count + len(t), on_count + int(on.sum())
        extent = max(extent[0], int(x.max()) + 1), max(extent[1], int(y.max()) + 1)
        first_us, last_us = int(t[0]) if first_us is None else first_us, int(t[-1])
    if first_us is None:
        raise KgtoolError(f"{path}: it holds no event.")
    start_us = 0 if 0 <= first_us < OWN_CLOCK_US else first_us
    return EventFile(path, stated or extent, count, on_count, start_us, (last_us + 1 - start_us) / 1e6)


def _checked(path: Path) -> Iterator[tuple[Size | None, Columns]]:
    """A file's pieces with its stated size. Whatever is wrong with it is raised from here."""
    try:
        size, pieces = DECODERS.get(path.suffix.lower(), array_files.text)(path)
        if size and not 0 < min(size) <= max(size) <= MAX_SIDE_PX:
            raise ValueError(f"its sensor is {size[0]}x{size[1]}, past the limit of {MAX_SIDE_PX} pixels a side")
        latest = np.iinfo(np.int64).min
        for piece in pieces:
            if len(piece[0]):
                columns = _valid(piece, size, latest)
                latest = columns[0][-1]
                yield size, columns
    except ImportError as error:
        raise KgtoolError(
            f"{path}: reading it needs {error.name}. In kgtool's folder, run pip install '.[events]'."
        ) from None
    except (ValueError, TypeError, RuntimeError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise KgtoolError(f"{path}: its events cannot be read: {error}.") from None


def _valid(piece: Columns, size: Size | None, latest_us: int) -> Columns:
    t, x, y, polarity = piece
    if not all(np.isfinite(column).all() for column in piece):
        raise ValueError("an event lacks a value, as if the file were cut short")
    for name, values, side in zip("xy", (x, y), size or (MAX_SIDE_PX,) * 2, strict=True):
        if values.min() < 0 or values.max() >= side or (values.dtype.kind == "f" and (values % 1).any()):
            raise ValueError(
                f"{name} runs from {values.min()} to {values.max()}, outside the sensor's {side} whole pixels"
            )
    if polarity.min() < -1 or polarity.max() > 1:
        raise ValueError(f"polarity runs from {polarity.min()} to {polarity.max()}, not 0 and 1 or -1 and 1")
    t = (np.rint(t) if t.dtype.kind == "f" else t).astype(np.int64)
    ordered = np.maximum(np.maximum.accumulate(t), latest_us)
    if (behind := int((ordered - t).max())) > MAX_DISORDER_US:
        raise ValueError(f"its clock goes back by {behind / 1e6:g} s")
    return ordered, x.astype(np.uint16), y.astype(np.uint16), polarity > 0
