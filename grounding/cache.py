"""Embeddings on disk, keyed by content. Past a size limit, those used longest ago go."""

import io
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from kgtool_support.errors import KgtoolError
from kgtool_support.files import locked

DEFAULT_LIMIT_GB = 4.0


class EmbeddingCache:
    def __init__(self, home: Path, *, read_only: bool = False) -> None:
        self._file, self._read_only = home / "cache" / "embeddings.sqlite", read_only
        try:
            self._limit_bytes = float(os.environ.get("KGTOOL_CACHE_GB", DEFAULT_LIMIT_GB)) * 1e9
        except ValueError:
            raise KgtoolError("KGTOOL_CACHE_GB must be a number of gigabytes.") from None

    def get(self, keys: Sequence[str]) -> dict[str, np.ndarray]:
        if not keys or not self._file.exists():
            return {}
        with self._database() as database:
            rows = [
                row for key in keys for row in database.execute("SELECT key, data FROM arrays WHERE key = ?", [key])
            ]
            if not self._read_only:
                database.executemany("UPDATE uses SET used = ? WHERE key = ?", [(time.time(), key) for key, _ in rows])
        return {key: np.load(io.BytesIO(data), allow_pickle=False) for key, data in rows}

    def put(self, arrays: Mapping[str, np.ndarray]) -> None:
        if self._read_only:
            return
        with self._database() as database:
            for key, array in arrays.items():
                np.save(data := io.BytesIO(), array)
                database.execute("REPLACE INTO arrays VALUES (?, ?)", (key, data.getvalue()))
                database.execute("REPLACE INTO uses VALUES (?, ?)", (key, time.time()))
            while self._used_bytes(database) > self._limit_bytes:
                oldest = database.execute("SELECT key FROM uses ORDER BY used LIMIT 8").fetchall()
                if not oldest:
                    break
                for table in ("arrays", "uses"):
                    database.executemany(f"DELETE FROM {table} WHERE key = ?", oldest)

    @staticmethod
    def _used_bytes(database: sqlite3.Connection) -> int:
        names = ("page_count", "freelist_count", "page_size")
        pages, free, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        return (pages - free) * size

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self._file.with_suffix(".lock")), closing(sqlite3.connect(self._file)) as database, database:
                database.executescript(
                    "PRAGMA synchronous = OFF;"
                    "CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, data BLOB);"
                    "CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, used REAL);"
                    "CREATE INDEX IF NOT EXISTS by_use ON uses (used);"
                )
                yield database
        except sqlite3.DatabaseError as error:
            raise KgtoolError(f"{self._file}: {error}. It is only a cache, and can be deleted.") from None
