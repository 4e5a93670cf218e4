"""The decoder for iniVation's AEDAT 2.0, 3.1 and 4.0, which DVS128 and DAVIS cameras write."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from exact_bridge.events import Size
from exact_bridge.files.decoding import (
    SENSORS,
    AmbiguousFileError,
    Decoded,
    Piece,
    faery_pieces,
    faery_stream,
    named_sensor_size,
    read_header,
    read_records,
)
from exact_bridge.files.formats import EventOptions

VERSION_2_RECORD = np.dtype([("address", ">u4"), ("time", ">u4")])
DAVIS_CHIPS = ("davis240", "davis346", "davis640")
DAVIS_SAMPLE_BITS = 0x8000_0400
"""Either bit marks a frame, inertial or trigger sample, which is no event."""
EDGE_SHARE = 0.95
"""Events that come this near to both far edges of a chip, and never pass them, are not a larger chip's."""
VERSION_3_PACKET_HEADER = struct.Struct("<hhiiiiii")
POLARITY_PACKET = 1
"""The type of the version 3 packets that hold events. Others hold frames or inertial samples, for example."""


def decode_aedat(path: Path, options: EventOptions) -> Decoded:
    """Decode an AEDAT file. One name covers formats that have nothing in common, so the header decides which."""
    with path.open("rb") as file:
        stated = re.match(rb"#!AER-DAT(\d\.\d)", file.read(16))
    version = stated[1].decode() if stated else "not stated"
    if version == "2.0":
        return _decode_version_2(path, options)
    if version == "3.1":
        return _decode_version_3(path)
    if version == "4.0":
        stream = faery_stream(path, "aedat")
        return Decoded(stream.dimensions(), faery_pieces(stream))
    raise ValueError(f"its AEDAT version is {version}; kgtool reads 2.0, 3.1 and 4.0")


def _decode_version_2(path: Path, options: EventOptions) -> Decoded:
    header, offset = read_header(path, b"#")
    chip_lines = " ".join(re.findall(r"aechip:.*", header))
    # Tmpdiff128 is jAER's older name for the DVS128.
    size = named_sensor_size(options.chip or (chip_lines or header).replace("tmpdiff128", "dvs128"))
    if size is None and not chip_lines:
        size = _size_from_addresses(path, offset)
    if size is None:
        cause = "its header names no DVS128 or DAVIS chip, and its addresses do not show which it is"
        raise AmbiguousFileError(cause, option="--chip", values=f"dvs128, {', '.join(DAVIS_CHIPS)}")
    return Decoded(size, _version_2_pieces(path, offset, size))


def _size_from_addresses(path: Path, offset: int) -> Size | None:
    """Return the size of the chip that the addresses settle, or None. v2e, for one, names no chip."""
    bits_used = width = height = 0
    for _, address in read_records(path, offset, VERSION_2_RECORD):
        bits_used |= int(np.bitwise_or.reduce(address))
        x, y = _davis_pixels(address[(address & DAVIS_SAMPLE_BITS) == 0])
        width = max(width, int(x.max(initial=0)) + 1)
        height = max(height, int(y.max(initial=0)) + 1)
    # A DVS128 has 16-bit addresses, whose lowest ten bits a DAVIS leaves empty in an event.
    if bits_used <= 0xFFFF and bits_used & 0x3FF:
        return SENSORS["dvs128"]
    holding = [SENSORS[chip] for chip in DAVIS_CHIPS if width <= SENSORS[chip][0] and height <= SENSORS[chip][1]]
    if not holding:
        return None
    smallest = holding[0]
    is_filled = width >= EDGE_SHARE * smallest[0] and height >= EDGE_SHARE * smallest[1]
    return smallest if is_filled or len(holding) == 1 else None


def _davis_pixels(address: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (address >> 12) & 0x3FF, (address >> 22) & 0x1FF


def _version_2_pieces(path: Path, offset: int, size: Size) -> Iterator[Piece]:
    width, height = size
    for t_us, address in read_records(path, offset, VERSION_2_RECORD):
        if size == SENSORS["dvs128"]:
            is_event = (address & 0x8000) == 0  # The rest are synchronisation marks.
            x = (address >> 1) & 0x7F
            y = (address >> 8) & 0x7F
            on = 1 - (address & 1)
        else:
            is_event = (address & DAVIS_SAMPLE_BITS) == 0
            x, y = _davis_pixels(address)
            on = (address >> 11) & 1
        # jAER, the program that writes this version, counts pixels from the bottom right.
        yield Piece(t_us[is_event], width - 1 - x[is_event], height - 1 - y[is_event], on[is_event])


def _decode_version_3(path: Path) -> Decoded:
    header, offset = read_header(path, b"#")
    if "format: raw" not in header:
        raise ValueError("its AEDAT 3.1 packets are compressed")
    source_lines = " ".join(re.findall(r"#source \d+:.*", header))
    return Decoded(named_sensor_size(source_lines), _version_3_pieces(path, offset))


def _version_3_pieces(path: Path, offset: int) -> Iterator[Piece]:
    cut_short = "it is cut short in the middle of a packet"
    file_bytes = path.stat().st_size
    with path.open("rb") as file:
        file.seek(offset)
        while header := file.read(VERSION_3_PACKET_HEADER.size):
            if len(header) < VERSION_3_PACKET_HEADER.size:
                raise ValueError(cut_short)
            packet_type, _, event_bytes, _, clock_overflows, capacity, count, _ = VERSION_3_PACKET_HEADER.unpack(header)
            body_bytes = event_bytes * capacity
            if not 0 <= body_bytes <= file_bytes - file.tell():
                raise ValueError(cut_short)
            body = file.read(body_bytes)
            if packet_type == POLARITY_PACKET:
                yield _polarity_events(body, count, clock_overflows)


def _polarity_events(body: bytes, count: int, clock_overflows: int) -> Piece:
    records = np.frombuffer(body, "<u4").reshape(-1, 2)[:count].astype(np.int64)
    is_valid = (records[:, 0] & 1) == 1
    address, clock = records[is_valid].T
    return Piece(
        t_us=clock + (clock_overflows << 31),
        x=address >> 17,
        y=(address >> 2) & 0x7FFF,
        polarity=(address >> 1) & 1,
    )
