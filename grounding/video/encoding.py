"""Encoding footage as the H.264 that every player shows: 8-bit 4:2:0, in square pixels, with its frames' own times."""

from collections.abc import Mapping
from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from grounding.video.footage import TIME_TOLERANCE_S, Footage
from grounding.video.timing import FALLBACK_FPS, rising

MAX_SHORT_SIDE_PX = 720
MAX_LONG_SIDE_PX = 4096
"""Hardware decoders go no further. Only a panorama comes near it."""
TIME_BASE = Fraction(1, 90_000)
"""MPEG's usual clock, which is fine enough to keep uneven frame times."""
BT709, BT601 = 1, 6
"""The codes of the standard colours, in ITU-T H.273. A player guesses those of an untagged video from its size."""


def encoded_size(footage: Footage) -> tuple[int, int]:
    """The footage's shown size, scaled down to 720p. Both sides are even, since colour has half the resolution."""
    scale = min(1.0, MAX_SHORT_SIDE_PX / min(footage.shown_size), MAX_LONG_SIDE_PX / max(footage.shown_size))
    width, height = (max(2, round(side * scale) // 2 * 2) for side in footage.shown_size)
    return width, height


class H264Track:
    """The video stream of a file that is being written, which takes one upright frame for each of the footage's.

    `options` are x264's. `matrix` is `BT709` or `BT601`, and frames that have it already are quickest to write.
    """

    def __init__(
        self, output: OutputContainer, footage: Footage, options: Mapping[str, str], matrix: int = BT709
    ) -> None:
        frame_count = len(footage.frame_times_s)
        end_s = footage.duration_s or 1 / FALLBACK_FPS  # A still image has no duration.
        # Times are rounded down, so that a player that is sent to a frame's own time does not show the one before.
        bounds_s = np.append(footage.frame_times_s, end_s) + TIME_TOLERANCE_S
        ticks = rising(np.floor(bounds_s / float(TIME_BASE)).astype(np.int64))
        self._durations = dict(zip(ticks[:-1].tolist(), np.diff(ticks).tolist(), strict=True))
        self._starts = iter(self._durations)
        self._size = encoded_size(footage)
        self._output = output
        self._scaler = VideoReformatter()
        self._stream = output.add_stream("libx264", rate=max(1, round(frame_count / end_s)), options=dict(options))
        encoder = self._stream.codec_context
        encoder.width, encoder.height = self._size
        encoder.time_base = TIME_BASE
        encoder.thread_type = "FRAME"
        encoder.colorspace = matrix
        encoder.color_primaries = encoder.color_trc = BT709

    def conformed(self, frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
        """A frame at the given size, in the track's pixel format and colours. It is the same frame if it has them."""
        matrix = "ITU709" if self._stream.codec_context.colorspace == BT709 else "ITU601"
        return self._scaler.reformat(frame, width, height, "yuv420p", dst_colorspace=matrix, dst_color_range="MPEG")

    def write(self, frame: av.VideoFrame) -> None:
        """Add the next frame, which may be of any size and pixel format."""
        frame = self.conformed(frame, *self._size)
        frame.pts = next(self._starts)
        frame.time_base = TIME_BASE
        frame.pict_type = PictureType.NONE  # A decoded frame would otherwise be encoded as the type that it was.
        self._mux(self._stream.encode(frame))

    def finish(self) -> None:
        """Write the frames that the encoder still holds."""
        self._mux(self._stream.encode())

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations[packet.pts or 0]
            self._output.mux(packet)
