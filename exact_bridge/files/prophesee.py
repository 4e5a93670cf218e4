"""Decoders for what Prophesee's cameras write: RAW files in the EVT 2.0 or 3.0 encoding, and DAT files."""

import re
from pathlib import Path

import numpy as np

from exact_bridge.events import Size
from exact_bridge.files.decoding import (
    Decoded,
    Piece,
    count_records,
    faery_pieces,
    faery_stream,
    named_sensor_size,
    read_header,
    read_records,
)

EVT_WORD_BYTES = {"2.0": 4, "3.0": 2}
MAX_EVT_SIZE = (2048, 2048)
"""EVT has 11 bits for each coordinate."""
DAT_RECORD = np.dtype([("time", "<u4"), ("address", "<u4")])
DAT_CONTRAST_EVENTS = (b"\x00\x08", b"\x0c\x08")
"""Two bytes follow a DAT file's header: the type of its events, and the size of each."""


def decode_raw(path: Path) -> Decoded:
    """Decode a RAW file. Its size is the one that the header states, or else that of the sensor that it names."""
    header, offset = read_header(path, b"%")
    version = _evt_version(header)
    if version not in EVT_WORD_BYTES:
        raise ValueError("its header names neither EVT 2.0 nor EVT 3.0")
    count_records(path, offset, EVT_WORD_BYTES[version])  # This refuses a file that is cut short.
    size = _stated_size(header) or named_sensor_size(header)
    return Decoded(size, faery_pieces(faery_stream(path, "evt", size or MAX_EVT_SIZE)))


def decode_dat(path: Path) -> Decoded:
    """Decode a version 2 DAT file of contrast events. Any other DAT file raises `ValueError`."""
    header, offset = read_header(path, b"%")
    with path.open("rb") as file:
        file.seek(offset)
        event_format = file.read(2)
    if "version 2" not in header or event_format not in DAT_CONTRAST_EVENTS:
        raise ValueError("it is not a version 2 DAT file of contrast events")
    pieces = (
        Piece(t_us, x=address & 0x3FFF, y=(address >> 14) & 0x3FFF, polarity=address >> 28)
        for t_us, address in read_records(path, offset + len(event_format), DAT_RECORD)
    )
    return Decoded(_stated_size(header), pieces)


def _evt_version(header: str) -> str | None:
    """Return "3.0" for both "evt 3.0" and "format evt3"."""
    stated = re.search(r"(?:evt |format evt)(\d)\.?(\d)?", header)
    if stated is None:
        return None
    major, minor = stated.groups(default="0")
    return f"{major}.{minor}"


def _stated_size(header: str) -> Size | None:
    if geometry := re.search(r"geometry (\d+)x(\d+)", header):
        return int(geometry[1]), int(geometry[2])
    width = re.search(r"width[ =](\d+)", header)
    height = re.search(r"height[ =](\d+)", header)
    return (int(width[1]), int(height[1])) if width and height else None
