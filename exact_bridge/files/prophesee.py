"""Decoders for what Prophesee's cameras write: RAW files in the EVT 2.0, 2.1 or 3.0 encoding, and DAT files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from exact_bridge.files.decoding import (
    Decoded,
    Piece,
    count_records,
    faery_pieces,
    faery_stream,
    named_sensor_size,
    read_header,
    read_records,
    record_pieces,
    size_in_text,
    unwrapped,
)
from exact_bridge.files.formats import EventOptions

EVT_WORD_BYTES = {"2.0": 4, "2.1": 8, "3.0": 2}
MAX_EVT_SIZE = (2048, 2048)
"""EVT has 11 bits for each coordinate."""
EVT21_WORDS = {
    "little": np.dtype([("mask", "<u4"), ("head", "<u4")]),
    "legacy": np.dtype([("head", "<u4"), ("mask", "<u4")]),
}
"""The two orders of a word's halves, by their names in a header. A GenX320 writes the first, an IMX636 the second."""
EVT21_MASK_PIXELS = 32
EVT21_CLOCK_PERIOD_US = 1 << 34
EVT21_OFF, EVT21_ON, EVT21_TIME_HIGH = 0x0, 0x1, 0x8
DAT_RECORD = np.dtype([("time", "<u4"), ("address", "<u4")])
DAT_CONTRAST_EVENTS = (b"\x00\x08", b"\x0c\x08")
"""Two bytes follow a DAT file's header: the type of its events, and the size of each."""


def decode_raw(path: Path, options: EventOptions) -> Decoded:
    """Decode a RAW file. Its size is the one that the header states, or else that of the sensor that it names."""
    header, offset = read_header(path, b"%")
    version = _evt_version(header)
    if version not in EVT_WORD_BYTES:
        raise ValueError("its header names none of EVT 2.0, 2.1 and 3.0")
    count_records(path, offset, EVT_WORD_BYTES[version])  # This refuses a file that is cut short.
    size = size_in_text(header) or named_sensor_size(header)
    if version == "2.1":  # faery does not read it.
        return Decoded(size, _evt21_pieces(path, offset, _evt21_word(path, offset, header)))
    return Decoded(size, faery_pieces(faery_stream(path, "evt", size or MAX_EVT_SIZE)))


def decode_dat(path: Path, options: EventOptions) -> Decoded:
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
    return Decoded(size_in_text(header), pieces)


def _evt_version(header: str) -> str | None:
    """Return "3.0" for both "evt 3.0" and "format evt3"."""
    stated = re.search(r"(?:evt |format evt)(\d)\.?(\d)?", header)
    if stated is None:
        return None
    major, minor = stated.groups(default="0")
    return f"{major}.{minor}"


def _evt21_word(path: Path, offset: int, header: str) -> np.dtype:
    """Return the order of halves that the header states or, failing that, the one that finds more time words."""
    if stated := re.search(r"endianness[ =](\w+)", header):
        if stated[1] not in EVT21_WORDS:
            raise ValueError(f"its endianness is {stated[1]}; kgtool reads little and legacy")
        return EVT21_WORDS[stated[1]]

    def time_words(word: np.dtype) -> int:
        words = next(record_pieces(path, offset, word), np.empty(0, word))
        return int(np.sum((words["head"] >> 28 == EVT21_TIME_HIGH) & (words["mask"] == 0)))

    return max(EVT21_WORDS.values(), key=time_words)


def _evt21_pieces(path: Path, offset: int, word: np.dtype) -> Iterator[Piece]:
    """Decode EVT 2.1. As in Prophesee's own decoder, events before the first time word are dropped: they have no time.

    A word's head is 4 bits of type and then either the clock's upper 28 bits, or its lower 6 bits, x and y.
    Bit n of an event word's mask says whether the pixel at x + n fired.
    """
    base_us = None
    for words in record_pieces(path, offset, word, events_each=EVT21_MASK_PIXELS):
        head = words["head"].astype(np.int64)
        word_type = head >> 28
        is_time = word_type == EVT21_TIME_HIGH
        clock_us = (head[is_time] & 0xFFF_FFFF) << 6
        is_event = (word_type == EVT21_OFF) | (word_type == EVT21_ON)
        times_before = is_time.cumsum()
        if base_us is None:
            if not len(clock_us):
                continue
            base_us = int(clock_us[0])
            is_event &= times_before > 0
        bases_us = np.append(base_us, unwrapped(clock_us, EVT21_CLOCK_PERIOD_US, base_us))
        base_us = int(bases_us[-1])

        fired = np.flatnonzero(np.unpackbits(words["mask"][is_event].view(np.uint8), bitorder="little").view(bool))
        event_word, x_offset = np.divmod(fired, EVT21_MASK_PIXELS)
        index = np.flatnonzero(is_event)[event_word]
        event_head = head[index]
        yield Piece(
            t_us=bases_us[times_before[index]] + ((event_head >> 22) & 0x3F),
            x=((event_head >> 11) & 0x7FF) + x_offset,
            y=event_head & 0x7FF,
            polarity=word_type[index],
        )
