"""The file of the embedded graph: opening it within the memory at hand, changing it safely, and healing it."""

import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ladybug

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import check_writable, locked, replacing, sweep_drafts

BUFFER_POOL_BYTES = 1 << 30  # Ladybug would take 80% of the machine's memory.
MAX_FILE_BYTES = 1 << 38  # Ladybug reserves this much address space; its default is 8 TB.
# Under `ulimit -v`, these shares of the spare address space leave half of it for threads and for the rows themselves.
FILE_SHARE = 1 / 4
POOL_SHARE = 1 / 4

LOG_SUFFIXES = (".wal", ".wal.checkpoint", ".shadow", ".checkpoint.intent.lock", ".checkpoint.apply.lock")
"""What Ladybug adds to the file's name for the files that it keeps beside it while it writes."""

MACHINE_FAULT = re.compile(r"Buffer manager|IO exception(?!: Cannot read)|Resource temporarily|Cannot allocate")
"""Ladybug's words for a lack of memory, threads, space or permission, none of which is the file's fault."""


class UnreadableFileError(KgtoolError):
    """Ladybug failed on the file, and not for want of anything from the machine."""


class GraphFile:
    """The Ladybug file in `folder`. It is only ever opened under a lock, so processes may share it."""

    def __init__(self, folder: Path) -> None:
        # Named for its format: a Ladybug that cannot read it finds no file, and kgtool rebuilds one.
        self.path = folder / "ladybug-0.22.db"
        self.lock = folder / "lock"

    @contextmanager
    def opened(self, *, write: bool) -> Iterator[ladybug.Connection]:
        """Lock the file itself, and connect to it."""
        if write:
            check_writable(self.path.parent)
        with locked(self.lock):
            self._recover()
            with self._connected(self.path, write=write) as connection:
                yield connection

    @contextmanager
    def draft(self, pool_bytes: int) -> Iterator[ladybug.Connection]:
        """Connect to a copy of the file, or to a new database, which replaces it unless the block raises an error."""
        check_writable(self.path.parent)
        with locked(self.lock):
            sweep_drafts(self.path.parent, exclusive=True)
            self._recover()
            with replacing(self.path) as draft:
                if self.path.exists():
                    shutil.copyfile(self.path, draft)
                with self._connected(draft, write=True, pool_bytes=pool_bytes) as connection:
                    yield connection

    def set_aside(self) -> None:
        """Rename a damaged file. It is not deleted, since it may hold the user's own nodes."""
        check_writable(self.path.parent)
        kept = self.path.with_name(f"damaged-{time.time_ns()}.db")
        self.path.rename(kept)
        for log in self._logs():
            log.rename(kept.with_name(log.name.replace(self.path.name, kept.name)))
        notices.warning("The embedded graph was damaged, and will be rebuilt. Its old file is now %s.", kept)

    def _logs(self) -> list[Path]:
        logs = (self.path.with_name(self.path.name + suffix) for suffix in LOG_SUFFIXES)
        return [log for log in logs if log.exists()]

    def _recover(self) -> None:
        """Fold a killed writer's logs into the file. A reader would fail on them, and a copy would miss them."""
        if not self._logs():
            return
        check_writable(self.path.parent)
        if self.path.exists():
            with self._connected(self.path, write=True):
                pass
        for log in self._logs():
            log.unlink()

    @contextmanager
    def _connected(
        self, file: Path, *, write: bool, pool_bytes: int = BUFFER_POOL_BYTES
    ) -> Iterator[ladybug.Connection]:
        """Connect to `file`, and turn Ladybug's errors into messages for the user. The caller holds the lock."""
        file_bytes = MAX_FILE_BYTES
        spare_bytes = _spare_address_space()
        if spare_bytes is not None:
            file_bytes = min(file_bytes, _power_of_two_below(spare_bytes * FILE_SHARE))
            pool_bytes = min(pool_bytes, _power_of_two_below(spare_bytes * POOL_SHARE))
        try:
            with (
                ladybug.Database(
                    file, read_only=not write, buffer_pool_size=pool_bytes, max_db_size=file_bytes
                ) as database,
                ladybug.Connection(database) as connection,
            ):
                yield connection
                if write:
                    connection.execute("CHECKPOINT")
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:  # What C++'s exceptions become.
            is_short_of_memory = spare_bytes is not None and isinstance(error, MemoryError)
            if is_short_of_memory or MACHINE_FAULT.search(str(error)):
                remedy = "Free some disk space or memory" if spare_bytes is None else "Raise `ulimit -v`, or free space"
                raise KgtoolError(f"{self.path}: {error} {remedy}, and check the file's permissions.") from None
            raise UnreadableFileError(
                f"{self.path}: {error} If it is damaged, move it away: kgtool rebuilds the knowledge and the runs."
            ) from None


def _spare_address_space() -> int | None:
    """Return how many more bytes this process may map, or None if there is no limit. Only Linux enforces one."""
    if sys.platform != "linux":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return None
    mapped_pages = int(Path("/proc/self/statm").read_text().split()[0])
    return limit - mapped_pages * resource.getpagesize()


def _power_of_two_below(size: float) -> int:
    """Round a size down to a power of two, as Ladybug requires."""
    return 1 << (max(int(size), 1).bit_length() - 1)
