"""A coding is the list of labelled segments of one recording, whether a person or kgtool made it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import KgtoolError
from reasoning.timeline import Timeline


@dataclass(frozen=True, order=True)
class Entry:
    """One segment of a coding. Entries sort by time.

    An empty `noun` means that the action has no object, and an empty `verb` that the segment has no label.
    `is_guess` is true for what kgtool wrote and nobody has changed.
    """

    start_s: float
    end_s: float
    verb: str
    noun: str = ""
    is_guess: bool = False

    @property
    def activity(self) -> str:
        """The verb and the noun as one phrase, or the verb alone if there is no noun."""
        return f"{self.verb} {self.noun}".strip()


class TimedEntry(NamedTuple):
    """An entry with its times rounded to whole milliseconds."""

    start_ms: int
    end_ms: int
    entry: Entry


@dataclass(frozen=True)
class Coding:
    """The entries of one video. `subject` names the wearer, and is empty if that is not known."""

    video: Path
    entries: tuple[Entry, ...]
    subject: str = ""

    @classmethod
    def of(cls, video: Path, timeline: Timeline) -> "Coding":
        """Return a timeline as a coding, in order of time, with every entry marked as a guess."""
        entries = [
            Entry(segment.start_s, segment.end_s, segment.verb, segment.noun or "", is_guess=True)
            for segment in timeline
        ]
        return cls(video, tuple(sorted(entries)))

    def in_milliseconds(self) -> list[TimedEntry]:
        """Return the entries with the times that ELAN and BORIS files hold.

        Raises `KgtoolError` if, after rounding, an entry has no length or starts before the previous one ends.
        """
        timed = []
        previous_end_ms = 0
        for entry in self.entries:
            start_ms, end_ms = round(1000 * entry.start_s), round(1000 * entry.end_s)
            if start_ms < previous_end_ms or end_ms <= start_ms:
                raise KgtoolError(
                    f"{self.video}: the segment at {entry.start_s:g} s has no length or overlaps another, which this "
                    "format cannot hold. Export csv or json."
                )
            timed.append(TimedEntry(start_ms, end_ms, entry))
            previous_end_ms = end_ms
        return timed


def locate_video(stated_path: str, coding_file: Path) -> Path:
    """Return the path of a video that a coding file names.

    The stated path is often one on the coder's machine. If nothing is there, the result is the file of the same name
    beside the coding file, whether or not that exists.
    """
    path = coding_file.parent / stated_path.replace("\\", "/")
    return path if path.exists() else coding_file.parent / path.name
