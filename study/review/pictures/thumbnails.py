"""A picture of each segment, which the page shows when the browser cannot play the video."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from grounding.video.footage import Footage, Video
from kgtool_support.arrays import Ints
from study.coding.corrections.stretches import Timed

SHORT_SIDE_PX = 180
MAX_SIDE_PX = 2 * SHORT_SIDE_PX
JPEG_QUALITY = 70
MAX_EXACT_THUMBNAILS = 120
"""With more segments than this, thumbnails come from key frames, which are quick to decode."""
PLAYABLE_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm")
PLAYABLE_CODECS = ("h264", "vp8", "vp9", "libdav1d")


class Thumbnail(NamedTuple):
    """A small picture, and the time of the frame that it shows."""

    jpeg_base64: str
    time_s: float


def thumbnails(footage: Footage, segments: Sequence[Timed]) -> list[Thumbnail | None]:
    """Return a picture from the middle of each segment.

    In a video with many segments, the nearest key frame is used if it lies within the segment. If browsers can also
    play that video, pictures are needed only once it has been moved, so no more than `MAX_EXACT_THUMBNAILS` key frames
    are decoded, and the other segments get None.
    """
    middles_s = np.array([(segment.start_s + segment.end_s) / 2 for segment in segments])
    frames = footage.frames_at(middles_s)
    wanted = frames
    if isinstance(footage, Video) and len(frames) > MAX_EXACT_THUMBNAILS:
        key_frames = _nearest_key_frames(footage, frames)
        key_times_s = footage.frame_times_s[key_frames]
        starts_s = np.array([segment.start_s for segment in segments])
        ends_s = np.array([segment.end_s for segment in segments])
        has_key_frame = (starts_s <= key_times_s) & (key_times_s <= ends_s)
        frames = np.where(has_key_frame, key_frames, frames)
        wanted = frames[has_key_frame][:MAX_EXACT_THUMBNAILS] if browsers_play(footage) else frames
    by_frame = _decode(footage, np.unique(wanted))
    return [by_frame.get(frame) for frame in frames]


def _nearest_key_frames(video: Video, frames: Ints) -> Ints:
    key_frames = video.key_frames
    midpoints = (key_frames[:-1] + key_frames[1:]) / 2
    return key_frames[np.searchsorted(midpoints, frames)]


def browsers_play(video: Video) -> bool:
    """Return whether a video is of a kind that browsers play."""
    return video.path.suffix.lower() in PLAYABLE_SUFFIXES and video.codec in PLAYABLE_CODECS


def _decode(footage: Footage, frames: NDArray[np.int64]) -> dict[int, Thumbnail]:
    if len(frames) == 0:
        return {}
    return {
        frame: Thumbnail(small_jpeg(picture, MAX_SIDE_PX), float(footage.frame_times_s[frame]))
        for frame, picture in zip(frames, footage.pictures(frames, SHORT_SIDE_PX), strict=True)
    }


def small_jpeg(picture: Image.Image, max_side_px: int) -> str:
    """Return a picture as a JPEG in base64, scaled down if it is larger than `max_side_px`."""
    small = picture.copy()
    small.thumbnail((max_side_px, max_side_px))
    jpeg = io.BytesIO()
    small.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return base64.b64encode(jpeg.getvalue()).decode()
