"""Decoders for what event cameras write: AEDAT 2.0, 3.1 and 4, and Prophesee's EVT2, EVT3 and DAT.

Each gives the sensor's size, if the file tells it, and the events in pieces. A `ValueError` says what is wrong.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from exact_bridge.events import Columns, Size

Decoded = tuple[Size | None, Iterator[Columns]]
PIECE_EVENTS = 1 << 20
MAX_HEADER_BYTES = 16 << 20
SENSORS: dict[str, Size] = {
    "dvs128": (128, 128), "davis240": (240, 180), "davis346": (346, 260), "davis640": (640, 480), "genx320": (320, 320),
    "gen3": (640, 480), "gen4": (1280, 720), "imx636": (1280, 720),
}  # fmt: skip
AEDAT3_PACKET = struct.Struct("<hhiiiiii")


def aedat(path: Path) -> Decoded:
    """One name covers formats that have nothing in common, so the version is read from the header."""
    with path.open("rb") as file:
        version = re.match(rb"#!AER-DAT(\d\.\d)", file.read(16))
    if version is None or version[1] not in (b"2.0", b"3.1", b"4.0"):
        raise ValueError(
            f"its AEDAT version is {version[1].decode() if version else 'not stated'}; kgtool reads 2.0, 3.1 and 4.0"
        )
    if version[1] == b"4.0":
        stream = _faery(path, "aedat")
        return stream.dimensions(), _faery_pieces(stream)
    header, start = _header(path, b"#")
    if version[1] == b"3.1":
        if "format: raw" not in header:
            raise ValueError("its AEDAT 3.1 packets are compressed")
        return _sensor(" ".join(re.findall(r"#source \d+:.*", header))), _aedat3(path, start)
    size = _sensor(" ".join(re.findall(r"aechip:.*", header)) or header)
    if size is None:
        raise ValueError("its header names no DVS128 or DAVIS chip, so its addresses cannot be unpacked")
    return size, _aedat2(path, start, size)


def raw(path: Path) -> Decoded:
    header, start = _header(path, b"%")
    version = re.search(r"(?:evt |format evt)(\d)\.?(\d)?", header)
    word_bytes = version and {"20": 4, "30": 2}.get(version[1] + (version[2] or "0"))
    if not word_bytes:
        raise ValueError("its header names neither EVT 2.0 nor EVT 3.0")
    _whole_records(path, start, word_bytes)
    size = _stated_size(header) or _sensor(header)
    return size, _faery_pieces(_faery(path, "evt", size or (2048, 2048)))


def dat(path: Path) -> Decoded:
    header, start = _header(path, b"%")
    with path.open("rb") as file:
        file.seek(start)
        if "version 2" not in header or file.read(2) not in (b"\x00\x08", b"\x0c\x08"):
            raise ValueError("it is not a version 2 DAT file of contrast events")
    pieces = (
        (t, word & 0x3FFF, (word >> 14) & 0x3FFF, word >> 28) for t, word in _records(path, start + 2, "<u4", time=0)
    )
    return _stated_size(header), pieces


def _aedat2(path: Path, start: int, size: Size) -> Iterator[Columns]:
    """jAER counts from the bottom right."""
    for t, address in _records(path, start, ">u4", time=1):
        if size == SENSORS["dvs128"]:
            kept = (address & 0x8000) == 0  # The rest are synchronisation marks.
            x, y, on = (address >> 1) & 0x7F, (address >> 8) & 0x7F, 1 - (address & 1)
        else:
            kept = (address & 0x8000_0400) == 0  # The rest are frame, inertial and trigger samples.
            x, y, on = (address >> 12) & 0x3FF, (address >> 22) & 0x1FF, (address >> 11) & 1
        yield t[kept], size[0] - 1 - x[kept], size[1] - 1 - y[kept], on[kept]


def _aedat3(path: Path, start: int) -> Iterator[Columns]:
    total = path.stat().st_size
    with path.open("rb") as file:
        file.seek(start)
        while head := file.read(AEDAT3_PACKET.size):
            kind, _, event_bytes, _, overflow, capacity, count, _ = AEDAT3_PACKET.unpack(
                head.ljust(AEDAT3_PACKET.size, b"\xff")
            )
            if len(head) < AEDAT3_PACKET.size or not 0 <= event_bytes * capacity <= total - file.tell():
                raise ValueError("it is cut short in the middle of a packet")
            body = file.read(event_bytes * capacity)
            if kind == 1:  # Polarity events; bit 0 marks those that are valid.
                words = np.frombuffer(body, "<u4").reshape(-1, 2)[:count].astype(np.int64)
                word, t = words[words[:, 0] & 1 == 1].T
                yield t + (overflow << 31), word >> 17, (word >> 2) & 0x7FFF, (word >> 1) & 1


def _records(path: Path, start: int, kind: str, *, time: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Times and addresses from pairs of 32-bit words. The clock wraps every 71 minutes, and is unwrapped."""
    last = None
    for first in range(0, _whole_records(path, start, 8), PIECE_EVENTS):
        words = np.fromfile(path, kind, 2 * PIECE_EVENTS, offset=start + 8 * first).reshape(-1, 2).astype(np.int64)
        last = int(words[0, time]) if last is None else last
        steps = (np.diff(words[:, time], prepend=last) + (1 << 31)) % (1 << 32) - (1 << 31)
        times = last + steps.cumsum()
        last = int(times[-1])
        yield times, words[:, 1 - time]


def _whole_records(path: Path, start: int, record_bytes: int) -> int:
    count, rest = divmod(path.stat().st_size - start, record_bytes)
    if rest:
        raise ValueError("it is cut short in the middle of an event")
    return count


def _header(path: Path, mark: bytes) -> tuple[str, int]:
    """The header in lower case, and where the data starts. Data may begin with the mark too, but is not text."""
    lines, start = [], 0
    with path.open("rb") as file:
        while (line := file.readline(1 << 16)).startswith(mark) and not re.search(rb"[\x00-\x08\x0e-\x1f]", line):
            lines.append(line.decode("latin-1").lower())
            start += len(line)
            if start > MAX_HEADER_BYTES:
                raise ValueError(f"its header is longer than {MAX_HEADER_BYTES >> 20} MB")
            if lines[-1].strip() in ("#!end-header", "% end", "#end of ascii header"):
                break
    return "".join(lines), start


def _stated_size(header: str) -> Size | None:
    if geometry := re.search(r"geometry (\d+)x(\d+)", header):
        return int(geometry[1]), int(geometry[2])
    width, height = (re.search(rf"{side}[ =](\d+)", header) for side in ("width", "height"))
    return (int(width[1]), int(height[1])) if width and height else None


def _sensor(text: str) -> Size | None:
    return next((size for name, size in SENSORS.items() if name in text), None)


def _faery(path: Path, kind: str, size: Size = (1280, 720)) -> Any:
    import faery

    return faery.events_stream_from_file(path, file_type=kind, dimensions_fallback=size)


def _faery_pieces(stream: Any) -> Iterator[Columns]:
    return ((piece["t"].astype(np.int64), piece["x"], piece["y"], piece["on"]) for piece in stream)
