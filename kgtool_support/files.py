"""Where kgtool keeps its files, and how it writes them without ever leaving half of one."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import platformdirs

from kgtool_support.errors import KgtoolError, notices

StrPath = str | os.PathLike[str]
MAX_PATH_CHARS = 4000  # Just under Linux's limit, past which even asking about a file fails.
QUIET_WAIT_S = 3  # A longer wait for a lock is announced, so that it does not look like a hang.


def home_folder(given: StrPath | None = None) -> Path:
    """Return kgtool's folder, created if need be: `given`, else `KGTOOL_HOME`, else one in the user's data folder."""
    folder = Path(given or os.environ.get("KGTOOL_HOME") or platformdirs.user_data_path("kgtool")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def input_file(path: StrPath) -> Path:
    """Return `path` as a `Path`. Raises `KgtoolError` if it is too long, missing, not a regular file, or empty."""
    path = Path(path)
    if len(str(path)) > MAX_PATH_CHARS:
        raise KgtoolError(f"{str(path)[:60]}...: the path is longer than {MAX_PATH_CHARS} characters.")
    if not path.is_file():
        cause = "this is not a file" if path.exists() else "no such file"
        raise KgtoolError(f"{path}: {cause}. Check the path.")
    if path.stat().st_size == 0:
        raise KgtoolError(f"{path}: the file is empty. Copy or export it again.")
    return path


def relative_path(path: Path, folder: Path) -> str:
    """Return the way from `folder` to `path`, with forward slashes. On another Windows drive, it is the whole path."""
    path, folder = path.absolute(), folder.absolute()
    if path.drive.casefold() != folder.drive.casefold():
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def file_digest(path: Path) -> str:
    """Return a file's SHA-256 in hexadecimal. A process reads the file once, unless its size or times change."""
    status = path.stat()
    return _sha256(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1 << 16)
def _sha256(path: Path, *_size_and_times: int) -> str:
    """Hash a file. The size and times serve only as part of the cache's key."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    """Return 20 hexadecimal digits that identify `parts`. Each part needs a `repr` that is the same in every run."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path, and move the file or folder made there onto `target` if no error was raised."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        draft = scratch / target.name
        yield draft
        if draft.is_file():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock file at `path`, waiting for as long as another process has it. Calls may nest."""
    import filelock

    lock = filelock.FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=QUIET_WAIT_S)
    except filelock.Timeout:
        notices.info("Waiting for another kgtool process to release %s", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
