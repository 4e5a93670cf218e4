"""The networks that look at several frames at once, behind one interface. Each is loaded only when it must run."""

from __future__ import annotations

import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL import Image, ImageOps

from grounding.actions.motion_classes import motion_of
from grounding.actions.moving_patches import moving_patches
from grounding.cache import EmbeddingCache
from grounding.devices import precision_used
from grounding.evidence import Motion
from grounding.hub import model_files
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from kgtool_support.files import file_digest, input_file

if TYPE_CHECKING:
    from grounding.actions.s3d import S3DNetwork
    from grounding.actions.vjepa2 import VJepa2

WINDOW_PATCHES = 30
ACTION_PATCHES = 80
"""Sliding windows are many and overlap, so V-JEPA 2 sees less of each than of a clip that holds a whole action."""


class VideoEncoder(ABC):
    """Turns a clip into one row: `features` numbers to learn from, then a score for each of `motions`."""

    identity: str
    """Names its features in an adapter. Anything that changes them must change this."""
    features = 1024
    frames = 16
    """How many frames a clip has."""
    short_side_px: int
    """How large the frames that it is given must be."""

    def cache_key(self, cache: EmbeddingCache) -> str:
        """Names its rows in the cache."""
        return self.identity

    @property
    def motions(self) -> tuple[Motion, ...]:
        """The classes that it tells apart, if it has any."""
        return ()

    @abstractmethod
    def clip_times(self, moments_s: Floats) -> Floats:
        """For each moment, the times of the frames of its clip. They may lie outside the video."""

    @abstractmethod
    def prepare(self, picture: Image.Image) -> np.ndarray:
        """One frame as the network takes it. Overlapping clips share the result."""

    @abstractmethod
    def encode(self, frames: Sequence[np.ndarray]) -> Floats:
        """The row of one clip of prepared frames."""


class VJepa2Encoder(VideoEncoder):
    """V-JEPA 2, which scores the 174 hand motions of Something-Something v2."""

    REPOSITORY = "facebook/vjepa2-vitl-fpc16-256-ssv2"
    CLASSES = 174
    SIZE = (192, 160)
    ASPECTS = (0.9, 1.5)
    """The middle of a frame is cut out to a width within these multiples of its height, and squeezed to `SIZE`."""
    WINDOW_S = 5 / 3
    """The clip around a moment. At 1.5 moments a second, neighbouring windows then share most of their frames."""

    identity = "vjepa2:ssv2-1"
    short_side_px = 160

    def __init__(self, *, device: str = "auto", precision: str = "auto") -> None:
        self.patches = WINDOW_PATCHES
        """How many of a frame's 120 patches it looks at."""
        self._device = device
        self._precision = precision
        self._load_network = cache(partial(self._network, device))

    def for_whole_actions(self) -> VJepa2Encoder:
        """An encoder that shares this one's network, and looks at more of each frame."""
        encoder = copy.copy(self)
        encoder.patches = ACTION_PATCHES
        return encoder

    def cache_key(self, cache: EmbeddingCache) -> str:
        return f"{self.identity} {precision_used(self._precision, self._device, cache)} {self.patches}"

    @cached_property
    def motions(self) -> tuple[Motion, ...]:
        names = json.loads((self._folder / "config.json").read_text("utf-8"))["id2label"]
        return tuple(motion_of(names[str(number)]) for number in range(self.CLASSES))

    def _network(self, device: str) -> VJepa2:
        from grounding.actions.vjepa2 import VJepa2

        return VJepa2(self._folder / "model.safetensors", device=device, precision=self._precision)

    def clip_times(self, moments_s: Floats) -> Floats:
        return moments_s[:, None] + self.WINDOW_S * np.linspace(-0.5, 0.5, self.frames)

    def prepare(self, picture: Image.Image) -> np.ndarray:
        narrowest, widest = self.ASPECTS
        width = min(picture.width, widest * picture.height)
        height = min(picture.height, picture.width / narrowest)
        left, top = (picture.width - width) / 2, (picture.height - height) / 2
        return np.asarray(picture.resize(self.SIZE, Image.Resampling.BILINEAR, (left, top, left + width, top + height)))

    def encode(self, frames: Sequence[np.ndarray]) -> Floats:
        clip = np.stack(frames)
        return np.concatenate(self._load_network()(clip, moving_patches(clip, self.patches)))

    @cached_property
    def _folder(self) -> Path:
        return model_files(
            "V-JEPA 2", self.REPOSITORY, "config.json", ["model.safetensors"], remedy="use --preset fast"
        )


class S3DEncoder(VideoEncoder):
    """The ALGO paper's networks, on consecutive two-second clips: S3D-G (HowTo100M), or S3D (Kinetics-400)."""

    CLIP_S = 2.0
    short_side_px = 224

    def __init__(self, kind: Literal["s3dg", "s3d"], checkpoint: Path | None, *, device: str = "auto") -> None:
        if kind == "s3dg" and checkpoint is None:
            raise KgtoolError("S3D-G needs its HowTo100M weights: pass --checkpoint s3d_howto100m.pth.")
        self._kind = kind
        self._checkpoint = checkpoint
        self._device = device
        self.identity = f"{kind}:{file_digest(input_file(checkpoint))[:20] if checkpoint else 'kinetics400'}"

    def clip_times(self, moments_s: Floats) -> Floats:
        return self.CLIP_S * (moments_s[:, None] // self.CLIP_S + np.arange(self.frames) / self.frames)

    def prepare(self, picture: Image.Image) -> np.ndarray:
        return np.asarray(ImageOps.fit(picture, (self.short_side_px, self.short_side_px)))

    def encode(self, frames: Sequence[np.ndarray]) -> Floats:
        return self._network(np.stack(frames))

    @cached_property
    def _network(self) -> S3DNetwork:
        from grounding.actions.s3d import S3DNetwork

        return S3DNetwork(self._kind, self._checkpoint, self._device)
