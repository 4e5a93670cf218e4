"""Choosing the device and the precision that a network runs in."""

import torch

from kgtool_support.errors import KgtoolError

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(name: str = "auto") -> torch.device:
    """The device called `name`. For `auto`, it is the GPU if there is one, and otherwise the processor."""
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise KgtoolError(f"The device {name!r} cannot be used here. Pass --device auto or --device cpu.") from None


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """The precision called `name`. For `auto`, it is half precision where the hardware has that, and otherwise fp32.

    Emulated half precision is many times slower than fp32.
    """
    if name != "auto":
        return PRECISIONS[name]
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
