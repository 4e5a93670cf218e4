"""Decoding some of a video's frames, with the same result as decoding them all."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType
from numpy.typing import NDArray

from grounding.video.containers import numbered_frames, packets_of, video_stream
from grounding.video.timing import Packets
from kgtool_support.arrays import Ints

CODECS_WITH_DISPOSABLE_FRAMES = frozenset({"h264", "mpeg4", "mpeg2video", "mpeg1video"})
"""In these, nothing refers to a non-reference frame. In HEVC, a frame of a higher temporal layer may."""
PREDICTED = (PictureType.P, PictureType.B)


def decode_frames(path: Path, packets: Packets, wanted: Ints) -> Iterator[av.VideoFrame]:
    """The frame of each `wanted` packet. They must be distinct, and in the order in which they are shown.

    A frame that fails to decode is stood in for by the next one that does. If there is none, the frames end early.
    """
    delivered = 0
    for frame in _by_skipping(path, packets, wanted):
        yield frame
        delivered += 1
    if delivered < len(wanted):
        yield from _from_the_start(path, packets, wanted[delivered:])


def _by_skipping(path: Path, packets: Packets, wanted: Ints) -> Iterator[av.VideoFrame]:
    """Decode as few other frames as the codec allows, and stop at the first sign that this changes the result.

    The signs are a wanted frame that does not come, and a key frame that proves to be predicted from other frames.
    Streaming cameras mark as key frames the points from which the picture is only gradually refreshed.
    """
    is_wanted = np.zeros(len(packets.pts), bool)
    is_wanted[wanted] = True
    due = iter(wanted.tolist())
    with video_stream(path) as stream:
        decoder = stream.codec_context
        decoder.thread_type = "AUTO"
        may_dispose = packets.is_reordered and decoder.name in CODECS_WITH_DISPOSABLE_FRAMES
        is_disposable = may_dispose & packets.is_shown & ~is_wanted & ~packets.is_key
        numbered = enumerate(packets_of(stream))
        position = 0
        for start, stop in _needed_runs(packets, wanted):
            run = _disposing(decoder, islice(numbered, start - position, stop - position), is_disposable)
            position = stop
            is_sound = start == 0 or not packets.is_shown[start]
            for frame in numbered_frames(stream, run):
                is_sound = is_sound or (frame.pts == start and frame.pict_type not in PREDICTED)
                if is_wanted[frame.pts]:
                    if not is_sound or frame.pts != next(due, None):
                        return
                    yield frame


def _disposing(
    decoder: av.VideoCodecContext, packets: Iterator[tuple[int, av.Packet]], is_disposable: NDArray[np.bool_]
) -> Iterator[tuple[int, av.Packet]]:
    """Pass packets on, and let the decoder skip each disposable one if no other frame refers to it."""
    for number, packet in packets:
        decoder.skip_frame = "NONREF" if is_disposable[number] else "DEFAULT"
        yield number, packet


def _needed_runs(packets: Packets, wanted: Ints) -> list[list[int]]:
    """The start and stop of each run of packets that must be decoded: from each wanted one back to its key frame."""
    count = len(packets.pts)
    group_starts = np.union1d(0, np.flatnonzero(packets.is_key))
    groups = np.searchsorted(group_starts, wanted, "right") - 1
    # A frame that is shown before its group's key frame also refers to the group before (an open GOP).
    precedes_key = packets.pts[wanted] < packets.pts[group_starts[groups]]
    starts = group_starts[np.where(precedes_key, np.maximum(groups - 1, 0), groups)]
    # A packet that gives no frame of its own may be the second field of the frame before it.
    stops = wanted + 1 + np.append(~packets.is_shown, False)[wanted + 1]
    # The running sum counts the ranges that cover each packet.
    is_needed = np.cumsum(np.bincount(starts, minlength=count + 1) - np.bincount(stops, minlength=count + 1)) > 0
    return np.flatnonzero(np.diff(is_needed, prepend=False)).reshape(-1, 2).tolist()


def _from_the_start(path: Path, packets: Packets, wanted: Ints) -> Iterator[av.VideoFrame]:
    """Decode every frame, as far as the last that is wanted."""
    wanted_pts = packets.pts[wanted]
    delivered = 0
    with video_stream(path) as stream:
        stream.codec_context.thread_type = "AUTO"
        for frame in numbered_frames(stream, enumerate(islice(packets_of(stream), len(packets.pts)))):
            while packets.is_shown[frame.pts] and packets.pts[frame.pts] >= wanted_pts[delivered]:
                yield frame
                delivered += 1
                if delivered == len(wanted):
                    return
