"""How likely it is that anything in the vocabulary is being done at all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grounding.evidence import Evidence
from kgtool_support.arrays import Floats
from reasoning.energy.bonds import BondType
from reasoning.energy.landscape import Factor


@dataclass
class Idleness(BondType):
    """Most verbs need hands that move. Those that are `hands_free`, such as "walk", make do with a body that moves.

    As a bond, it counts against the verbs that need hands wherever only the body moves.
    """

    hands_free: NDArray[np.bool_]
    relation = "Suggests"
    roles = ("action",)
    source = "hands"

    def idle_odds(self, evidence: Evidence) -> Floats | None:
        """For each moment, the log-odds that no verb is being done, or None if the evidence does not say."""
        if evidence.idle is None or evidence.stationary is None or not self.hands_free.any():
            return evidence.idle
        return np.minimum(evidence.idle, evidence.stationary)

    def activity(self, evidence: Evidence) -> Floats:
        """For each moment, the probability that some verb is being done. It is 1 if the evidence does not say."""
        odds = self.idle_odds(evidence)
        return np.ones(len(evidence)) if odds is None else np.exp(-np.logaddexp(0, odds))

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.idle is None or not self.hands_free.any():
            return None
        hands_are_idle = np.logaddexp(0, evidence.idle) + np.log(self.activity(evidence))
        return Factor(self.roles, np.outer(hands_are_idle, ~self.hands_free))
