"""Loading the networks, once each."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grounding.actions.clip_features import ClipFeatures
from grounding.cache import EmbeddingCache
from grounding.front_end import VideoFrontEnd
from grounding.objects.encoder import ImageEncoder
from grounding.settings import PerceptionSettings
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, home_folder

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

    def video_front_end(self, settings: PerceptionSettings, scene: Floats | None = None) -> VideoFrontEnd:
        """A front end for video and images. `scene` is an adapter's mean embedding of the place."""
        clip_features = None
        if settings.clip_features != "encoder":
            checkpoint = Path(settings.checkpoint) if settings.checkpoint else None
            clip_features = ClipFeatures(settings.clip_features, checkpoint, self.cache, self.device)
        elif settings.checkpoint:
            raise KgtoolError("--checkpoint goes with --clip-features s3dg or s3d.")
        return VideoFrontEnd(settings, self.image_encoder(settings), scene=scene, clip_features=clip_features)

    @cached_property
    def event_front_end(self) -> EventFrontEnd:
        """The front end for event recordings."""
        from exact_bridge.front_end import EventFrontEnd

        return EventFrontEnd(self.events_model, cache=self.cache, device=self.device)
