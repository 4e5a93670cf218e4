"""From the path that a coding file states, which is often one on another machine, to the video on this one."""

import operator
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from study.coding.coding import Coding

AUDIO_SUFFIXES = frozenset({".aac", ".aif", ".aiff", ".flac", ".m4a", ".mp3", ".oga", ".opus", ".wav", ".wma"})
MAX_FOLDERS_UP = 2
"""How far above a coding file its videos are looked for. Studies often keep `coding/first/` beside `videos/`."""


def parts_of(path: str | Path) -> tuple[str, ...]:
    """Return the names in a path of any system, with either kind of slash."""
    return tuple(part for part in str(path).replace("\\", "/").split("/") if part not in ("", ".", ".."))


def is_absolute(stated_path: str) -> bool:
    """Return whether a path of any system starts from a drive or the root."""
    return bool(PureWindowsPath(stated_path).anchor)


def is_audio(stated_path: str) -> bool:
    """Return whether a path names a sound file."""
    return PureWindowsPath(stated_path).suffix.lower() in AUDIO_SUFFIXES


def shared_tail(first: str | Path, second: str | Path) -> int:
    """Return the number of names at the end of two paths that are the same.

    >>> shared_tail("D:/study/P01/world.mp4", "/data/P01/world.mp4")
    2
    """
    same = map(operator.eq, reversed(parts_of(first)), reversed(parts_of(second)))
    return sum(takewhile(bool, same))


def name_one_video(first: str | Path, second: str | Path) -> bool:
    """Return whether two paths are taken for one video, where its content cannot settle that.

    They are if one is the end of the other, or if they start from different roots, as on two machines, and end in the
    same folder and name.

    >>> name_one_video("D:/study/P01/world.mp4", "/data/P01/world.mp4")
    True
    >>> name_one_video("D:/study/P01/000/world.mp4", "D:/study/P02/000/world.mp4")
    False
    """
    first_parts, second_parts = parts_of(first), parts_of(second)
    shared = shared_tail(first, second)
    if shared == min(len(first_parts), len(second_parts)):
        return True
    return shared > 1 and is_absolute(str(first)) and is_absolute(str(second)) and first_parts[0] != second_parts[0]


def locate_video(stated_paths: Sequence[str], coding_file: Path) -> Path:
    """Return the path of a video that a coding file names, given the ways in which it does so, best first.

    If no file is where it is stated to be, the one with the longest tail of a stated path is taken. A bare name is
    looked for only beside the coding file. If nothing is found, the result is where the video should be put.
    """
    folder = coding_file.absolute().parent
    as_stated = [Path(os.path.normpath(folder / path.replace("\\", "/"))) for path in stated_paths]
    folders = [folder, *folder.parents][: MAX_FOLDERS_UP + 1]
    tails = [parts[start:] for parts in map(parts_of, stated_paths) for start in range(len(parts))]
    by_tail = [
        base.joinpath(*tail)
        for tail in sorted(tails, key=len, reverse=True)
        for base in (folders if len(tail) > 1 else [folder])
    ]
    expected = folder / as_stated[0].name if is_absolute(stated_paths[0]) else as_stated[0]
    return next(filter(os.path.isfile, [*as_stated, *by_tail]), expected)


def is_present(video: Path) -> bool:
    """Return whether a video is on this machine. A path that is too long or malformed is not."""
    return os.path.isfile(video)  # noqa: PTH113 (Path.is_file raises if a name is too long)


def told_apart(codings: Sequence[Coding]) -> list[Coding]:
    """Return the codings, changed so that videos which were stated to differ do not share a path here.

    `P01/world.mp4` and `P02/world.mp4` both fall back on `world.mp4` if their folders are missing. Each then gets as
    much of its stated path as tells it from the other.
    """
    namesakes = defaultdict(list)
    for coding in codings:
        namesakes[coding.video.name].append(coding)
    return [replace(coding, video=_own_path(coding, namesakes[coding.video.name])) for coding in codings]


def _own_path(coding: Coding, namesakes: Sequence[Coding]) -> Path:
    """Return a coding's video, or a longer path if one of its `namesakes` has as good a claim to that one."""
    if is_present(coding.video):
        # Only its own file has rivals. Another may well be a second coder's work, done with a copy of the video.
        claim = shared_tail(coding.stated_path, coding.video)
        claimants = [
            other
            for other in namesakes
            if (other.file, other.video) == (coding.file, coding.video)
            and shared_tail(other.stated_path, coding.video) >= claim
        ]
    else:
        claimants = [other for other in namesakes if other.file == coding.file or other.video == coding.video]
    rivals = [other.stated_path for other in claimants if not name_one_video(other.stated_path, coding.stated_path)]
    if not rivals or coding.file is None:
        return coding.video
    length = 1 + max(shared_tail(rival, coding.stated_path) for rival in rivals)
    return coding.file.absolute().parent.joinpath(*parts_of(coding.stated_path)[-length:])
