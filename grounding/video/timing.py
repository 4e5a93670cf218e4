"""Which of a video's packets are frames, and when each is shown.

Most files say so truly, and listing their packets is enough. A file that may not is checked against its decoder.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from grounding.video.containers import has_free_clock, numbered_frames, packets_of, video_stream
from kgtool_support.arrays import Ints
from kgtool_support.files import file_digest
from kgtool_support.progress import progress

FALLBACK_FPS = 25
"""FFmpeg's default, for a stream that gives no hint of its rate."""
MAX_STEP_BACK_S = 0.1
MAX_STEP_FORWARD_S = 10
"""A clock that jumps further than this has been restarted. Both limits are those of the `ffmpeg` command."""
FORMATS_WITHOUT_PTS = frozenset({"avi", "asf", "h264", "hevc", "m4v", "mpegvideo"})
"""These store only the order of decoding, from which FFmpeg guesses the timestamps."""
TRIAL_PACKETS = 64
"""How many packets are decoded to check doubtful timestamps. It is several times the longest run of B-frames."""


@dataclass(frozen=True, eq=False)
class Packets:
    """A stream's packets, in decoding order."""

    pts: NDArray[np.int64]
    is_key: NDArray[np.bool_]
    is_shown: NDArray[np.bool_]
    """False for a packet that gives no frame of its own, as at the start of a trimmed video."""
    is_retimed: bool = False
    """Whether any timestamp differs from the file's own."""

    @property
    def is_reordered(self) -> bool:
        """Whether any frame is shown before one that is decoded earlier, as B-frames are."""
        return bool((np.diff(self.pts) < 0).any())

    def in_showing_order(self) -> Ints:
        """The number of each frame's packet."""
        shown = np.flatnonzero(self.is_shown)
        return shown[np.argsort(self.pts[shown], kind="stable")]

    def with_pts(self, pts: NDArray[np.int64]) -> "Packets":
        """The same packets with other timestamps."""
        return replace(self, pts=pts, is_retimed=self.is_retimed or not np.array_equal(pts, self.pts))


def ticks_per_frame(stream: av.VideoStream) -> int:
    """How long a frame lasts at the stream's nominal rate."""
    return max(1, round(1 / float(stream.guessed_rate or FALLBACK_FPS) / float(stream.time_base or 1)))


def list_packets(path: Path, first_frame: av.VideoFrame) -> Packets:
    """A video's packets, with timestamps that differ from each other and rise in the order in which frames decode.

    `first_frame` is the first that `numbered_frames` gives.
    """
    with video_stream(path) as stream:
        packets, lacks_pts = _stated_packets(stream, is_interlaced=first_frame.interlaced_frame)
        may_reorder = stream.codec_context.has_b_frames
        # A recording that is cut out of a longer one can start with frames that refer to what was cut off.
        if first_frame.pts == 0 or has_free_clock(stream):
            packets = replace(packets, is_shown=packets.is_shown & (packets.pts >= packets.pts[first_frame.pts]))
    hides_order = may_reorder and not packets.is_reordered
    if hides_order and lacks_pts:
        packets = _in_decoded_order(path, packets)
    elif hides_order or (may_reorder and lacks_pts) or first_frame.interlaced_frame:
        packets = _checked(path, packets)
    return _with_distinct_pts(packets)


def _stated_packets(stream: av.VideoStream, *, is_interlaced: bool) -> tuple[Packets, bool]:
    """The packets as the file describes them, on one clock, and whether their timestamps are only guesses.

    A packet with no time at all follows the one before it.
    """
    step = ticks_per_frame(stream)
    rows = []
    pts = dts = -step
    for packet in packets_of(stream):
        pts = next(time for time in (packet.pts, packet.dts, pts + step) if time is not None)
        dts = next(time for time in (packet.dts, packet.pts, dts + step) if time is not None)
        rows.append((pts, dts, packet.is_keyframe, not packet.is_discard, packet.pts is None))
    all_pts, all_dts, is_key, is_shown, is_unstamped = np.array(rows, np.int64).T
    # MPEG-PS need not stamp every frame, and then only the decoding times can be filled in. It does no harm if the last
    # frame has no stamp, or the second fields of interlaced video.
    is_sparse = int(is_unstamped.sum()) > 1 and not is_interlaced
    packets = Packets(
        all_dts if is_sparse else all_pts, is_key.astype(bool), is_shown.astype(bool), is_retimed=is_sparse
    )
    lacks_pts = is_sparse or stream.container.format.name in FORMATS_WITHOUT_PTS
    return _joined(packets, _restarts(stream, packets, all_dts), step), lacks_pts


