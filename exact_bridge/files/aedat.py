"""The decoder for iniVation's AEDAT 2.0, 3.1 and 4.0, which DVS128 and DAVIS cameras write."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from exact_bridge.events import Size
from exact_bridge.files.decoding import (
    SENSORS,
    Decoded,
    Piece,
    faery_pieces,
    faery_stream,
    named_sensor_size,
    read_header,
    read_records,
)

VERSION_2_RECORD = np.dtype([("address", ">u4"), ("time", ">u4")])
VERSION_3_PACKET_HEADER = struct.Struct("<hhiiiiii")
POLARITY_PACKET = 1
"""The type of the version 3 packets that hold events. Others hold frames or inertial samples, for example."""


def decode_aedat(path: Path) -> Decoded:
    """Decode an AEDAT file. One name covers formats that have nothing in common, so the header decides which."""
    with path.open("rb") as file:
        stated = re.match(rb"#!AER-DAT(\d\.\d)", file.read(16))
    version = stated[1].decode() if stated else "not stated"
    if version == "2.0":
        return _decode_version_2(path)
    if version == "3.1":
        return _decode_version_3(path)
    if version == "4.0":
        stream = faery_stream(path, "aedat")
        return Decoded(stream.dimensions(), faery_pieces(stream))
    raise ValueError(f"its AEDAT version is {version}; kgtool reads 2.0, 3.1 and 4.0")


def _decode_version_2(path: Path) -> Decoded:
    header, offset = read_header(path, b"#")
    chip_lines = " ".join(re.findall(r"aechip:.*", header))
    size = named_sensor_size(chip_lines or header)
    if size is None:
        raise ValueError("its header names no DVS128 or DAVIS chip, so its addresses cannot be unpacked")
    return Decoded(size, _version_2_pieces(path, offset, size))


def _version_2_pieces(path: Path, offset: int, size: Size) -> Iterator[Piece]:
    width, height = size
    for t_us, address in read_records(path, offset, VERSION_2_RECORD):
        if size == SENSORS["dvs128"]:
            is_event = (address & 0x8000) == 0  # The rest are synchronisation marks.
            x = (address >> 1) & 0x7F
            y = (address >> 8) & 0x7F
            on = 1 - (address & 1)
        else:
            is_event = (address & 0x8000_0400) == 0  # The rest are frame, inertial and trigger samples.
            x = (address >> 12) & 0x3FF
            y = (address >> 22) & 0x1FF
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
