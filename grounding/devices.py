"""Choosing the device and the precision that a network runs in. torch is imported only when it must be asked."""

from __future__ import annotations

import os
import platform
import sys
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from grounding.cache import EmbeddingCache
from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest

if TYPE_CHECKING:
    import torch


def choose_device(name: str = "auto") -> torch.device:
    """The device called `name`. For `auto`, it is the GPU if there is one, and otherwise the processor."""
    import torch

    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise KgtoolError(f"The device {name!r} cannot be used here. Pass --device auto or --device cpu.") from None


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """The precision called `name`. For `auto`, it is half precision where the hardware has that, and otherwise fp32."""
    import torch

    precisions = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
    return precisions[_quickest_precision(device) if name == "auto" else name]


def precision_used(name: str, device: str, cache: EmbeddingCache) -> str:
    """The name of what `choose_precision` chooses on this machine, which is never `auto`.

    Importing torch takes longer than a run whose embeddings are all cached, so the cache remembers the answer for each
    machine. It is renewed whenever torch is at hand.
    """
    if name != "auto":
        return name
    key = digest("precision", device, platform.node(), version("torch"), os.environ.get("CUDA_VISIBLE_DEVICES"))
    if "torch" not in sys.modules and (remembered := cache.get([key])):
        return str(remembered[key])
    precision = _quickest_precision(choose_device(device))
    cache.put({key: np.array(precision)})
    return precision


def _quickest_precision(device: torch.device) -> str:
    """Emulated half precision is many times slower than fp32."""
    import torch

    if device.type != "cpu":
        return "fp16"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"
