"""Stretches of event recordings, and the frozen encoder's features of their frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from exact_bridge.afe import Framing
from exact_bridge.files.reading import open_events
from exact_bridge.frames import Frames
from grounding.cache import EmbeddingCache
from grounding.evidence import Recording, Span
from grounding.objects.encoder import ImageEncoder
from grounding.video.moments import span_bounds
from kgtool_support.arrays import Floats
from kgtool_support.files import digest, file_digest
from kgtool_support.progress import progress

JITTERS = 12


@dataclass(frozen=True)
class Clip:
    """With no times, the whole recording."""

    path: Path
    start_s: float | None = None
    end_s: float | None = None


def framed(clips: Sequence[Clip], framing: Framing) -> Iterator[tuple[int, Frames]]:
    """Each clip's frames, after its number. Each file is read once."""
    numbers: dict[Path, list[int]] = {}
    for number, clip in enumerate(clips):
        numbers.setdefault(clip.path, []).append(number)
    with progress(desc="Clips", total=len(clips)) as bar:
        for path, own in numbers.items():
            file, spans = open_events(path), tuple(Span(clips[number].start_s, clips[number].end_s) for number in own)
            for place, events in file.clips(span_bounds(Recording(path, "", spans=spans), file.duration_s).tolist()):
                yield own[place], Frames(events, framing.cuts(events))
                bar.update()


def frozen_embeddings(encoder: ImageEncoder, path: Path, frames: Frames) -> Floats:
    """A row for each frame."""
    return _cached(
        encoder.cache, path, frames, encoder.identity, lambda: encoder.model.images(frames.pictures())
    ).astype(np.float32)


def jittered_motion(cache: EmbeddingCache, path: Path, frames: Frames) -> Floats:
    """The motion maps of several variants of a clip, to train on."""
    rng = np.random.default_rng(len(frames.events))
    return _cached(
        cache, path, frames, "jittered", lambda: np.stack([frames.jittered(rng).motion() for _ in range(JITTERS)])
    )


def _cached(cache: EmbeddingCache, path: Path, frames: Frames, kind: str, compute: Callable[[], Floats]) -> Floats:
    """Keyed by the recording's content, and by which events each frame holds."""
    key = digest(file_digest(path), kind, frames.events.t_us[:1].tolist(), frames.cuts.tolist())
    if key not in (found := cache.get([key])):
        found[key] = compute().astype(np.float16)
        cache.put(found)
    return found[key]
