"""What a person has said of fixations, and how that is laid over kgtool's guesses.

A checked fixation is a stretch of the kind `look`. It holds for any later run that finds much the same fixation.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import dist
from typing import Any, Literal, Protocol

from kgtool_support.errors import KgtoolError
from reasoning.looks import Look
from study.coding.corrections.stretches import Label, Stretch, Timed

SAME_PLACE = 0.05
"""As a fraction of the frame. Fixations at one time that lie further apart are of different gaze."""
SAME_POINT = 1e-4
"""On a still image, where all have the same time, only their points tell fixations apart."""


class Fixated(Timed, Protocol):
    """Anything with the times and the place of a fixation."""

    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...


@dataclass(frozen=True)
class Place:
    """The times and the place of a fixation."""

    start_s: float
    end_s: float
    x: float
    y: float

    def checked_as(self, noun: str | None) -> Stretch:
        """Return the stretch which says that this fixation is on a noun, or on none."""
        return Stretch(self.start_s, self.end_s, "look", Label(noun=noun or ""), (self.x, self.y))


@dataclass(frozen=True)
class CodedLook:
    """A fixation of a coding. If it is `checked`, `look` has a person's answer, and `guess` is kgtool's own."""

    look: Look
    checked: bool = False
    coder: str = ""
    guess: Look | None = None

    def to_row(self) -> dict[str, Any]:
        """Return the fields of `Look.to_row`, with `checked` and `coder`."""
        return self.look.to_row() | {"checked": self.checked, "coder": self.coder or None}


@dataclass(frozen=True)
class CheckLooks:
    """Say that some fixations are on a noun, or with None, that they are on none of the nouns."""

    fixations: tuple[Place, ...]
    noun: str | None
    kind: Literal["check looks"] = "check looks"

    def __str__(self) -> str:
        return f"check {_counted(self.fixations)} as {self.noun or 'none'}"

    def __call__(self, checked: Sequence[Stretch]) -> list[Stretch]:
        for fixation in self.fixations:
            if not (0 <= fixation.start_s <= fixation.end_s and 0 <= fixation.x <= 1 and 0 <= fixation.y <= 1):
                raise KgtoolError(f"There can be no fixation at {fixation}.")
        kept = ResetLooks(self.fixations)(checked)
        return [*kept, *dict.fromkeys(fixation.checked_as(self.noun) for fixation in self.fixations)]


@dataclass(frozen=True)
class ResetLooks:
    """Withdraw what was said of some fixations, so that the guesses show again."""

    fixations: tuple[Place, ...]
    kind: Literal["reset looks"] = "reset looks"

    def __str__(self) -> str:
        return f"reset {_counted(self.fixations)}"

    def __call__(self, checked: Sequence[Stretch]) -> list[Stretch]:
        withdrawn = set(matched(self.fixations, checked))
        return [stretch for stretch in checked if stretch not in withdrawn]


LookOperation = CheckLooks | ResetLooks


def matched(fixations: Iterable[Fixated], checked: Sequence[Stretch]) -> list[Stretch | None]:
    """Return, for each fixation, the checked one that is the same, or None. Of several, it is the first in `checked`.

    Two are the same if either's middle lies within the other, and they are in much the same place.
    """
    by_start = sorted(range(len(checked)), key=lambda index: checked[index].start_s)
    starts_s = [checked[index].start_s for index in by_start]
    longest_s = max((stretch.end_s - stretch.start_s for stretch in checked), default=0)
    matches = []
    for fixation in fixations:
        near = by_start[bisect_left(starts_s, fixation.start_s - longest_s) : bisect_right(starts_s, fixation.end_s)]
        matches.append(next((checked[index] for index in sorted(near) if _is_same(fixation, checked[index])), None))
    return matches


def coded_looks(
    checked: Sequence[Stretch], guesses: Sequence[Look], *, file: str, coders: Mapping[Stretch, str] | None = None
) -> list[CodedLook]:
    """Return the guesses in order, each with a person's answer if it has one, and then the other checked fixations.

    Where several coders have checked a fixation, the one whose stretch comes first in `checked` stands.
    """
    if not checked:  # Most of a large study has no answer yet, and matching takes longer than reading it.
        return [CodedLook(guess, guess=guess) for guess in guesses]
    coders = coders or {}
    coded = []
    for guess, stretch in zip(guesses, matched(guesses, checked), strict=True):
        if stretch is None:
            coded.append(CodedLook(guess, guess=guess))
        else:
            answer = replace(guess, noun=stretch.label.noun or None, confidence=1.0, unsure=False, alternatives=())
            coded.append(CodedLook(answer, checked=True, coder=coders.get(stretch, ""), guess=guess))

    places = [place_of(stretch) for stretch in checked]
    as_guessed = matched(places, [Place(one.start_s, one.end_s, one.x, one.y).checked_as(None) for one in guesses])
    for stretch, place, guessed, first in zip(checked, places, as_guessed, matched(places, checked), strict=True):
        if guessed is None and first is stretch:
            answer = Look(file, **vars(place), noun=stretch.label.noun or None, confidence=1.0, unsure=False)
            coded.append(CodedLook(answer, checked=True, coder=coders.get(stretch, "")))
    return coded


def place_of(stretch: Stretch) -> Place:
    """Return the fixation that a stretch of the kind `look` is of."""
    x, y = stretch.point or (0.5, 0.5)
    return Place(stretch.start_s, stretch.end_s, x, y)


def _counted(fixations: Sequence[Place]) -> str:
    return "1 fixation" if len(fixations) == 1 else f"{len(fixations)} fixations"


def _is_same(fixation: Fixated, stretch: Stretch) -> bool:
    apart = dist((fixation.x, fixation.y), stretch.point or (0.5, 0.5))
    if (fixation.start_s, fixation.end_s) == (stretch.start_s, stretch.end_s):
        return apart <= SAME_POINT
    return apart <= SAME_PLACE and (_holds_middle(fixation, stretch) or _holds_middle(stretch, fixation))


def _holds_middle(outer: Timed, inner: Timed) -> bool:
    return outer.start_s < (inner.start_s + inner.end_s) / 2 < outer.end_s
