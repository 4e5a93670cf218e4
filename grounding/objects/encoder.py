"""The image encoder with its cache. Its model is loaded, and torch imported, only when the cache cannot answer."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from grounding.cache import EmbeddingCache
from grounding.devices import precision_used
from grounding.settings import PerceptionSettings
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.files import digest
from kgtool_support.progress import progress

if TYPE_CHECKING:
    from grounding.objects.image_text_model import ImageTextModel

TEXT_BATCH = 32
LOGIT_SCALE = 100.0
"""Cosines become scores at CLIP's own temperature."""


class ImageEncoder:
    """The model that `settings` names, in their precision. No other setting is read."""

    def __init__(self, settings: PerceptionSettings, cache: EmbeddingCache, *, device: str = "auto") -> None:
        self.cache = cache
        self._settings = settings
        self._device = device
        self._texts: dict[str, Floats] = {}

    @cached_property
    def identity(self) -> str:
        """Names the model, and the precision that it runs in here, in the cache's keys."""
        settings = self._settings
        precision = precision_used(settings.precision, self._device, self.cache)
        return digest(settings.model, settings.pretrained, precision, _local_versions(settings.model))

    @cached_property
    def model(self) -> ImageTextModel:
        """The model itself, loaded at first use."""
        from grounding.objects.image_text_model import ImageTextModel

        settings = self._settings
        return ImageTextModel(settings.model, settings.pretrained, device=self._device, precision=settings.precision)

    def read_only(self) -> ImageEncoder:
        """An encoder that shares this one's model, which is loaded now, and writes nothing to the cache."""
        encoder = copy.copy(self)
        encoder.model = self.model
        encoder.cache = self.cache.read_only()
        return encoder

    def texts(self, texts: Sequence[str]) -> Floats:
        """The embedding of each text, from memory or the cache where they have it."""
        wanted = {digest(self.identity, text): text for text in texts if text not in self._texts}
        for key, vector in self.cache.get(list(wanted)).items():
            self._texts[wanted.pop(key)] = vector
        keys = list(wanted)
        with progress(desc="Encoding new prompts", total=len(keys)) as bar:
            for start in range(0, len(keys), TEXT_BATCH):
                batch = keys[start : start + TEXT_BATCH]
                vectors = dict(zip(batch, self.model.texts([wanted[key] for key in batch]), strict=True))
                self.cache.put(vectors)
                self._texts |= {wanted[key]: vector for key, vector in vectors.items()}
                bar.update(len(batch))
        return np.array([self._texts[text] for text in texts], np.float32)

    def prompts(self, templates: Sequence[str], phrases: Sequence[Sequence[str]]) -> Floats:
        """For each label, the mean direction of all its phrases in all templates. Every label needs a phrase."""
        groups = [[template.format(phrase) for template in templates for phrase in wordings] for wordings in phrases]
        vectors = self.texts([text for group in groups for text in group])
        group_starts = np.cumsum([0, *map(len, groups[:-1])])
        return unit_rows(np.add.reduceat(vectors, group_starts))


def _local_versions(model: str) -> list[int]:
    """When the files of a `local-dir:` model were last changed, so that new weights do not meet old embeddings."""
    if not model.startswith("local-dir:"):
        return []
    folder = Path(model.removeprefix("local-dir:"))
    return [file.stat().st_mtime_ns for file in sorted(folder.glob("open_clip_*"))]
