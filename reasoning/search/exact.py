"""Search for the configurations of least energy by computing the energy of every one."""

from math import prod

import numpy as np

from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import KgtoolError
from reasoning.energy.landscape import SECOND_OBJECT, Landscape

MAX_CONFIGURATIONS = 300_000_000
"""One moment's energies are held in memory at once, and this many take 1.2 GB."""


def solve_exactly(landscape: Landscape, count: int) -> Ints:
    """Return the best state for each of the `count` best objects: moments by states by roles, best first.

    This is what `Annealer.solve` approximates. Ties go to the earlier label, and a vocabulary of fewer than `count`
    nouns gives one state for each. Raises `KgtoolError` if a moment has more than `MAX_CONFIGURATIONS` configurations.
    """
    configurations = prod(landscape.sizes)
    if configurations > MAX_CONFIGURATIONS:
        raise KgtoolError(f"There are {configurations:,} configurations, too many to add up. Use --solver auto.")
    return np.stack([_best_states(landscape.whole(moment), count) for moment in range(landscape.moments)])


def _best_states(energies: Floats, count: int) -> Ints:
    """Solve one moment, whose `energies` have an axis for each role."""
    has_second_object = energies.ndim > SECOND_OBJECT
    pair_energies = energies.min(axis=SECOND_OBJECT) if has_second_object else energies
    objects = np.argsort(pair_energies.min(axis=0), kind="stable")[:count]
    actions = pair_energies[:, objects].argmin(axis=0)
    labels = [actions, objects]
    if has_second_object:
        labels.append(energies[actions, objects].argmin(axis=1))
    return np.column_stack(labels)
