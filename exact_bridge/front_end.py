"""The bridge: event recordings become the same `Evidence` as video does."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import log_softmax

from exact_bridge.afe import Framing
from exact_bridge.clips import Clip, framed, frozen_embeddings
from exact_bridge.files.reading import open_events
from exact_bridge.model.card import KIND, Recipe
from grounding.cache import EmbeddingCache
from grounding.evidence import CHUNK_MOMENTS, Evidence, Query, Recording
from grounding.objects.encoder import ImageEncoder
from grounding.objects.prompts import PromptScorer, PromptScores
from grounding.settings import PerceptionSettings
from grounding.video.moments import span_bounds
from kg.terms import label_key
from kgtool_support.arrays import Floats, Ints
from kgtool_support.bundles import bundle_digest
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath

if TYPE_CHECKING:
    from exact_bridge.model.network import EventModel

Seen = tuple[PromptScores, Floats, Floats, Ints]
"""For each window: its scores, its features, its reliability and its number of events."""
PLAIN_WINDOW_S = 2.0
PLAIN = PerceptionSettings(Recipe.model, Recipe.pretrained, pairs_per_moment=0)
PARTNERS = 2
"""A label that the model never saw is tried with this many of the partners that the graph finds likeliest."""
UNLISTED = -12.0
"""The log-probability of a label that no candidate text has."""


class EventFrontEnd:
    """With no `model` folder, it shows the event frames to plain CLIP."""

    def __init__(self, model: StrPath | None = None, *, cache: EmbeddingCache, device: str = "auto") -> None:
        self._folder, self._cache, self._device = model, cache, device

    @property
    def identity(self) -> dict[str, str]:
        return {"model": f"events {bundle_digest(Path(self._folder), KIND) if self._folder else 'plain CLIP'}"}

    @cached_property
    def model(self) -> EventModel:
        from exact_bridge.model.network import EventModel

        return EventModel.load(str(self._folder), cache=self._cache, device=self._device)

    @cached_property
    def _plain_encoder(self) -> ImageEncoder:
        notices.warning(
            "With no --events-model, plain CLIP looks at the event frames. It never saw any: expect little."
        )
        return ImageEncoder(PLAIN, self._cache, device=self._device)

    def check(self, recording: Recording) -> None:
        if recording.gaze:
            raise KgtoolError(f"{recording.path}: an event recording takes no gaze file.")
        span_bounds(recording, open_events(recording.path).duration_s)

    def evidence(self, recording: Recording, query: Query) -> Iterator[Evidence]:
        """A row for each span; with no spans, for each of the sliding windows, which overlap by half."""
        duration_s = open_events(recording.path).duration_s
        rows = windows = span_bounds(recording, duration_s)
        if not recording.spans:
            window_s = self.model.card.window_s if self._folder else PLAIN_WINDOW_S
            if duration_s > 1.5 * window_s:
                edges = np.linspace(0, duration_s, round(2 * duration_s / window_s) + 1)
                rows = np.column_stack([edges[:-1], edges[1:]])
                # At the ends a window slides back inside: the model knows whole actions, not their parts.
                starts = np.clip(rows.mean(axis=1) - window_s / 2, 0, duration_s - window_s)
                windows = np.column_stack([starts, starts + window_s])
        clips = [Clip(recording.path, *window) for window in windows.tolist()]
        scores, features, reliability, counts = (self._trained if self._folder else self._plain)(clips, query)
        whole = Evidence(
            rows[:, 0],
            rows[:, 1],
            **vars(scores),
            idle=_idle_odds(counts),
            reliability=reliability * (counts > 0),
            span=np.arange(len(rows)) if recording.spans else None,
            features=features,
        )
        return (whole[start : start + CHUNK_MOMENTS] for start in range(0, len(whole), CHUNK_MOMENTS))

    def _trained(self, clips: list[Clip], query: Query) -> Seen:
        """CRUE's variance weakens what a window's perception counts for."""
        texts = _candidates(self.model.card.labels, self.model.card.pairs, query)
        readings = self.model.read(clips, list(texts.values()))
        scores = _by_label(np.array([reading.logits for reading in readings]), np.array(list(texts)), query.prior.shape)
        counts, variance = np.array([(reading.events, reading.uncertainty) for reading in readings]).T
        features = np.array([reading.embedding for reading in readings])
        return scores, features, 1 / (1 + variance), counts

    def _plain(self, clips: list[Clip], query: Query) -> Seen:
        seen = {
            number: (
                frozen_embeddings(self._plain_encoder, clips[number].path, frames).mean(axis=0),
                len(frames.events),
            )
            for number, frames in framed(clips, Framing(max_frames=2))
        }
        vectors, counts = map(np.array, zip(*(seen[number] for number in range(len(clips))), strict=True))
        scores = PromptScorer(self._plain_encoder, query, PLAIN).scores(vectors)
        return scores, vectors, np.ones(len(clips)), counts


def _idle_odds(counts: Ints) -> Floats:
    """In logs: a window with no event is surely idle, and one with far fewer than usual probably is."""
    return np.select([counts == 0, counts < 0.05 * np.percentile(counts, 75)], [10.0, 3.0], -3.0)


def _candidates(labels: list[str], pairs: list[tuple[str, str]], query: Query) -> dict[tuple[int, int], str]:
    """The texts that guide fusion, by verb and noun: the model's own labels, and pairs for those it never saw."""
    vocabulary = query.vocabulary
    verbs, nouns = (
        {label_key(label): place for place, label in enumerate(own)} for own in (vocabulary.verbs, vocabulary.nouns)
    )
    keys = ((label_key(verb), label_key(noun)) for verb, noun in pairs)
    texts = {
        (verbs[v], nouns[n]): label for label, (v, n) in zip(labels, keys, strict=True) if v in verbs and n in nouns
    }
    new_verbs, new_nouns = (
        sorted(set(own.values()) - {pair[axis] for pair in texts}) for axis, own in enumerate((verbs, nouns))
    )
    likely = [
        (verb, int(noun)) for verb in new_verbs for noun in np.argsort(-query.prior[verb], kind="stable")[:PARTNERS]
    ]
    likely += [
        (int(verb), noun) for noun in new_nouns for verb in np.argsort(-query.prior[:, noun], kind="stable")[:PARTNERS]
    ]
    verb_words, noun_words = vocabulary.phrases("verb"), vocabulary.phrases("noun")
    return texts | {(verb, noun): f"{verb_words[verb][0]} {noun_words[noun][0]}".strip() for verb, noun in likely}


def _by_label(logits: Floats, pairs: Ints, shape: tuple[int, ...]) -> PromptScores:
    """A verb's or noun's score is the log of its texts' total probability; a pair's, what it has beyond those two."""
    logs, totals = log_softmax(logits, axis=1), []
    for labels, size in zip(pairs.T, shape, strict=True):
        total = np.full((size, len(logs)), np.exp(UNLISTED))
        np.add.at(total, labels, np.exp(logs).T)
        totals.append(np.log(total.T))
    verbs, nouns = totals
    return PromptScores(nouns, verbs, None, pairs, np.clip(logs - verbs[:, pairs[:, 0]] - nouns[:, pairs[:, 1]], -3, 3))
