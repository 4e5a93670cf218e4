"""Videos and still images, read by presentation time. Times count from the video stream's first frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Literal, TypeVar

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from grounding.video import colour
from grounding.video.containers import numbered_frames, packets_of, video_stream
from grounding.video.decoding import decode_frames
from grounding.video.display import Display
from grounding.video.length import stated_length_if_cut_short
from grounding.video.stills import shown_picture
from grounding.video.timing import Packets, list_packets, ticks_per_frame
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, digest, file_digest, input_file

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv"}
)
MAX_SIDE_PX = 16_384
MAX_PIXELS = 80_000_000
TIME_TOLERANCE_S = 1e-6
"""Times this close together count as equal, so that rounding cannot put one just before the frame that it names."""
MAX_LOST_TAIL_S = 1
"""If no more than this is undecodable at the end of the frames asked for, the last good picture stands in for it."""
PICTURES_VERSION = 2
"""Raised whenever some file's pictures change, so that nothing that was cached of the old ones is used."""

Correction = Literal["timing", "shape", "colour"]
Converted = TypeVar("Converted")


class DecodingError(KgtoolError):
    """Damage that shows only once a video is decoded."""


@dataclass(frozen=True, eq=False)
class Footage:
    """A video or a still image. An image is footage of one frame and no duration.

    `size` is the upright picture's width and height in the file's own pixels, to which gaze in pixels refers.
    """

    path: Path
    size: tuple[int, int]
    frame_times_s: NDArray[np.float64]
    duration_s: float

    @property
    def shown_size(self) -> tuple[int, int]:
        """The width and height of its pictures. It differs from `size` only if the file's pixels are not square."""
        return self.size

    @property
    def identity(self) -> str:
        """Names its pictures in a cache."""
        return digest(file_digest(self.path), PICTURES_VERSION)

    def frames_at(self, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        """The number of the frame on show at each time. Times outside the footage get its first or last frame."""
        return np.maximum(np.searchsorted(self.frame_times_s, times_s + TIME_TOLERANCE_S) - 1, 0)

    def pictures(self, frames: NDArray[np.int64], short_side_px: int | None = None) -> Iterator[Image.Image]:
        """One upright RGB picture for each of `frames`, which may repeat but must not decrease.

        A video's pictures are scaled down, never up, to a shorter side of `short_side_px`. An image keeps its size.
        """
        with Image.open(self.path) as image:
            return repeat(shown_picture(image), len(frames))

    def timed_pictures(self, short_side_px: int | None = None) -> Iterator[tuple[float, Image.Image]]:
        """Every frame's time in seconds, with what `pictures` gives for it."""
        pictures = self.pictures(np.arange(len(self.frame_times_s)), short_side_px)
        return zip(self.frame_times_s.tolist(), pictures, strict=True)


@dataclass(frozen=True, eq=False)
class Video(Footage):
    """Footage with a list of its packets, so that some frames can be decoded without the rest."""

    codec: str
    packets: Packets
    display: Display
    corrections: frozenset[Correction]
    """What was put right, and so may differ in another program: the frames' times or order, the pixels' shape, or HDR
    and wide colours. Rotation does not count, since every player applies it."""

    @property
    def shown_size(self) -> tuple[int, int]:
        return self.display.shown_size

    @property
    def first_pts(self) -> int:
        """The time of its first frame, in ticks of the stream's own clock."""
        return int(self.packets.pts[self.packets.is_shown].min())

    @property
    def key_frames(self) -> NDArray[np.intp]:
        """The numbers of the frames that are quickest to decode, which always include the first."""
        return np.union1d(0, np.flatnonzero(self.packets.is_key[self.packets.in_showing_order()]))

    def pictures(self, frames: NDArray[np.int64], short_side_px: int | None = None) -> Iterator[Image.Image]:
        """As `Footage.pictures`, with damage treated as in `converted`."""
        scale = min(1.0, (short_side_px or MAX_SIDE_PX) / min(self.shown_size))
        return self.converted(frames, lambda frame: self.display.picture(frame, scale))

    def converted(
        self, frames: NDArray[np.int64], convert: Callable[[av.VideoFrame], Converted]
    ) -> Iterator[Converted]:
        """What `convert` makes of each of `frames`. One that fails to decode is stood in for by the next that does.

        Raises `DecodingError` if nothing decodes, or if the frames lost at the end span more than `MAX_LOST_TAIL_S`.
        """
        distinct, repeats = np.unique(frames, return_counts=True)
        decoded = decode_frames(self.path, self.packets, self.packets.in_showing_order()[distinct])
        delivered = 0
        picture = None
        for frame, count in zip(decoded, repeats.tolist(), strict=False):
            picture = convert(frame)
            yield from repeat(picture, count)
            delivered += count
        if delivered < len(frames):
            lost_from_s = self.frame_times_s[frames[delivered]]
            lost_until_s = self.frame_times_s[frames[-1]]
            if picture is None or lost_until_s - lost_from_s > MAX_LOST_TAIL_S:
                raise DecodingError(
                    f"{self.path}: the video cannot be decoded from {lost_from_s:.1f} s on. Re-encode it."
                )
            yield from repeat(picture, len(frames) - delivered)


def open_footage(path: StrPath) -> Footage:
    """Open an image or a video, and list its frames' times.

    Of a video, only the first frame is decoded, unless the file does not tell the order of its frames. A video that is
    cut short is used as far as it goes, with a warning. Raises `KgtoolError` if the file is missing, is neither image
    nor video, has no frame that decodes, or has frames past `MAX_SIDE_PX` or `MAX_PIXELS`.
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
    with video_stream(path) as stream:
        _check_size(path, stream.codec_context.width, stream.codec_context.height)
        first_frame = next(numbered_frames(stream, enumerate(packets_of(stream))), None)
        if first_frame is None:
            raise KgtoolError(f"{path}: no frame can be decoded; the file is damaged or cut short.")
        display = Display.of(stream, first_frame)
        _check_size(path, *display.shown_size)
        packets = list_packets(path, first_frame)
        times_s, duration_s = _frame_times(stream, packets)
        if stated_s := stated_length_if_cut_short(path, stream, len(packets.pts), duration_s):
            notices.warning(
                "%s is cut short: it ends at %.1f s of %.1f s. That part is used.", path, duration_s, stated_s
            )
        return Video(
            path=path,
            size=display.stored_size,
            frame_times_s=times_s,
            duration_s=duration_s,
            codec=stream.codec_context.name,
            packets=packets,
            display=display,
            corrections=_corrections(packets, display, first_frame),
        )


def _frame_times(stream: av.VideoStream, packets: Packets) -> tuple[NDArray[np.float64], float]:
    """When each frame starts and when the last one ends, in seconds."""
    tick_s = float(stream.time_base or 0)
    frame_pts = packets.pts[packets.in_showing_order()]
    times_s = (frame_pts - frame_pts[0]) * tick_s
    last_frame_s = np.median(np.diff(times_s)) if len(times_s) > 1 else ticks_per_frame(stream) * tick_s
    return times_s, float(times_s[-1] + last_frame_s)


def _corrections(packets: Packets, display: Display, first_frame: av.VideoFrame) -> frozenset[Correction]:
    is_made: dict[Correction, bool] = {
        "timing": packets.is_retimed,
        "shape": display.pixel_aspect != 1,
        "colour": not colour.is_standard(first_frame),
    }
    return frozenset(correction for correction, made in is_made.items() if made)


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        limits = f"{MAX_SIDE_PX:,} pixels a side and {MAX_PIXELS:,} in all"
        raise KgtoolError(f"{path}: its frames are {width}x{height}, past the limits of {limits}. Scale it down.")
