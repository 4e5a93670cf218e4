"""From a candidate's share of a shortlist to the chance that it is right."""

import numpy as np

from grounding.evidence import Evidence
from reasoning.energy.landscape import ACTION, OBJECT
from reasoning.energy.model import EnergyModel
from reasoning.search.candidates import Candidates
from reasoning.search.decoding import boltzmann


def chance_on_shortlist(
    model: EnergyModel, moment: Evidence, candidates: Candidates, temperature: float, outside_prior: float
) -> float:
    """The probability that the true label of one row of evidence is among its `candidates`.

    It is not if nothing is being done, if the verb or the noun is missing from the vocabulary, or if the pair was left
    off the shortlist. `outside_prior` is the odds of a missing word where the evidence is even.
    """
    chance = float(model.idleness.activity(moment)[0])
    for bond_type in model.bond_types:
        odds = bond_type.outside_odds(moment)
        if odds is not None:
            chance /= 1 + outside_prior * float(np.exp(min(odds[0], 50)))
    shares = boltzmann(model.landscape(moment, roles=2).whole(0), temperature)
    return chance * min(1.0, float(shares[candidates.states[:, ACTION], candidates.states[:, OBJECT]].sum()))
