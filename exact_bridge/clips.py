"""Stretches of event recordings, their frames, and the cached features of those frames."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from exact_bridge.afe import Framing
from exact_bridge.files.reading import open_events
from exact_bridge.frames import Frames
from grounding.cache import EmbeddingCache
from grounding.evidence import Recording, Span
from grounding.moments import span_bounds
from grounding.objects.encoder import ImageEncoder
from kgtool_support.arrays import Floats
from kgtool_support.files import digest, file_digest
from kgtool_support.progress import progress

JITTERS = 12
"""The number of distorted variants of each clip that training draws from."""


@dataclass(frozen=True)
class Clip:
    """A stretch of an event recording. A time of None means the recording's start, or its end."""

    path: Path
    start_s: float | None = None
    end_s: float | None = None


def framed(clips: Sequence[Clip], framing: Framing) -> Iterator[tuple[int, Frames]]:
    """Yield each clip's index in `clips` and its frames, file by file, and earliest first within a file.

    Raises `KgtoolError` if a file cannot be read, or a clip runs past its recording's end.
    """
    indices_by_path: dict[Path, list[int]] = defaultdict(list)
    for index, clip in enumerate(clips):
        indices_by_path[clip.path].append(index)
    with progress(desc="Clips", total=len(clips)) as bar:
        for path, indices in indices_by_path.items():
            file = open_events(path)
            spans = tuple(Span(clips[index].start_s, clips[index].end_s) for index in indices)
            bounds = span_bounds(Recording(path, name="", spans=spans), file.duration_s)
            for span_index, events in file.clips(bounds.tolist()):
                yield indices[span_index], Frames(events, framing.cuts(events))
                bar.update()


def frozen_embeddings(encoder: ImageEncoder, path: Path, frames: Frames) -> Floats:
    """Return the encoder's embedding of each frame's picture, a row each. `path` is the frames' recording."""

    def embed() -> Floats:
        return encoder.model.images(frames.pictures())

    return _cached(encoder.cache, path, frames, encoder.identity, embed).astype(np.float32)


def jittered_motion(cache: EmbeddingCache, path: Path, frames: Frames) -> Floats:
    """Return the motion maps of distorted variants of a clip, as variants by frames by features.

    The same clip always gives the same variants.
    """

    def jitter() -> Floats:
        rng = np.random.default_rng(len(frames.events))
        return np.stack([frames.jittered(rng).motion() for _ in range(JITTERS)])

    return _cached(cache, path, frames, "jittered", jitter)


def _cached(cache: EmbeddingCache, path: Path, frames: Frames, kind: str, compute: Callable[[], Floats]) -> Floats:
    """Return `compute()` in half precision, keyed by the recording's content and by which events each frame holds."""
    key = digest(file_digest(path), kind, frames.events.t_us[:1].tolist(), frames.cuts.tolist())
    arrays = cache.get([key])
    if key not in arrays:
        arrays[key] = compute().astype(np.float16)
        cache.put(arrays)
    return arrays[key]
