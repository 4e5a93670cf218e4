"""A recording's coding: what people checked, with guesses filling the time that nobody has reviewed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from reasoning.timeline import Segment
from study.coding.coding import Entry
from study.coding.corrections.stretches import Corrections, Label, Stretch, Timed

SHORTEST_REMNANT_S = 0.5
"""What is left of a guess beside a person's boundary is dropped if it is shorter: it is that boundary's error."""


@dataclass(frozen=True)
class CodedSegment:
    """A segment of a coding. Unless it is `checked`, its label is kgtool's guess."""

    start_s: float
    end_s: float
    label: Label
    checked: bool = False
    coder: str = ""
    """Who checked it."""
    guess: Segment | None = None
    """kgtool's own segment in this place, whose times and label may be others. None if it had none."""

    @property
    def is_as_guessed(self) -> bool:
        """Whether its verb and noun are those of `guess`, so that the reasons for the guess are reasons for it."""
        guessed = label_of(self.guess) if self.guess else Label()
        return (guessed.verb, guessed.noun) == (self.label.verb, self.label.noun)

    @property
    def confidence(self) -> float:
        """The chance that the label is right. A person's word is taken, and a label with no guess behind it is not."""
        if self.checked:
            return 1.0
        return self.guess.confidence if self.guess and self.is_as_guessed else 0.0

    @property
    def unsure(self) -> bool:
        """Whether it is a guess of low confidence."""
        return not self.checked and not (self.guess and self.is_as_guessed and not self.guess.unsure)

    def to_row(self) -> dict[str, Any]:
        """Return the fields of `Segment.to_row` but its file, with `other_nouns`, `checked` and `coder`."""
        row = self.guess.to_row() if self.guess and self.is_as_guessed else {"energy": None, "alternatives": []}
        return row | {
            "start_s": self.start_s,
            "end_s": self.end_s,
            "verb": self.label.verb,
            "noun": self.label.noun or None,
            "second_noun": next(iter(self.label.other_nouns), None),
            "confidence": self.confidence,
            "unsure": self.unsure,
            "other_nouns": list(self.label.other_nouns),
            "checked": self.checked,
            "coder": self.coder or None,
        }

    def to_entry(self) -> Entry:
        """Return it as ELAN and BORIS files hold it, where a guess has no second object."""
        other_nouns = self.label.other_nouns if self.checked else ()
        return Entry(self.start_s, self.end_s, self.label.verb, self.label.noun, not self.checked, other_nouns)


def label_of(guess: Segment) -> Label:
    """Return the label of a guess's best interpretation."""
    return Label(guess.verb, guess.noun or "", (guess.second_noun,) if guess.second_noun else ())


def coded_segments(
    corrections: Corrections, guesses: Sequence[Segment], coders: Mapping[Stretch, str] | None = None
) -> list[CodedSegment]:
    """Return a recording's coding, in order of time. Its segments overlap only where two of `guesses` do.

    A placed stretch takes the label of a guess with its very times, if there is one. `coders` says who made a stretch.
    """
    segments = [
        CodedSegment(start_s, end_s, label_of(guess), guess=guess)
        for guess in guesses
        for start_s, end_s in remnants(guess, corrections)
    ]
    guess_under: dict[Stretch, Segment] = {}
    for guess in guesses:
        for stretch in corrections.during(guess):
            rival = guess_under.setdefault(stretch, guess)
            if _shared_s(guess, stretch) > _shared_s(rival, stretch):
                guess_under[stretch] = guess
    for stretch in corrections:
        if stretch.kind != "idle":
            segments.append(_segment_of(stretch, guess_under.get(stretch), (coders or {}).get(stretch, "")))
    return sorted(segments, key=attrgetter("start_s"))


def laid_over(top: Sequence[Segment], below: Iterable[Segment], covered: Iterable[Timed] = ()) -> list[Segment]:
    """Return some guesses with what they leave of others, in order of time. `top` also takes all `covered` time."""
    taken = Corrections().with_stretches(*(Stretch(time.start_s, time.end_s, "idle") for time in (*covered, *top)))
    left = [
        guess if (start_s, end_s) == (guess.start_s, guess.end_s) else replace(guess, start_s=start_s, end_s=end_s)
        for guess in below
        for start_s, end_s in remnants(guess, taken)
    ]
    return sorted([*top, *left], key=attrgetter("start_s"))


def remnants(guess: Timed, corrections: Corrections) -> list[tuple[float, float]]:
    """Return the start and end of each part of a guess that still shows beside some corrections."""
    gaps = corrections.gaps(guess)
    if gaps == [(guess.start_s, guess.end_s)]:
        return gaps
    return [(start_s, end_s) for start_s, end_s in gaps if end_s - start_s >= SHORTEST_REMNANT_S]


def _segment_of(stretch: Stretch, guess: Segment | None, coder: str) -> CodedSegment:
    if stretch.kind == "checked":
        return CodedSegment(stretch.start_s, stretch.end_s, stretch.label, checked=True, coder=coder, guess=guess)
    is_guessed_anew = guess and (guess.start_s, guess.end_s) == (stretch.start_s, stretch.end_s)
    label = label_of(guess) if guess and is_guessed_anew else stretch.label
    return CodedSegment(stretch.start_s, stretch.end_s, label, guess=guess)


def _shared_s(first: Timed, second: Timed) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)
