"""Embeddings on disk, keyed by content. Past a size limit, those used longest ago are dropped.

No result depends on the cache. What is damaged is made again, and a cache that cannot be used is done without.
"""

import io
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import is_writable, locked

DEFAULT_LIMIT_GB = 4.0
SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, used REAL);
CREATE INDEX IF NOT EXISTS by_use ON uses (used);
"""
CHECKSUM_BYTES = 4
SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""The last is what a missing table or column gives."""


class NotCachedError(LookupError):
    """Some rows are missing from a cache that may not compute them."""


class EmbeddingCache:
    """The cache in a home folder, which several processes may share. `KGTOOL_CACHE_GB` sets its size."""

    def __init__(self, home: Path, *, writable: bool = True, computes: bool = True) -> None:
        self._home = home
        self._file = home / "cache" / "embeddings.sqlite"
        self._writable = writable
        self._computes = computes
        try:
            self._limit_bytes = float(os.environ.get("KGTOOL_CACHE_GB", DEFAULT_LIMIT_GB)) * 1e9
        except ValueError:
            raise KgtoolError("KGTOOL_CACHE_GB must be a number of gigabytes.") from None

    def read_only(self) -> "EmbeddingCache":
        """The same cache, in which `put` does nothing."""
        return EmbeddingCache(self._home, writable=False)

    def without_computing(self) -> "EmbeddingCache":
        """The same cache, in which `rows` raises `NotCachedError` if it lacks any."""
        return EmbeddingCache(self._home, writable=self._writable, computes=False)

    def get(self, keys: Sequence[str]) -> dict[str, np.ndarray]:
        """The arrays of those keys that the cache has whole."""
        if not keys or not os.access(self._file, os.R_OK):
            return {}
        stored: dict[str, bytes] = {}
        with self._surviving_faults(), self._database() as database:
            for key in keys:
                stored.update(database.execute("SELECT key, CAST(data AS BLOB) FROM arrays WHERE key = ?", [key]))
            if self._writable:
                database.executemany("UPDATE uses SET used = ? WHERE key = ?", [(time.time(), key) for key in stored])
        return {key: _unpacked(data) for key, data in stored.items() if _is_whole(data)}

    def put(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Store arrays in place of any with the same keys."""
        if not self._writable:
            return
        with self._surviving_faults(), self._database() as database:
            for key, array in arrays.items():
                database.execute("REPLACE INTO arrays VALUES (?, ?)", (key, _packed(array)))
                database.execute("REPLACE INTO uses VALUES (?, ?)", (key, time.time()))
            self._drop_oldest(database)

    def rows(self, keys: Sequence[str], compute: Callable[[list[int]], Iterable[np.ndarray]]) -> np.ndarray:
        """The matrices of `keys`, one under another. They must have the same width and type.

        If the cache lacks some, `compute` gets their indices in `keys`, and yields their matrices in that order. Each
        is stored as it comes, so an interruption loses little.
        """
        matrices = self.get(keys)
        missing = {key: index for index, key in enumerate(keys) if key not in matrices}
        if missing and not self._computes:
            raise NotCachedError
        if missing:
            # New rows are kept in one buffer: small arrays that outlive a network's large ones fragment the heap.
            buffer, lengths = bytearray(), []
            for key, matrix in zip(missing, compute(list(missing.values())), strict=True):
                self.put({key: matrix})
                buffer += matrix.tobytes()
                lengths.append(len(matrix))
            computed = np.frombuffer(buffer, matrix.dtype).reshape(-1, matrix.shape[1])
            matrices.update(zip(missing, np.split(computed, np.cumsum(lengths)[:-1]), strict=True))
        return np.concatenate([matrices[key] for key in keys])

    def _drop_oldest(self, database: sqlite3.Connection) -> None:
        while _used_bytes(database) > self._limit_bytes:
            oldest = database.execute("SELECT key FROM uses ORDER BY used LIMIT 8").fetchall()
            if not oldest:
                break
            database.executemany("DELETE FROM arrays WHERE key = ?", oldest)
            database.executemany("DELETE FROM uses WHERE key = ?", oldest)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A damaged file is deleted, and one in a read-only folder can still be read."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        if not is_writable(self._file.parent):
            with closing(sqlite3.connect(f"{self._file.absolute().as_uri()}?mode=ro", uri=True)) as database:
                yield database
            return
        with locked(self._file.with_suffix(".lock")):
            try:
                with closing(sqlite3.connect(self._file)) as database, database:
                    database.executescript(SCHEMA)
                    yield database
            except sqlite3.DatabaseError as error:
                if _shows_damage(error):
                    self._file.unlink()
                raise

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        """Give up the work inside if the disk or the file does not allow it."""
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.DatabaseError) and _shows_damage(error):
                _warn_once(f"{self._file} was damaged ({error}), so its embeddings are made again.")
            else:
                cause = getattr(error, "strerror", None) or error
                _warn_once(f"{self._file} cannot be written ({cause}), so new embeddings are not kept for later runs.")


@cache
def _warn_once(message: str) -> None:
    notices.warning("%s", message)


def _shows_damage(error: sqlite3.DatabaseError) -> bool:
    """An error with no code comes from text that cannot be decoded. A code's low byte gives its kind."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in SIGNS_OF_DAMAGE


def _packed(array: np.ndarray) -> bytes:
    """An array in NumPy's format, after a checksum. SQLite does not notice damage inside a value."""
    data = io.BytesIO()
    np.save(data, array)
    return _checksum(data.getvalue()) + data.getvalue()


def _is_whole(packed: bytes | None) -> bool:
    if packed is None or len(packed) <= CHECKSUM_BYTES:
        return False
    return packed[:CHECKSUM_BYTES] == _checksum(packed[CHECKSUM_BYTES:])


def _unpacked(packed: bytes) -> np.ndarray:
    return np.load(io.BytesIO(packed[CHECKSUM_BYTES:]), allow_pickle=False)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(CHECKSUM_BYTES)


def _used_bytes(database: sqlite3.Connection) -> int:
    def pragma(name: str) -> int:
        return database.execute(f"PRAGMA {name}").fetchone()[0]

    return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size")
