"""Choosing among codings, where a video has several coders or several subjects."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import KgtoolError, notices
from study.coding.boris.events import NO_SUBJECT
from study.coding.coding import Coding

MAX_LISTED = 10


class Version(NamedTuple):
    """One coder's pass over a video, which has a coding for each subject."""

    coder: str
    observation: str
    file: str

    @classmethod
    def of(cls, coding: Coding) -> "Version":
        """Return the version that a coding belongs to."""
        return cls(coding.coder, coding.observation, coding.file.as_posix() if coding.file else "")


Versions = dict[Version, list[Coding]]
"""The codings of one video."""


@dataclass(frozen=True)
class Selection:
    """Which codings to use. What is not given excludes nothing. In a name, case is ignored and `*` is any text."""

    observation: str | None = None
    """The id of a BORIS observation, or the name or path of a coding file."""
    coder: str | None = None
    wearers: tuple[str, ...] = ()
    """The subjects who wear the camera. A version that names no subject at all is taken to be the wearer's."""

    def of(self, codings: Sequence[Coding]) -> list[Coding]:
        """Return the chosen codings. Raises `KgtoolError`, with the names that there are, if there is none."""
        chosen = list(codings)
        if pattern := self.observation:
            chosen = [coding for coding in chosen if _is_observation(coding, pattern)]
            _require(chosen, f"observation {pattern!r}", (coding.observation for coding in codings))
        if pattern := self.coder:
            chosen = [coding for coding in chosen if _matches(coding.coder, pattern)]
            _require(chosen, f"coder {pattern!r}", (coding.coder for coding in codings))
        if self.wearers:
            chosen = [
                coding
                for versions in by_video(chosen).values()
                for version in versions.values()
                for coding in self._wearers_of(version)
            ]
            _require(chosen, f"subject {listed(self.wearers)}", (coding.subject for coding in codings))
        return chosen

    def _wearers_of(self, version: list[Coding]) -> list[Coding]:
        if not any(coding.subject for coding in version):
            return version
        kept = [
            coding
            for coding in version
            if any(_matches(coding.subject or NO_SUBJECT, wearer) for wearer in self.wearers)
        ]
        if not kept:
            notices.warning("A coding of %s is left out, since no --wearer is among its subjects.", version[0].video)
        return kept


def by_video(codings: Iterable[Coding]) -> dict[Path, Versions]:
    """Group codings by their video, in order of first mention, and then by version."""
    groups: dict[Path, Versions] = defaultdict(dict)
    for coding in codings:
        groups[coding.video].setdefault(Version.of(coding), []).append(coding)
    return dict(groups)


def version_names(versions: Versions) -> list[str]:
    """Name the versions of a video by the first of coder, observation and file that tells them all apart."""
    for names in zip(*versions, strict=True):
        if all(names) and len(set(names)) == len(names):
            return list(names)
    return [" ".join(filter(None, version)) for version in versions]


def listed(names: Iterable[object]) -> str:
    """Return the first few distinct names, for a message."""
    distinct = [name for name in dict.fromkeys(map(str, names)) if name]
    more = f" and {len(distinct) - MAX_LISTED} more" if len(distinct) > MAX_LISTED else ""
    return (", ".join(map(repr, distinct[:MAX_LISTED])) or "none") + more


def _is_observation(coding: Coding, pattern: str) -> bool:
    file = Version.of(coding).file
    return _matches(coding.observation, pattern) or _matches(file, pattern) or _matches(file, f"*/{pattern}")


def _matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))


def _require(chosen: Sequence[Coding], wanted: str, names: Iterable[str]) -> None:
    if not chosen:
        raise KgtoolError(f"No coding has the {wanted}. The codings name: {listed(names)}.")
