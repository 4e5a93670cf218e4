"""Loading the networks, once each."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grounding.actions.video_encoders import S3DEncoder, VideoEncoder, VJepa2Encoder
from grounding.cache import EmbeddingCache
from grounding.front_end import VideoFrontEnd
from grounding.objects.encoder import ImageEncoder
from grounding.objects.photos import Photos
from grounding.settings import PerceptionSettings
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, home_folder
from study.adapter import Adapter

if TYPE_CHECKING:
    from exact_bridge.front_end import EventFrontEnd


class Models:
    """The networks of one device, each loaded when it is first needed. Recognizers that share this share them.

    `events_model` is a folder from `events train`. Embeddings are cached in `home`, by default `KGTOOL_HOME`.
    """

    def __init__(
        self, *, device: str = "auto", events_model: StrPath | None = None, home: StrPath | None = None
    ) -> None:
        self.device = device
        self.events_model = events_model
        self._home = home
        self._image_encoders: dict[tuple[str, str, str], ImageEncoder] = {}
        self._vjepa2: dict[str, VJepa2Encoder] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process starts with nothing loaded."""
        return vars(Models(device=self.device, events_model=self.events_model, home=self._home))

    @cached_property
    def cache(self) -> EmbeddingCache:
        """Where every network's output is kept."""
        return EmbeddingCache(home_folder(self._home))

    def image_encoder(self, settings: PerceptionSettings) -> ImageEncoder:
        """The image encoder that `settings` name."""
        key = (settings.model, settings.pretrained, settings.precision)
        if key not in self._image_encoders:
            self._image_encoders[key] = ImageEncoder(settings, self.cache, device=self.device)
        return self._image_encoders[key]

    def vjepa2(self, precision: str) -> VJepa2Encoder:
        """The video model."""
        if precision not in self._vjepa2:
            self._vjepa2[precision] = VJepa2Encoder(device=self.device, precision=precision)
        return self._vjepa2[precision]

    def video_front_end(
        self, settings: PerceptionSettings, adapter: Adapter | None = None, photos: Photos | None = None
    ) -> VideoFrontEnd:
        """A front end for video and images. With an adapter, it also gives the features that this was trained on."""
        if adapter:
            settings = adapter.perception_settings(settings)
        return VideoFrontEnd(
            settings,
            self.image_encoder(settings),
            video_model=self.vjepa2(settings.precision) if settings.video_model == "vjepa2" else None,
            feature_model=self._feature_model(settings),
            scenery=adapter.scenery if adapter else None,
            photos=photos if photos and photos.files else None,
        )

    @cached_property
    def event_front_end(self) -> EventFrontEnd:
        """The front end for event recordings."""
        from exact_bridge.front_end import EventFrontEnd

        return EventFrontEnd(self.events_model, cache=self.cache, device=self.device)

    def _feature_model(self, settings: PerceptionSettings) -> VideoEncoder | None:
        if settings.clip_features == "s3dg" or settings.clip_features == "s3d":
            checkpoint = Path(settings.checkpoint) if settings.checkpoint else None
            return S3DEncoder(settings.clip_features, checkpoint, device=self.device)
        if settings.checkpoint:
            raise KgtoolError("--checkpoint goes with --clip-features s3dg or s3d.")
        return self.vjepa2(settings.precision) if settings.clip_features == "vjepa2" else None
