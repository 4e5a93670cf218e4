"""An event model scores whole texts, but the reasoner needs verbs and nouns. This module converts between the two."""

import numpy as np
from scipy.special import log_softmax

from exact_bridge.model.card import Card
from grounding.evidence import Query
from grounding.objects.prompts import PromptScores
from grounding.vocabulary import Vocabulary
from kg.terms import label_key
from kgtool_support.arrays import Floats, Ints

Pair = tuple[int, int]
"""The indices of a verb and a noun in a vocabulary."""

PARTNERS = 2
"""A verb or noun that the model never saw is tried with this many of the partners that the graph finds likeliest."""
UNLISTED_LOG_PROBABILITY = -12.0
"""A verb or noun that is in no text gets this score."""
MAX_PAIR_SCORE = 3
"""A pair's own score is kept within this much of zero, since it grows without limit as its verb and noun get rare."""


def candidate_texts(card: Card, query: Query) -> dict[Pair, str]:
    """Return the texts to score: the model's labels that are in the vocabulary, then texts for words it never saw."""
    texts = _trained_texts(card, query.vocabulary)
    verb_phrases, noun_phrases = query.vocabulary.phrases("verb"), query.vocabulary.phrases("noun")
    for verb, noun in _pairs_for_unseen_words(list(texts), query):
        texts[verb, noun] = f"{verb_phrases[verb][0]} {noun_phrases[noun][0]}".strip()
    return texts


def verb_and_noun_scores(logits: Floats, pairs: Ints, vocabulary: Vocabulary) -> PromptScores:
    """Turn `logits`, which are windows by texts, into scores. `pairs` holds each text's verb and noun.

    A verb's or noun's score is the log of its texts' total probability. A pair's is what it has beyond those two.
    """
    log_probabilities = log_softmax(logits, axis=1)
    text_verbs, text_nouns = pairs.T
    verbs = _log_totals(log_probabilities, text_verbs, len(vocabulary.verbs))
    nouns = _log_totals(log_probabilities, text_nouns, len(vocabulary.nouns))
    beyond_words = log_probabilities - verbs[:, text_verbs] - nouns[:, text_nouns]
    pair_scores = np.clip(beyond_words, -MAX_PAIR_SCORE, MAX_PAIR_SCORE)
    return PromptScores(nouns=nouns, verbs=verbs, concepts=None, pairs=pairs, pair_scores=pair_scores)


def _trained_texts(card: Card, vocabulary: Vocabulary) -> dict[Pair, str]:
    verb_indices = _indices_by_key(vocabulary.verbs)
    noun_indices = _indices_by_key(vocabulary.nouns)
    texts = {}
    for label, (verb, noun) in zip(card.labels, card.pairs, strict=True):
        verb_key, noun_key = label_key(verb), label_key(noun)
        if verb_key in verb_indices and noun_key in noun_indices:
            texts[verb_indices[verb_key], noun_indices[noun_key]] = label
    return texts


def _pairs_for_unseen_words(trained: list[Pair], query: Query) -> list[Pair]:
    unseen_verbs = set(_indices_by_key(query.vocabulary.verbs).values()) - {verb for verb, _ in trained}
    unseen_nouns = set(_indices_by_key(query.vocabulary.nouns).values()) - {noun for _, noun in trained}
    pairs = []
    for verb in sorted(unseen_verbs):
        pairs += [(verb, noun) for noun in _likeliest_partners(query.prior[verb])]
    for noun in sorted(unseen_nouns):
        pairs += [(verb, noun) for verb in _likeliest_partners(query.prior[:, noun])]
    return pairs


def _indices_by_key(labels: tuple[str, ...]) -> dict[str, int]:
    """Where two labels are spellings of one word, the later one stands for both."""
    return {label_key(label): index for index, label in enumerate(labels)}


def _likeliest_partners(prior: Floats) -> list[int]:
    return np.argsort(-prior, kind="stable")[:PARTNERS].tolist()


def _log_totals(log_probabilities: Floats, text_words: Ints, word_count: int) -> Floats:
    """Return windows by words: the log of the total probability of the texts that have each word."""
    totals = np.full((word_count, len(log_probabilities)), np.exp(UNLISTED_LOG_PROBABILITY))
    np.add.at(totals, text_words, np.exp(log_probabilities).T)
    return np.log(totals.T)
