"""A recording's segments as one chain, each bonded to the one before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grounding.evidence import Evidence
from kgtool_support.arrays import Floats, Ints
from reasoning.energy.succession import Succession
from reasoning.search.candidates import Candidates
from reasoning.search.decoding import best_path, marginals

MIN_ACTIVITY = 0.2


@dataclass(frozen=True, eq=False)
class Chain:
    """The candidates of a recording's segments, which are decoded together. A *step* is a segment, in time order."""

    evidence: Evidence
    """One row for each step: the mean of its moments."""
    steps: list[Candidates]
    places: Ints
    """The index of each segment's step, in the order that the segments were given."""
    activity: Floats
    """For each step, the probability that anything is being done."""
    succession: Succession
    memory_s: float
    """Bonds weaken by a factor of e over a gap of this many seconds."""

    @cached_property
    def strengths(self) -> Floats:
        """How strongly each step is bonded to the one before: 1 where they touch, less after a gap, 0 for the first."""
        gaps_s = np.maximum(self.evidence.start_s[1:] - self.evidence.end_s[:-1], 0)
        # Rows that start together, such as two looks at one image, do not follow each other.
        follows = np.diff(self.evidence.start_s) > 0
        # Where nothing seems to happen, there is no action for a neighbour to bear on.
        is_active = self.activity > MIN_ACTIVITY
        return np.append(0, np.where(follows & is_active[1:] & is_active[:-1], np.exp(-gaps_s / self.memory_s), 0))

    @cached_property
    def best(self) -> list[int]:
        """The index of each step's candidate in the best sequence, which the step alone may not prefer."""
        return best_path([step.energies for step in self.steps], self._transitions)

    def state(self, place: int) -> Ints:
        """Return the labels that the best sequence has at the step with this index."""
        return self.steps[place].states[self.best[place]]

    def probabilities(self, temperature: float) -> list[Floats]:
        """Return the probabilities of each step's candidates, given the whole chain. A step's add up to 1.

        They take for granted that the true label is on the shortlist: see `reasoning.confidence`.
        """
        return marginals([step.energies for step in self.steps], self._transitions, temperature)

    def _transitions(self, step: int) -> Floats:
        return self.strengths[step] * self.succession.energies(self.steps[step - 1].seen(), self.steps[step].seen())
