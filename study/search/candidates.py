"""The stretches that a search chooses among: a recording's segments, windows in them, and the time between them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kgtool_support.arrays import Floats, Ints, ranges
from study.coding.corrections import Corrections, Interval, Label, remnants
from study.coding.corrections.stretches import uncovered

PIECE_S = 5.0
"""The longest piece of the time between segments: about as long as an action."""
LONGEST_GUESS_S = 30.0
"""A longer segment is searched in pieces too, since something that is seen briefly would be lost in its mean."""
SHORTEST_GAP_S = 1.0
WINDOW_S = 2.0
WINDOW_STEP_S = 2 / 3
"""A brief action, such as opening a jar, is often lost inside the guess beside it, so windows slide along guesses."""
NO_LABEL = Label()


class Candidate(NamedTuple):
    """A stretch with the label that it was guessed to have, or that a person `checked`."""

    start_s: float
    end_s: float
    label: Label = NO_LABEL
    checked: bool = False


@dataclass(frozen=True, eq=False)
class Candidates:
    """One recording's candidates as arrays. `label_numbers` index the list of labels that they were made with."""

    starts_s: Floats
    ends_s: Floats
    label_numbers: Ints
    checked: NDArray[np.bool_]
    is_window: NDArray[np.bool_]

    @classmethod
    def of(cls, candidates: Sequence[Candidate], numbers: dict[Label, int]) -> Self:
        """Return some candidates as arrays, and add any new label to `numbers`."""
        return cls(
            np.array([candidate.start_s for candidate in candidates], float),
            np.array([candidate.end_s for candidate in candidates], float),
            np.array([numbers.setdefault(candidate.label, len(numbers)) for candidate in candidates], int),
            np.array([candidate.checked for candidate in candidates], bool),
            np.zeros(len(candidates), bool),
        )

    def with_windows(self, numbers: dict[Label, int]) -> "Candidates":
        """Return these and the windows in each unchecked one of over twice their length, which keep only its noun."""
        nouns = [numbers.setdefault(Label(noun=label.noun), len(numbers)) for label in list(numbers)]
        lengths_s = self.ends_s - self.starts_s
        is_long = (lengths_s > 2 * WINDOW_S) & ~self.checked
        counts = np.where(is_long, (lengths_s - WINDOW_S) // WINDOW_STEP_S + 1, 0).astype(int)
        parents, steps = ranges(np.zeros_like(counts), counts)
        starts_s = self.starts_s[parents] + WINDOW_STEP_S * steps
        return Candidates(
            np.append(self.starts_s, starts_s),
            np.append(self.ends_s, np.minimum(starts_s + WINDOW_S, self.ends_s[parents])),
            np.append(self.label_numbers, np.array(nouns, int)[self.label_numbers[parents]]),
            np.append(self.checked, self.checked[parents]),
            np.append(self.is_window, np.ones(len(parents), bool)),
        )

    def best(self, scores: Floats, limit: int, *, may_overlap: bool) -> list[int]:
        """Return the indices of up to `limit` candidates, best first. One that scores -inf is never taken."""
        left, taken = scores.copy(), list[int]()
        while len(taken) < limit and left.max(initial=-np.inf) > -np.inf:
            taken.append(best := int(left.argmax()))
            left[best] = -np.inf
            if not may_overlap:
                left[(self.starts_s < self.ends_s[best]) & (self.starts_s[best] < self.ends_s)] = -np.inf
        return taken

    def means(self, time_s: Floats, values: Floats, margin_s: float = 0.0) -> Floats:
        """Return the mean of the moments' values in each stretch and its margins."""
        first, stop = self._moments(time_s, margin_s)
        sums = np.append(0, np.cumsum(values, dtype=float))
        return (sums[stop] - sums[first]) / (stop - first)

    def peaks(self, time_s: Floats, values: Floats) -> Floats:
        """Return the highest of the moments' values in each stretch."""
        stretches, moments = ranges(*self._moments(time_s, 0.0))
        highest = np.full(len(self.starts_s), -np.inf)
        np.maximum.at(highest, stretches, values[moments])
        return highest

    def _moments(self, time_s: Floats, margin_s: float) -> tuple[Ints, Ints]:
        """Return the first of each stretch's moments, and the one past its last. One with none gets the next."""
        first = np.minimum(np.searchsorted(time_s, self.starts_s - margin_s), len(time_s) - 1)
        return first, np.maximum(np.searchsorted(time_s, self.ends_s + margin_s, side="right"), first + 1)


def candidates_of(guesses: Sequence[Candidate], corrections: Corrections, whole_s: float | None) -> list[Candidate]:
    """Return what people labelled, and what they left of the guesses.

    `whole_s` is the length of a recording that was searched for segments as a whole. Then the time between them is
    added, and long guesses are cut up. It is None if the run was given the spans, which stay as they are.
    """
    labelled = [
        Candidate(stretch.start_s, stretch.end_s, stretch.label, stretch.kind == "checked")
        for stretch in corrections
        if stretch.kind != "idle"
    ]
    if corrections:
        guesses = [Candidate(*times, guess.label) for guess in guesses for times in remnants(guess, corrections)]
    guesses = list(dict.fromkeys(guesses))
    if whole_s is None:
        return labelled + guesses
    segments = sorted([*labelled, *guesses], key=lambda candidate: candidate.start_s)
    gaps = [Candidate(*times) for times in uncovered(Interval(0.0, whole_s), segments)]
    return [
        *labelled,
        *(piece for guess in guesses for piece in _pieces(guess, LONGEST_GUESS_S)),
        *(piece for gap in gaps if not segments or _length_s(gap) >= SHORTEST_GAP_S for piece in _pieces(gap, PIECE_S)),
    ]


def _length_s(candidate: Candidate) -> float:
    return candidate.end_s - candidate.start_s


def _pieces(candidate: Candidate, longest_s: float) -> Iterator[Candidate]:
    if _length_s(candidate) <= longest_s:
        yield candidate
        return
    edges_s = np.linspace(candidate.start_s, candidate.end_s, math.ceil(_length_s(candidate) / longest_s) + 1)
    yield from (Candidate(start_s, end_s, candidate.label) for start_s, end_s in pairwise(edges_s.tolist()))
