"""Each moment's shortlist of configurations, grown around what the solver found."""

from dataclasses import dataclass

import numpy as np

from kgtool_support.arrays import Floats, Ints
from reasoning.energy.bonds import FORBIDDEN
from reasoning.energy.landscape import ACTION, OBJECT, SECOND_OBJECT, Landscape
from reasoning.energy.succession import SeenStates, plausibility

OBJECTS_PER_NEIGHBOUR = 2
"""How many of a moment's best objects the moments around it consider too."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """One moment's shortlist: a row of `states` for each pair of an action and an object, and each row's energy."""

    states: Ints
    energies: Floats
    plausibility: Floats
    """How far what was seen leaves each row's verb in the running, from 0 to 1."""

    def seen(self, index: int | None = None) -> SeenStates:
        """Return what the bonds between segments depend on, for every candidate or for the one with this index."""
        rows = slice(None) if index is None else [index]
        return SeenStates(self.states[rows], self.plausibility[rows])


def nearby_objects(solved: Ints, moment: int, reach: int) -> Ints:
    """Return the best objects of the moments up to `reach` before and after, since a hidden object may still be there.

    `solved` is a solver's result for all moments. The moment's own objects are included, and objects may repeat.
    """
    first = max(0, moment - reach)
    return solved[first : moment + reach + 1, :OBJECTS_PER_NEIGHBOUR, OBJECT].ravel()


def shortlist(landscape: Landscape, moment: int, solved: Ints, more_objects: Ints, actions: int) -> Candidates:
    """Return each object of `solved` and `more_objects` with its best `actions` actions, and each pair's second object.

    `solved` holds the solver's states for this moment, whose actions come before any others. Forbidden states are
    left out, unless there are no others.
    """
    row = np.array(moment)
    objects = np.union1d(solved[:, OBJECT], more_objects)
    states = np.zeros((len(objects), len(landscape.sizes)), int)
    states[:, OBJECT] = objects

    action_energies = landscape.along(ACTION, row, states, given=[OBJECT])
    # These energies ignore the second object, so the solver's own actions might not make the cut by themselves.
    action_energies[np.searchsorted(objects, solved[:, OBJECT]), solved[:, ACTION]] = -np.inf
    best_actions = np.argsort(action_energies, axis=1, kind="stable")[:, :actions]
    states = np.repeat(states, best_actions.shape[1], axis=0)
    states[:, ACTION] = best_actions.ravel()

    if len(landscape.sizes) > SECOND_OBJECT:
        states[:, SECOND_OBJECT] = landscape.along(SECOND_OBJECT, row, states).argmin(axis=1)
    energies = landscape.energy(row, states)
    allowed = energies < energies.min() + FORBIDDEN / 2
    verb_plausibility = plausibility(landscape.unary[ACTION][moment])
    return Candidates(states[allowed], energies[allowed], verb_plausibility[states[allowed, ACTION]])
