"""Embeddings of prompts and frames. The model is loaded, and torch imported, only when the cache cannot answer."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from grounding.cache import EmbeddingCache
from grounding.objects import hands
from grounding.settings import PerceptionSettings, View
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.files import digest
from kgtool_support.progress import progress

if TYPE_CHECKING:
    from grounding.objects.image_text_model import ImageTextModel

TEXT_BATCH = 32
LOGIT_SCALE = 100.0
"""Cosines become scores at CLIP's own temperature."""


class ImageEncoder:
    def __init__(self, settings: PerceptionSettings, cache: EmbeddingCache, *, device: str = "auto") -> None:
        self.settings, self.cache, self.device = settings, cache, device
        self._texts: dict[str, Floats] = {}
        folder = Path(settings.model.removeprefix("local-dir:"))
        files = sorted(folder.glob("open_clip_*")) if settings.model.startswith("local-dir:") else []
        self.identity = digest(
            settings.model, settings.pretrained, settings.precision, [file.stat().st_mtime_ns for file in files]
        )

    @cached_property
    def model(self) -> ImageTextModel:
        from grounding.objects.image_text_model import ImageTextModel

        return ImageTextModel(
            self.settings.model, self.settings.pretrained, device=self.device, precision=self.settings.precision
        )

    def texts(self, texts: Sequence[str]) -> Floats:
        keys = {digest(self.identity, text): text for text in texts if text not in self._texts}
        self._texts |= {keys[key]: vector for key, vector in self.cache.get(list(keys)).items()}
        new = [key for key, text in keys.items() if text not in self._texts]
        with progress(desc="Encoding new prompts", total=len(new)) as bar:
            for start in range(0, len(new), TEXT_BATCH):
                batch = new[start : start + TEXT_BATCH]
                vectors = dict(zip(batch, self.model.texts([keys[key] for key in batch]), strict=True))
                self.cache.put(vectors)
                self._texts |= {keys[key]: vector for key, vector in vectors.items()}
                bar.update(len(batch))
        return np.array([self._texts[text] for text in texts], np.float32)

    def frames(self, pictures: Sequence[Image.Image], points: Floats, scale: float = 1.0) -> Floats:
        """A row for each picture: the mean of its views, then its hand map (zeros if the model has no patches).

        `points` is the gaze, NaN where there is none. The pictures are `scale` times the size of the video's frames.
        """
        clip, settings = self.model, self.settings
        maps: Floats = np.zeros((len(pictures), hands.MAP_CELLS))
        resting: Floats = np.array(settings.resting_point)
        focused = clip.has_patches and any(view.focus for view in settings.views)
        if focused:
            patches = clip.patches(pictures)
            found = clip.patch_scores(patches, hands.direction(self.texts))
            maps, resting = hands.hand_maps(found), hands.attention(found, settings.resting_point)
        points, vectors = np.where(np.isnan(points), resting, points), []
        for view in settings.views:
            if focused and not view.crop:
                vectors.append(clip.pooled(patches, hands.closeness(points, view.focus or np.inf, patches.shape[1])))
            else:
                vectors.append(
                    clip.images([cropped(*shot, view, scale) for shot in zip(pictures, points, strict=True)])
                )
        return np.hstack([np.mean(vectors, axis=0), maps]).astype(np.float16)

    def short_side_px(self, size: tuple[int, int]) -> int:
        """How large a frame must be for its smallest crop to fill the model's input."""
        sides = [
            _side(view, min(size), 1.0) or min(size)
            for view in self.settings.views
            if view.crop or not self.model.has_patches
        ]
        return round(self.model.side_px * min(size) / min(sides, default=min(size)))

    def prompts(self, templates: Sequence[str], phrases: Sequence[Sequence[str]]) -> Floats:
        """For each label, the mean direction of all its phrases in all templates."""
        texts = [[template.format(phrase) for template in templates for phrase in ways] for ways in phrases]
        vectors = self.texts([text for group in texts for text in group])
        return unit_rows(np.add.reduceat(vectors, np.cumsum([0, *map(len, texts[:-1])])))


def cropped(picture: Image.Image, point: Floats, view: View, scale: float = 1.0) -> Image.Image:
    """A view's square, slid back inside the frame where the gaze is near an edge."""
    side = _side(view, min(picture.size), scale)
    if side is None:
        return picture
    left, top = (
        np.clip(point * picture.size - side / 2, 0, np.subtract(picture.size, side)).round().astype(int).tolist()
    )
    return picture.crop((left, top, left + side, top + side))


def _side(view: View, short_side: int, scale: float) -> int | None:
    crop = view.crop or (view.focus and min(1.0, 4 * view.focus))
    return max(1, min(short_side, round(crop * (scale if crop > 1 else short_side)))) if crop else None
