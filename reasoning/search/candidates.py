"""Each moment's shortlist of configurations, grown around what the solver found."""

from dataclasses import dataclass

import numpy as np

from kgtool_support.arrays import Floats, Ints
from reasoning.energy.bonds import FORBIDDEN
from reasoning.energy.landscape import ACTION, OBJECT, SECOND, Landscape


@dataclass(frozen=True, eq=False)
class Candidates:
    """States that differ in action or object, with their energies."""

    states: Ints
    energies: Floats


def neighbours_objects(solved: Ints, reach: int) -> list[Ints]:
    """For each moment, the two best objects of those around it: a hidden object may persist."""
    return [solved[max(0, moment - reach) : moment + reach + 1, :2, OBJECT].ravel() for moment in range(len(solved))]


def candidates(landscape: Landscape, moment: int, solved: Ints, more_objects: Ints, actions: int) -> Candidates:
    """The best `actions` for each object, the solver's own states among them, each with its best second object."""
    row, objects = np.array(moment), np.union1d(solved[:, OBJECT], more_objects)
    states = np.zeros((len(objects), len(landscape.sizes)), int)
    states[:, OBJECT] = objects
    by_action = landscape.along(ACTION, row, states, given=[OBJECT])
    by_action[np.searchsorted(objects, solved[:, OBJECT]), solved[:, ACTION]] = -np.inf
    best = np.argsort(by_action, axis=1, kind="stable")[:, :actions]
    states = np.repeat(states, best.shape[1], axis=0)
    states[:, ACTION] = best.ravel()
    if len(landscape.sizes) > SECOND:
        states[:, SECOND] = landscape.along(SECOND, row, states).argmin(axis=1)
    energies = landscape.energy(row, states)
    possible = energies < energies.min() + FORBIDDEN / 2
    return Candidates(states[possible], energies[possible])
