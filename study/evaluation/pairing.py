"""Which coding of one side is compared with which of the other: the same recording, and the same subject."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import file_digest
from study.coding.boris.events import NO_SUBJECT
from study.coding.coding import Coding
from study.coding.selection import Versions, by_video, listed, version_names
from study.coding.videos import is_absolute, is_present, name_one_video, shared_tail

CodingPair = tuple[Coding, Coding]


@dataclass(eq=False)
class _Recording:
    """A recording, with all that one side has coded in it."""

    versions: Versions

    @property
    def coding(self) -> Coding:
        """Any of its codings."""
        return next(iter(self.versions.values()))[0]

    @cached_property
    def path(self) -> Path:
        """Its whole path: on this machine if it is here, and otherwise where the coder had it."""
        video, stated_path = self.coding.video, self.coding.stated_path
        if is_present(video):
            return video.resolve()
        return Path(stated_path.replace("\\", "/")) if is_absolute(stated_path) else video.absolute()

    @cached_property
    def content(self) -> str | None:
        """Its hash, if that was recorded or the video is here to be read."""
        return self.coding.sha256 or (file_digest(self.path) if is_present(self.path) else None)


Likeness = Callable[[_Recording, _Recording], int]
"""Scores two recordings of one key. They are paired if each scores higher with the other than with any other."""


def paired_codings(first: Sequence[Coding], second: Sequence[Coding], *, by_name: bool = False) -> list[CodingPair]:
    """Pair the codings of each recording and subject. A recording that only one side codes is left out with a warning.

    Recordings are the same if their whole paths or their contents are. With `by_name`, those that remain are paired
    by the longest end of their paths, whatever their suffix. If both sides are the same codings, and those hold two
    versions of a recording, one version is compared with the other.

    Raises `KgtoolError` if the sides share no recording, or if it is unclear which version or subject is meant.
    """
    if list(first) == list(second):
        first, second = _split_versions(first)
    first_left = [_Recording(versions) for versions in by_video(first).values()]
    second_left = [_Recording(versions) for versions in by_video(second).values()]
    rules: list[tuple[Callable[[_Recording], object], Likeness]] = [
        (lambda recording: recording.path, _is_unchanged),
        (lambda recording: recording.content, _has_same_content),
        (lambda recording: recording.path.name, _is_on_other_machine),
    ]
    if by_name:
        rules.append((lambda recording: recording.path.stem, _name_likeness))
    pairs: dict[_Recording, _Recording] = {}
    for key, likeness in rules:
        if first_left and second_left:
            pairs |= _best_matches(first_left, second_left, key, likeness)
            paired = {*pairs, *pairs.values()}
            first_left = [recording for recording in first_left if recording not in paired]
            second_left = [recording for recording in second_left if recording not in paired]
    _report_unpaired(first_left, second_left, any_paired=bool(pairs))
    return [pair for a, b in pairs.items() for pair in _by_subject(_only_version(a, "a"), _only_version(b, "b"))]


def _split_versions(codings: Sequence[Coding]) -> tuple[Sequence[Coding], Sequence[Coding]]:
    """Divide codings into two sides, where a recording has two versions. If none has, both sides are all of them."""
    videos = by_video(codings)
    if all(len(versions) == 1 for versions in videos.values()):
        notices.warning("Both sides are the same, and code each recording once, so they are compared with themselves.")
        return codings, codings
    first: list[Coding] = []
    second: list[Coding] = []
    for video, versions in videos.items():
        earliest, *others = sorted(versions)
        if len(others) > 1:
            raise _several_versions(video, versions, "--observation-a and --observation-b, or --coder-a and --coder-b")
        first += versions[earliest]
        for other in others:
            second += versions[other]
            names = version_names({earliest: [], other: []})
            notices.info("In %s, a is %r and b is %r.", video.name, *names)
    return first, second


def _best_matches(
    first: Iterable[_Recording], second: Iterable[_Recording], key: Callable[[_Recording], object], likeness: Likeness
) -> dict[_Recording, _Recording]:
    """Pair the recordings that have the same key, and are each other's one best match."""
    groups: dict[object, tuple[list[_Recording], list[_Recording]]] = defaultdict(lambda: ([], []))
    for side, recordings in enumerate((first, second)):
        for recording in recordings:
            groups[key(recording)][side].append(recording)
    pairs = {}
    for firsts, seconds in groups.values():
        for recording in firsts:
            partner = _best(recording, seconds, likeness)
            if partner and _best(partner, firsts, likeness) is recording:
                pairs[recording] = partner
    return pairs