def _restarts(stream: av.VideoStream, packets: Packets, dts: NDArray[np.int64]) -> list[int]:
    """The packets at which the clock starts again, as it does where two files were joined byte for byte."""
    tick_s = float(stream.time_base or 0)
    if has_free_clock(stream):
        steps_s = np.diff(dts) * tick_s
        restarts = (steps_s < -MAX_STEP_BACK_S) | (steps_s > MAX_STEP_FORWARD_S)
    else:
        steps_back = np.diff(packets.pts) * tick_s < -MAX_STEP_BACK_S
        restarts = steps_back & packets.is_key[1:] & packets.is_shown[1:] & packets.is_shown[:-1]
    return (np.flatnonzero(restarts) + 1).tolist()


def _joined(packets: Packets, restarts: list[int], step: int) -> Packets:
    """Move each part, so that it starts one frame after the part before it."""
    pts = packets.pts.copy()
    for before, part in pairwise(np.split(pts, restarts)):
        part += before.max() + step - part.min()
    return packets.with_pts(pts)


def _checked(path: Path, packets: Packets) -> Packets:
    """Believe the timestamps if the video's start decodes as they say. Otherwise, decode all of it."""
    decoded = _decoded_order(path, TRIAL_PACKETS)
    # Interlaced H.264, as camcorders write it, can have a packet for each half of a frame.
    is_first_field = np.arange(len(packets.pts)) % 2 == (decoded[0] % 2 if decoded else 0)
    for candidate in (packets, replace(packets, is_shown=packets.is_shown & is_first_field)):
        expected = candidate.in_showing_order()
        if decoded == expected[expected < TRIAL_PACKETS].tolist():
            return candidate
    return _in_decoded_order(path, packets)


def _in_decoded_order(path: Path, packets: Packets) -> Packets:
    """Deal the frames' timestamps out again, in the order in which the frames leave the decoder."""
    decoded = _remembered_order(path, len(packets.pts), file_digest(path))
    pts = packets.pts.copy()
    pts[decoded] = rising(np.sort(pts[decoded]))
    return replace(packets.with_pts(pts), is_shown=np.isin(np.arange(len(pts)), decoded))


@lru_cache(maxsize=8)
def _remembered_order(path: Path, count: int, _content: str) -> list[int]:
    """A command may open a video several times. The content serves only as part of the cache's key."""
    return _decoded_order(path, count)


def _decoded_order(path: Path, count: int) -> list[int]:
    """Those of the first `count` packets that give a frame, in the order in which their frames come."""
    with video_stream(path) as stream:
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.options = {"skip_loop_filter": "all"}  # The pictures are not looked at.
        packets = progress(islice(packets_of(stream), count), desc=f"Ordering {path.name}", total=count, unit="frame")
        return list(dict.fromkeys(frame.pts or 0 for frame in numbered_frames(stream, enumerate(packets))))


def _with_distinct_pts(packets: Packets) -> Packets:
    """Frames that share a timestamp, as a webcam's can, are all kept."""
    order = packets.in_showing_order()
    pts = packets.pts.copy()
    pts[order] = rising(pts[order])
    return packets.with_pts(pts)


def rising(ticks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sorted ticks, each delayed as little as will put it after the one before."""
    ramp = np.arange(len(ticks))
    return np.maximum.accumulate(ticks - ramp) + ramp
