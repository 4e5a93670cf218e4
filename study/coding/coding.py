"""A recording's coding, whoever made it."""

from dataclasses import dataclass
from pathlib import Path

from kgtool_support.errors import KgtoolError
from reasoning.timeline import Timeline


@dataclass(frozen=True, order=True)
class Entry:
    """`is_guess` marks what kgtool wrote and nobody has changed."""

    start_s: float
    end_s: float
    verb: str
    noun: str = ""
    is_guess: bool = False

    @property
    def activity(self) -> str:
        return f"{self.verb} {self.noun}".strip()


@dataclass(frozen=True)
class Coding:
    video: Path
    entries: tuple[Entry, ...]
    subject: str = ""

    @classmethod
    def of(cls, video: Path, timeline: Timeline) -> "Coding":
        return cls(video, tuple(sorted(Entry(s.start_s, s.end_s, s.verb, s.noun or "", True) for s in timeline)))

    def in_milliseconds(self) -> list[tuple[int, int, Entry]]:
        """For formats whose segments must have a length, and cannot overlap."""
        timed, free_from = [], 0
        for entry in self.entries:
            start, end = round(1000 * entry.start_s), round(1000 * entry.end_s)
            if start < free_from or end <= start:
                raise KgtoolError(
                    f"{self.video}: the segment at {entry.start_s:g} s has no length or overlaps another, which this "
                    "format cannot hold. Export csv or json."
                )
            timed.append((start, free_from := end, entry))
        return timed


def located(media: str, near: Path) -> Path:
    """A coding file names its video by its path on the coder's machine. Failing that, it is looked for nearby."""
    path = near.parent / media.replace("\\", "/")
    return next((place for place in (path, near.parent / path.name) if place.exists()), near.parent / path.name)
