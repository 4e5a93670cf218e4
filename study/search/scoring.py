"""How well each stretch matches a phrase: by what is seen in it, by the motion in it, and by its label.

What is seen and the motion are measured in standard deviations over all of the run's moments. The weights were chosen
on GTEA, as `benchmarks/search.py` says.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from grounding.objects.encoder import ImageEncoder
from grounding.objects.prompts import doing
from grounding.settings import PerceptionSettings
from grounding.summary import Summary
from kgtool_support.arrays import MIN_LENGTH, Floats
from study.coding.corrections import Label
from study.search.candidates import Candidates
from study.search.phrase import Phrase, Wording

SEEN_WEIGHT = 1.5
VERB_WEIGHT = 2.0
NOUN_WEIGHT = 0.5
"""What the picture, a label's verb and its noun count for, where motion counts for 1. Guessed nouns are often wrong."""
CHECKED_LEAD = 100.0
"""Puts the stretches that a person gave the very label before all others."""
CONTEXT_S = 4.0
CONTEXT_SHARE = 0.7
"""A hand often hides the object of its action, so this share of what is seen takes in so long before and after it."""
LENGTH_EXPONENT = 0.15
"""A mean over more time is less likely to be high by chance, so it is scaled by its seconds to this power."""
LEAST_MOTION = 1e-4
"""No motion is called less likely than this."""


@dataclass(frozen=True, eq=False)
class Scores:
    """One phrase's scores: for the moments of each recording that has a summary, by position, and for each label."""

    seen: Mapping[int, Floats]
    motion: Mapping[int, Floats]
    guessed: Floats
    checked: Floats
    """What each label counts for as a guess, and as a person's."""
    summaries: Mapping[int, Summary]
    seeks_action: bool

    @classmethod
    def of(
        cls,
        phrase: Phrase,
        wording: Wording,
        labels: Sequence[Label],
        summaries: Mapping[int, Summary],
        direction: Floats,
    ) -> Self:
        """Score a phrase whose embedding is `direction`."""
        seen = _standardised({position: summary.similarities(direction) for position, summary in summaries.items()})
        guessed = VERB_WEIGHT * wording.verb_matches(phrase, labels)
        guessed += NOUN_WEIGHT * wording.noun_matches(phrase, labels)
        checked = guessed + CHECKED_LEAD * wording.whole_matches(phrase, labels)
        return cls(seen, _motion_scores(phrase, wording, summaries), guessed, checked, summaries, bool(phrase.verb))

    def of_candidates(self, position: int, candidates: Candidates) -> Floats:
        """Return the score of each of a recording's candidates. It is -inf where nothing at all speaks for one."""
        numbers = candidates.label_numbers
        by_label = np.where(candidates.checked, self.checked[numbers], self.guessed[numbers])
        if position not in self.summaries:
            return np.where(by_label > 0, by_label, -np.inf)
        time_s, seen = self.summaries[position].time_s, SEEN_WEIGHT * self.seen[position]
        by_features = CONTEXT_SHARE * candidates.means(time_s, seen, CONTEXT_S)
        by_features += (1 - CONTEXT_SHARE) * candidates.means(time_s, seen)
        if (motion := self.motion.get(position)) is not None:
            # A guess often spans several actions, of which the one that is sought shows only as a peak.
            by_features += (candidates.means(time_s, motion) + candidates.peaks(time_s, motion)) / 2
        scores = by_label + by_features * np.maximum(candidates.ends_s - candidates.starts_s, 1) ** LENGTH_EXPONENT
        if not self.seeks_action:  # A thing stays in view, and windows would only cut that time into many matches.
            scores[candidates.is_window] = -np.inf
        return scores


def phrase_direction(phrase: Phrase, encoder: ImageEncoder, settings: PerceptionSettings) -> Floats:
    """Return a phrase's embedding, in the run's own prompt for an activity or for a thing."""
    if phrase.verb:
        return encoder.texts([settings.pair_prompt.format(doing(phrase.verb), phrase.rest or "something")])[0]
    return encoder.prompts(settings.noun_prompts, [[phrase.rest]])[0]


def _motion_scores(phrase: Phrase, wording: Wording, summaries: Mapping[int, Summary]) -> dict[int, Floats]:
    """Return how likely the motions of the phrase's verb are at each moment, where a video model can tell."""
    moving = {position: summary for position, summary in summaries.items() if len(summary.actions)}
    actions: list[str] = next((summary.actions.tolist() for summary in moving.values()), [])
    matches = wording.action_matches(phrase, actions)
    if not matches.any():
        return {}
    matched = np.flatnonzero(matches)
    chances = {position: matches[matched] @ summary.motions[matched] for position, summary in moving.items()}
    scores = _standardised({position: np.log(chance + LEAST_MOTION) for position, chance in chances.items()})
    return {position: matches.max() * own for position, own in scores.items()}


def _standardised(scores: Mapping[int, Floats]) -> dict[int, Floats]:
    """Return each recording's scores in standard deviations from the mean of all."""
    if not scores:
        return {}
    together = np.concatenate(list(scores.values()), dtype=float)
    mean, deviation = together.mean(), max(together.std(), MIN_LENGTH)
    return {position: (own - mean) / deviation for position, own in scores.items()}
