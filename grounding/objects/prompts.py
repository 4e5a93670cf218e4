"""From embeddings of moments to scores for labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grounding.evidence import Query
from grounding.objects.encoder import LOGIT_SCALE, ImageEncoder
from grounding.settings import PerceptionSettings
from grounding.vocabulary import Vocabulary
from kg.terms import PartOfSpeech, gerund
from kgtool_support.arrays import Floats, Ints

SHORTLIST_NOUNS = 12
SHORTLIST_VERB_WEIGHT = 0.5
"""A frame says less about a verb than about a noun."""
OTHER_THINGS = """
    animal appliance bag ball book bottle box cable card clothing computer container cutlery device dish door drink
    food fruit furniture instrument key machine package paper pen phone plant tool towel toy vegetable vehicle
""".split()  # noqa: SIM905
"""Broad kinds of thing. Where these match a frame better than every noun does, the vocabulary may lack the noun."""


@dataclass(frozen=True)
class PromptScores:
    """The fields of `Evidence` that prompts give."""

    nouns: Floats
    verbs: Floats
    concepts: Floats | None
    pairs: Ints
    pair_scores: Floats | None
    other_nouns: Floats | None = None


def doing(phrase: str) -> str:
    """A verb phrase as a prompt has it.

    >>> doing("inspect or read")
    'inspecting or reading'
    """
    return " or ".join(map(gerund, phrase.split(" or ")))


def label_prompts(vocabulary: Vocabulary, part: PartOfSpeech, templates: Sequence[str]) -> list[list[str]]:
    """The prompts of each verb or noun: its description as written, and its other phrases in every template."""
    prompts = []
    for description, phrases in zip(vocabulary.descriptions(part), vocabulary.phrases(part), strict=True):
        as_written = [description] if description else []
        words = [doing(phrase) if part == "verb" else phrase or "nothing" for phrase in phrases[len(as_written) :]]
        prompts.append(as_written + [template.format(word) for template in templates for word in words])
    return prompts


def label_vectors(
    encoder: ImageEncoder, vocabulary: Vocabulary, part: PartOfSpeech, templates: Sequence[str]
) -> Floats:
    """For each verb or noun, the mean direction of its `label_prompts`."""
    return encoder.prompts(["{}"], label_prompts(vocabulary, part, templates))


class PromptScorer:
    """Scores embeddings against one query's prompts. Pairs can number millions, so only the likeliest are encoded."""

    def __init__(self, encoder: ImageEncoder, query: Query, settings: PerceptionSettings) -> None:
        self.query = query
        self._encoder = encoder
        self._settings = settings
        self._verb_phrases = query.vocabulary.phrases("verb")
        self._verb_descriptions = query.vocabulary.descriptions("verb")
        self._noun_phrases = query.vocabulary.phrases("noun")
        self._nouns = label_vectors(encoder, query.vocabulary, "noun", settings.noun_prompts)
        if settings.verb_prompts:
            self._verbs = label_vectors(encoder, query.vocabulary, "verb", settings.verb_prompts)
        else:
            self._verbs = np.zeros((len(self._verb_phrases), self._nouns.shape[1]), np.float32)
        concepts = [[name] for name in query.concepts]
        self._concepts = encoder.prompts(settings.noun_prompts[:1], concepts) if concepts else None
        named = {word for phrases in self._noun_phrases for phrase in phrases for word in phrase.split()}
        others = [[thing] for thing in OTHER_THINGS if thing not in named]
        self._others = encoder.prompts(settings.noun_prompts, others) if others else None

    def scores(self, vectors: Floats) -> PromptScores:
        """The scores of some moments, from an embedding for each."""
        scaled = LOGIT_SCALE * vectors.astype(np.float32)
        nouns = scaled @ self._nouns.T
        verbs = scaled @ self._verbs.T
        concepts = None if self._concepts is None else scaled @ self._concepts.T
        others = None if self._others is None else scaled @ self._others.T
        if not self._settings.pairs_per_moment:
            return PromptScores(nouns, verbs, concepts, np.empty((0, 2), int), None, others)

        shortlists = self._likeliest_pairs(verbs, nouns)
        listed, columns = np.unique(shortlists, return_inverse=True)
        pairs = np.column_stack(np.divmod(listed, len(self._nouns)))
        prompts = self._encoder.texts([self._pair_prompt(verb, noun) for verb, noun in pairs])
        added = scaled @ prompts.T - nouns[:, pairs[:, 1]] - verbs[:, pairs[:, 0]]
        # Centred on each moment's own shortlist, so that a pair with no prompt is an ordinary one.
        added -= np.take_along_axis(added, columns.reshape(shortlists.shape), 1).mean(axis=1, keepdims=True)
        return PromptScores(nouns, verbs, concepts, pairs, added, others)

    def _likeliest_pairs(self, verbs: Floats, nouns: Floats) -> Ints:
        """For each moment, the pairs that deserve a prompt, each numbered `verb * number of nouns + noun`."""
        prior = self.query.prior
        best_nouns = np.argsort(-nouns - prior.max(axis=0), axis=1, kind="stable")[:, :SHORTLIST_NOUNS]
        noun_scores = np.take_along_axis(nouns, best_nouns, 1)
        estimates = noun_scores[:, :, None] + SHORTLIST_VERB_WEIGHT * verbs[:, None] + prior.T[best_nouns]
        best = np.argsort(-estimates.reshape(len(nouns), -1), axis=1, kind="stable")
        noun_rank, verb = np.divmod(best[:, : self._settings.pairs_per_moment], len(self._verbs))
        return verb * len(self._nouns) + np.take_along_axis(best_nouns, noun_rank, 1)

    def _pair_prompt(self, verb: int, noun: int) -> str:
        """A verb's description may be a whole sentence, which no template fits, so the noun just follows it."""
        thing = self._noun_phrases[noun][0]
        if description := self._verb_descriptions[verb]:
            return ", ".join(filter(None, (description, thing)))
        return self._settings.pair_prompt.format(doing(self._verb_phrases[verb][0]), thing).strip()