def _best(recording: _Recording, others: Sequence[_Recording], likeness: Likeness) -> _Recording | None:
    scores = [likeness(recording, other) for other in others]
    best = max(scores, default=0)
    return others[scores.index(best)] if best and scores.count(best) == 1 else None


def _is_unchanged(first: _Recording, second: _Recording) -> int:
    """Score two recordings at one path, where the file may have been replaced since a run. Else it is not read."""
    if not first.coding.sha256 and not second.coding.sha256:
        return 1
    return int(not first.content or not second.content or first.content == second.content)


def _has_same_content(first: _Recording, second: _Recording) -> int:
    """Score two recordings with one hash or with none. Among copies, the paths decide."""
    return 1 + shared_tail(first.path, second.path) if first.content else 0


def _is_on_other_machine(first: _Recording, second: _Recording) -> int:
    """Score two recordings of one name by their paths, unless their contents are known, and so known to differ."""
    if first.content and second.content:
        return 0
    return shared_tail(first.path, second.path) if name_one_video(first.path, second.path) else 0


def _name_likeness(first: _Recording, second: _Recording) -> int:
    return 1 + shared_tail(first.path.parent, second.path.parent)


def _report_unpaired(first: Sequence[_Recording], second: Sequence[_Recording], *, any_paired: bool) -> None:
    names_match = {recording.path.stem for recording in first} & {recording.path.stem for recording in second}
    remedy = " If videos of one name are the same recording, pass --by-name." if names_match else ""
    first_paths, second_paths = [recording.path for recording in first], [recording.path for recording in second]
    if not any_paired:
        sides = f"one has {listed(first_paths)}, and the other {listed(second_paths)}"
        raise KgtoolError(f"The codings share no recording: {sides}.{remedy}")
    if first or second:
        notices.warning(
            "Only one side codes these, so they are left out: %s.%s", listed(first_paths + second_paths), remedy
        )


def _only_version(recording: _Recording, side: str) -> list[Coding]:
    if len(recording.versions) > 1:
        raise _several_versions(recording.path, recording.versions, f"--observation-{side} or --coder-{side}")
    return next(iter(recording.versions.values()))


def _several_versions(video: Path, versions: Versions, options: str) -> KgtoolError:
    return KgtoolError(f"{video} is coded more than once ({listed(version_names(versions))}). Choose with {options}.")


def _by_subject(first: Sequence[Coding], second: Sequence[Coding]) -> list[CodingPair]:
    """Pair two versions' codings by subject. One that has no partner is paired with an empty coding."""
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    firsts, seconds = ({coding.subject: coding for coding in side} for side in (first, second))
    named_subject_acts = any(coding.subject and (coding.entries or coding.looks) for coding in (*first, *second))
    is_unclear = named_subject_acts and not any(firsts.keys() & seconds.keys())
    if len(firsts) < len(first) or len(seconds) < len(second) or is_unclear:
        subjects = listed(coding.subject or NO_SUBJECT for coding in max(first, second, key=len))
        raise KgtoolError(f"{first[0].video} has several subjects ({subjects}). Name the wearer with --wearer.")
    empty = replace(first[0], entries=(), looks=())
    return [(firsts.get(subject, empty), seconds.get(subject, empty)) for subject in firsts | seconds]
