"""What a search needs of a recording's features: a kilobyte a moment, cached so that it is found without the video."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from grounding.cache import EmbeddingCache
from grounding.evidence import Recording
from grounding.observations import Observations, SeenMotions
from grounding.settings import PerceptionSettings
from kgtool_support.arrays import MIN_LENGTH, Floats
from kgtool_support.files import digest, file_digest

VERSION = 1
"""Anything that changes what a summary holds must change this."""
LARGEST_BYTE = 127
MOTION_TEMPERATURE = 2.0
"""Softens the video model, which is too sure of itself, and keeps its lesser motions within half precision."""
READ_TOGETHER = 16
"""How many summaries are fetched at once. The cache holds a second copy of those while it reads them."""


@dataclass(frozen=True, eq=False)
class Summary:
    """The image encoder's embedding of each moment, and the motions that the video model saw around it."""

    time_s: Floats
    """In increasing order. All are 0 in a still image."""
    embeddings: NDArray[np.int8]
    scales: Floats
    """A moment's embedding is its row of `embeddings` times its scale."""
    actions: NDArray[np.str_]
    """The verb phrase of each motion. There are none if no video model was run."""
    motions: Floats
    """Motions by moments: the probability of each. They are all equal where the video model was not run."""

    @classmethod
    def of(cls, observations: Observations, seen_motions: SeenMotions | None) -> Self:
        """The summary of one recording's observations."""
        moments, vectors = observations.moments, observations.vectors
        scales = np.maximum(np.abs(vectors).max(axis=1), MIN_LENGTH) / LARGEST_BYTE
        actions = [motion.action for motion in seen_motions.motions] if seen_motions else []
        motions = np.full((len(actions), len(vectors)), 1 / max(len(actions), 1), np.float16)
        if seen_motions:
            motions[:, moments.row_moment] = softmax(seen_motions.logits / MOTION_TEMPERATURE, axis=1).T
        embeddings = np.rint(vectors / scales[:, None]).astype(np.int8)
        return cls(moments.time_s, embeddings, scales, np.array(actions, str), motions)

    def similarities(self, direction: Floats) -> Floats:
        """Each moment's embedding times `direction`. Unlike `@`, `einsum` makes no copy of the bytes as floats."""
        return self.scales * np.einsum("md,d->m", self.embeddings, direction.astype(np.float32))

    def store(self, cache: EmbeddingCache, key: str) -> None:
        """Put it in the cache, under a key from `summary_key`."""
        cache.put(dict(zip(_field_keys(key), vars(self).values(), strict=True)))


def cached_summaries(cache: EmbeddingCache, keys: Sequence[str]) -> dict[str, Summary]:
    """The summaries of those keys that the cache has whole."""
    summaries = {}
    for start in range(0, len(keys), READ_TOGETHER):
        parts = {key: _field_keys(key) for key in keys[start : start + READ_TOGETHER]}
        arrays = cache.get([part for own in parts.values() for part in own])
        for key, own in parts.items():
            if all(part in arrays for part in own):
                summaries[key] = Summary(*(arrays[part] for part in own))
    return summaries


def summary_key(recording: Recording, settings: PerceptionSettings, hashes: Sequence[str] | None = None) -> str:
    """Names a recording's summary by its content, wherever it lies.

    `hashes` are the SHA-256 of its file and of any gaze file. Given those, no file is read.
    """
    if hashes is None:
        hashes = [file_digest(path) for path in (recording.path, recording.gaze) if path and path.is_file()]
    # An adapter changes these two settings, which have no bearing on a summary.
    perception = asdict(settings) | {"clip_features": None, "checkpoint": None}
    facts = [hashes, asdict(recording.gaze_options), [asdict(span) for span in recording.spans], perception]
    # Read back from a ledger, tuples are lists and whole numbers may be floats.
    return digest("summary", VERSION, json.loads(json.dumps(facts, sort_keys=True), parse_int=float))


def _field_keys(key: str) -> list[str]:
    return [f"{key} {field.name}" for field in fields(Summary)]
