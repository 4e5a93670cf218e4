"""Find a run's files again by their content, after the study was moved, renamed or copied to another machine."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, file_digest
from study.runs.ledger import Ledger, StoredRecording
from study.runs.ledger.records import StoredFile

MAX_ENTRIES_SEARCHED = 200_000
"""In each folder that is searched, nearest first. It bounds the wait for a file that is nowhere to a few seconds."""
ALWAYS_HASHED_BYTES = 16 << 20
"""A larger file is not read again while it has the very size and time with which it was hashed."""


class Located(NamedTuple):
    """A recording with the paths that its files have now. `missing` has the old path of each that was not found."""

    source: StoredRecording
    missing: tuple[str, ...]

    @property
    def has_video(self) -> bool:
        """Whether the recording's own file was found, whatever became of its gaze."""
        return self.source.path not in self.missing

    def required(self) -> StoredRecording:
        """Return the recording. Raises `KgtoolError` if one of its files was not found."""
        if self.missing:
            raise KgtoolError(
                f"{self.missing[0]} has moved or changed since the run. Pass --study with the folder that holds it now."
            )
        return self.source


def locate(ledger: Ledger, sources: Sequence[StoredRecording], near: Iterable[StrPath | None] = ()) -> list[Located]:
    """Return each recording with its video and gaze file where they are now, and remember any new places.

    A file is looked for where it has been seen. Failing that, it is searched for under the folders `near`, the working
    folder, and the nearest folder above its old place that still exists. Only a file with the same content is taken.
    """
    wanted = {file for source in sources for file in source.files()}
    places = _find(ledger, wanted, [Path(folder) for folder in near if folder])
    return [_located(source, places) for source in sources]


def _located(source: StoredRecording, places: dict[StoredFile, Path]) -> Located:
    files = source.files()
    new_paths = {str(file.path): str(places[file]) for file in files if file in places}
    moved = replace(
        source,
        path=new_paths.get(source.path, source.path),
        gaze=source.gaze and new_paths.get(source.gaze, source.gaze),
    )
    return Located(moved, missing=tuple(str(file.path) for file in files if file not in places))


def _find(ledger: Ledger, wanted: set[StoredFile], near: list[Path]) -> dict[StoredFile, Path]:
    known = ledger.locations.of([file.sha256 for file in wanted])
    places = {}
    for file in wanted:
        large = [location for location in known[file.sha256] if location.size > ALWAYS_HASHED_BYTES]
        unchanged = {location.path for location in large if location.is_unchanged}
        for path in (file.path, *(location.path for location in known[file.sha256])):
            if path in unchanged or _has_content(path, file.sha256):
                places[file] = path
                break

    lost = wanted - places.keys()
    sizes = {file: locations[0].size for file in lost if (locations := known[file.sha256])}
    old_folders = sorted({folder for file in lost if (folder := _surviving_folder(file.path))})
    for folder in dict.fromkeys(folder.absolute() for folder in (*near, Path.cwd(), *old_folders)):
        if lost:
            places |= _search(folder, lost, sizes)
            lost -= places.keys()

    with suppress(KgtoolError):  # A ledger that cannot be written still serves, and the search is then repeated.
        ledger.locations.remember({path: file.sha256 for file, path in places.items()})
    return places


def _search(folder: Path, lost: set[StoredFile], sizes: dict[StoredFile, int]) -> dict[StoredFile, Path]:
    """Return those of the lost files that lie under a folder. Only files of a right size, or else name, are read."""
    lost_sizes = {sizes[file] for file in lost if file in sizes}
    lost_names = {file.path.name.casefold() for file in lost if file not in sizes}
    lost_suffixes = {file.path.suffix.lower() for file in lost}
    copies = defaultdict(list)
    for entry in islice(_entries_under(folder), MAX_ENTRIES_SEARCHED):
        path = Path(entry.path)
        with suppress(OSError):
            may_fit = path.suffix.lower() in lost_suffixes and entry.is_file()
            if may_fit and (entry.name.casefold() in lost_names or entry.stat().st_size in lost_sizes):
                copies[file_digest(path)].append(path)
    found = {file: _most_alike(copies[file.sha256], file.path) for file in lost if file.sha256 in copies}
    if found:
        notices.info("Found %d moved file(s) of the run under %s.", len(found), folder)
    return found


def _most_alike(copies: list[Path], old: Path) -> Path:
    """Return the copy whose path ends most like the old one, since a tracker's other files lie beside that copy."""
    return max(copies, key=lambda path: [a == b for a, b in zip(path.parts[::-1], old.parts[::-1], strict=False)])


def _entries_under(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Yield what a folder holds, breadth first. Hidden, linked and unreadable folders are not entered."""
    waiting = deque([str(folder)])
    while waiting:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                    waiting.append(entry.path)
                yield entry


def _surviving_folder(path: Path) -> Path | None:
    """Return the nearest folder above a path that exists, or None if that is the root of the file system."""
    return next((folder for folder in path.parents[:-1] if os.path.isdir(folder)), None)  # noqa: PTH112 (never raises)


def _has_content(path: Path, sha256: str) -> bool:
    try:
        return path.is_file() and file_digest(path) == sha256
    except OSError:
        return False
