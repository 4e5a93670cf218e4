"""Looks whose answers are known, and what they say of others that resemble them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kg.terms import label_key
from kgtool_support.arrays import Floats

NONE = ""
"""The answer of a look that is on none of the nouns."""
ALIKE = 0.7
"""The cosine at which an example begins to count. Unrelated things mostly lie below it."""
SHARPNESS = 30.0
"""In nats for each unit of cosine above that."""


@dataclass(frozen=True, eq=False)
class Examples:
    """A row of `features` for each of `answers`, which are nouns or `NONE`."""

    features: Floats
    answers: Sequence[str]

    def odds(self, features: Floats, nouns: Sequence[str], *, alike: float = ALIKE) -> Floats:
        """Return what each row of features gains for each noun, and last for none, from that answer's examples.

        An example whose answer is not among `nouns` speaks for none of them.
        """
        gains = np.zeros((len(features), len(nouns) + 1), np.float32)
        if len(features) and len(self.answers):
            columns = columns_of(self.answers, nouns)
            likeness = SHARPNESS * (features @ self.features.T - alike)
            for column in set(columns):
                gains[:, column] = np.logaddexp(0, likeness[:, np.equal(columns, column)].max(axis=1))
        return gains


def columns_of(answers: Sequence[str], nouns: Sequence[str]) -> list[int]:
    """Return each answer's index among the nouns, whatever its case, or one past the last for any other answer."""
    column_of = {label_key(noun): column for column, noun in enumerate(nouns) if noun}
    keys = {answer: label_key(answer) for answer in set(answers)}
    return [column_of.get(keys[answer], len(nouns)) for answer in answers]
