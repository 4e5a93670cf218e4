"""Which files Chromium, Firefox and Safari all show as kgtool sees them: the same picture at the same time.

The rules are narrow on purpose. A needless copy costs a wait, but a picture that is out of step gives a wrong coding.
"""

from enum import Enum

import av
import numpy as np
from av.video.frame import PictureType
from PIL import ExifTags, Image

from grounding.video.containers import video_stream
from grounding.video.decoding import decode_frames
from grounding.video.encoding import MAX_LONG_SIDE_PX
from grounding.video.footage import Footage, Video

PROFILES = frozenset({"Constrained Baseline", "Baseline", "Main", "High"})
PIXEL_FORMATS = frozenset({"yuv420p", "yuvj420p"})
MAX_PIXELS = 4096 * 2304
"""The largest frame of H.264's level 5.2, which is as far as hardware decoders go."""
MAX_KEY_FRAME_INTERVAL = 300
"""In frames. A seek decodes up to this many, which takes about a second. Encoders' defaults are at most 250."""
MP4 = "mov,mp4,m4a,3gp,3g2,mj2"
MP4_SUFFIXES = frozenset({".mp4", ".m4v"})
REMUXABLE_FORMATS = frozenset({MP4, "matroska,webm"})
"""These state each frame's time, and the codec's settings once for all. In MPEG-TS the settings can change midway."""
SOUND_CODECS = frozenset({"aac", "mp3"})
IMAGE_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".bmp": "BMP", ".webp": "WEBP"}
IMAGE_MODES = frozenset({"RGB", "L", "P", "1"})
UPRIGHT = 1
"""The EXIF orientation of an image that needs no turning."""


class Treatment(Enum):
    """What must be done to footage before a browser can show it."""

    NONE = "none"
    REMUX = "remux"
    """Its packets are moved into a new MP4 file as they are."""
    ENCODE = "encode"


def treatment_for(footage: Footage) -> Treatment:
    """Return the least that the footage needs. Its header is read, and at most two of its frames are decoded."""
    if not isinstance(footage, Video):
        return Treatment.NONE if _is_plain_image(footage) else Treatment.ENCODE
    with video_stream(footage.path) as stream:
        is_remuxable = stream.container.format.name in REMUXABLE_FORMATS
        if not (is_remuxable and _is_plain_h264(footage, stream) and _is_seekable(footage)):
            return Treatment.ENCODE
        return Treatment.NONE if _is_plain_mp4(footage, stream) else Treatment.REMUX


def _is_plain_image(footage: Footage) -> bool:
    """Whether an image is opaque, still and in 8 bits. Only in JPEG do all browsers apply an EXIF orientation."""
    with Image.open(footage.path) as image:
        image_format = "JPEG" if image.format == "MPO" else image.format  # A camera's JPEG with a preview in it.
        if image_format != IMAGE_FORMATS.get(footage.path.suffix.lower()) or image.mode not in IMAGE_MODES:
            return False
        if image_format == "JPEG":
            return True
        is_turned = image.getexif().get(ExifTags.Base.Orientation, UPRIGHT) != UPRIGHT
        return not (is_turned or image.has_transparency_data or getattr(image, "is_animated", False))


def _is_plain_h264(video: Video, stream: av.VideoStream) -> bool:
    """Whether every browser decodes the frames, and shows them as they are meant. Not all apply a reflection."""
    decoder, display = stream.codec_context, video.display
    width, height = display.frame_size
    is_decodable = video.codec == "h264" and decoder.profile in PROFILES and decoder.pix_fmt in PIXEL_FORMATS
    is_small_enough = max(width, height) <= MAX_LONG_SIDE_PX and width * height <= MAX_PIXELS
    is_reflected = display.transposes ^ display.mirrors ^ display.flips
    return is_decodable and is_small_enough and not is_reflected and not video.corrections


def _is_seekable(video: Video) -> bool:
    """Whether every frame is shown, and can be decoded soon from the key frame before it, as a browser's seek does.

    It cannot be in an open GOP, nor where a camera marks as key frames the starts of a gradual refresh.
    """
    packets = video.packets
    if not (packets.is_shown.all() and packets.is_key[0]):
        return False
    keys = np.flatnonzero(packets.is_key)
    intervals = np.diff(keys, append=len(packets.pts))
    has_open_gop = (packets.pts < np.repeat(packets.pts[keys], intervals)).any()
    if has_open_gop or intervals.max() > MAX_KEY_FRAME_INTERVAL:
        return False
    first_frames = decode_frames(video.path, packets, keys[:2])
    return all(frame.pict_type == PictureType.I and not frame.interlaced_frame for frame in first_frames)


def _is_plain_mp4(video: Video, stream: av.VideoStream) -> bool:
    """Whether the file is an MP4 with one whole video that starts at 0, and no sound that starts earlier or is unusual.

    Where a file starts at another time, some browsers count from 0 and others from its first frame or sound. Its index
    lists other frames than kgtool's if it is cut short, is in fragments, or has an edit list that leaves some out.
    """
    streams = stream.container.streams
    is_mp4 = stream.container.format.name == MP4 and video.path.suffix.lower() in MP4_SUFFIXES
    has_plain_sound = all(_is_plain_sound(sound) for sound in streams.audio)
    is_whole = stream.frames == len(video.frame_times_s)
    return is_mp4 and len(streams.video) == 1 and is_whole and video.first_pts == 0 and has_plain_sound


def _is_plain_sound(sound: av.AudioStream) -> bool:
    is_known = bool(sound.codec_context) and sound.codec_context.codec.canonical_name in SOUND_CODECS
    return is_known and (sound.start_time or 0) >= 0
