"""A coding is the labelled segments and fixations of one recording, whether a person or kgtool made it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import KgtoolError
from reasoning.timeline import Timeline
from study.coding.look_entries import LookEntry


@dataclass(frozen=True, order=True)
class Entry:
    """One segment of a coding. Entries sort by time.

    An empty `noun` means that the action has no object, and an empty `verb` that the segment has no label.
    `is_guess` is true for what kgtool wrote and nobody has changed. `other_nouns` are its second objects.
    """

    start_s: float
    end_s: float
    verb: str
    noun: str = ""
    is_guess: bool = False
    other_nouns: tuple[str, ...] = ()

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
    """What one coder says that one subject does in one video. A name that is not known is empty.

    Times count from the video's first frame. Readers take off whatever offset a file's own clock has.
    """

    video: Path
    entries: tuple[Entry, ...]
    subject: str = ""
    coder: str = ""
    sha256: str | None = None
    """The hash that the video had when it was coded, if that was recorded."""
    observation: str = ""
    """What the coding is called where it is kept: the id of a BORIS observation, or the name of an ELAN file."""
    is_inferred: bool = False
    """Whether it is a run's result, which its entries cannot show if there are none."""
    file: Path | None = field(default=None, compare=False)
    """The file that it was read from."""
    stated_path: str = field(default="", compare=False)
    """The video's path as that file gives it, which is often one on the coder's machine."""
    looks: tuple[LookEntry, ...] = ()
    """Its fixations, in order of time."""

    @classmethod
    def of(cls, video: Path, timeline: Timeline, *, sha256: str | None = None) -> "Coding":
        """Return a timeline as a coding, in order of time, with every entry marked as a guess."""
        entries = [
            Entry(segment.start_s, segment.end_s, segment.verb, segment.noun or "", is_guess=True)
            for segment in timeline
        ]
        return cls(video, tuple(sorted(entries)), sha256=sha256, is_inferred=True)

    @property
    def verbs(self) -> list[str]:
        """The verbs that its entries use, each once."""
        return list(dict.fromkeys(entry.verb for entry in self.entries if entry.verb))

    @property
    def nouns(self) -> list[str]:
        """The nouns that its entries use, second objects included, each once."""
        return list(dict.fromkeys(noun for entry in self.entries for noun in (entry.noun, *entry.other_nouns) if noun))

    @property
    def nouns_looked_at(self) -> list[str]:
        """The nouns that its fixations are on, each once."""
        return list(dict.fromkeys(look.noun for look in self.looks if look.noun))

    def in_milliseconds(self) -> list[TimedEntry]:
        """Return the entries that have a label, with the times that ELAN and BORIS files hold.

        Raises `KgtoolError` if, after rounding, an entry has no length or starts before the previous one ends.
        """
        timed = []
        previous_end_ms = 0
        for entry in sorted(entry for entry in self.entries if entry.verb):
            start_ms, end_ms = round(1000 * entry.start_s), round(1000 * entry.end_s)
            if start_ms < previous_end_ms or end_ms <= start_ms:
                raise KgtoolError(
                    f"{self.video}: the segment at {entry.start_s:g} s has no length or overlaps another, which this "
                    "format cannot hold. Export csv or json."
                )
            timed.append(TimedEntry(start_ms, end_ms, entry))
            previous_end_ms = end_ms
        return timed
