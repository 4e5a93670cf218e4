"""The front end for video and images."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from PIL import Image

from grounding.actions.clip_features import ClipFeatures
from grounding.evidence import Evidence, Query, Recording
from grounding.gaze import Gaze, Scene, find_fixations, read_gaze
from grounding.objects.embeddings import MomentEmbeddings
from grounding.objects.encoder import ImageEncoder
from grounding.objects.prompts import PromptScorer
from grounding.video.footage import Footage, open_footage
from grounding.video.moments import Moments, onto_fixations, sample_moments
from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import notices
from kgtool_support.files import digest, file_digest
from kgtool_support.progress import progress, read_ahead

SAME_GAZE = 0.03


class VideoFrontEnd:
    """`scene` and `clip_features` come from an adapter."""

    def __init__(
        self, encoder: ImageEncoder, *, scene: Floats | None = None, clip_features: ClipFeatures | None = None
    ) -> None:
        self.encoder, self.scene, self._clip_features = encoder, scene, clip_features
        self._prompter: PromptScorer | None = None
        self._checked: tuple[Recording, Footage, Gaze | None] | None = None

    @property
    def identity(self) -> dict[str, str]:
        """What its features are made by."""
        settings = self.encoder.settings
        views = " ".join(f"{view.crop or 0:g}/{view.focus or 0:g}" for view in settings.views)
        clips = self._clip_features.identity if self._clip_features else "encoder"
        return {"model": f"{settings.model} {settings.pretrained}", "views": views, "clips": clips}

    def check(self, recording: Recording) -> None:
        footage = open_footage(recording.path)
        sample_moments(recording, footage.duration_s, self.encoder.settings.moments_per_s)
        gaze = read_gaze(recording.gaze, Scene.of(footage), recording.gaze_options) if recording.gaze else None
        if gaze:
            notices.info("%s", gaze.summary)
        elif footage.duration_s and not any(span.point for span in recording.spans):
            notices.info(
                "%s has no gaze: attention is taken to be at the hands, or else near the centre.", recording.name
            )
        self._checked = recording, footage, gaze

    def evidence(self, recording: Recording, query: Query) -> Iterator[Evidence]:
        footage, embedded = self.embed(recording)
        features = self._clip_features(footage, embedded.moments) if self._clip_features else embedded.features()
        return embedded.evidence(self.prompter(query), self.encoder.settings.clutter, self.scene, features)

    def prompter(self, query: Query) -> PromptScorer:
        if self._prompter is None or self._prompter.query is not query:
            self._prompter = PromptScorer(self.encoder, query, self.encoder.settings)
        return self._prompter

    def embed(self, recording: Recording) -> tuple[Footage, MomentEmbeddings]:
        if self._checked is None or self._checked[0] is not recording:
            self.check(recording)
        (_, footage, gaze), self._checked = self._checked, None  # type: ignore[misc]
        moments = sample_moments(recording, footage.duration_s, self.encoder.settings.moments_per_s)
        if gaze and self.encoder.settings.follow_fixations:
            moments = onto_fixations(moments, find_fixations(gaze))
        rows = self.encoded(footage, moments.time_s, moments.block, _points(recording, gaze, moments))
        return footage, MomentEmbeddings.from_rows(moments, rows)

    def encoded(self, footage: Footage, times_s: Floats, block_of: Ints, points: Floats) -> Floats:
        """What `ImageEncoder.frames` gives for each time and gaze point, from the cache where it has their block."""
        encoder, settings, frames = self.encoder, self.encoder.settings, footage.frames_at(times_s)
        source = digest(
            file_digest(footage.path), encoder.identity, settings.views, settings.resting_point, settings.unchanged
        )
        blocks = np.split(np.arange(len(frames)), np.flatnonzero(np.diff(block_of)) + 1)
        keys = [digest(source, frames[block].tolist(), points[block].tolist()) for block in blocks]
        cached = encoder.cache.get(keys)
        new = {key: block for key, block in zip(keys, blocks, strict=True) if key not in cached}
        # Kept as one buffer: small arrays that outlive the encoder's large ones would fragment the heap.
        encoded = bytearray()
        for key, rows in zip(new, self._encode(footage, frames, points, list(new.values())), strict=True):
            encoder.cache.put({key: rows})
            encoded += rows.tobytes()
        if new:
            fresh = np.frombuffer(encoded, rows.dtype).reshape(-1, rows.shape[1])
            cached |= dict(zip(new, np.split(fresh, np.cumsum(list(map(len, new.values())))), strict=False))
        return np.concatenate([cached[key] for key in keys])

    def _encode(self, footage: Footage, frames: Ints, points: Floats, blocks: list[Ints]) -> Iterator[Floats]:
        """Each block's rows, decoding the next while this one is encoded."""
        if not blocks:
            return
        encoder, wanted = self.encoder, frames[np.concatenate(blocks)]
        pictures = footage.pictures(wanted, encoder.short_side_px(footage.size))
        batches = read_ahead(list(islice(pictures, len(block))) for block in blocks)
        with progress(desc=footage.path.name, total=len(wanted), unit="moment") as bar:
            for block, batch in zip(blocks, batches, strict=True):
                changed, stand_in = _changed(batch, points[block], encoder.settings.unchanged)
                scale = batch[0].width / footage.size[0]
                yield encoder.frames([batch[place] for place in changed], points[block][changed], scale)[stand_in]
                bar.update(len(batch))


def _points(recording: Recording, gaze: Gaze | None, moments: Moments) -> Floats:
    """The gaze at each moment: its span's own point, else the gaze file's, else NaN."""
    points = gaze.at(moments.time_s) if gaze else np.full((len(moments.time_s), 2), np.nan)
    if moments.row_span is not None:
        own = np.array([span.point or (np.nan, np.nan) for span in recording.spans])[moments.row_span]
        given = ~np.isnan(own[:, 0])
        points[moments.row_moment[given]] = own[given]
    if gaze and (lost := np.isnan(points[:, 0])).any():
        notices.warning(
            "%s: %d of %d moments have no gaze; there, attention is estimated.", recording.name, lost.sum(), len(lost)
        )
    return points


def _changed(pictures: list[Image.Image], points: Floats, tolerance: float) -> tuple[list[int], list[int]]:
    """The pictures that must be encoded, and for every picture the one of those that stands in for it."""
    small = [np.asarray(picture.resize((32, 32), Image.Resampling.BOX), np.float32) for picture in pictures]
    changed, stand_in = [0], [0]
    for place in range(1, len(pictures)):
        last = changed[-1]
        # The most changed cells decide, so that a hand moving in a still scene counts.
        still = np.percentile(np.abs(small[place] - small[last]), 98) < tolerance
        if not (still and np.allclose(points[place], points[last], atol=SAME_GAZE, equal_nan=True)):
            changed.append(place)
        stand_in.append(len(changed) - 1)
    return changed, stand_in
