"""S3D-G as Miech et al. trained it on HowTo100M. Attribute names are those of the official checkpoint's keys."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgtool_support.errors import KgtoolError

BLOCKS = {
    "3b": (64, 96, 128, 16, 32, 32),
    "3c": (128, 128, 192, 32, 96, 64),
    "4b": (192, 96, 208, 16, 48, 64),
    "4c": (160, 112, 224, 24, 64, 64),
    "4d": (128, 128, 256, 24, 64, 64),
    "4e": (112, 144, 288, 32, 64, 64),
    "4f": (256, 160, 320, 32, 128, 128),
    "5b": (256, 160, 320, 32, 128, 128),
    "5c": (384, 192, 384, 48, 128, 128),
}
"""Widths of b0; b1 a and b; b2 a and b; b3."""
POOLS_BEFORE = {"4b": (3, 3, 3), "5b": (2, 2, 2)}
Size = tuple[int, int, int]


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: Size = (1, 1, 1), padding: Size = (0, 0, 0)) -> None:
        super().__init__()
        self.conv1 = nn.Conv3d(inputs, outputs, kernel, padding=padding, bias=False)
        self.bn1 = nn.BatchNorm3d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn1(self.conv1(x)).relu()


class SeparableUnit(Unit):
    """Space, then time."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, (1, 3, 3), (0, 1, 1))
        self.conv2 = nn.Conv3d(outputs, outputs, (3, 1, 1), padding=(1, 0, 0), bias=False)
        self.bn2 = nn.BatchNorm3d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn2(self.conv2(super().forward(x))).relu()


class Gate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fc = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.fc(x.mean(dim=(2, 3, 4))).sigmoid()[..., None, None, None]


class Mixed(nn.Module):
    def __init__(self, inputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        b0, b1_a, b1_b, b2_a, b2_b, b3 = widths
        self.conv_b0, self.conv_b3_b = Unit(inputs, b0), Unit(inputs, b3)
        self.conv_b1_a, self.conv_b1_b = Unit(inputs, b1_a), SeparableUnit(b1_a, b1_b)
        self.conv_b2_a, self.conv_b2_b = Unit(inputs, b2_a), SeparableUnit(b2_a, b2_b)
        self.gating_b0, self.gating_b1, self.gating_b2, self.gating_b3 = map(Gate, (b0, b1_b, b2_b, b3))
        self.outputs = b0 + b1_b + b2_b + b3

    def forward(self, x: Tensor) -> Tensor:
        branches = [
            self.gating_b0(self.conv_b0(x)),
            self.gating_b1(self.conv_b1_b(self.conv_b1_a(x))),
            self.gating_b2(self.conv_b2_b(self.conv_b2_a(x))),
            self.gating_b3(self.conv_b3_b(functional.max_pool3d(x, 3, stride=1, padding=1))),
        ]
        return torch.cat(branches, dim=1)


class S3DG(nn.Module):
    """Takes clips of B x 3 x T x H x W in [0, 1], with T, H and W even."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = Unit(24, 64, (2, 4, 4), (1, 2, 2))
        self.conv_2b, self.conv_2c, self.gating = Unit(64, 64), SeparableUnit(64, 192), Gate(192)
        width = 192
        for name, widths in BLOCKS.items():
            self.add_module(f"mixed_{name}", block := Mixed(width, widths))
            width = block.outputs
        self.fc = nn.Linear(width, 512)

    @classmethod
    def from_checkpoint(cls, file: Path) -> "S3DG":
        network = cls()
        load_strictly(network, file, "S3D-G")
        return network.eval()

    def forward(self, clips: Tensor) -> Tensor:
        """The 512 numbers of the joint video-text space."""
        return self.fc(self.features(clips))

    def features(self, clips: Tensor) -> Tensor:
        """The 1024 numbers before `fc`."""
        x = self.conv1(_space_to_depth(clips))[:, :, 1:, 1:, 1:]
        x = _pool(x, (1, 3, 3), (1, 2, 2))
        x = _pool(self.gating(self.conv_2c(self.conv_2b(x))), (1, 3, 3), (1, 2, 2))
        for name in BLOCKS:
            if name in POOLS_BEFORE:
                x = _pool(x, POOLS_BEFORE[name], (2, 2, 2))
            x = self.get_submodule(f"mixed_{name}")(x)
        return x.mean(dim=(2, 3, 4))


def load_strictly(network: nn.Module, file: Path, name: str) -> None:
    """Load a flat dictionary of tensors, less any text tower. Nothing in the file is run."""
    try:
        weights = torch.load(file, map_location="cpu", weights_only=True)
        network.load_state_dict({key: value for key, value in weights.items() if not key.startswith("text_module.")})
    except Exception as error:  # torch.load raises whatever the bytes lead it to.
        cause = " ".join(str(error).split())[:160]
        raise KgtoolError(f"{file}: this is not a checkpoint of {name} ({cause}).") from None


def _space_to_depth(x: Tensor) -> Tensor:
    batch, colours, frames, height, width = x.shape
    cells = x.reshape(batch, colours, frames // 2, 2, height // 2, 2, width // 2, 2)
    return cells.permute(0, 3, 5, 7, 1, 2, 4, 6).flatten(1, 4)


def _pool(x: Tensor, kernel: Size, stride: Size) -> Tensor:
    """TensorFlow's "same" pooling, which the weights were trained with."""
    padding = [cells for size in reversed(kernel) for cells in (0, int(size == 3))]
    return functional.max_pool3d(functional.pad(x, padding), kernel, stride, ceil_mode=True)
