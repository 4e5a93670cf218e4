import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from grounding.cache import EmbeddingCache


def test_the_cache_drops_what_was_used_longest_ago(home, monkeypatch):
    monkeypatch.setenv("KGTOOL_CACHE_GB", "0.002")
    cache = EmbeddingCache(home)
    for number in range(60):
        cache.put({str(number): np.zeros(10_000)})
        cache.get(["0"])
    assert set(cache.get(["0", "1", "59"])) == {"0", "59"}
    assert (home / "cache/embeddings.sqlite").stat().st_size < 3e6


ROWS = np.arange(6000, dtype=np.float32).reshape(3, -1)


def computed_rows(home):
    """Ask the cache for all of `ROWS`, and return the indices of those that it lacked."""
    computed = []

    def compute(missing):
        computed.extend(missing)
        return (ROWS[[index]] for index in missing)

    np.testing.assert_array_equal(EmbeddingCache(home).rows(["a", "b", "c"], compute), ROWS)
    return computed


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + bytes(len(data) - 4096),
        lambda data: data.replace(np.float32(3000).tobytes(), np.float32(1).tobytes()),
        lambda data: data.replace(b"data BLOB", b"atad BLOB"),
    ],
)
def test_a_damaged_cache_heals(home, damage):
    computed_rows(home)
    file = home / "cache/embeddings.sqlite"
    file.write_bytes(damage(file.read_bytes()))
    assert computed_rows(home)
    assert not computed_rows(home)


@pytest.mark.parametrize("value", ["NULL", "x''", "7", "'text'"])
def test_an_emptied_entry_is_computed_again(home, value):
    computed_rows(home)
    with closing(sqlite3.connect(home / "cache/embeddings.sqlite")) as database, database:
        database.execute(f"UPDATE arrays SET data = {value} WHERE key = 'b'")
    assert computed_rows(home) == [1]


def test_a_cache_that_cannot_be_made_is_done_without_and_that_is_said_once(tmp_path, caplog):
    (tmp_path / "cache").write_text("in the way")
    assert computed_rows(tmp_path) == computed_rows(tmp_path) == [0, 1, 2]
    assert caplog.text.count("cannot be written") == 1


def test_a_cache_in_a_read_only_folder_is_still_read(home, monkeypatch):
    computed_rows(home)
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)  # Permissions would not stop the root user.
    assert not computed_rows(home)
    EmbeddingCache(home).put({"d": ROWS})
    assert not EmbeddingCache(home).get(["d"])
