"""Telling whether a video file holds less than its header states."""

from contextlib import suppress
from pathlib import Path

import av

from grounding.video.containers import has_free_clock, video_stream

STREAM_SLACK_S = 0.1
"""How much shorter than its header says a stream with a frame count may be, before it is called cut short."""
CONTAINER_SLACK_S = 2
"""The same for a file with no frame count, whose stated length is rougher."""


def stated_length_if_cut_short(path: Path, stream: av.VideoStream, packets: int, duration_s: float) -> float | None:
    """The seconds that a video should last, or None if its `packets`, which last `duration_s`, are all there is."""
    assert isinstance(stream.container, av.container.InputContainer)
    if has_free_clock(stream):
        return None  # It has no header, so FFmpeg's figure is only an estimate.
    file_s = (stream.container.duration or 0) / av.time_base
    stated_s = float(stream.duration * (stream.time_base or 0)) if stream.duration else file_s
    if stream.frames:
        is_cut_short = stream.frames > packets + 1 and stated_s > duration_s + STREAM_SLACK_S
    else:
        # The stated length is that of the longest track, and sound may run on after the picture.
        is_cut_short = stated_s > duration_s + CONTAINER_SLACK_S and stated_s > _end_s(path) + CONTAINER_SLACK_S
    return stated_s if is_cut_short else None


def _end_s(path: Path) -> float:
    """When the last packet of any track ends."""
    end_s = 0.0
    with video_stream(path) as stream, suppress(av.InvalidDataError):
        assert isinstance(stream.container, av.container.InputContainer)
        for packet in stream.container.demux():
            if packet.pts is not None:
                end_s = max(end_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
    return end_s
