"""From embeddings of moments to scores for labels."""

from dataclasses import dataclass

import numpy as np

from grounding.evidence import Query
from grounding.objects.encoder import LOGIT_SCALE, ImageEncoder
from grounding.settings import PerceptionSettings
from grounding.vocabulary import NO_OBJECT
from kg.terms import gerund
from kgtool_support.arrays import Floats, Ints

SHORTLIST_NOUNS = 12


@dataclass(frozen=True)
class PromptScores:
    """The fields of `Evidence` that prompts give."""

    nouns: Floats
    verbs: Floats
    concepts: Floats | None
    pairs: Ints
    pair_scores: Floats | None


def doing(phrase: str) -> str:
    """
    >>> doing("inspect or read")
    'inspecting or reading'
    """
    return " or ".join(map(gerund, phrase.split(" or ")))


class PromptScorer:
    """The prompts of one query. Pairs can number millions, so only a shortlist's are ever encoded."""

    def __init__(self, encoder: ImageEncoder, query: Query, settings: PerceptionSettings) -> None:
        self.query, self._encoder, self._settings = query, encoder, settings
        self._verb_words = [[doing(phrase) for phrase in ways] for ways in query.vocabulary.phrases("verb")]
        self._noun_words = query.vocabulary.phrases("noun")
        spoken = [["nothing"] if ways == [NO_OBJECT] else ways for ways in self._noun_words]
        self._nouns = encoder.prompts(settings.noun_prompts, spoken)
        self._verbs = np.zeros((len(self._verb_words), self._nouns.shape[1]), np.float32)
        if settings.verb_prompts:
            self._verbs = encoder.prompts(settings.verb_prompts, self._verb_words)
        concepts = [[name] for name in query.concepts]
        self._concepts = encoder.prompts(settings.noun_prompts[:1], concepts) if concepts else None

    def shortlist(self, vectors: Floats) -> Ints:
        """For each moment, its likeliest pairs as `verb * nouns + noun`."""
        count, prior = self._settings.pairs_per_moment, self.query.prior
        nouns, verbs = LOGIT_SCALE * vectors @ self._nouns.T, LOGIT_SCALE * vectors @ self._verbs.T
        likeliest = np.argsort(-nouns - prior.max(axis=0), axis=1, kind="stable")[:, :SHORTLIST_NOUNS]
        guess = np.take_along_axis(nouns, likeliest, 1)[:, :, None] + verbs[:, None] / 2 + prior.T[likeliest]
        place, verb = np.divmod(
            np.argsort(-guess.reshape(len(vectors), -1), axis=1, kind="stable")[:, :count], len(prior)
        )
        return verb * prior.shape[1] + np.take_along_axis(likeliest, place, 1)

    def scores(self, vectors: Floats) -> PromptScores:
        vectors = vectors.astype(np.float32)
        scaled = LOGIT_SCALE * vectors
        nouns, verbs = scaled @ self._nouns.T, scaled @ self._verbs.T
        concepts = None if self._concepts is None else scaled @ self._concepts.T
        if not self._settings.pairs_per_moment:
            return PromptScores(nouns, verbs, concepts, np.empty((0, 2), int), None)
        listed, own = np.unique(self.shortlist(vectors), return_inverse=True)
        verb, noun = np.divmod(listed, len(self._nouns))
        words = ((self._verb_words[v][0], self._noun_words[n][0]) for v, n in zip(verb, noun, strict=True))
        prompts = self._encoder.texts([self._settings.pair_prompt.format(*pair).strip() for pair in words])
        # What a pair's prompt adds, centred so that a pair with no prompt is an ordinary one.
        added = scaled @ prompts.T - nouns[:, noun] - verbs[:, verb]
        added -= np.take_along_axis(added, own.reshape(len(vectors), -1), 1).mean(axis=1, keepdims=True)
        return PromptScores(nouns, verbs, concepts, np.column_stack([verb, noun]), added)
