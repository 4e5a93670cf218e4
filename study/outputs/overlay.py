"""Write a copy of a video with the gaze, what it is on and the activity drawn on it."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from grounding.gaze import Gaze
from grounding.video.encoding import MAX_SHORT_SIDE_PX, H264Track
from grounding.video.footage import Footage
from kgtool_support.arrays import Floats
from kgtool_support.progress import progress
from reasoning.looks import Look
from study.coding.corrections import CodedSegment
from study.coding.corrections.looks import CodedLook
from study.coding.look_entries import NO_NOUN

STROKES_PER_SHORT_SIDE = 120
"""Everything drawn is sized in stroke widths, so that it looks the same at any resolution."""
MIN_STROKE_PX = 2
RING_STROKES = 5
"""The outer radius of the ring at the gaze."""


def write_overlay(
    footage: Footage,
    gaze: Gaze | None,
    segments: Sequence[CodedSegment],
    file: Path,
    *,
    looks: Sequence[CodedLook] = (),
) -> None:
    """Write H.264 in MP4, with the frames' original times and no sound. Large videos are scaled down to 720p.

    A ring marks the gaze wherever it is known. A caption gives each segment's activity. That of a guess adds its
    confidence, with a question mark if it is unsure. What a fixation is on is named likewise, beside the ring.
    """
    times_s = footage.frame_times_s
    gaze_points = gaze.at(times_s) if gaze else np.full((len(times_s), 2), np.nan)
    captions = _captions(segments, times_s)
    names, fixation_points = _looked_at(looks, times_s)
    gaze_points = np.where(np.isnan(gaze_points), fixation_points, gaze_points)
    pictures = footage.pictures(np.arange(len(times_s)), MAX_SHORT_SIDE_PX)
    with av.open(str(file), "w", format="mp4", options={"movflags": "faststart"}) as output:
        track = H264Track(output, footage, {"preset": "superfast"})
        for index, picture in enumerate(progress(pictures, desc="Drawing", total=len(times_s))):
            annotated = _annotated(picture, gaze_points[index], captions[index], names[index])
            track.write(av.VideoFrame.from_image(annotated))
        track.finish()


def _captions(segments: Sequence[CodedSegment], times_s: Floats) -> list[str]:
    """Return the caption of each frame, which is empty between segments."""
    captions = [""] * len(times_s)
    for segment in segments:
        first, last = np.searchsorted(times_s, (segment.start_s, segment.end_s))
        caption = str(segment.label) if segment.checked else _as_guess(str(segment.label), segment)
        captions[first:last] = [caption] * (last - first)
    return captions


def _looked_at(looks: Sequence[CodedLook], times_s: Floats) -> tuple[list[str], Floats]:
    """Return what is looked at in each frame, and the fixation's place. Between fixations they are empty and NaN."""
    names, points = [""] * len(times_s), np.full((len(times_s), 2), np.nan)
    for coded in looks:
        look = coded.look
        first, last = np.searchsorted(times_s, (look.start_s, look.end_s))
        name = look.noun or NO_NOUN
        names[first:last] = [name if coded.checked else _as_guess(name, look)] * (last - first)
        points[first:last] = look.x, look.y
    return names, points


def _as_guess(label: str, guess: CodedSegment | Look) -> str:
    doubt = " ?" if guess.unsure else ""
    return f"{label}{doubt} {guess.confidence:.0%}"


def _annotated(picture: Image.Image, gaze_point: Floats, caption: str, looked_at: str) -> Image.Image:
    """Return a copy of a picture with the drawing on it. `gaze_point` is in shares of the frame, or NaN if unknown."""
    annotated = picture.copy()
    stroke_px = max(MIN_STROKE_PX, min(picture.size) // STROKES_PER_SHORT_SIDE)
    if not np.isnan(gaze_point).any():
        centre = (gaze_point * picture.size).tolist()
        pen = ImageDraw.Draw(annotated)
        pen.circle(centre, radius=RING_STROKES * stroke_px, outline="white", width=stroke_px)
        pen.circle(centre, radius=(RING_STROKES - 1) * stroke_px, outline="red", width=stroke_px)
        if looked_at:
            _paste_beside(annotated, _lettering(looked_at, stroke_px), centre, (RING_STROKES + 1) * stroke_px)
    if caption:
        lettering = _lettering(caption, stroke_px)
        annotated.paste(lettering, box=(2 * stroke_px, 2 * stroke_px), mask=lettering)
    return annotated


def _paste_beside(picture: Image.Image, lettering: Image.Image, centre: Sequence[float], gap_px: int) -> None:
    """Put lettering to the right of a point, or to its left if the picture ends too soon."""
    x, y = centre
    fits_right = x + gap_px + lettering.width <= picture.width
    left = x + gap_px if fits_right else x - gap_px - lettering.width
    top = min(y - lettering.height / 2, picture.height - lettering.height)
    picture.paste(lettering, box=(max(0, round(left)), max(0, round(top))), mask=lettering)


@lru_cache(maxsize=2)
def _lettering(caption: str, stroke_px: int) -> Image.Image:
    """Return a caption on a clear background. It is cached, because the frames of a segment or fixation share it."""
    line = " ".join(caption.split())
    font = _font(7 * stroke_px)
    outline_px = max(1, stroke_px // 2)
    _, _, right, bottom = font.getbbox(line, stroke_width=outline_px)
    lettering = Image.new("RGBA", (int(right) + outline_px, int(bottom) + outline_px))
    pen = ImageDraw.Draw(lettering)
    pen.text((outline_px, outline_px), line, fill="white", font=font, stroke_width=outline_px, stroke_fill="black")
    return lettering


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Return the font that comes with Matplotlib, because Pillow's has no accented letters."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)
