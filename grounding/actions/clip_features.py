"""Clip-level features from a video network, for the action mapper. Without one, the image encoder's own are used."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import ImageOps

from grounding.cache import EmbeddingCache
from grounding.moments import Moments
from grounding.video.footage import Footage
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, file_digest, input_file
from kgtool_support.progress import progress

CLIP_S = 2.0
CLIP_FRAMES = 16
SIDE_PX = 224


class ClipFeatures:
    """S3D-G (HowTo100M) or torchvision's S3D (Kinetics-400), on consecutive two-second clips."""

    def __init__(
        self, kind: Literal["s3dg", "s3d"], checkpoint: Path | None, cache: EmbeddingCache, device: str
    ) -> None:
        if kind == "s3dg" and checkpoint is None:
            raise KgtoolError("S3D-G needs its HowTo100M weights: pass --checkpoint s3d_howto100m.pth.")
        self._kind = kind
        self._checkpoint = checkpoint
        self._cache = cache
        self._device = device
        self.identity = f"{kind}:{file_digest(input_file(checkpoint))[:20] if checkpoint else 'kinetics400'}"

    def __call__(self, footage: Footage, moments: Moments) -> Floats:
        """For each moment, the features of the clip that it falls in."""
        clips, clip_of = np.unique(np.minimum(moments.time_s, footage.duration_s) // CLIP_S, return_inverse=True)
        keys = [digest(file_digest(footage.path), self.identity, "row", float(clip)) for clip in clips]
        rows = self._cache.rows(keys, lambda missing: self._encode(footage, clips[missing]))
        return unit_rows(rows)[clip_of]

    def _encode(self, footage: Footage, clips: Floats) -> Iterator[Floats]:
        times_s = (clips[:, None] + np.arange(CLIP_FRAMES) / CLIP_FRAMES) * CLIP_S
        pictures = footage.pictures(footage.frames_at(times_s.ravel()), SIDE_PX)
        for _ in progress(clips, desc=f"Clips of {footage.path.name}"):
            frames = [ImageOps.fit(picture, (SIDE_PX, SIDE_PX)) for picture in islice(pictures, CLIP_FRAMES)]
            yield self._network(np.array(frames))[None]

    @cached_property
    def _network(self) -> Callable[[np.ndarray], Floats]:
        from grounding.actions.s3d import S3DEncoder

        return S3DEncoder(self._kind, self._checkpoint, self._device)
