"""Encoding a video's frames in blocks, through the cache."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from PIL import Image

from grounding.objects.encoder import ImageEncoder
from grounding.objects.views import encode_frames, needed_short_side_px
from grounding.settings import PerceptionSettings
from grounding.video.footage import Footage
from kgtool_support.arrays import Floats, Ints
from kgtool_support.files import digest, file_digest
from kgtool_support.progress import progress, read_ahead

SAME_GAZE = 0.03
"""Gaze points this close, as a fraction of the frame, give nearly the same views."""
THUMBNAIL_PX = 32
MOST_CHANGED_PERCENTILE = 98
"""Two frames are compared by their most changed cells, so that a hand moving in a still scene counts."""


def embed_frames(
    encoder: ImageEncoder,
    settings: PerceptionSettings,
    footage: Footage,
    times_s: Floats,
    block_of: Ints,
    points: Floats,
) -> Floats:
    """What `encode_frames` gives for each time and gaze point. Times must not decrease.

    Neighbouring times with the same number in `block_of` are encoded and cached together.
    """
    frames = footage.frames_at(times_s)
    source = digest(
        file_digest(footage.path), encoder.identity, settings.views, settings.resting_point, settings.unchanged
    )
    blocks = np.split(np.arange(len(frames)), np.flatnonzero(np.diff(block_of)) + 1)
    keys = [digest(source, frames[block].tolist(), points[block].tolist()) for block in blocks]

    def encode(missing: list[int]) -> Iterator[Floats]:
        return _encode_blocks(encoder, settings, footage, frames, points, [blocks[number] for number in missing])

    return encoder.cache.rows(keys, encode)


def _encode_blocks(
    encoder: ImageEncoder,
    settings: PerceptionSettings,
    footage: Footage,
    frames: Ints,
    points: Floats,
    blocks: list[Ints],
) -> Iterator[Floats]:
    """Each block's rows. The next block is decoded while this one is encoded."""
    wanted = frames[np.concatenate(blocks)]
    pictures = footage.pictures(wanted, needed_short_side_px(encoder, settings.views, footage.size))
    batches = read_ahead(list(islice(pictures, len(block))) for block in blocks)
    with progress(desc=footage.path.name, total=len(wanted), unit="moment") as bar:
        for block, batch in zip(blocks, batches, strict=True):
            changed, stand_in = _changed_pictures(batch, points[block], settings.unchanged)
            scale = batch[0].width / footage.size[0]
            rows = encode_frames(encoder, settings, [batch[index] for index in changed], points[block][changed], scale)
            yield rows[stand_in]
            bar.update(len(batch))


def _changed_pictures(pictures: list[Image.Image], points: Floats, tolerance: float) -> tuple[list[int], list[int]]:
    """The pictures that must be encoded, and for every picture the one of those that stands in for it."""
    size = (THUMBNAIL_PX, THUMBNAIL_PX)
    thumbnails = [np.asarray(picture.resize(size, Image.Resampling.BOX), np.float32) for picture in pictures]
    changed, stand_in = [0], [0]
    for index in range(1, len(pictures)):
        last = changed[-1]
        same_picture = np.percentile(np.abs(thumbnails[index] - thumbnails[last]), MOST_CHANGED_PERCENTILE) < tolerance
        same_gaze = np.allclose(points[index], points[last], atol=SAME_GAZE, equal_nan=True)
        if not (same_picture and same_gaze):
            changed.append(index)
        stand_in.append(len(changed) - 1)
    return changed, stand_in
