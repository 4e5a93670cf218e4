import sys

import torch

from grounding import PerceptionSettings
from grounding.actions.video_encoders import VJepa2Encoder
from grounding.cache import EmbeddingCache
from grounding.devices import precision_used
from grounding.objects.encoder import ImageEncoder


def test_cache_keys_hold_the_precision_that_auto_stands_for(home, monkeypatch):
    cache = EmbeddingCache(home)

    def keys(precision):
        image = ImageEncoder(PerceptionSettings(precision=precision), cache, device="cpu")
        return {image.identity, VJepa2Encoder(device="cpu", precision=precision).cache_key(cache)}

    assert not keys("bf16") & keys("fp32")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    assert keys("auto") == keys("bf16")
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    assert keys("auto") == keys("fp32")


def test_the_precision_is_remembered_so_that_a_cached_run_needs_no_torch(home, monkeypatch):
    precision = precision_used("auto", "cpu", EmbeddingCache(home))
    monkeypatch.delitem(sys.modules, "torch")
    assert precision_used("auto", "cpu", EmbeddingCache(home)) == precision
    assert "torch" not in sys.modules
