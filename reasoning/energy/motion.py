"""The action mapper of the default path: from the motions that a video model saw to the verbs of any vocabulary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from grounding.evidence import Evidence, Motion
from kgtool_support.arrays import Floats
from reasoning.configuration import Generator
from reasoning.energy.bonds import BondType, scaled_by_reliability, surprise
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import Factor

TEMPERATURE = 1.5
"""The video model is surer of itself than it has reason to be on a head camera."""
CLASS_COUNT_EXPONENT = 0.5
"""A verb's probability is divided by its number of motions to this power: "put" has 25, and "close" only 2."""
LEAST_RATIO = 0.01
"""No verb is called less likely than this, beside the best one, since the video model is often wrong."""
FULL_MATCH = 0.9
"""A synonym, which matches this strongly, counts as the verb itself."""
LEAD_OVER_UNMATCHED = 1.0
"""In nats: the most that any verb gains over one that the video model has no motion for."""


class _Mapping(NamedTuple):
    weights: Floats
    """Motions by verbs, with a last column for the motions that no verb matches."""
    coverage: Floats
    """For each verb, the strength of its best match: how far the video model can speak for it."""


@dataclass
class MotionPerception(BondType):
    """How well the motion that was seen fits each verb. It shows as a bond from the motion that says most for the verb.

    A verb that matches no motion is treated nearly as the best of those that do, so the image encoder and the graph
    decide between the two.
    """

    matches: Callable[[Sequence[str]], Floats]
    """Says how far each of some actions is an instance of each verb, as `kg.queries.verb_senses.verb_matches` does."""
    weight: float
    relation = "Suggests"
    roles = ("action",)
    source = "motion"

    def __post_init__(self) -> None:
        self._mapping = lru_cache(maxsize=1)(self._map)

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.motion_scores is None:
            return None
        coverage = self._mapping(evidence.motions).coverage
        ratios = self._ratios(evidence.motions, evidence.motion_scores)[:, :-1]
        best = ratios.max(axis=1, keepdims=True)
        unmatched = np.maximum(best / np.exp(LEAD_OVER_UNMATCHED), 1)
        likelihoods = coverage * np.maximum(ratios, LEAST_RATIO * best) + (1 - coverage) * unmatched
        energies = surprise(np.log(likelihoods + 1e-9)) * evidence.motion_scores.any(axis=1, keepdims=True)
        return Factor(self.roles, self.weight * scaled_by_reliability(energies, evidence))

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        if not energy or moment.motion_scores is None:
            return
        (scores,) = moment.motion_scores
        weights = self._mapping(moment.motions).weights[:, draft.labels["action"]]
        is_supported = energy < 0 and weights.any()
        seen = moment.motions[np.argmax(np.where(weights > 0, scores, -np.inf) if is_supported else scores)]
        generator = draft.add(Generator(seen.description, "evidence", arity=1))
        draft.bond(generator, "action", self.relation, self.source, energy)

    def outside_odds(self, evidence: Evidence) -> Floats | None:
        if evidence.motion_scores is None:
            return None
        ratios = self._ratios(evidence.motions, evidence.motion_scores)
        coverage = self._mapping(evidence.motions).coverage
        # A verb with no motion of its own may be what was seen, whatever that looked like.
        inside = (coverage * ratios[:, :-1] + (1 - coverage)).sum(axis=1)
        return np.log((ratios[:, -1] + 1e-9) / (inside + 1e-9))

    def _ratios(self, motions: tuple[Motion, ...], scores: Floats) -> Floats:
        """The likelihood of each verb, and last of the unmatched motions, over the mean of those that have any."""
        weights = self._mapping(motions).weights
        likelihoods = np.exp(-surprise(scores / TEMPERATURE)) @ weights
        return likelihoods / likelihoods[:, weights.any(axis=0)].mean(axis=1, keepdims=True)

    def _map(self, motions: tuple[Motion, ...]) -> _Mapping:
        matches = self.matches([motion.action for motion in motions])
        coverage = np.minimum(matches.max(axis=0) / FULL_MATCH, 1)
        weights = np.column_stack([np.minimum(matches / FULL_MATCH, 1), ~matches.any(axis=1)])
        return _Mapping(weights / np.maximum(weights.sum(axis=0), 1e-9) ** CLASS_COUNT_EXPONENT, coverage)
