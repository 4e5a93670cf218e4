"""Where kgtool keeps its files, and how it writes them without ever leaving half of one."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

import platformdirs

from kgtool_support.errors import KgtoolError, notices

StrPath = str | os.PathLike[str]
MAX_PATH_CHARS = 4000  # Just under Linux's limit, past which even asking about a file fails.
QUIET_WAIT_S = 3  # A longer wait for a lock is announced, so that it does not look like a hang.

DRAFT_PREFIX = ".partial-"
DRAFT_NAMES = DRAFT_PREFIX + "[a-z0-9_]" * 8  # A glob for the names that `mkdtemp` gives.
WRITER_LOCK = ".kgtool-lock"
"""A file in a draft's folder, which is locked for as long as the writer lives."""
WRITER_MARK = ".kgtool-draft"
"""A file that is made there once the lock is held. Until then, a free lock does not mean that the writer is dead."""


def home_folder(given: StrPath | None = None) -> Path:
    """Return kgtool's folder, created if need be: `given`, else `KGTOOL_HOME`, else one in the user's data folder."""
    folder = Path(given or os.environ.get("KGTOOL_HOME") or platformdirs.user_data_path("kgtool")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def is_writable(folder: Path) -> bool:
    """Return whether this user can make files in a folder or, if it does not exist yet, can make the folder."""
    folder = folder.absolute()
    nearest = next((path for path in (folder, *folder.parents) if path.exists()), folder)
    return os.access(nearest, os.W_OK)


def check_writable(folder: Path) -> None:
    """Raise `KgtoolError` unless this user can write to `folder`, which is kgtool's home or lies within it."""
    if not is_writable(folder):
        raise KgtoolError(f"{folder} is read-only. Set KGTOOL_HOME to a folder that you can write to, such as a copy.")


def temporary_folder() -> Path:
    """Return a private folder that lasts as long as this process, for what a read-only home cannot take."""
    return Path(_temporary_directory().name)


@cache
def _temporary_directory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="kgtool-", ignore_cleanup_errors=True)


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
    """Yield a scratch path, and move the file or folder made there onto `target` if no error was raised.

    If the process is killed, the next one to write to the same folder deletes the draft.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    _sweep_once(target.parent.absolute())
    with _draft_folder(target) as folder:
        draft = folder / target.name
        yield draft
        flush(draft)
        draft.replace(target)


def flush(path: Path) -> None:
    """Wait until a file, or every file under a folder, is on the disk."""
    for file in (path, *path.rglob("*")):
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())


def sweep_drafts(folder: Path, *, exclusive: bool = False) -> None:
    """Delete the drafts that killed processes left in a folder, but not a live writer's, nor anybody else's files.

    `exclusive` says that the folder is kgtool's own, and that the caller holds the lock that all its writers take.
    Every draft there is then abandoned, even one that its writer did not get to mark.
    """
    for draft_folder in list(folder.glob(DRAFT_NAMES)):
        if exclusive or _is_abandoned(draft_folder):
            shutil.rmtree(draft_folder, ignore_errors=True)


@cache
def _sweep_once(folder: Path) -> None:
    """Sweep a folder once in a process: to list it for each of thousands of files would take quadratic time."""
    sweep_drafts(folder)


@contextmanager
def _draft_folder(target: Path) -> Iterator[Path]:
    """Yield a new folder beside `target`, which is marked as a live writer's, and delete it afterwards."""
    import filelock

    try:
        folder = Path(tempfile.mkdtemp(prefix=DRAFT_PREFIX, dir=target.parent))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None  # The user knows of no other name.
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(OSError, NotImplementedError):  # On a file system with no locks, the draft stays unmarked.
            cleanup.enter_context(filelock.FileLock(folder / WRITER_LOCK))
            (folder / WRITER_MARK).touch()
        yield folder


def _is_abandoned(draft_folder: Path) -> bool:
    import filelock

    try:
        if not (draft_folder / WRITER_MARK).exists():
            return False
        with filelock.FileLock(draft_folder / WRITER_LOCK, timeout=0):
            return True
    except (OSError, NotImplementedError):  # The lock is held, or the draft is another user's.
        return False


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock file at `path`, waiting for as long as another process has it. Calls may nest.

    In a read-only folder no lock is taken, since none can be made, and the caller can change nothing there.
    """
    if not is_writable(path.parent):
        yield
        return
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
