"""From embeddings of fixations to scores for the nouns, and for none of them."""

from collections.abc import Sequence

import numpy as np

from grounding.objects.encoder import LOGIT_SCALE, ImageEncoder
from grounding.objects.prompts import label_vectors
from grounding.vocabulary import NO_OBJECT, Vocabulary
from kgtool_support.arrays import Floats

TEMPLATES = ("{}", "a photo of a {}.")
SURROUNDINGS = """
    wall floor ceiling window door cabinet shelf countertop curtain carpet tiles hand person
    sky ground grass road pavement water tree bush building roof fence pole sand snow rock mountain
""".split()  # noqa: SIM905
"""What gaze rests on anywhere. Where one of these matches better than every noun, the answer is none."""
SAME_MEANING = 0.93
"""A word of `SURROUNDINGS` whose embedding has this cosine with a noun's is another word for that noun."""
SURROUNDINGS_COST = 0.3
KIND_COST = 1.5
"""In nats: what the best of many words must lead by, since the best of many leads by chance."""
SHARPNESS = 1.25
"""Scales all scores, so that their probabilities are calibrated."""


class LookScorer:
    """Scores embeddings against a vocabulary's nouns. `kinds` lists further words for each, as "spanner" for "tool"."""

    def __init__(self, encoder: ImageEncoder, vocabulary: Vocabulary, kinds: Sequence[Sequence[str]]) -> None:
        self._nouns = label_vectors(encoder, vocabulary, "noun", TEMPLATES)
        self._is_no_object = np.array([noun == NO_OBJECT for noun in vocabulary.nouns])
        self._kinds: dict[int, Floats] = {}
        for noun, words in enumerate(kinds):
            if words:
                vectors = encoder.prompts(TEMPLATES[-1:], [[word] for word in words])
                # A kind that is nearer to another of the nouns would take that noun's fixations.
                self._kinds[noun] = vectors[(vectors @ self._nouns.T).argmax(axis=1) == noun]

        phrases = [
            *(phrase for own in vocabulary.phrases("noun") for phrase in own),
            *(w for own in kinds for w in own),
        ]
        heads = {phrase.casefold().rpartition(" ")[2].removesuffix("s") for phrase in phrases}
        others = [[word] for word in SURROUNDINGS if word.removesuffix("s") not in heads] or [["nothing"]]
        vectors = encoder.prompts(TEMPLATES, others)
        self._surroundings = vectors[(vectors @ self._nouns.T).max(axis=1) < SAME_MEANING]

    def scores(self, vectors: Floats) -> Floats:
        """A row for each embedding, with a column for each noun and a last one for none of them."""
        scaled = LOGIT_SCALE * vectors
        nouns = scaled @ self._nouns.T
        for noun, kinds in self._kinds.items():
            nouns[:, noun] = np.maximum(nouns[:, noun], _best(scaled, kinds) - KIND_COST)
        nouns[:, self._is_no_object] = -LOGIT_SCALE  # The last column says that.
        return SHARPNESS * np.column_stack([nouns, _best(scaled, self._surroundings) - SURROUNDINGS_COST])


def _best(scaled: Floats, prompts: Floats) -> Floats:
    return (scaled @ prompts.T).max(axis=1, initial=-LOGIT_SCALE)
