"""From a segment's candidates, which are only labels and energies, to configurations that show their reasons."""

from collections.abc import Sequence

import numpy as np

from grounding.evidence import Evidence, Role
from grounding.vocabulary import NO_OBJECT
from kgtool_support.arrays import Floats, Ints
from reasoning.configuration import Configuration, Generator
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import ACTION, OBJECT, ROLES
from reasoning.energy.model import EnergyModel
from reasoning.energy.succession import SUCCESSION_SITES, PreviousSegment
from reasoning.search.candidates import Candidates

RANKING_LENGTH = 10
"""How many pairs of a verb and a noun a segment's ranking holds."""


def ranked_candidates(probabilities: Floats, best: int) -> Ints:
    """Return the index of every candidate: `best` first, then the others from the likeliest down.

    `best` belongs to the best sequence of segments, so it need not be the likeliest by itself.

    >>> ranked_candidates(np.array([0.2, 0.5, 0.3]), best=2).tolist()
    [2, 1, 0]
    """
    likeliest = np.argsort(-probabilities, kind="stable")
    return np.append(best, likeliest[likeliest != best])


def ranking(model: EnergyModel, states: Ints, probabilities: Floats) -> tuple[tuple[str, str | None, float], ...]:
    """Return the verb, noun and probability of the first `RANKING_LENGTH` states. "No object" is None."""
    verbs = model.labels("action")
    nouns = model.labels("object")
    return tuple(
        (verbs[state[ACTION]], nouns[state[OBJECT]] or None, float(probability))
        for state, probability in zip(states[:RANKING_LENGTH], probabilities, strict=False)
    )


def configurations(
    model: EnergyModel,
    moment: Evidence,
    candidates: Candidates,
    shown: Ints,
    probabilities: Floats,
    previous: PreviousSegment | None,
) -> tuple[Configuration, ...]:
    """Return a configuration for each `shown` candidate, with every term of its energy on a generator or a bond.

    `moment` is the segment's one row of evidence. `previous` is None if no segment before it has any bearing on it.
    """
    factors = model.factors(moment, roles=candidates.states.shape[1])
    finished = []
    for index in shown:
        state = candidates.states[index]
        draft = _unbonded_draft(model, state.tolist())
        for bond_type, factor in factors:
            bond_type.attach(draft, moment, float(factor.at(np.array(0), state)))
        if previous is not None:
            model.succession.attach(draft, previous, candidates.seen(index))
        finished.append(draft.finished(float(probabilities[index])))
    return tuple(finished)


def _unbonded_draft(model: EnergyModel, state: Sequence[int]) -> Draft:
    """Return a draft with a generator for each role whose label is not "no object"."""
    labels: dict[Role, int] = dict(zip(ROLES, state, strict=False))
    generators: dict[Role, Generator] = {}
    for role, label in labels.items():
        name = model.labels(role)[label]
        if name == NO_OBJECT:
            continue
        sites = sum(bond_type.sites for bond_type in model.bond_types if role in bond_type.roles)
        concept = model.concepts["verb" if role == "action" else "noun"][label]
        generators[role] = Generator(name, role, arity=SUCCESSION_SITES + sites, concept=concept)
    return Draft(labels, generators)
