"""Fixations as coding files hold them: a label, and a note with what ELAN and BORIS have no field for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import KgtoolError, notices
from reasoning.looks import NONE_SHOWN, Look

NO_NOUN = NONE_SHOWN
"""The label of a fixation that is on none of the nouns. An empty label means that nobody has said."""
ID = re.compile(r"\bid (-?\d{1,18})\b")
FRACTION = r"(0(?:\.\d+)?|1(?:\.0+)?)(?!\.?\d)"
POINT = re.compile(rf"\bx {FRACTION}, y {FRACTION}")


@dataclass(frozen=True, order=True)
class LookEntry:
    """One fixation of a coding. Entries sort by time.

    `label` is a noun, `NO_NOUN`, or empty. `point` is in fractions of the frame, and None for a fixation that a coder
    added by its times alone. `is_guess` is true for what kgtool wrote and nobody has changed.
    """

    start_s: float
    end_s: float
    label: str = ""
    point: tuple[float, float] | None = field(default=None, compare=False)
    is_guess: bool = False
    id: int | None = field(default=None, compare=False)

    @classmethod
    def of(cls, look: Look, *, is_guess: bool) -> "LookEntry":
        """Return a look's entry. A fixation that began before the first frame starts with it."""
        return cls(max(0.0, look.start_s), look.end_s, look.noun or NO_NOUN, (look.x, look.y), is_guess, look.id)

    @classmethod
    def noted(cls, start_s: float, end_s: float, label: str, note: str) -> "LookEntry":
        """Return the entry that has a label and a `note`, to which a coder may have added anything."""
        note = " ".join(note.split())
        number, place = ID.search(note), POINT.search(note)
        point = (float(place[1]), float(place[2])) if place else None
        return cls(start_s, end_s, label, point, _guess_mark(label) in note, int(number[1]) if number else None)

    @property
    def noun(self) -> str:
        """The noun that it is on, which is empty if there is none or nobody has said."""
        return "" if self.label == NO_NOUN else self.label

    @property
    def note(self) -> str:
        """Its id, its place and any mark of a guess, as text.

        >>> LookEntry(1.0, 1.3, "jar", (0.25, 0.5), is_guess=True, id=7).note
        'id 7, x 0.25000, y 0.50000, kgtool guess [jar]'
        """
        parts = [] if self.id is None else [f"id {self.id}"]
        if self.point:
            parts.append("x {:.5f}, y {:.5f}".format(*self.point))
        if self.is_guess:
            parts.append(_guess_mark(self.label))
        return ", ".join(parts)


class TimedLook(NamedTuple):
    """An entry with its times rounded to whole milliseconds."""

    start_ms: int
    end_ms: int
    entry: LookEntry


def looks_in_milliseconds(entries: Iterable[LookEntry], video: Path) -> list[TimedLook]:
    """Return entries in order, with times that a tier can hold. A tracker's may overlap, so each ends by the next.

    One that is left with no length is dropped with a warning. Raises `KgtoolError` if all are, as on a still image.
    """
    ordered = sorted(entries)
    timed = []
    for entry, following in zip_longest(ordered, ordered[1:]):
        end_s = min(entry.end_s, following.start_s) if following else entry.end_s
        timed.append(TimedLook(round(1000 * entry.start_s), round(1000 * end_s), entry))
    kept = [look for look in timed if look.start_ms < look.end_ms]
    if timed and not kept:
        raise KgtoolError(f"{video}: its fixations have no length, which this format cannot hold. Export csv or json.")
    if len(kept) < len(timed):
        message = "%s: %d fixations have no time of their own, and are left out. csv and json have them."
        notices.warning(message, video, len(timed) - len(kept))
    return kept


def _guess_mark(label: str) -> str:
    return f"kgtool guess [{' '.join(label.split())}]"
