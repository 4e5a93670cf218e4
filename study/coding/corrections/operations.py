"""What a person can do to a coding. Each operation names its segments as the person saw them.

So an operation means the same whatever has become of the guesses since, and never confirms one that was not shown.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

from kgtool_support.errors import KgtoolError
from study.coding.corrections.stretches import Corrections, Interval, Label, Stretch

SHORTEST_SEGMENT_S = 0.01


@dataclass(frozen=True)
class Shown(Interval):
    """A segment with its label, as it was shown or typed."""

    label: Label

    def as_stretch(self, corrections: Corrections) -> Stretch:
        """Return the stretch that a person checked with these very times; failing that, this as a placed one."""
        for stretch in corrections.during(self):
            if stretch.kind == "checked" and (stretch.start_s, stretch.end_s) == (self.start_s, self.end_s):
                return stretch
        return Stretch(self.start_s, self.end_s, "placed", self.label)


@dataclass(frozen=True)
class Check:
    """Confirm a segment, give it another label, or add one."""

    segment: Shown
    kind: Literal["check"] = "check"

    def __str__(self) -> str:
        return f"check {self.segment.label}"

    def __call__(self, corrections: Corrections) -> Corrections:
        before = self.segment.as_stretch(corrections)
        if before.kind == "checked":
            corrections = corrections.without(before)
        return _put(corrections, replace(before, kind="checked", label=self.segment.label))


@dataclass(frozen=True)
class Move:
    """Give a segment other times, which confirms nothing. It takes time from its neighbours, and leaves time idle.

    A `neighbour` that touches the boundary takes the time that would be left idle, so that the two still touch.
    """

    segment: Shown
    to: Interval
    neighbour: Shown | None = None
    kind: Literal["move"] = "move"

    def __str__(self) -> str:
        return f"move {self.segment.label}"

    def __call__(self, corrections: Corrections) -> Corrections:
        _check_length(self.to, may_be_still=False)
        before = self.segment.as_stretch(corrections)
        moved = [replace(before, start_s=self.to.start_s, end_s=self.to.end_s)]
        vacated = [before]
        if self.neighbour:
            neighbour = self.neighbour.as_stretch(corrections)
            is_after = neighbour.start_s > before.start_s
            moved.append(
                replace(neighbour, start_s=self.to.end_s) if is_after else replace(neighbour, end_s=self.to.start_s)
            )
            _check_length(moved[-1], may_be_still=False)
            vacated.append(neighbour)
        return _put(_emptied(corrections, *vacated), *moved)


@dataclass(frozen=True)
class Delete:
    """Say that nothing is done in a segment's time."""

    segment: Shown
    kind: Literal["delete"] = "delete"

    def __str__(self) -> str:
        return f"delete {self.segment.label}"

    def __call__(self, corrections: Corrections) -> Corrections:
        return _emptied(corrections, self.segment.as_stretch(corrections))


@dataclass(frozen=True)
class Split:
    """Cut a segment in two. Both parts of a checked one stay checked. The later part of any other is guessed anew."""

    segment: Shown
    at_s: float
    kind: Literal["split"] = "split"

    def __str__(self) -> str:
        return f"split {self.segment.label}"

    def __call__(self, corrections: Corrections) -> Corrections:
        whole = self.segment.as_stretch(corrections)
        earlier, later = replace(whole, end_s=self.at_s), replace(whole, start_s=self.at_s)
        _check_length(earlier, may_be_still=False)
        _check_length(later, may_be_still=False)
        if whole in corrections.during(whole):
            return _put(corrections.without(whole), earlier, later)
        return _put(corrections, earlier)


@dataclass(frozen=True)
class Join:
    """Make one segment of two and the time between. It has the first one's label, unless only the second is checked."""

    segment: Shown
    following: Shown
    kind: Literal["join"] = "join"

    def __str__(self) -> str:
        return f"join {self.segment.label}"

    def __call__(self, corrections: Corrections) -> Corrections:
        first, second = self.segment.as_stretch(corrections), self.following.as_stretch(corrections)
        if second.start_s < first.start_s:
            raise KgtoolError("A segment is joined to the one after it.")
        # A person's label outranks a guess, whichever comes first.
        joined = second if (first.kind, second.kind) == ("placed", "checked") else first
        joined = replace(joined, start_s=first.start_s, end_s=max(first.end_s, second.end_s))
        return _put(_emptied(corrections, first, second), joined)


@dataclass(frozen=True)
class MarkReviewed:
    """Say that some time is right as it was shown: its `segments` are confirmed, and the rest of it is idle."""

    time: Interval
    segments: tuple[Shown, ...]
    """Every segment that overlaps the time. One that runs past either end of it is left as it is."""
    kind: Literal["review"] = "review"

    def __str__(self) -> str:
        return f"mark {self.time.start_s:.1f} to {self.time.end_s:.1f} s as reviewed"

    def __call__(self, corrections: Corrections) -> Corrections:
        _check_length(self.time)
        shown = Corrections()
        for segment in self.segments:
            stretch = segment.as_stretch(corrections)
            shown = shown.with_stretches(stretch)
            is_inside = self.time.start_s <= segment.start_s and segment.end_s <= self.time.end_s
            if is_inside and stretch.kind != "checked":
                corrections = Check(segment)(corrections)
        empty = [gap for unshown in shown.gaps(self.time) for gap in corrections.gaps(Interval(*unshown))]
        return corrections.with_stretches(*(Stretch(start_s, end_s, "idle") for start_s, end_s in empty))


@dataclass(frozen=True)
class Reset:
    """Withdraw what was said of some time, so that the guesses show there again."""

    time: Interval
    kind: Literal["reset"] = "reset"

    def __str__(self) -> str:
        return f"reset {self.time.start_s:.1f} to {self.time.end_s:.1f} s"

    def __call__(self, corrections: Corrections) -> Corrections:
        _check_length(self.time)
        return corrections.without(self.time)


Operation = Check | Move | Delete | Split | Join | MarkReviewed | Reset


def _emptied(corrections: Corrections, *segments: Stretch) -> Corrections:
    """Make some segments' time idle. Another segment that was checked in that time keeps it."""
    for segment in segments:
        _check_length(segment)
        others = [other for other in corrections.during(segment) if other.kind == "checked" and other != segment]
        corrections = corrections.with_stretches(Stretch(segment.start_s, segment.end_s, "idle"), *others)
    return corrections


def _put(corrections: Corrections, *segments: Stretch) -> Corrections:
    """Give some segments their time. Raises `KgtoolError` if that would leave nothing of a checked one."""
    for segment in segments:
        _check_length(segment)
        if not segment.label.verb:
            raise KgtoolError("A segment needs a verb.")
        for other in corrections.during(segment):
            left_s = max(segment.start_s - other.start_s, other.end_s - segment.end_s)
            if other.kind == "checked" and left_s < SHORTEST_SEGMENT_S:
                raise KgtoolError(f'That would cover "{other.label}", which is checked. Delete it first.')
        corrections = corrections.with_stretches(segment)
    return corrections


def _check_length(time: Interval | Stretch, *, may_be_still: bool = True) -> None:
    is_still = may_be_still and time.start_s == time.end_s == 0
    is_long_enough = time.start_s >= 0 and SHORTEST_SEGMENT_S <= time.end_s - time.start_s < math.inf
    if not is_still and not is_long_enough:
        raise KgtoolError(f"A segment cannot run from {time.start_s:g} to {time.end_s:g} s.")
