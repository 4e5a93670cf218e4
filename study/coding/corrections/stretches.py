"""A coder's corrections of one recording: stretches of time that do not overlap, each with what they said of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from operator import attrgetter
from typing import Any, Literal, Protocol

Kind = Literal["checked", "placed", "idle", "look"]


class Timed(Protocol):
    """Anything with a start and an end, in seconds."""

    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


@dataclass(frozen=True)
class Interval:
    """Some time, in seconds."""

    start_s: float
    end_s: float


@dataclass(frozen=True)
class Label:
    """What is done. An empty `noun` means that the action has no object. `other_nouns` are its second objects."""

    verb: str = ""
    noun: str = ""
    other_nouns: tuple[str, ...] = ()

    def __str__(self) -> str:
        others = f"({', '.join(self.other_nouns)})" if self.other_nouns else ""
        return " ".join(filter(None, (self.verb, self.noun, others)))


@dataclass(frozen=True)
class Stretch:
    """Some of a recording's time, which has no length if the recording is a still image.

    A `checked` stretch is a segment whose label a person gave or confirmed. A `placed` one is a segment whose times a
    person set, while its label is still a guess. In an `idle` one, a person saw that nothing is done. A `look`
    is a checked fixation, and is kept apart from the other three, which it may overlap.
    """

    start_s: float
    end_s: float
    kind: Kind
    label: Label = Label()
    point: tuple[float, float] | None = None
    """The gaze that a manifest gave for it, as fractions of the frame."""

    def to_dict(self) -> dict[str, Any]:
        """Return its fields in a form that can be written as JSON."""
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Stretch":
        """Rebuild a stretch from what `to_dict` gave, whether or not that has been through JSON."""
        label, point = stored["label"], stored["point"]
        return cls(
            start_s=stored["start_s"],
            end_s=stored["end_s"],
            kind=stored["kind"],
            label=Label(label["verb"], label["noun"], tuple(label["other_nouns"])),
            point=(point[0], point[1]) if point else None,
        )


def overlaps(first: Timed, second: Timed) -> bool:
    """Return whether two things share some time. Those that only touch do not, but two of one still image do."""
    share_time = first.start_s < second.end_s and second.start_s < first.end_s
    return share_time or (first.start_s, first.end_s) == (second.start_s, second.end_s)


class Corrections(Sequence[Stretch]):
    """Stretches in order of time. They must not overlap, and are never changed in place."""

    def __init__(self, stretches: Iterable[Stretch] = ()) -> None:
        self._stretches = sorted(stretches, key=attrgetter("start_s"))

    def __len__(self) -> int:
        return len(self._stretches)

    def __iter__(self) -> Iterator[Stretch]:
        return iter(self._stretches)

    def __getitem__(self, index: Any) -> Any:
        return self._stretches[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Corrections) and self._stretches == other._stretches

    def __repr__(self) -> str:
        return f"Corrections({self._stretches})"

    @property
    def checked(self) -> list[Stretch]:
        """The stretches that have a person's label."""
        return [stretch for stretch in self if stretch.kind == "checked"]

    @property
    def reviewed_s(self) -> float:
        """How much time is checked or known to be idle."""
        return sum(stretch.end_s - stretch.start_s for stretch in self if stretch.kind != "placed")

    def during(self, time: Timed) -> list[Stretch]:
        """Return the stretches that overlap some time, in order."""
        first = bisect_left(self._stretches, time.start_s, key=attrgetter("end_s"))
        stop = bisect_right(self._stretches, time.end_s, key=attrgetter("start_s"))
        return [stretch for stretch in self._stretches[first:stop] if overlaps(stretch, time)]

    def gaps(self, time: Timed) -> list[tuple[float, float]]:
        """Return the start and end of each part of some time that no stretch covers."""
        return uncovered(time, self.during(time))

    def without(self, time: Timed) -> "Corrections":
        """Return these corrections with some time cut out of them."""
        touched = self.during(time)
        remnants = [
            replace(stretch, start_s=start_s, end_s=end_s)
            for stretch in touched
            for start_s, end_s in uncovered(stretch, [time])
        ]
        gone = {id(stretch) for stretch in touched}
        return Corrections([*(stretch for stretch in self if id(stretch) not in gone), *remnants])

    def with_stretches(self, *stretches: Stretch) -> "Corrections":
        """Return these corrections with each of some stretches in place of whatever was in its time."""
        corrections = self
        for stretch in stretches:
            corrections = Corrections([*corrections.without(stretch), stretch])
        return corrections


def uncovered(time: Timed, covers: Sequence[Timed]) -> list[tuple[float, float]]:
    """Return the start and end of each part of some time that is left by `covers`, which overlap it and are in order.

    >>> uncovered(Interval(0, 9), [Interval(2, 3), Interval(3, 4), Interval(8, 12)])
    [(0, 2), (4, 8)]
    """
    if not covers:
        return [(time.start_s, time.end_s)]
    parts = []
    start_s = time.start_s
    for cover in covers:
        parts.append((start_s, cover.start_s))
        start_s = max(start_s, cover.end_s)
    parts.append((start_s, time.end_s))
    return [(start_s, end_s) for start_s, end_s in parts if start_s < end_s]


def combined(by_coder: dict[str, Corrections]) -> tuple[Corrections, dict[Stretch, str]]:
    """Return several coders' corrections as one, and the coder of each stretch.

    Where two have reviewed the same time, the earlier coder's word stands. A later coder's segment is taken whole or
    not at all, and takes the place of time that an earlier one only placed.
    """
    together = Corrections()
    coders: dict[Stretch, str] = {}
    for is_reviewed in (True, False):
        for coder, corrections in by_coder.items():
            own = [stretch for stretch in corrections if (stretch.kind != "placed") == is_reviewed]
            taken = [stretch for stretch in own if not together.during(stretch)]
            together = Corrections([*together, *taken])
            coders |= dict.fromkeys(taken, coder)
    return together, coders
