"""Tell whether a cached file or folder is still as kgtool wrote it, so that a damaged one is made again, not used.

A *seal* is a small file beside the cached one. It holds each file's checksum, size and times. While the size and times
are the same, the content is taken to be, as git's index does; so checking costs nothing until a file is touched.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kgtool_support.files import replacing

BLOCK_BYTES = 1 << 20


@contextmanager
def sealing(target: Path) -> Iterator[Path]:
    """Yield a scratch path, and put the file or folder made there in place of whatever is at `target`, sealed."""
    with replacing(target) as draft:
        yield draft
        if draft.is_dir() or target.is_dir():  # Only a file can take the place of a file in one step.
            discard(target)
    seal(target)


def seal(path: Path) -> None:
    """Record a file, or the files of a folder, as being whole."""
    _write_seal(path, _stamps(path), _checksums(path))


def is_intact(path: Path) -> bool:
    """Return whether a file or folder is as it was sealed. It is not if either it or its seal is missing or damaged.

    One that was copied or touched is read through, and sealed again if that is possible.
    """
    try:
        recorded = json.loads(_seal_file(path).read_bytes())
        stamps = _stamps(path)
        if recorded["stamps"] == stamps:
            return True
        if recorded["checksums"] != _checksums(path):
            return False
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False
    with suppress(OSError):  # On a full or read-only disk, it is read through again the next time.
        _write_seal(path, stamps, recorded["checksums"])
    return True


def mark_used(path: Path) -> None:
    """Note that a file or folder was used just now. The time is kept on its seal, unless that is read-only."""
    with suppress(OSError):
        os.utime(_seal_file(path))


def last_used_ns(path: Path) -> int:
    """Return when a file or folder was last sealed or marked as used, which is 0 if it has no seal."""
    try:
        return _seal_file(path).stat().st_mtime_ns
    except OSError:
        return 0


def discard(path: Path) -> None:
    """Delete a file or folder, if it exists, and its seal. A process that has mapped one of its files can go on."""
    _seal_file(path).unlink(missing_ok=True)
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _seal_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.seal")


def _write_seal(path: Path, stamps: dict[str, list[int]], checksums: dict[str, int]) -> None:
    with replacing(_seal_file(path)) as draft:
        draft.write_text(json.dumps({"stamps": stamps, "checksums": checksums}), "utf-8")


def _files(path: Path) -> list[Path]:
    """Return the file itself, or a folder's files less the hidden ones, which file managers leave behind."""
    if not path.is_dir():
        return [path]
    return [file for file in path.iterdir() if not file.name.startswith(".")]


def _stamps(path: Path) -> dict[str, list[int]]:
    statuses = {file.name: file.stat() for file in _files(path)}
    return {name: [status.st_size, status.st_mtime_ns, status.st_ctime_ns] for name, status in statuses.items()}


def _checksums(path: Path) -> dict[str, int]:
    return {file.name: _crc32(file) for file in _files(path)}


def _crc32(file: Path) -> int:
    """Return a file's CRC-32, which finds accidents as a cryptographic hash would, in a fraction of the time."""
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
