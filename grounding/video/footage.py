"""Videos and still images, read by presentation time. Times count from the video stream's first frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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


class DecodingError(KgtoolError):
    """Damage that shows only once a video is decoded."""


@dataclass(frozen=True, eq=False)
class Footage:
    """`size` is after rotation. An image is footage of one frame and no duration."""

    path: Path
    size: tuple[int, int]
    frame_times_s: NDArray[np.float64]
    duration_s: float

    def frames_at(self, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        """The number of the frame on show at each time."""
        return np.maximum(np.searchsorted(self.frame_times_s, times_s + 1e-6) - 1, 0)

    def pictures(self, frames: NDArray[np.int64], short_side_px: int | None = None) -> Iterator[Image.Image]:
        """One upright RGB picture for each of `frames`, which must not decrease. Large videos may be scaled down."""
        with Image.open(self.path) as image:
            picture = ImageOps.exif_transpose(image).convert("RGB")
        return iter([picture] * len(frames))


@dataclass(frozen=True, eq=False)
class Video(Footage):
    stream: int
    codec: str
    packet_pts: NDArray[np.int64]
    """In decoding order, as `is_key` is."""
    is_key: NDArray[np.bool_]
    frame_pts: NDArray[np.int64]

    def pictures(self, frames: NDArray[np.int64], short_side_px: int | None = None) -> Iterator[Image.Image]:
        scale = min(1.0, (short_side_px or MAX_SIDE_PX) / min(self.size))
        wanted, done, picture = self.frame_pts[frames], 0, None
        for frame in self._decoded(np.unique(wanted)):
            # A frame that fails to decode is stood in for by the next one that does.
            if frame.pts is not None and (due := int(np.searchsorted(wanted, frame.pts, "right"))) > done:
                picture = _upright(frame, scale)
                yield from [picture] * (due - done)
                done = due
        if done < len(frames):
            lost_from = self.frame_times_s[frames[done]]
            if picture is None or self.frame_times_s[frames[-1]] - lost_from > 1:
                raise DecodingError(
                    f"{self.path}: the video cannot be decoded from {lost_from:.1f} s on. Re-encode it."
                )
            yield from [picture] * (len(frames) - done)

    def _decoded(self, wanted_pts: NDArray[np.int64]) -> Iterator[av.VideoFrame]:
        """The wanted frames, and as few others as the codec allows."""
        wanted = np.isin(self.packet_pts, wanted_pts)
        needed = self._needed(wanted)
        with av.open(str(self.path.resolve()), options=LOCAL_ONLY) as container:
            stream = container.streams[self.stream]
            decoder: av.VideoCodecContext = stream.codec_context  # type: ignore[assignment]
            decoder.thread_type = "AUTO"
            reorders = bool((np.diff(self.packet_pts) < 0).any())
            for number, packet in zip(range(np.flatnonzero(needed)[-1] + 1), _packets(container, stream), strict=False):
                if not needed[number]:
                    continue
                packet.pts = int(self.packet_pts[number])
                decoder.skip_frame = "NONREF" if reorders and not wanted[number] else "DEFAULT"
                yield from _decode(decoder, packet)
                if number + 1 == len(needed) or not needed[number + 1]:
                    yield from _decode(decoder, None)
                    decoder.flush_buffers()

    def _needed(self, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The packets from each wanted one back to its key frame."""
        keys, packets = np.union1d(0, np.flatnonzero(self.is_key)), np.flatnonzero(wanted)
        group = np.searchsorted(keys, packets, "right") - 1
        leans_on_the_group_before = self.packet_pts[packets] < self.packet_pts[keys[group]]
        firsts, size = keys[np.maximum(group - leans_on_the_group_before, 0)], len(wanted) + 1
        marks = np.bincount(firsts, minlength=size) - np.bincount(packets + 1, minlength=size)
        return marks.cumsum()[:-1] > 0


def open_footage(path: StrPath) -> Footage:
    """Check a file, and list its frames' times without decoding them."""
    path = input_file(path)
    try:
        return _open_image(path) if path.suffix.lower() in IMAGE_SUFFIXES else _open_video(path)
    except (av.FFmpegError, UnidentifiedImageError, Image.DecompressionBombError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgtoolError(f"{path}: this is not a video or image, or it is cut short ({cause}).") from None


def _open_image(path: Path) -> Footage:
    with Image.open(path) as image:
        _check_size(path, *image.size)
        return Footage(path, ImageOps.exif_transpose(image).size, np.zeros(1), 0.0)


def _open_video(path: Path) -> Video:
    with av.open(str(path.resolve()), options=LOCAL_ONLY) as container:
        stream = _video_stream(path, container)
        tick_s, first, rows = float(stream.time_base or 0), None, list[tuple[int, bool, bool]]()
        usual_ticks = round(1 / float(stream.guessed_rate or 25) / tick_s)
        for packet in _packets(container, stream):
            stamp = next(value for value in (packet.pts, packet.dts, len(rows) * usual_ticks) if value is not None)
            rows.append((stamp, packet.is_keyframe, packet.is_discard))
            if first is None:
                first = next(iter(_decode(stream.codec_context, packet)), None)
        first = first or next(iter(_decode(stream.codec_context, None)), None)
        if first is None:
            raise KgtoolError(f"{path}: no frame can be decoded; the file is damaged or cut short.")
        packet_pts, is_key, hidden = np.array(rows).T
        frame_pts = np.unique(packet_pts[hidden == 0])
        times = (frame_pts - frame_pts[0]) * tick_s
        duration = times[-1] + (np.median(np.diff(times)) if len(times) > 1 else usual_ticks * tick_s)
        promised = stream.duration * tick_s if stream.duration else (container.duration or 0) / av.time_base
        if (stream.frames > len(rows) + 1 and promised > duration + 0.1) or (
            not stream.frames and promised > duration + 2
        ):
            notices.warning(
                "%s is cut short: it ends at %.1f s of %.1f s. That part is used.", path, duration, promised
            )
        size, codec = _upright(first, 1.0).size, stream.codec_context.name
        return Video(path, size, times, float(duration), stream.index, codec, packet_pts, is_key == 1, frame_pts)


def _video_stream(path: Path, container: av.container.InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    # FFmpeg will render a text file as a film of a terminal, and offers an album's cover as a stream.
    is_cover = stream is not None and stream.disposition & av.stream.Disposition.attached_pic
    if not isinstance(stream, av.VideoStream) or container.format.name == "tty" or is_cover or not stream.codec_context:
        raise KgtoolError(f"{path}: this is not a video or image, or it is cut short (it has no video stream).")
    _check_size(path, stream.codec_context.width, stream.codec_context.height)
    return stream


def _packets(container: av.container.InputContainer, stream: av.stream.Stream) -> Iterator[av.Packet]:
    """A stream's packets, up to where the file is cut."""
    try:
        yield from (packet for packet in container.demux(stream) if packet.size and not packet.is_corrupt)
    except av.InvalidDataError:
        return


def _decode(decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    try:
        return decoder.decode(packet)
    except av.InvalidDataError:
        return []


def _upright(frame: av.VideoFrame, scale: float) -> Image.Image:
    width, height = round(frame.width * scale), round(frame.height * scale)
    pixels = frame.reformat(width, height, "rgb24", interpolation="AREA" if scale < 1 else None).to_ndarray()
    return Image.fromarray(np.rot90(pixels, round(frame.rotation / 90)))


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        limits = f"{MAX_SIDE_PX:,} pixels a side and {MAX_PIXELS:,} in all"
        raise KgtoolError(f"{path}: its frames are {width}x{height}, past the limits of {limits}. Scale it down.")
