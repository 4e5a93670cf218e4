"""Embeddings on disk, keyed by content. Past a size limit, those used longest ago are dropped."""

import io
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from kgtool_support.errors import KgtoolError
from kgtool_support.files import locked

DEFAULT_LIMIT_GB = 4.0
SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, used REAL);
CREATE INDEX IF NOT EXISTS by_use ON uses (used);
"""


class EmbeddingCache:
    """The cache in a home folder, which several processes may share. `KGTOOL_CACHE_GB` sets its size."""

    def __init__(self, home: Path, *, writable: bool = True) -> None:
        self._home = home
        self._file = home / "cache" / "embeddings.sqlite"
        self._writable = writable
        try:
            self._limit_bytes = float(os.environ.get("KGTOOL_CACHE_GB", DEFAULT_LIMIT_GB)) * 1e9
        except ValueError:
            raise KgtoolError("KGTOOL_CACHE_GB must be a number of gigabytes.") from None

    def read_only(self) -> "EmbeddingCache":
        """The same cache, in which `put` does nothing."""
        return EmbeddingCache(self._home, writable=False)

    def get(self, keys: Sequence[str]) -> dict[str, np.ndarray]:
        """The arrays of those keys that the cache has."""
        if not keys or not self._file.exists():
            return {}
        stored: dict[str, bytes] = {}
        with self._database() as database:
            for key in keys:
                stored.update(database.execute("SELECT key, data FROM arrays WHERE key = ?", [key]))
            if self._writable:
                database.executemany("UPDATE uses SET used = ? WHERE key = ?", [(time.time(), key) for key in stored])
        return {key: np.load(io.BytesIO(data), allow_pickle=False) for key, data in stored.items()}

    def put(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Store arrays in place of any with the same keys."""
        if not self._writable:
            return
        with self._database() as database:
            for key, array in arrays.items():
                data = io.BytesIO()
                np.save(data, array)
                database.execute("REPLACE INTO arrays VALUES (?, ?)", (key, data.getvalue()))
                database.execute("REPLACE INTO uses VALUES (?, ?)", (key, time.time()))
            self._drop_oldest(database)

    def rows(self, keys: Sequence[str], compute: Callable[[list[int]], Iterable[np.ndarray]]) -> np.ndarray:
        """The matrices of `keys`, one under another. They must have the same width and type.

        If the cache lacks some, `compute` gets their indices in `keys`, and yields their matrices in that order. Each
        is stored as it comes, so an interruption loses little.
        """
        matrices = self.get(keys)
        missing = {key: index for index, key in enumerate(keys) if key not in matrices}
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
        self._file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self._file.with_suffix(".lock")), closing(sqlite3.connect(self._file)) as database, database:
                database.executescript(SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            raise KgtoolError(f"{self._file}: {error}. It is only a cache, and can be deleted.") from None


def _used_bytes(database: sqlite3.Connection) -> int:
    def pragma(name: str) -> int:
        return database.execute(f"PRAGMA {name}").fetchone()[0]

    return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size")
