"""Long test videos: GTEA's footage, scaled and played at 30 fps, then looped.

Looping gains kgtool nothing: its cache is keyed by file and frame number, and it compares only neighbouring frames.
"""

from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks.common import BUILD, DATA
from grounding import open_footage
from kgtool_support.files import replacing

FPS = 30


def long_video(minutes: float, height: int = 720, *, start: int = 0) -> Path:
    """`start` skips that many key frames, which makes a different file of the same length."""
    file = BUILD / f"{height}p-{minutes:g}min-{start}.mp4"
    if not file.exists():
        source, written = _encoded(height), 0
        with av.open(str(partial := file.with_suffix(".partial")), "w", format="mp4") as output:
            for loop in count():
                with av.open(str(source)) as part:
                    stream = output.streams.video[0] if loop else output.add_stream_from_template(part.streams.video[0])
                    shift = part.streams.video[0].duration * loop
                    for packet in islice(
                        filter(lambda packet: packet.size, part.demux()), 0 if loop else start * 2 * FPS, None
                    ):
                        if written >= minutes * 60 * FPS and packet.is_keyframe:
                            break
                        packet.pts, packet.dts, packet.stream, written = (
                            packet.pts + shift,
                            packet.dts + shift,
                            stream,
                            written + 1,
                        )
                        output.mux(packet)
                if written >= minutes * 60 * FPS:
                    break
        partial.rename(file)
    return file


def _encoded(height: int) -> Path:
    file = BUILD / f"{height}p-source.mp4"
    if not file.exists():
        frames = (frame for video in sorted(DATA.glob("gtea/*.mp4")) for frame in av.open(str(video)).decode(video=0))
        with av.open(str(file), "w") as output:
            stream = output.add_stream(
                "libx264", rate=FPS, options={"preset": "veryfast", "x264-params": "keyint=60:scenecut=0"}
            )
            stream.codec_context.width, stream.codec_context.height = height * 16 // 9, height
            for number, frame in enumerate(islice(frames, 4680 if height <= 720 else 900)):
                scaled = frame.reformat(stream.codec_context.width, stream.codec_context.height)
                scaled.pts, scaled.time_base, scaled.pict_type = number, 1 / stream.average_rate, 0
                output.mux(stream.encode(scaled))
            output.mux(stream.encode())
    return file


def cut_video(source: Path, start_s: float, end_s: float, *, backwards: bool = False) -> Path:
    """A stretch of a video as a file of its own, which may run backwards."""
    file = (
        BUILD / "clips" / f"{source.parent.name}-{source.stem}-{start_s:g}-{end_s:g}{'-back' if backwards else ''}.mp4"
    )
    if not file.exists():
        footage = open_footage(source)
        first, last = footage.frames_at(np.array([start_s, end_s]))
        pictures = list(footage.pictures(np.arange(first, last + 1)))
        fps = round(len(footage.frame_times_s) / footage.duration_s)
        write_video(file, reversed(pictures) if backwards else pictures, fps)
    return file


def write_video(file: Path, pictures: Iterable[Image.Image], fps: int) -> Path:
    with replacing(file) as draft, av.open(str(draft), "w") as output:
        stream = output.add_stream("libx264", rate=fps, options={"crf": "18", "preset": "veryfast"})
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.codec_context.width, stream.codec_context.height = (side // 2 * 2 for side in picture.size)
            output.mux(stream.encode(av.VideoFrame.from_image(picture)))
        output.mux(stream.encode())
    return file
