"""S3D-G, a separable 3D Inception network with gating, as Miech et al. trained it on HowTo100M.

Attribute names are those of the official checkpoint's keys. Tensors are batch x channels x frames x height x width.
"""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgtool_support.errors import KgtoolError

Size = tuple[int, int, int]
"""Frames, height and width."""


class BranchWidths(NamedTuple):
    """The channels out of an Inception block's four branches. Branches 1 and 2 have two layers, a and then b."""

    b0: int
    b1_a: int
    b1_b: int
    b2_a: int
    b2_b: int
    b3: int


BLOCKS = {
    "3b": BranchWidths(64, 96, 128, 16, 32, 32),
    "3c": BranchWidths(128, 128, 192, 32, 96, 64),
    "4b": BranchWidths(192, 96, 208, 16, 48, 64),
    "4c": BranchWidths(160, 112, 224, 24, 64, 64),
    "4d": BranchWidths(128, 128, 256, 24, 64, 64),
    "4e": BranchWidths(112, 144, 288, 32, 64, 64),
    "4f": BranchWidths(256, 160, 320, 32, 128, 128),
    "5b": BranchWidths(256, 160, 320, 32, 128, 128),
    "5c": BranchWidths(384, 192, 384, 48, 128, 128),
}
POOL_KERNELS = {"4b": (3, 3, 3), "5b": (2, 2, 2)}
"""The blocks that follow a pooling layer, each with that layer's kernel."""
EMBEDDING_WIDTH = 512
MAX_CAUSE_CHARS = 160
"""An error from loading a checkpoint can list every key, so only its start is shown."""


