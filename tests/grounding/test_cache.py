import numpy as np

from grounding.cache import EmbeddingCache


def test_the_cache_drops_what_was_used_longest_ago(home, monkeypatch):
    monkeypatch.setenv("KGTOOL_CACHE_GB", "0.002")
    cache = EmbeddingCache(home)
    for number in range(60):
        cache.put({str(number): np.zeros(10_000)})
        cache.get(["0"])
    assert set(cache.get(["0", "1", "59"])) == {"0", "59"}
    assert (home / "cache/embeddings.sqlite").stat().st_size < 3e6
