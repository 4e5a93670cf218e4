"""The front end for event cameras: it turns an event recording into the same `Evidence` as video gives."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exact_bridge.afe import Framing
from exact_bridge.clips import Clip, framed, frozen_embeddings
from exact_bridge.files.reading import open_events
from exact_bridge.model.card import KIND, Recipe
from exact_bridge.pair_texts import candidate_texts, verb_and_noun_scores
from grounding.cache import EmbeddingCache
from grounding.evidence import CHUNK_MOMENTS, Evidence, Query, Recording
from grounding.moments import span_bounds
from grounding.objects.encoder import ImageEncoder
from grounding.objects.prompts import PromptScorer, PromptScores
from grounding.settings import PerceptionSettings
from kgtool_support.arrays import Floats, Ints
from kgtool_support.bundles import bundle_digest
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath

if TYPE_CHECKING:
    from exact_bridge.model.network import EventModel

PLAIN_CLIP_SETTINGS = PerceptionSettings(Recipe.model, Recipe.pretrained, pairs_per_moment=0)
PLAIN_CLIP_FRAMING = Framing(max_frames=2)
PLAIN_CLIP_WINDOW_S = 2.0
MAX_UNSPLIT_WINDOWS = 1.5
"""A recording that is no longer than this many windows is taken for one action, and is read whole."""

QUIET_SHARE = 0.05
"""A window is quiet if it has less than this share of the events of a busy one, at the 75th percentile."""
EMPTY_IDLE_LOG_ODDS = 10.0
QUIET_IDLE_LOG_ODDS = 3.0
BUSY_IDLE_LOG_ODDS = -3.0


class _Perceived(NamedTuple):
    """What a model made of some windows. Each field has a row for each window."""

    scores: PromptScores
    features: Floats
    reliability: Floats
    event_counts: Ints


class EventFrontEnd:
    """Scores event recordings with the trained model in the folder `model`, or with plain CLIP if that is None."""

    def __init__(self, model: StrPath | None = None, *, cache: EmbeddingCache, device: str = "auto") -> None:
        self._folder = model
        self._cache = cache
        self._device = device

    @property
    def identity(self) -> dict[str, str]:
        """What the evidence depends on, besides the recording and the query: the content of the model."""
        name = bundle_digest(Path(self._folder), KIND) if self._folder else "plain CLIP"
        return {"model": f"events {name}"}

    @cached_property
    def model(self) -> EventModel:
        """The trained model, loaded on first use. Raises `KgtoolError` if there is none."""
        from exact_bridge.model.network import EventModel

        return EventModel.load(str(self._folder), cache=self._cache, device=self._device)

    def check(self, recording: Recording) -> None:
        """Raise `KgtoolError` if the recording has a gaze file, cannot be read, or has a span past its end."""
        if recording.gaze:
            raise KgtoolError(f"{recording.path}: an event recording takes no gaze file.")
        span_bounds(recording, open_events(recording.path).duration_s)

    def evidence(self, recording: Recording, query: Query) -> Iterator[Evidence]:
        """Return chunks of evidence, with a moment for each span or, if there is none, for each sliding window."""
        moments, windows = self._moments_and_windows(recording)
        clips = [Clip(recording.path, start_s, end_s) for start_s, end_s in windows.tolist()]
        perceive = self._perceive_with_model if self._folder else self._perceive_with_plain_clip
        perceived = perceive(clips, query)
        whole = Evidence(
            start_s=moments[:, 0],
            end_s=moments[:, 1],
            **vars(perceived.scores),
            idle=_idle_log_odds(perceived.event_counts),
            reliability=np.where(perceived.event_counts > 0, perceived.reliability, 0.0),
            span=np.arange(len(moments)) if recording.spans else None,
            features=perceived.features,
        )
        return (whole[start : start + CHUNK_MOMENTS] for start in range(0, len(whole), CHUNK_MOMENTS))

    def _moments_and_windows(self, recording: Recording) -> tuple[Floats, Floats]:
        """Return the start and end of each moment, and those of the window of events that is read for it."""
        duration_s = open_events(recording.path).duration_s
        if not recording.spans:
            window_s = self.model.card.window_s if self._folder else PLAIN_CLIP_WINDOW_S
            if duration_s > MAX_UNSPLIT_WINDOWS * window_s:
                return _sliding_windows(duration_s, window_s)
        bounds = span_bounds(recording, duration_s)
        return bounds, bounds

    def _perceive_with_model(self, clips: list[Clip], query: Query) -> _Perceived:
        """The more uncertain the model is of a window, the less the window counts for."""
        texts = candidate_texts(self.model.card, query)
        readings = self.model.read(clips, list(texts.values()))
        logits = np.array([reading.logits for reading in readings])
        return _Perceived(
            scores=verb_and_noun_scores(logits, np.array(list(texts)), query.vocabulary),
            features=np.array([reading.embedding for reading in readings]),
            reliability=np.array([1 / (1 + reading.uncertainty) for reading in readings]),
            event_counts=np.array([reading.events for reading in readings]),
        )

    def _perceive_with_plain_clip(self, clips: list[Clip], query: Query) -> _Perceived:
        embeddings = {}
        event_counts = np.zeros(len(clips), int)
        for index, frames in framed(clips, PLAIN_CLIP_FRAMING):
            embeddings[index] = frozen_embeddings(self._plain_encoder, clips[index].path, frames).mean(axis=0)
            event_counts[index] = len(frames.events)
        features = np.array([embeddings[index] for index in range(len(clips))])
        return _Perceived(
            scores=PromptScorer(self._plain_encoder, query, PLAIN_CLIP_SETTINGS).scores(features),
            features=features,
            reliability=np.ones(len(clips)),
            event_counts=event_counts,
        )

    @cached_property
    def _plain_encoder(self) -> ImageEncoder:
        notices.warning(
            "With no --events-model, plain CLIP looks at the event frames. It never saw any: expect little."
        )
        return ImageEncoder(PLAIN_CLIP_SETTINGS, self._cache, device=self._device)


def _sliding_windows(duration_s: float, window_s: float) -> tuple[Floats, Floats]:
    """Tile a recording with moments of half a window, and return them with the window that is centred on each."""
    edges = np.linspace(0, duration_s, round(2 * duration_s / window_s) + 1)
    moments = np.column_stack([edges[:-1], edges[1:]])
    # At the ends a window slides back inside: the model knows whole actions, not their parts.
    starts = np.clip(moments.mean(axis=1) - window_s / 2, 0, duration_s - window_s)
    return moments, np.column_stack([starts, starts + window_s])


def _idle_log_odds(event_counts: Ints) -> Floats:
    """A window with no event is surely idle, and one with far fewer than usual probably is."""
    is_empty = event_counts == 0
    is_quiet = event_counts < QUIET_SHARE * np.percentile(event_counts, 75)
    return np.select([is_empty, is_quiet], [EMPTY_IDLE_LOG_ODDS, QUIET_IDLE_LOG_ODDS], BUSY_IDLE_LOG_ODDS)
