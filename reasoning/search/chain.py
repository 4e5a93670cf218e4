"""A recording's segments as one chain, each bonded to the one before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grounding.evidence import Evidence
from kgtool_support.arrays import Floats, Ints
from reasoning.energy.succession import Succession
from reasoning.search.candidates import Candidates
from reasoning.search.decoding import best_path, marginals


@dataclass(frozen=True, eq=False)
class Chain:
    """`evidence` has a row for each segment, in time order, and `steps` has that row's candidates."""

    evidence: Evidence
    steps: list[Candidates]
    places: Ints
    """Where each segment, in the order that they were given, stands in the chain."""
    succession: Succession
    memory_s: float

    @cached_property
    def strengths(self) -> Floats:
        """How strongly each segment is bonded to the one before."""
        start_s, end_s = self.evidence.start_s, self.evidence.end_s
        gaps = np.maximum(start_s[1:] - end_s[:-1], 0)
        # Rows that start together, such as two looks at one image, do not follow each other.
        return np.append(0, np.exp(-gaps / self.memory_s) * (np.diff(start_s) > 0))

    @cached_property
    def best(self) -> list[int]:
        """Each step's candidate in the best sequence, which a step alone may not prefer."""
        return best_path([step.energies for step in self.steps], self._transitions)

    def state(self, place: int) -> Ints:
        return self.steps[place].states[self.best[place]]

    def probabilities(self, temperature: float) -> list[Floats]:
        """Of each step's candidates, given the whole chain."""
        return marginals([step.energies for step in self.steps], self._transitions, temperature)

    def _transitions(self, place: int) -> Floats:
        return self.strengths[place] * self.succession.energies(self.steps[place - 1].states, self.steps[place].states)
