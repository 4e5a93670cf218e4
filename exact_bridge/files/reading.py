"""Open any event recording: it is checked once from end to end, and then read in pieces."""

import shlex
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from exact_bridge.events import Events, Size
from exact_bridge.files.aedat import decode_aedat
from exact_bridge.files.array_files import decode_hdf5, decode_npz
from exact_bridge.files.decoding import MAX_SIDE_PX, SENSORS, AmbiguousFileError, Decoded, Piece
from exact_bridge.files.formats import Chip, EventOptions, TimeUnit
from exact_bridge.files.prophesee import decode_dat, decode_raw
from exact_bridge.files.text_files import decode_text
from exact_bridge.files.time_units import MICROSECONDS
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file

DECODERS = {
    ".aedat": decode_aedat,
    ".aedat4": decode_aedat,
    ".raw": decode_raw,
    ".dat": decode_dat,
    ".h5": decode_hdf5,
    ".hdf5": decode_hdf5,
    ".npz": decode_npz,
}
"""A file with any other suffix is read as text."""
DECODING_ERRORS = (
    ValueError,
    TypeError,
    OverflowError,
    RuntimeError,
    OSError,
    EOFError,
    zipfile.BadZipFile,
    zlib.error,
)
MAX_DISORDER_US = 100_000
"""Cameras let events overtake each other by a little. More than this is a broken clock, or the wrong column."""
MAX_TIME_US = 1 << 62
"""Beyond this, the difference of two times would not fit in 64 bits."""


@dataclass(frozen=True)
class EventFile:
    """A recording that `open_events` has checked. It holds no events: each method reads the file again.

    Its times count from its first event, as a video's do from its first frame, unless the file states its start.
    """

    path: Path
    options: EventOptions
    size: Size
    """The sensor's size or, if the file does not state it, the smallest that holds every event."""
    events: int
    on_events: int
    start_us: int
    """The camera's clock at the recording's time zero."""
    duration_s: float

    def pieces(self) -> Iterator[Events]:
        """Yield the events in time order, in pieces that fit in memory. No piece is empty."""
        decoded = _decode(self.path, self.options)
        zero_us = self.start_us - (decoded.start_us or 0)
        for t_us, x, y, on in decoded.pieces:
            yield Events(t_us - zero_us, x, y, on, self.size)

    def read(self) -> Events:
        """Return all of the events at once."""
        return Events.joined(list(self.pieces()), self.size)

    def clips(self, bounds: Sequence[Sequence[float]]) -> Iterator[tuple[int, Events]]:
        """Yield the index and the events of each start and end in `bounds`, earliest start first.

        Times are in seconds. Stretches may overlap, or be empty. Only the pieces that are still needed stay in memory.
        """
        pieces = self.pieces()
        held: list[Events] = []
        for index in sorted(range(len(bounds)), key=lambda index: bounds[index][0]):
            start_s, end_s = bounds[index]
            while not held or held[-1].t_us[-1] < end_s * 1e6:
                held = [piece for piece in held if piece.t_us[-1] >= start_s * 1e6]
                next_piece = next(pieces, None)
                if next_piece is None:
                    break
                held.append(next_piece)
            yield index, Events.joined([piece.between(start_s, end_s) for piece in held], self.size)


def open_events(
    path: StrPath, *, chip: Chip | None = None, columns: str | None = None, time_unit: TimeUnit | None = None
) -> EventFile:
    """Check and count every event of a recording, whose suffix gives its format. `EventOptions` explains the options.

    Raises `KgtoolError` if the file is missing, is damaged, holds no event, needs an option to be understood, or needs
    a package that is not installed.
    """
    path = input_file(path)
    if chip and chip not in SENSORS:
        raise KgtoolError(f"The chip {chip!r} is none of {', '.join(SENSORS)}.")
    if time_unit and time_unit not in MICROSECONDS:
        raise KgtoolError(f"The time unit {time_unit!r} is none of {', '.join(MICROSECONDS)}.")
    options = EventOptions(chip, columns, time_unit)
    stated_size, pieces, stated_start_us = _decode(path, options)
    count = on_count = width = height = last_us = 0
    first_us = None
    for t_us, x, y, on in pieces:
        count += len(t_us)
        on_count += int(on.sum())
        width = max(width, int(x.max()) + 1)
        height = max(height, int(y.max()) + 1)
        if first_us is None:
            first_us = int(t_us[0])
        last_us = int(t_us[-1])
    if first_us is None:
        raise KgtoolError(f"{path}: it holds no event.")
    zero_us = first_us if stated_start_us is None else min(0, first_us)
    return EventFile(
        path=path,
        options=options,
        size=stated_size or (width, height),
        events=count,
        on_events=on_count,
        start_us=(stated_start_us or 0) + zero_us,
        duration_s=(last_us + 1 - zero_us) / 1e6,
    )


