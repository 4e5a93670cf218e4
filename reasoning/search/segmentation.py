"""Where one activity ends and the next begins: in a whole recording, or moment by moment in a live one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from grounding.evidence import Evidence
from kgtool_support.arrays import Floats, Ints
from reasoning.energy.idleness import Idleness
from reasoning.energy.landscape import ACTION, OBJECT, Landscape
from reasoning.energy.succession import Succession
from reasoning.search.candidates import Candidates, shortlist
from reasoning.search.decoding import best_path
from reasoning.settings import ReasoningSettings

SHORTLIST_OBJECTS = 6
SHORTLIST_ACTIONS = 10
"""A moment's shortlist is smaller than a segment's: there are many more of them, and they only place the cuts."""
SHORTLIST_REACH = 3
"""A moment also considers the best objects of this many moments on each side."""
CARRIED_STATES = 3
"""A live moment has no later neighbours. It considers the objects of this many of the best states before it."""
MIN_DURATION_S = 1e-3
"""A moment of no length, such as an image, still counts for this long."""
MIN_SWITCH_SHARE = 0.25
"""However well one activity follows another, a change costs at least this share of `switch_cost`."""

Belief = tuple[Candidates, Floats]
"""A live moment's candidates, and the least energy of any path that ends at each, counted from the best one's."""


@dataclass(frozen=True, eq=False)
class Segmenter:
    """Finds the sequence of activities with the least energy, where every change of activity has a cost."""

    succession: Succession
    idleness: Idleness
    settings: ReasoningSettings

    def segment(self, evidence: Evidence, lattice: Sequence[Candidates]) -> list[Ints]:
        """Return the indices of each segment's moments, in order, given each moment's candidates.

        Idle moments belong to no segment, so the list may be empty.
        """

        def transitions(moment: int) -> Floats:
            return self._with_idle(self.change_energies(lattice[moment - 1], lattice[moment]))

        path = best_path(self._moment_energies(evidence, lattice), transitions)
        activities = [_activity(candidates, choice) for candidates, choice in zip(lattice, path, strict=True)]
        runs = groupby(range(len(activities)), key=lambda moment: activities[moment])
        return [np.array(list(moments)) for activity, moments in runs if activity is not None]

    def filtered(self, landscape: Landscape, solved: Ints, past: Belief | None) -> Belief:
        """Return the belief after one more moment. This is one forward step of Viterbi's algorithm.

        `landscape` holds that moment alone, and `solved` the solver's states for it. `past` is None at the start.
        """
        if past is None:
            candidates = shortlist(landscape, 0, solved, solved[:1, OBJECT], SHORTLIST_ACTIONS)
            path_energies = candidates.energies
        else:
            earlier, earlier_energies = past
            carried_objects = earlier.states[np.argsort(earlier_energies)[:CARRIED_STATES], OBJECT]
            candidates = shortlist(landscape, 0, solved, carried_objects, SHORTLIST_ACTIONS)
            arrivals = earlier_energies[:, None] + self.change_energies(earlier, candidates)
            path_energies = candidates.energies + arrivals.min(axis=0)
        return candidates, path_energies - path_energies.min()

    def change_energies(self, earlier: Candidates, later: Candidates) -> Floats:
        """Return the energy of going from each of a moment's candidates (rows) to each of the next's (columns).

        Going on with the same action and object costs nothing. A change costs `switch_cost` plus the energy of the
        bonds between the two, but never less than `MIN_SWITCH_SHARE` of `switch_cost`.
        """
        same_action = earlier.states[:, ACTION, None] == later.states[:, ACTION]
        same_object = earlier.states[:, OBJECT, None] == later.states[:, OBJECT]
        switch_cost = self.settings.switch_cost
        switching = switch_cost + self.succession.energies(earlier.seen(), later.seen())
        return np.where(same_action & same_object, 0, np.maximum(switching, MIN_SWITCH_SHARE * switch_cost))

    def _moment_energies(self, evidence: Evidence, lattice: Sequence[Candidates]) -> list[Floats]:
        """Return each moment's energies, from its best candidate's and weighed by its length, with idleness last."""
        weights = self.settings.evidence_rate * np.maximum(evidence.end_s - evidence.start_s, MIN_DURATION_S)
        return [
            np.append(candidates.energies - candidates.energies.min(), idle_energy) * weight
            for candidates, idle_energy, weight in zip(lattice, self._idle_energies(evidence), weights, strict=True)
        ]

    def _idle_energies(self, evidence: Evidence) -> Floats:
        """Return what it costs to call each moment idle. An image has no time to leave out, and is never idle."""
        odds = self.idleness.idle_odds(evidence)
        if odds is None or not self.settings.idle:
            return np.full(len(evidence), np.inf)
        return np.where(evidence.end_s > evidence.start_s, self.settings.idle_cost - odds, np.inf)

    def _with_idle(self, changes: Floats) -> Floats:
        """Add a last row and column for idleness. Stopping and starting are each half a change."""
        table = np.pad(changes, (0, 1), constant_values=self.settings.switch_cost / 2)
        table[-1, -1] = 0
        return table


def _activity(candidates: Candidates, choice: int) -> tuple[int, ...] | None:
    """Return the chosen candidate's labels, or None for the choice after the last candidate, which is idleness."""
    if choice == len(candidates.states):
        return None
    return tuple(candidates.states[choice])
