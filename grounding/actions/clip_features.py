"""Clip-level features from a video network, for the action mapper. Without one, the image encoder's own are used."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import ImageOps

from grounding.cache import EmbeddingCache
from grounding.video.footage import Footage
from grounding.video.moments import Moments
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, file_digest, input_file
from kgtool_support.progress import progress

CLIP_S, CLIP_FRAMES, SIDE_PX = 2.0, 16, 224


class ClipFeatures:
    """S3D-G (HowTo100M) or torchvision's S3D (Kinetics-400), on consecutive two-second clips."""

    def __init__(
        self, kind: Literal["s3dg", "s3d"], checkpoint: Path | None, cache: EmbeddingCache, device: str
    ) -> None:
        if kind == "s3dg" and checkpoint is None:
            raise KgtoolError("S3D-G needs its HowTo100M weights: pass --checkpoint s3d_howto100m.pth.")
        self._kind, self._checkpoint, self._cache, self._device = kind, checkpoint, cache, device
        self.identity = f"{kind}:{file_digest(input_file(checkpoint))[:20] if checkpoint else 'kinetics400'}"

    def __call__(self, footage: Footage, moments: Moments) -> Floats:
        """For each moment, the features of the clip that it falls in."""
        clips, clip_of = np.unique(np.minimum(moments.time_s, footage.duration_s) // CLIP_S, return_inverse=True)
        keys = [digest(file_digest(footage.path), self.identity, float(clip)) for clip in clips]
        found = self._cache.get(keys)
        if new := {key: clip for key, clip in zip(keys, clips, strict=True) if key not in found}:
            times = (np.array(list(new.values()))[:, None] + np.arange(CLIP_FRAMES) / CLIP_FRAMES) * CLIP_S
            pictures = footage.pictures(footage.frames_at(times.ravel()), SIDE_PX)
            for key in progress(new, desc=f"Clips of {footage.path.name}"):
                frames = [
                    np.asarray(ImageOps.fit(picture, (SIDE_PX, SIDE_PX))) for picture in islice(pictures, CLIP_FRAMES)
                ]
                found[key] = self.network(np.stack(frames))
                self._cache.put({key: found[key]})
        return unit_rows(np.stack([found[key] for key in keys]))[clip_of]

    @cached_property
    def network(self) -> Callable[[np.ndarray], Floats]:
        """From a clip's RGB frames to 1024 numbers."""
        import torch
        from torchvision.models.video import S3D_Weights, s3d

        from grounding.actions.s3dg import S3DG, load_strictly
        from grounding.devices import choose_device

        device = choose_device(self._device)
        if self._kind == "s3dg":
            features = S3DG.from_checkpoint(Path(str(self._checkpoint))).to(device).features
        else:
            try:
                network = s3d(weights=None if self._checkpoint else S3D_Weights.KINETICS400_V1).eval().to(device)
            except OSError as error:
                raise KgtoolError(f"S3D's weights cannot be downloaded ({error}). Pass --checkpoint FILE.") from None
            if self._checkpoint:
                load_strictly(network, self._checkpoint, "S3D")
            recipe = S3D_Weights.KINETICS400_V1.transforms()
            mean, std = (torch.tensor(values, device=device).view(3, 1, 1, 1) for values in (recipe.mean, recipe.std))

            def features(clips: torch.Tensor) -> torch.Tensor:
                return network.features((clips - mean) / std).mean(dim=(2, 3, 4))

        @torch.inference_mode()
        def run(frames: np.ndarray) -> Floats:
            return features(torch.from_numpy(frames).to(device).permute(3, 0, 1, 2)[None] / 255)[0].cpu().numpy()

        return run
