"""What the decoders share.

A decoder is a function from a path and `EventOptions` to `Decoded`. If the file is bad, it raises a `ValueError` whose
message completes the sentence "its events cannot be read: ...". It may do so as late as when the last piece is read.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from exact_bridge.events import Size

PIECE_EVENTS = 1 << 20
"""Files are read this many events at a time, so that their length does not decide the memory used."""
MAX_SIDE_PX = 4096
MAX_HEADER_BYTES = 16 << 20
MAX_HEADER_LINE_BYTES = 1 << 16
HEADER_ENDS = ("#!end-header", "% end", "#end of ascii header")
CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1f]")
CLOCK_PERIOD_US = 1 << 32
SENSORS: dict[str, Size] = {
    "dvs128": (128, 128),
    "davis240": (240, 180),
    "davis346": (346, 260),
    "davis640": (640, 480),
    "genx320": (320, 320),
    "gen3": (640, 480),
    "gen4": (1280, 720),
    "imx636": (1280, 720),
}


class AmbiguousFileError(ValueError):
    """A file can be read in more than one way. `option`, given one of `values`, says which way is right."""

    def __init__(self, cause: str, *, option: str, values: str) -> None:
        super().__init__(cause)
        self.option = option
        self.values = values


class Piece(NamedTuple):
    """Consecutive events as a file holds them: unchecked, of any numeric type, and on the file's own clock."""

    t_us: np.ndarray
    x: np.ndarray
    y: np.ndarray
    polarity: np.ndarray


class Decoded(NamedTuple):
    """A file's events, read lazily, and what the file states of them."""

    size: Size | None
    """The sensor's size, or None if the file does not state it."""
    pieces: Iterator[Piece]
    start_us: int | None = None
    """If the file's times count from a start that it states, the camera's clock at that start."""


def read_header(path: Path, prefix: bytes) -> tuple[str, int]:
    """Return the opening lines that start with `prefix`, in lower case, and the offset of the data after them."""
    lines = []
    offset = 0
    with path.open("rb") as file:
        while True:
            line = file.readline(MAX_HEADER_LINE_BYTES)
            # The data may happen to begin with the prefix too, but it is not text.
            if not line.startswith(prefix) or CONTROL_CHARACTER.search(line):
                break
            lines.append(line.decode("latin-1").lower())
            offset += len(line)
            if offset > MAX_HEADER_BYTES:
                raise ValueError(f"its header is longer than {MAX_HEADER_BYTES >> 20} MB")
            if lines[-1].strip() in HEADER_ENDS:
                break
    return "".join(lines), offset


def named_sensor_size(text: str) -> Size | None:
    """Return the size of the first of `SENSORS` that the lower-case `text` names, or None."""
    return next((size for name, size in SENSORS.items() if name in text), None)


def size_in_text(text: str) -> Size | None:
    """Return the size that a lower-case header states as a geometry, or as a width and a height, or else None."""
    if geometry := re.search(r"geometry[ :]+(\d+)[x,](\d+)", text):
        return int(geometry[1]), int(geometry[2])
    width = re.search(r"\bwidth[ =:]+(\d+)", text)
    height = re.search(r"\bheight[ =:]+(\d+)", text)
    return (int(width[1]), int(height[1])) if width and height else None


def count_records(path: Path, offset: int, record_bytes: int) -> int:
    """Return the number of records from `offset` to the file's end. Raises `ValueError` if the last is cut short."""
    count, rest = divmod(path.stat().st_size - offset, record_bytes)
    if rest:
        raise ValueError("it is cut short in the middle of an event")
    return count


def record_pieces(path: Path, offset: int, record: np.dtype, *, events_each: int = 1) -> Iterator[np.ndarray]:
    """Yield the records from `offset` on, a piece at a time. A record holds at most `events_each` events."""
    piece_records = PIECE_EVENTS // events_each
    for first in range(0, count_records(path, offset, record.itemsize), piece_records):
        yield np.fromfile(path, record, piece_records, offset=offset + record.itemsize * first)


def read_records(path: Path, offset: int, record: np.dtype) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield pieces of times and addresses, from records of two 32-bit words that are named `time` and `address`.

    A 32-bit clock wraps round every 71 minutes. The times given keep rising instead.
    """
    last_us = None
    for records in record_pieces(path, offset, record):
        t_us = unwrapped(records["time"].astype(np.int64), CLOCK_PERIOD_US, last_us)
        last_us = int(t_us[-1])
        yield t_us, records["address"].astype(np.int64)


def unwrapped(clock_us: np.ndarray, period_us: int, last_us: int | None) -> np.ndarray:
    """Return the readings of a clock that wraps round as times that carry on from `last_us`, if that is given."""
    if last_us is None:
        last_us = int(clock_us[0])
    half_period = period_us // 2
    steps = (np.diff(clock_us, prepend=last_us) + half_period) % period_us - half_period
    return last_us + steps.cumsum()


def faery_stream(path: Path, file_type: str, fallback_size: Size = (1280, 720)) -> Any:
    """Open a file with the faery library, which assumes `fallback_size` if the file states none."""
    import faery

    return faery.events_stream_from_file(path, file_type=file_type, dimensions_fallback=fallback_size)


def faery_pieces(stream: Any) -> Iterator[Piece]:
    """Return the events of a stream from `faery_stream`."""
    return (Piece(packet["t"].astype(np.int64), packet["x"], packet["y"], packet["on"]) for packet in stream)
