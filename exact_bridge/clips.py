"""Stretches of event recordings, and the frozen encoder's features of their frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from exact_bridge.afe import Framing
from exact_bridge.frames import Frames
from exact_bridge.reading import open_events
from grounding.encoder import Encoder
from grounding.evidence import Recording, Span
from grounding.moments import span_bounds
from kg.files import digest, file_digest
from kg.index import Floats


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
    with tqdm(desc="Clips", total=len(clips), leave=False, disable=None, delay=2) as bar:
        for path, own in numbers.items():
            file, spans = open_events(path), tuple(Span(clips[number].start_s, clips[number].end_s) for number in own)
            for place, events in file.clips(span_bounds(Recording(path, "", spans=spans), file.duration_s).tolist()):
                yield own[place], Frames(events, framing.cuts(events))
                bar.update()


def frozen_embeddings(encoder: Encoder, path: Path, frames: Frames) -> Floats:
    """A row for each frame, cached by the recording's content and by which events each frame holds."""
    key = digest(file_digest(path), encoder.identity, frames.events.t_us[:1].tolist(), frames.cuts.tolist())
    if key not in (found := encoder.cache.get([key])):
        found[key] = encoder.clip.images(frames.pictures()).astype(np.float16)
        encoder.cache.put(found)
    return found[key].astype(np.float32)
