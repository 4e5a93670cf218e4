"""A transformer's linear layers in 8-bit integers, for x86 processors that have no bf16.

A few channels of a trained transformer are far larger than the rest, and plain rounding leaves the others no precision.
So inputs and weights are first turned by the same small rotation, which spreads those channels out and leaves the
product as it was. Each token has its own scale, so an embedding does not depend on the rest of its batch.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

TOKENS_AT_ONCE = 512
"""More would not stay in the processor's cache."""
ROTATED_CHANNELS = 16
LARGEST_WEIGHT = 63
"""AVX2 adds products two at a time in 16 bits, which larger weights would overflow."""
LARGEST_INPUT, ZERO = 127, 128


def is_supported(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


class Int8(TorchFunctionMode):
    """As `torch.autocast` is for half precision. Weights are packed at first use, and must not change afterwards.

    The layers of the weights in `exact` are left as they are.
    """

    def __init__(self, exact: Iterable[Tensor]) -> None:
        super().__init__()
        self._exact = {weight.data_ptr() for weight in exact}
        self._rotation = _hadamard(ROTATED_CHANNELS)
        self._packed: dict[tuple[int, torch.Size], tuple[Tensor, Tensor, Tensor]] = {}
        self._latest: tuple[Tensor, Tensor, Tensor] | None = None

    def __torch_function__(self, func: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3 and self._rounds(*args):
            return self._linear(*args)
        return func(*args, **kwargs or {})

    def _rounds(self, tokens: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
        """Layers that see one token a picture cost nothing, and their errors would reach the result undiluted."""
        many, fits = tokens.ndim == 3 and tokens.shape[1] > 1, weight.shape[1] % ROTATED_CHANNELS == 0
        return many and fits and bias is not None and weight.data_ptr() not in self._exact

    def _linear(self, tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if (key := (weight.data_ptr(), weight.shape)) not in self._packed:
            self._packed[key] = self._pack(weight)
        if self._latest is None or self._latest[0] is not tokens:  # Queries, keys and values share their input.
            self._latest = tokens, *self._rounded(tokens)
        _, rounded, scales = self._latest
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, ZERO, *self._packed[key], None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(bias, product, scales, out=product).unflatten(0, tokens.shape[:-1])

    def _pack(self, weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The weights as oneDNN takes them, then each output's scale and zero point."""
        turned, scales = self._turned(weight, LARGEST_WEIGHT)
        packed = torch.ops.onednn.qlinear_prepack(turned.div_(scales).round_().to(torch.int8), None)
        return packed, scales.flatten(), torch.zeros(len(weight), dtype=torch.long)

    def _rounded(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        turned, scales = self._turned(tokens, LARGEST_INPUT)
        return torch.addcdiv(turned.new_tensor(ZERO + 0.5), turned, scales, out=turned).to(torch.uint8), scales

    def _turned(self, rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
        """The rows rotated, and for each the scale that brings it within `largest`."""
        turned = (rows.reshape(-1, ROTATED_CHANNELS) @ self._rotation).view(-1, rows.shape[-1])
        extent = torch.maximum(turned.amax(dim=1, keepdim=True), -turned.amin(dim=1, keepdim=True))
        return turned, extent.clamp_min_(1e-12) / largest


def _hadamard(size: int) -> Tensor:
    step = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5
    return step if size == 2 else torch.kron(step, _hadamard(size // 2))
