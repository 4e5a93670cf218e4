"""What each fixation is on. Neighbouring fixations that look alike are likely to be on the same thing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grounding.looks.evidence import LookEvidence
from kgtool_support.arrays import Floats
from reasoning.search.decoding import boltzmann

COLUMNS = ("file", "id", "start_s", "end_s", "x", "y", "noun", "confidence", "unsure")
"""The attributes of a look that every table of results shows."""
ALTERNATIVES = 4
UNSURE_BELOW = 0.5


@dataclass(frozen=True)
class Look:
    """A fixation, with what it is on. `noun` is None if that is none of the nouns.

    `x` and `y` are fractions of the frame from its top left. `id` is the tracker's own, and None if kgtool found it.
    """

    file: str
    start_s: float
    end_s: float
    x: float
    y: float
    noun: str | None
    confidence: float
    """The probability that `noun` is right."""
    unsure: bool
    id: int | None = None
    alternatives: tuple[tuple[str | None, float], ...] = ()
    """The next likeliest answers, each with its probability."""

    def to_row(self) -> dict[str, Any]:
        """Return the fields of `looks --format json`: `COLUMNS`, and `alternatives`."""
        alternatives = [{"noun": noun, "confidence": confidence} for noun, confidence in self.alternatives]
        return {column: getattr(self, column) for column in COLUMNS} | {"alternatives": alternatives}

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Look":
        """Rebuild a look from what `to_row` gave, whether or not that has been through JSON."""
        alternatives = tuple((other["noun"], other["confidence"]) for other in row["alternatives"])
        return cls(**{column: row[column] for column in COLUMNS}, alternatives=alternatives)


def looks_of(
    evidence: LookEvidence, nouns: Sequence[str], *, file: str = "", checked: Mapping[int, int] | None = None
) -> list[Look]:
    """Return a look for each fixation, in the evidence's order.

    `checked` gives, by the index of a fixation, the column of the scores that a person has confirmed for it.
    """
    answers = [*nouns, None]
    looks = []
    for fixation, chances in zip(evidence.fixations, probabilities(evidence, checked or {}), strict=True):
        best, *others = np.argsort(-chances, kind="stable")[: 1 + ALTERNATIVES].tolist()
        looks.append(
            Look(
                file=file,
                **vars(fixation),
                noun=answers[best] or None,
                confidence=float(chances[best]),
                unsure=bool(chances[best] < UNSURE_BELOW),
                alternatives=tuple((answers[other] or None, float(chances[other])) for other in others),
            )
        )
    return looks


def probabilities(evidence: LookEvidence, checked: Mapping[int, int]) -> Floats:
    """Return the probability of each answer for each fixation."""
    return np.array([boltzmann(-row, 1.0) for row in evidence.scores])
