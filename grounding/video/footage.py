"""Videos and still images, read by presentation time. Times count from the video stream's first frame.

A video file holds *packets*, one compressed frame each, in the order in which they are decoded. That can differ from
the order in which they are shown, which each packet's presentation timestamp (*pts*) gives in ticks of the stream's
clock. Decoding can start only at a *key frame*.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv"}
)
MAX_SIDE_PX = 16_384
MAX_PIXELS = 80_000_000
LOCAL_ONLY = {"protocol_whitelist": "file"}  # A playlist must not send the decoder to the network.
TIME_TOLERANCE_S = 1e-6
"""Times this close together count as equal, so that rounding cannot put one just before the frame that it names."""
FALLBACK_FPS = 25
"""FFmpeg's default, for a stream that gives no hint of its rate."""
MAX_LOST_TAIL_S = 1
"""If no more than this is undecodable at the end of the frames asked for, the last good picture stands in for it."""
STREAM_SLACK_S = 0.1
"""How much shorter than its header says a stream with a frame count may be, before it is called cut short."""
CONTAINER_SLACK_S = 2
"""The same for a stream with no frame count, whose stated length may be that of a longer sound track."""


class DecodingError(KgtoolError):
    """Damage that shows only once a video is decoded."""


@dataclass(frozen=True, eq=False)
class Footage:
    """A video or a still image. An image is footage of one frame and no duration.

    `size` is the width and height in pixels once the picture has been turned upright.
    """

    path: Path
    size: tuple[int, int]
    frame_times_s: NDArray[np.float64]
    duration_s: float

    def frames_at(self, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        """The number of the frame on show at each time. Times outside the footage get its first or last frame."""
        return np.maximum(np.searchsorted(self.frame_times_s, times_s + TIME_TOLERANCE_S) - 1, 0)

    def pictures(self, frames: NDArray[np.int64], short_side_px: int | None = None) -> Iterator[Image.Image]:
        """One upright RGB picture for each of `frames`, which may repeat but must not decrease.

        A video's pictures are scaled down, never up, to a shorter side of `short_side_px`. An image keeps its size.
        """
        with Image.open(self.path) as image:
            picture = ImageOps.exif_transpose(image).convert("RGB")
        return repeat(picture, len(frames))


@dataclass(frozen=True, eq=False)
class Video(Footage):
    """Footage with a list of its packets, so that some frames can be decoded without the rest."""

    stream: int
    """The video stream's index in its file."""
    codec: str
    packet_pts: NDArray[np.int64]
    """Each packet's timestamp, in decoding order."""
    is_key: NDArray[np.bool_]
    """Whether each packet is a key frame, in decoding order."""
    frame_pts: NDArray[np.int64]
    """Each frame's timestamp, in the order in which they are shown."""

    def pictures(self, frames: NDArray[np.int64], short_side_px: int | None = None) -> Iterator[Image.Image]:
        """As `Footage.pictures`. A frame that fails to decode is stood in for by the next one that does.

        Raises `DecodingError` if nothing decodes, or if the frames lost at the end span more than `MAX_LOST_TAIL_S`.
        """
        scale = min(1.0, (short_side_px or MAX_SIDE_PX) / min(self.size))
        wanted_pts = self.frame_pts[frames]
        delivered = 0
        picture = None
        for frame in self._decoded_frames(np.unique(wanted_pts)):
            if frame.pts is None:
                continue
            due = int(np.searchsorted(wanted_pts, frame.pts, "right"))
            if due > delivered:
                picture = _upright(frame, scale)
                yield from repeat(picture, due - delivered)
                delivered = due
        if delivered < len(frames):
            lost_from_s = self.frame_times_s[frames[delivered]]
            lost_until_s = self.frame_times_s[frames[-1]]
            if picture is None or lost_until_s - lost_from_s > MAX_LOST_TAIL_S:
                raise DecodingError(
                    f"{self.path}: the video cannot be decoded from {lost_from_s:.1f} s on. Re-encode it."
                )
            yield from repeat(picture, len(frames) - delivered)

    def _decoded_frames(self, wanted_pts: NDArray[np.int64]) -> Iterator[av.VideoFrame]:
        """The wanted frames, and as few others as the codec allows."""
        is_wanted = np.isin(self.packet_pts, wanted_pts)
        is_needed = self._needed_packets(is_wanted)
        last_needed = np.flatnonzero(is_needed)[-1]
        # A stream that is decoded out of order has B-frames, many of which no other frame refers to.
        has_b_frames = bool((np.diff(self.packet_pts) < 0).any())
        with _open_container(self.path) as container:
            stream = container.streams[self.stream]
            assert isinstance(stream, av.VideoStream)
            decoder = stream.codec_context
            decoder.thread_type = "AUTO"
            for number, packet in enumerate(islice(_packets(container, stream), last_needed + 1)):
                if not is_needed[number]:
                    continue
                packet.pts = int(self.packet_pts[number])
                decoder.skip_frame = "NONREF" if has_b_frames and not is_wanted[number] else "DEFAULT"
                yield from _decode(decoder, packet)
                if number == last_needed or not is_needed[number + 1]:
                    yield from _drain(decoder)
                    decoder.flush_buffers()

    def _needed_packets(self, is_wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which packets must be decoded: those from each wanted one back to its key frame."""
        group_starts = np.union1d(0, np.flatnonzero(self.is_key))
        wanted = np.flatnonzero(is_wanted)
        groups = np.searchsorted(group_starts, wanted, "right") - 1
        # A frame that is shown before its group's key frame also refers to the group before (an open GOP).
        precedes_key = self.packet_pts[wanted] < self.packet_pts[group_starts[groups]]
        first_groups = np.where(precedes_key, np.maximum(groups - 1, 0), groups)
        # Each wanted packet needs a range of packets. The running sum counts the ranges that cover each packet.
        ranges_opened = np.bincount(group_starts[first_groups], minlength=len(is_wanted) + 1)
        ranges_closed = np.bincount(wanted + 1, minlength=len(is_wanted) + 1)
        return np.cumsum(ranges_opened - ranges_closed)[:-1] > 0


class _PacketList(NamedTuple):
    """What one pass over a stream learns. The arrays are in decoding order."""

    pts: NDArray[np.int64]
    is_key: NDArray[np.bool_]
    is_shown: NDArray[np.bool_]
    """False for a packet that is kept only so that others can be decoded, as at the start of a trimmed video."""
    first_frame: av.VideoFrame | None


def open_footage(path: StrPath) -> Footage:
    """Open an image or a video, and list its frames' times. Of a video, only the first frame is decoded.

    A video that is cut short is used as far as it goes, with a warning. Raises `KgtoolError` if the file is missing,
    is neither image nor video, has no frame that decodes, or has frames past `MAX_SIDE_PX` or `MAX_PIXELS`.
    """
    path = input_file(path)
    try:
        return _open_image(path) if path.suffix.lower() in IMAGE_SUFFIXES else _open_video(path)
    except (av.FFmpegError, UnidentifiedImageError, Image.DecompressionBombError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgtoolError(f"{path}: this is not a video or image, or it is cut short ({cause}).") from None


def _open_image(path: Path) -> Footage:
    with Image.open(path) as image:
        _check_size(path, *image.size)
        size = ImageOps.exif_transpose(image).size
    return Footage(path=path, size=size, frame_times_s=np.zeros(1), duration_s=0.0)


def _open_video(path: Path) -> Video:
    with _open_container(path) as container:
        stream = _video_stream(path, container)
        tick_s = float(stream.time_base or 0)
        ticks_per_frame = round(1 / float(stream.guessed_rate or FALLBACK_FPS) / tick_s)
        packets = _list_packets(container, stream, ticks_per_frame)
        if packets.first_frame is None:
            raise KgtoolError(f"{path}: no frame can be decoded; the file is damaged or cut short.")
        frame_pts = np.unique(packets.pts[packets.is_shown])
        times_s = (frame_pts - frame_pts[0]) * tick_s
        last_frame_s = np.median(np.diff(times_s)) if len(times_s) > 1 else ticks_per_frame * tick_s
        video = Video(
            path=path,
            size=_upright(packets.first_frame, scale=1.0).size,
            frame_times_s=times_s,
            duration_s=float(times_s[-1] + last_frame_s),
            stream=stream.index,
            codec=stream.codec_context.name,
            packet_pts=packets.pts,
            is_key=packets.is_key,
            frame_pts=frame_pts,
        )
        stated_s = stream.duration * tick_s if stream.duration else (container.duration or 0) / av.time_base
        if _is_cut_short(video, stated_frames=stream.frames, stated_s=stated_s):
            message = "%s is cut short: it ends at %.1f s of %.1f s. That part is used."
            notices.warning(message, path, video.duration_s, stated_s)
        return video


def _open_container(path: Path) -> av.container.InputContainer:
    return av.open(str(path.resolve()), options=LOCAL_ONLY)


def _video_stream(path: Path, container: av.container.InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    # FFmpeg will render a text file as a film of a terminal, and offers an album's cover as a stream.
    is_text = container.format.name == "tty"
    is_cover = stream is not None and stream.disposition & av.stream.Disposition.attached_pic
    if not isinstance(stream, av.VideoStream) or is_text or is_cover or not stream.codec_context:
        raise KgtoolError(f"{path}: this is not a video or image, or it is cut short (it has no video stream).")
    _check_size(path, stream.codec_context.width, stream.codec_context.height)
    return stream


def _list_packets(container: av.container.InputContainer, stream: av.VideoStream, ticks_per_frame: int) -> _PacketList:
    """Go through a stream once, decoding only until the first frame comes out."""
    pts: list[int] = []
    is_key, is_shown = [], []
    decoded: list[av.VideoFrame] = []
    for number, packet in enumerate(_packets(container, stream)):
        pts.append(_timestamp(packet, default=number * ticks_per_frame))
        is_key.append(packet.is_keyframe)
        is_shown.append(not packet.is_discard)
        if not decoded:
            decoded = _decode(stream.codec_context, packet)
    if not decoded:
        decoded = _drain(stream.codec_context)
    return _PacketList(
        pts=np.array(pts),
        is_key=np.array(is_key, bool),
        is_shown=np.array(is_shown, bool),
        first_frame=decoded[0] if decoded else None,
    )


def _timestamp(packet: av.Packet, default: int) -> int:
    """When a packet is shown. Old containers give only its decoding time, and raw streams give neither."""
    if packet.pts is not None:
        return packet.pts
    return default if packet.dts is None else packet.dts


def _is_cut_short(video: Video, stated_frames: int, stated_s: float) -> bool:
    """Whether a video holds less than its header states. `stated_frames` is 0 if the header has no frame count."""
    if not stated_frames:
        return stated_s > video.duration_s + CONTAINER_SLACK_S
    lacks_frames = stated_frames > len(video.packet_pts) + 1
    return lacks_frames and stated_s > video.duration_s + STREAM_SLACK_S


def _packets(container: av.container.InputContainer, stream: av.stream.Stream) -> Iterator[av.Packet]:
    """A stream's packets, up to where the file is cut."""
    try:
        yield from (packet for packet in container.demux(stream) if packet.size and not packet.is_corrupt)
    except av.InvalidDataError:
        return


def _decode(decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    """The frames that a packet completes. A damaged packet gives none."""
    try:
        return decoder.decode(packet)
    except av.InvalidDataError:
        return []


def _drain(decoder: av.VideoCodecContext) -> list[av.VideoFrame]:
    """The frames that a decoder is still holding back."""
    return _decode(decoder, None)


def _upright(frame: av.VideoFrame, scale: float) -> Image.Image:
    """A frame as an RGB picture, scaled, and turned as the file says that it should be shown."""
    width, height = round(frame.width * scale), round(frame.height * scale)
    pixels = frame.reformat(width, height, "rgb24", interpolation="AREA" if scale < 1 else None).to_ndarray()
    quarter_turns = round(frame.rotation / 90)
    return Image.fromarray(np.rot90(pixels, quarter_turns))


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        limits = f"{MAX_SIDE_PX:,} pixels a side and {MAX_PIXELS:,} in all"
        raise KgtoolError(f"{path}: its frames are {width}x{height}, past the limits of {limits}. Scale it down.")
