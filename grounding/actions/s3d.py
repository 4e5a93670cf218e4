"""The two S3D networks of the ALGO paper, as functions from a clip to its features."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torchvision.models.video import S3D_Weights, s3d

from grounding.actions.s3dg import S3DG, load_strictly
from grounding.devices import choose_device
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError


class S3DNetwork:
    """S3D-G from a `checkpoint`; or torchvision's S3D, whose Kinetics-400 weights are downloaded if there is none."""

    def __init__(self, kind: str, checkpoint: Path | None, device: str) -> None:
        self._device = choose_device(device)
        self._features: Callable[[Tensor], Tensor]
        if kind == "s3dg" and checkpoint:
            self._features = S3DG.from_checkpoint(checkpoint).to(self._device).features
        else:
            self._features = _s3d_features(checkpoint, self._device)

    @torch.inference_mode()
    def __call__(self, frames: np.ndarray) -> Floats:
        """The 1,024 numbers before the network's last layer, from a clip's RGB frames."""
        clip = torch.from_numpy(frames).to(self._device).permute(3, 0, 1, 2) / 255
        return self._features(clip[None])[0].cpu().numpy()


def _s3d_features(checkpoint: Path | None, device: torch.device) -> Callable[[Tensor], Tensor]:
    try:
        network = s3d(weights=None if checkpoint else S3D_Weights.KINETICS400_V1).eval().to(device)
    except OSError as error:
        raise KgtoolError(f"S3D's weights cannot be downloaded ({error}). Pass --checkpoint FILE.") from None
    if checkpoint:
        load_strictly(network, checkpoint, "S3D")
    recipe = S3D_Weights.KINETICS400_V1.transforms()
    mean = torch.tensor(recipe.mean, device=device).view(3, 1, 1, 1)
    std = torch.tensor(recipe.std, device=device).view(3, 1, 1, 1)
    return lambda clips: network.features((clips - mean) / std).mean(dim=(2, 3, 4))
