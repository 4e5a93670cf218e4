"""Writing the copy of some footage that a browser can show, a frame at a time, so that it can be paused or given up."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.filter import Graph

from grounding.video.containers import packets_of, video_stream
from grounding.video.display import Display
from grounding.video.encoding import BT601, BT709, H264Track, encoded_size
from grounding.video.footage import Footage, Video
from study.review.playback.browsers import Treatment
from study.review.playback.sound import sound_track

COPIES_VERSION = 1
"""Raised whenever copies are made differently, so that none of the old ones is used."""
X264_OPTIONS = {"preset": "ultrafast", "crf": "25", "g": "15"}
"""Somebody is waiting for the copy, and will step through it: no frame is more than 14 past a key frame."""
PNG_COMPRESSION = 1
"""The quickest level."""


def copy_name(footage: Footage, treatment: Treatment) -> str:
    """Return the name of the copy's file, which depends on the footage's content and not on its path."""
    suffix = ".mp4" if isinstance(footage, Video) else ".png"
    return f"{footage.identity}-{treatment.value}-{COPIES_VERSION}{suffix}"


def write_copy(footage: Footage, treatment: Treatment, file: Path) -> Iterator[float]:
    """Write the copy as the iterator is consumed, yielding the share that is done after each frame."""
    if not isinstance(footage, Video):
        picture = next(footage.pictures(np.zeros(1, np.int64)))
        picture.save(file, "PNG", compress_level=PNG_COMPRESSION, icc_profile=None)  # It is in sRGB already.
        return
    write_frames = _remux if treatment is Treatment.REMUX else _encode
    with av.open(str(file), "w", format="mp4") as output, sound_track(output, footage) as sound:
        for done, time_s in enumerate(write_frames(footage, output)):
            sound.write_until(time_s)
            yield done / len(footage.frame_times_s)
        sound.write_until(footage.duration_s)
        sound.finish()


def _remux(video: Video, output: OutputContainer) -> Iterator[float]:
    """Add the video's packets on a clock that starts at its first frame, and yield the time reached after each."""
    pts = video.packets.pts - video.first_pts
    in_order = np.sort(pts)
    dts = in_order - (in_order - pts).max()  # As late as they can be, with no frame shown before it is decoded.
    with video_stream(video.path) as stream:
        tick_s = float(stream.time_base or 0)
        durations = np.diff(in_order, append=round(video.duration_s / tick_s))[np.searchsorted(in_order, pts)]
        copy = output.add_stream_from_template(stream)
        copy.time_base = stream.time_base
        for number, packet in zip(range(len(pts)), packets_of(stream), strict=False):
            packet.stream = copy
            packet.pts, packet.dts, packet.duration = int(pts[number]), int(dts[number]), int(durations[number])
            output.mux(packet)
            yield float(video.frame_times_s[number])


def _encode(video: Video, output: OutputContainer) -> Iterator[float]:
    """Add the video's frames as kgtool sees them, and yield the time reached after each."""
    frames = np.arange(len(video.frame_times_s))
    upright: Iterator[av.VideoFrame]
    if "colour" in video.corrections:
        track = H264Track(output, video, X264_OPTIONS)
        upright = map(av.VideoFrame.from_image, video.pictures(frames, min(encoded_size(video))))
    else:
        # With the video's own matrix, its frames never pass through RGB. kgtool reads an untagged one as BT.601.
        is_bt709 = next(video.converted(frames[:1], lambda frame: frame.colorspace == BT709))
        track = H264Track(output, video, X264_OPTIONS, BT709 if is_bt709 else BT601)
        upright = video.converted(frames, _Turner(video, track))
    for time_s, frame in zip(video.frame_times_s.tolist(), upright, strict=True):
        track.write(frame)
        yield time_s
    track.finish()


class _Turner:
    """Scales a video's decoded frames for a track, and turns them upright."""

    def __init__(self, video: Video, track: H264Track) -> None:
        width, height = encoded_size(video)
        self._size = (height, width) if video.display.transposes else (width, height)
        self._track = track
        self._filters = _turning_filters(video.display)
        self._graph: Graph | None = None

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        frame = self._track.conformed(frame, *self._size)
        if not self._filters:
            return frame
        if self._graph is None:
            self._graph = self._graph_for(frame)
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _graph_for(self, frame: av.VideoFrame) -> Graph:
        graph = Graph()
        source = graph.add(
            "buffer",
            video_size=f"{frame.width}x{frame.height}",
            pix_fmt=frame.format.name,
            colorspace=str(frame.colorspace),
            range=str(frame.color_range),
            time_base="1",  # It is required, though the track sets the times.
        )
        graph.link_nodes(source, *map(graph.add, self._filters), graph.add("buffersink")).configure()
        return graph


def _turning_filters(display: Display) -> list[str]:
    """FFmpeg's filters that do what `Display.picture` does. By default, `transpose` only swaps the axes."""
    is_needed = {"transpose": display.transposes, "hflip": display.mirrors, "vflip": display.flips}
    return [name for name, needed in is_needed.items() if needed]
