"""Which nouns a front end takes for which. It makes the same mistake wherever it sees the same jar."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from kgtool_support.arrays import Floats, Ints

SMOOTHING = 2.0
"""How many checked segments in which a noun was seen it takes for half of their lesson to be believed."""
FULL_ODDS = 5.0
"""In nats: what a noun gains, and the one that is always seen in its place loses."""


def noun_shares(scores: Floats) -> Floats:
    """Return each moment's probabilities of the nouns, by the front end's scores alone."""
    return softmax(scores, axis=1)


@dataclass(frozen=True, eq=False)
class Confusions:
    """`shares` has a row for each checked segment: the nouns as they were seen in it. `nouns` are the true ones."""

    shares: Floats
    nouns: Ints

    @classmethod
    def of(cls, shares: Sequence[Floats], nouns: Sequence[int], size: int) -> "Confusions":
        """Gather them for a vocabulary of `size` nouns. A row from before words were added to it is padded."""
        return cls(np.array([np.pad(row[:size], (0, max(0, size - len(row)))) for row in shares]), np.array(nouns))

    def odds(self, scores: Floats) -> Floats:
        """Return log-odds by moment and noun: the errors of the checked segments in which the same nouns were seen."""
        errors = (self.nouns[:, None] == np.arange(self.shares.shape[1])) - self.shares
        likeness = noun_shares(scores) / (self.shares.sum(axis=0) + SMOOTHING) @ self.shares.T
        return FULL_ODDS * likeness @ errors
