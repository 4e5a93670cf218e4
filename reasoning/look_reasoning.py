"""What each fixation is on. Neighbouring fixations that look alike are likely to be on the same thing."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from grounding.looks.evidence import LookEvidence
from grounding.vocabulary import Vocabulary
from kg.index.index import Index
from kg.terms import to_phrase
from kgtool_support.arrays import Floats
from reasoning.energy.ego_evidence import ego_graph
from reasoning.looks import Look
from reasoning.search.decoding import boltzmann
from reasoning.settings import ReasoningSettings

ALTERNATIVES = 4
MOST_KINDS = 16
UNSURE_BELOW = 0.5
LONGEST_GAP_S = 0.5
"""A saccade or a blink is shorter than this."""
SAME_THING = (0.8, 0.92)
"""Between these cosines, two fixations go from being on different things to being on one."""
CHECKED_LEAD = 10.0
"""In nats: the lead of a person's answer, as its neighbours see it."""


def kinds_of_nouns(index: Index, vocabulary: Vocabulary) -> list[list[str]]:
    """Return each noun's kinds and synonyms from its ego graph, apart from those that are nouns themselves.

    A noun that has a description, or of which the graph knows only the last word, has none.
    """
    settings = ReasoningSettings(evidence_concepts="kinds", evidence_count=MOST_KINDS)
    terms = {index[term] for noun in vocabulary.nouns for term in index.resolve(noun)}
    kinds = []
    for noun, description in zip(vocabulary.nouns, vocabulary.descriptions("noun"), strict=True):
        is_known_whole = any(len(to_phrase(index[term]).split()) >= len(noun.split()) for term in index.resolve(noun))
        ego = ego_graph(index, noun, settings) if is_known_whole and not description else []
        kinds.append([to_phrase(term) for term, _ in ego if term not in terms])
    return kinds


def looks_of(
    evidence: LookEvidence, nouns: Sequence[str], *, file: str = "", checked: Mapping[int, int] | None = None
) -> list[Look]:
    """Return a look for each fixation, in the evidence's order.

    `checked` gives, by the index of a fixation, the column of the scores that a person has confirmed for it.
    """
    answers = [*nouns, None]
    looks = []
    for fixation, chances in zip(evidence.fixations, probabilities(evidence, checked or {}), strict=True):
        best, *others = np.argsort(-chances, kind="stable")[: 1 + ALTERNATIVES].tolist()
        looks.append(
            Look(
                file=file,
                **vars(fixation),
                noun=answers[best] or None,
                confidence=float(chances[best]),
                unsure=bool(chances[best] < UNSURE_BELOW),
                alternatives=tuple((answers[other] or None, float(chances[other])) for other in others),
            )
        )
    return looks


def probabilities(evidence: LookEvidence, checked: Mapping[int, int]) -> Floats:
    """Return the probability of each answer for each fixation.

    Scores are averaged with those of the fixations before and after, as far as those are on the same thing. They are
    not added, since two views of one thing are misread alike.
    """
    scores = evidence.scores - evidence.scores.max(axis=1, keepdims=True, initial=-np.inf)
    for index, column in checked.items():
        scores[index] = -CHECKED_LEAD * (np.arange(scores.shape[1]) != column)
    shares = _on_same_thing(evidence)[:, None]
    totals, weights = scores.copy(), np.ones((len(scores), 1))
    for here, there in ((slice(1, None), slice(-1)), (slice(-1), slice(1, None))):
        totals[here] += shares * scores[there]
        weights[here] += shares
    return np.reshape([boltzmann(-row, 1.0) for row in totals / weights], scores.shape)


def _on_same_thing(evidence: LookEvidence) -> Floats:
    """Return, from 0 to 1, how surely each fixation but the last is on the same thing as the next."""
    gaps_s = np.array([after.start_s - before.end_s for before, after in pairwise(evidence.fixations)])
    have_lengths = np.array([before.end_s > before.start_s for before in evidence.fixations[:-1]], bool)
    likeness = (evidence.features[:-1] * evidence.features[1:]).sum(axis=1)
    follows = have_lengths & (gaps_s >= 0) & (gaps_s <= LONGEST_GAP_S)
    return follows * np.interp(likeness, SAME_THING, (0, 1))
