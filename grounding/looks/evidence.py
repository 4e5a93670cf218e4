"""What was seen at a recording's fixations: plain arrays, with no torch."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from grounding.evidence import Recording
from grounding.gaze import Fixation
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class LookEvidence:
    """A row for each fixation. Arrays of the wrong length, or with values that are not finite, raise `ValueError`."""

    fixations: tuple[Fixation, ...]
    scores: Floats
    """Log-probabilities, up to a constant for each row: a column for each noun, and a last one for none of them."""
    features: Floats
    """A vector of length 1, which is alike where the same thing is looked at."""
    span: Ints | None = None
    """Which of the recording's spans each fixation is of, if it has spans."""

    def __post_init__(self) -> None:
        for name, rows in (("scores", self.scores), ("features", self.features)):
            if len(rows) != len(self.fixations) or not np.isfinite(rows).all():
                raise ValueError(f"{name} needs a row of finite values for each of {len(self.fixations)} fixations")

    def __len__(self) -> int:
        return len(self.fixations)


@runtime_checkable
class LookFrontEnd(Protocol):
    """A front end that can also say what is looked at."""

    def look_evidence(self, recording: Recording, vocabulary: Vocabulary) -> LookEvidence:
        """The recording's fixations in order of time or, if it has spans, those of each span in turn."""
