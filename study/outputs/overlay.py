"""A video with the gaze, and what is being done, drawn on it."""

from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from grounding.gaze import Gaze
from grounding.video.footage import Footage
from kgtool_support.arrays import Floats
from kgtool_support.progress import progress
from reasoning.timeline import Timeline

MAX_SHORT_SIDE_PX = 720
TICK = Fraction(1, 90_000)


def write_overlay(footage: Footage, gaze: Gaze | None, timeline: Timeline, file: Path) -> None:
    """H.264 in MP4, with the frames' own times and no sound."""
    times = footage.frame_times_s
    points = gaze.at(times) if gaze else np.full((len(times), 2), np.nan)
    captions = np.full(len(times), "", object)
    for segment in timeline:
        first, last = np.searchsorted(times, (segment.start_s, segment.end_s))
        captions[first:last] = f"{segment.best.name}{' ?' * segment.unsure}  {segment.confidence:.0%}"
    pictures = footage.pictures(np.arange(len(times)), MAX_SHORT_SIDE_PX)
    with av.open(str(file), "w", format="mp4", options={"movflags": "faststart"}) as output:
        stream = output.add_stream(
            "libx264", rate=max(1, round(len(times) / (footage.duration_s or 1))), options={"preset": "superfast"}
        )
        stream.codec_context.time_base, stream.codec_context.thread_type = TICK, "FRAME"
        for number, picture in enumerate(progress(pictures, desc="Drawing", total=len(times))):
            if number == 0:
                stream.codec_context.width, stream.codec_context.height = (side - side % 2 for side in picture.size)
            frame = av.VideoFrame.from_image(annotated(picture, points[number], captions[number]))
            frame.pts, frame.time_base = round(times[number] / TICK), TICK
            output.mux(stream.encode(frame))
        output.mux(stream.encode())


def annotated(picture: Image.Image, point: Floats, caption: str = "") -> Image.Image:
    drawn, unit = picture.copy(), max(2, min(picture.size) // 120)
    pen = ImageDraw.Draw(drawn)
    if not np.isnan(point).any():
        centre = (point * picture.size).tolist()
        pen.circle(centre, 5 * unit, outline="white", width=unit)
        pen.circle(centre, 4 * unit, outline="red", width=unit)
    if caption:
        drawn.paste(lettering := _lettering(caption, unit), (2 * unit, 2 * unit), lettering)
    return drawn


@lru_cache(maxsize=1)
def _lettering(caption: str, unit: int) -> Image.Image:
    """Drawn once for all the frames of a segment."""
    line, font, outline = " ".join(caption.split()), _font(7 * unit), max(1, unit // 2)
    _, _, right, bottom = map(int, font.getbbox(line, stroke_width=outline))
    lettering = Image.new("RGBA", (right + outline, bottom + outline))
    ImageDraw.Draw(lettering).text((outline, outline), line, "white", font, stroke_width=outline, stroke_fill="black")
    return lettering


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has no accents."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)