class ConvUnit(nn.Module):
    """A 3D convolution, then batch normalisation and a ReLU."""

    def __init__(
        self, in_channels: int, out_channels: int, kernel: Size = (1, 1, 1), padding: Size = (0, 0, 0)
    ) -> None:
        super().__init__()
        self.conv1 = nn.Conv3d(in_channels, out_channels, kernel, padding=padding, bias=False)
        self.bn1 = nn.BatchNorm3d(out_channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn1(self.conv1(x)).relu()


class SeparableConvUnit(ConvUnit):
    """A 3 x 3 x 3 convolution in two steps: over space, and then over time."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, kernel=(1, 3, 3), padding=(0, 1, 1))
        self.conv2 = nn.Conv3d(out_channels, out_channels, (3, 1, 1), padding=(1, 0, 0), bias=False)
        self.bn2 = nn.BatchNorm3d(out_channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn2(self.conv2(super().forward(x))).relu()


class SelfGating(nn.Module):
    """Scales each channel by a weight from 0 to 1, which is computed from the whole clip's mean."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.fc = nn.Linear(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        weights = self.fc(x.mean(dim=(2, 3, 4))).sigmoid()
        return x * weights[..., None, None, None]


class InceptionBlock(nn.Module):
    """Four gated branches side by side, whose channels are concatenated."""

    def __init__(self, in_channels: int, widths: BranchWidths) -> None:
        super().__init__()
        self.conv_b0 = ConvUnit(in_channels, widths.b0)
        self.conv_b3_b = ConvUnit(in_channels, widths.b3)
        self.conv_b1_a = ConvUnit(in_channels, widths.b1_a)
        self.conv_b1_b = SeparableConvUnit(widths.b1_a, widths.b1_b)
        self.conv_b2_a = ConvUnit(in_channels, widths.b2_a)
        self.conv_b2_b = SeparableConvUnit(widths.b2_a, widths.b2_b)
        self.gating_b0 = SelfGating(widths.b0)
        self.gating_b1 = SelfGating(widths.b1_b)
        self.gating_b2 = SelfGating(widths.b2_b)
        self.gating_b3 = SelfGating(widths.b3)
        self.out_channels = widths.b0 + widths.b1_b + widths.b2_b + widths.b3

    def forward(self, x: Tensor) -> Tensor:
        branches = [
            self.gating_b0(self.conv_b0(x)),
            self.gating_b1(self.conv_b1_b(self.conv_b1_a(x))),
            self.gating_b2(self.conv_b2_b(self.conv_b2_a(x))),
            self.gating_b3(self.conv_b3_b(functional.max_pool3d(x, 3, stride=1, padding=1))),
        ]
        return torch.cat(branches, dim=1)


class S3DG(nn.Module):
    """The video network. It takes RGB clips with values from 0 to 1, whose frames, height and width are all even."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = ConvUnit(24, 64, kernel=(2, 4, 4), padding=(1, 2, 2))  # 3 colours in each of 2 x 2 x 2 cells.
        self.conv_2b = ConvUnit(64, 64)
        self.conv_2c = SeparableConvUnit(64, 192)
        self.gating = SelfGating(192)
        channels = 192
        for name, widths in BLOCKS.items():
            block = InceptionBlock(channels, widths)
            self.add_module(f"mixed_{name}", block)
            channels = block.out_channels
        self.fc = nn.Linear(channels, EMBEDDING_WIDTH)

    @classmethod
    def from_checkpoint(cls, file: Path) -> "S3DG":
        """The network with a file's weights, in evaluation mode. Raises `KgtoolError` if they do not fit it."""
        network = cls()
        load_strictly(network, file, "S3D-G")
        return network.eval()

    def forward(self, clips: Tensor) -> Tensor:
        """Each clip's embedding in the joint video-text space, as batch x 512."""
        return self.fc(self.features(clips))

    def features(self, clips: Tensor) -> Tensor:
        """Each clip's pooled features before the last layer, as batch x 1024."""
        x = self.conv1(_space_to_depth(clips))
        x = x[:, :, 1:, 1:, 1:]  # Padding both sides of an even kernel gives one cell more than TensorFlow does.
        x = _max_pool_same(x, kernel=(1, 3, 3), stride=(1, 2, 2))
        x = self.gating(self.conv_2c(self.conv_2b(x)))
        x = _max_pool_same(x, kernel=(1, 3, 3), stride=(1, 2, 2))
        for name in BLOCKS:
            if name in POOL_KERNELS:
                x = _max_pool_same(x, kernel=POOL_KERNELS[name], stride=(2, 2, 2))
            x = self.get_submodule(f"mixed_{name}")(x)
        return x.mean(dim=(2, 3, 4))


def load_strictly(network: nn.Module, file: Path, name: str) -> None:
    """Load a flat dictionary of tensors into `network`, leaving out any text encoder's. Nothing in the file is run.

    Raises `KgtoolError`, which calls the network `name`, if the file is unreadable or any key or shape differs.
    """
    try:
        weights = torch.load(file, map_location="cpu", weights_only=True)
        network.load_state_dict({key: value for key, value in weights.items() if not key.startswith("text_module.")})
    except Exception as error:  # torch.load raises whatever the bytes lead it to.
        cause = " ".join(str(error).split())[:MAX_CAUSE_CHARS]
        raise KgtoolError(f"{file}: this is not a checkpoint of {name} ({cause}).") from None


def _space_to_depth(x: Tensor) -> Tensor:
    """Fold each 2 x 2 x 2 block of cells into the channels, which halves the frames, height and width."""
    batch, colours, frames, height, width = x.shape
    cells = x.reshape(batch, colours, frames // 2, 2, height // 2, 2, width // 2, 2)
    return cells.permute(0, 3, 5, 7, 1, 2, 4, 6).flatten(1, 4)


def _max_pool_same(x: Tensor, kernel: Size, stride: Size) -> Tensor:
    """TensorFlow's "same" pooling, which the weights were trained with."""
    padding: list[int] = []
    for size in reversed(kernel):  # `pad` takes the cells before and after each axis, from the last axis back.
        padding += (0, 1) if size == 3 else (0, 0)
    return functional.max_pool3d(functional.pad(x, padding), kernel, stride, ceil_mode=True)