def _decode(path: Path, options: EventOptions) -> Decoded:
    """Decode a file of any format. Its pieces are checked as they are read, and have the types of `Events`."""
    decoder = DECODERS.get(path.suffix.lower(), decode_text)
    with _explaining_errors(path):
        size, pieces, start_us = decoder(path, options)
        if options.chip:
            size = SENSORS[options.chip]
        if size and not all(0 < side <= MAX_SIDE_PX for side in size):
            raise ValueError(f"its sensor is {size[0]}x{size[1]}, past the limit of {MAX_SIDE_PX} pixels a side")
    return Decoded(size, _checked_pieces(path, pieces, size or (MAX_SIDE_PX, MAX_SIDE_PX)), start_us)


def _checked_pieces(path: Path, pieces: Iterator[Piece], size: Size) -> Iterator[Piece]:
    latest_us = np.iinfo(np.int64).min
    count = 0
    with _explaining_errors(path):
        for piece in pieces:
            if not len(piece.t_us):
                continue
            _check_complete(piece, count)
            _check_values(piece, size)
            count += len(piece.t_us)
            t_us = _ordered_times(piece.t_us, latest_us)
            latest_us = t_us[-1]
            yield Piece(t_us, piece.x.astype(np.uint16), piece.y.astype(np.uint16), piece.polarity > 0)


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    """Turn whatever a decoder or its library raises into a `KgtoolError` that names the file."""
    try:
        yield
    except ImportError as error:
        raise KgtoolError(
            f"{path}: reading it needs {error.name}. In kgtool's folder, run pip install '.[events]'."
        ) from None
    except AmbiguousFileError as error:
        convert = f"kgtool events convert {shlex.quote(path.name)} {error.option} VALUE --out FILE.h5"
        raise KgtoolError(
            f"{path}: its events cannot be read: {error}. Give {error.option} ({error.values}) to `events info` or "
            f"`events frames`. For other commands, save a copy that needs no option: {convert}"
        ) from None
    except DECODING_ERRORS as error:
        raise KgtoolError(f"{path}: its events cannot be read: {error}.") from None


def _check_complete(piece: Piece, events_before: int) -> None:
    for name, column in zip("txyp", piece, strict=True):
        if column.dtype.kind == "f" and not np.isfinite(column).all():
            raise ValueError(f"event {events_before + int(np.isfinite(column).argmin()) + 1:,} has no {name}")


def _check_values(piece: Piece, size: Size) -> None:
    if max(-float(piece.t_us.min()), float(piece.t_us.max())) >= MAX_TIME_US:
        raise ValueError("its times are too large for any clock")
    width, height = size
    _check_coordinates("x", piece.x, width)
    _check_coordinates("y", piece.y, height)
    lowest, highest = piece.polarity.min(), piece.polarity.max()
    if lowest < -1 or highest > 1:
        raise ValueError(f"polarity runs from {lowest} to {highest}, not 0 and 1 or -1 and 1")


def _check_coordinates(axis: str, values: np.ndarray, side: int) -> None:
    lowest, highest = values.min(), values.max()
    has_fractions = values.dtype.kind == "f" and (values % 1).any()
    if lowest < 0 or highest >= side or has_fractions:
        raise ValueError(f"{axis} runs from {lowest} to {highest}, outside the sensor's {side} whole pixels")


def _ordered_times(t_us: np.ndarray, latest_us: int) -> np.ndarray:
    """Return whole microseconds that never fall: an event that was overtaken gets the latest time before it."""
    if t_us.dtype.kind == "f":
        t_us = np.rint(t_us)
    t_us = t_us.astype(np.int64)
    ordered = np.maximum(np.maximum.accumulate(t_us), latest_us)
    behind_us = int((ordered - t_us).max())
    if behind_us > MAX_DISORDER_US:
        raise ValueError(f"its clock goes back by {behind_us / 1e6:g} s")
    return ordered
