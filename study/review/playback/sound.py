"""Copying a video's sound as AAC, on the clock that starts at the video's first frame."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from grounding.video.containers import has_free_clock, packets_of, video_stream
from grounding.video.footage import Video
from grounding.video.timing import MAX_STEP_BACK_S, MAX_STEP_FORWARD_S

SAMPLE_RATE = 48_000
SAMPLE_FORMAT = "fltp"
"""The only one that FFmpeg's AAC encoder takes."""
AAC_OPTIONS = {"aac_coder": "fast"}
MAX_DRIFT_S = 0.02
"""Sound that strays this far from its timestamps is put back, by adding silence or dropping samples."""

Samples = NDArray[np.float32]
"""A row for each channel."""


class SoundTrack:
    """The sound stream of a file that is being written. Where the video has no sound, it writes nothing."""

    def __init__(self, output: OutputContainer, frames: Iterator[av.AudioFrame]) -> None:
        self._output = output
        self._frames = frames
        self._next = next(frames, None)
        self._stream = None
        if self._next is not None:
            self._stream = output.add_stream("aac", SAMPLE_RATE, options=AAC_OPTIONS, layout=self._next.layout.name)

    def write_until(self, time_s: float) -> None:
        """Add the sound that starts before `time_s`, so that it lies in the file beside the frames that it is for."""
        while self._stream and self._next is not None and (self._next.time or 0) < time_s:
            self._output.mux(self._stream.encode(self._next))
            self._next = next(self._frames, None)

    def finish(self) -> None:
        """Write the sound that the encoder still holds."""
        if self._stream:
            self._output.mux(self._stream.encode())


@contextmanager
def sound_track(output: OutputContainer, video: Video) -> Iterator[SoundTrack]:
    """Yield a track for the video's main sound. Sound before the first frame is dropped, and gaps become silence."""
    with video_stream(video.path) as stream:
        sound = stream.container.streams.best("audio")
        if not isinstance(sound, av.AudioStream) or not sound.codec_context:
            yield SoundTrack(output, iter(()))
            return
        start_s = float(video.first_pts * (stream.time_base or 0))
        layout = "mono" if sound.codec_context.channels == 1 else "stereo"
        pieces = _timed(_decoded(sound, layout), start_s, may_restart=has_free_clock(stream))
        yield SoundTrack(output, _gapless(pieces, layout))


def _decoded(sound: av.AudioStream, layout: str) -> Iterator[tuple[float | None, Samples]]:
    """The samples of each packet that decodes, at `SAMPLE_RATE`, with their time on the file's clock if it has one."""
    resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # A broadcast can change its format midway.
    for packet in packets_of(sound):
        with suppress(av.FFmpegError):
            for frame in sound.decode(packet):
                time_s, frame.pts = frame.time, None
                source = (frame.format.name, frame.layout.name, frame.sample_rate)
                if source not in resamplers:
                    resamplers[source] = av.AudioResampler(SAMPLE_FORMAT, layout, SAMPLE_RATE)
                for resampled in resamplers[source].resample(frame):
                    yield time_s, np.asarray(resampled.to_ndarray(), np.float32)
                    time_s = None


def _timed(
    pieces: Iterable[tuple[float | None, Samples]], start_s: float, *, may_restart: bool
) -> Iterator[tuple[float, Samples]]:
    """Count times from `start_s`. A piece with no time, or where the clock starts again, follows the one before."""
    end_s = None
    for stated_s, samples in pieces:
        time_s = (end_s or 0.0) if stated_s is None else stated_s - start_s
        if may_restart and end_s is not None and not -MAX_STEP_BACK_S <= time_s - end_s <= MAX_STEP_FORWARD_S:
            start_s += time_s - end_s
            time_s = end_s
        yield time_s, samples
        end_s = time_s + samples.shape[1] / SAMPLE_RATE


def _gapless(pieces: Iterable[tuple[float, Samples]], layout: str) -> Iterator[av.AudioFrame]:
    """Frames that follow each other from time 0, as players assume that they do, with each piece at its own time."""
    position = 0
    for time_s, samples in pieces:
        gap = round(time_s * SAMPLE_RATE) - position
        for block in _bridged(samples, gap if abs(gap) > MAX_DRIFT_S * SAMPLE_RATE else 0):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), SAMPLE_FORMAT, layout)
            frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), position
            position += frame.samples
            yield frame


def _bridged(samples: Samples, gap: int) -> Iterator[Samples]:
    """`gap` samples of silence, a second at a time, and then `samples`. A negative gap drops that many of them."""
    for filled in range(0, gap, SAMPLE_RATE):
        yield np.zeros((len(samples), min(SAMPLE_RATE, gap - filled)), np.float32)
    kept = samples[:, max(0, -gap) :]
    if kept.size:
        yield kept
