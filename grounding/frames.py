"""Looking at a video's frames in blocks, through the cache."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from PIL import Image

from grounding.actions.movement import INTERVAL_S, MOVEMENT_COLUMNS, movement
from grounding.objects import hands, photo_matching
from grounding.objects.encoder import ImageEncoder
from grounding.objects.views import encode_frames, needed_short_side_px
from grounding.settings import PerceptionSettings
from grounding.video.footage import Footage
from grounding.video.groups import frame_groups
from kgtool_support.arrays import Floats, Ints
from kgtool_support.files import digest
from kgtool_support.progress import progress, read_ahead

SAME_GAZE = 0.03
"""Gaze points this close, as a fraction of the frame, give nearly the same views."""
THUMBNAIL_PX = 32
MOST_CHANGED_PERCENTILE = 98
"""Two frames are compared by their most changed cells, so that a hand moving in a still scene counts."""


def observe_frames(
    encoder: ImageEncoder,
    settings: PerceptionSettings,
    footage: Footage,
    times_s: Floats,
    block_of: Ints,
    points: Floats,
    *,
    for_photos: bool = False,
) -> Floats:
    """For each time and gaze point, what `encode_frames` gives, and then what `movement` gives.

    Times must not decrease. Neighbouring times with the same number in `block_of` are encoded and cached together.
    Rows that are `for_photos` are cached apart. They hold the plain rows, which are cached too.
    """
    frames = footage.frames_at(times_s)
    pairs = np.column_stack([frames, _frames_to_compare(footage, frames) if settings.hands else frames])
    source = digest(
        footage.identity,
        encoder.identity,
        settings.views,
        settings.resting_point,
        settings.unchanged,
        settings.hands,
    )
    blocks = np.split(np.arange(len(frames)), np.flatnonzero(np.diff(block_of)) + 1)
    keys = [digest(source, pairs[block].tolist(), points[block].tolist()) for block in blocks]

    def encode(missing: list[int]) -> Iterator[Floats]:
        wanted = [blocks[number] for number in missing]
        return _encode_blocks(encoder, settings, footage, pairs, points, wanted, for_photos=for_photos)

    def encode_and_keep_plain(missing: list[int]) -> Iterator[Floats]:
        for number, rows in zip(missing, encode(missing), strict=True):
            encoder.cache.put({keys[number]: split_photo_columns(rows)[1]})
            yield rows

    if for_photos:
        return encoder.cache.rows([digest(key, photo_matching.VERSION) for key in keys], encode_and_keep_plain)
    return encoder.cache.rows(keys, encode)


def split_photo_columns(rows: Floats) -> tuple[Floats, Floats]:
    """Of rows that were made `for_photos`, the columns that are only for those, and the plain rows."""
    embedding_width = (rows.shape[1] - hands.MAP_CELLS - MOVEMENT_COLUMNS) // 3
    return rows[:, : 2 * embedding_width], rows[:, 2 * embedding_width :]


def _frames_to_compare(footage: Footage, frames: Ints) -> Ints:
    """The frame that each one's movement is measured against: a little before it or, at the very start, after it."""
    times_s = footage.frame_times_s[frames]
    later = np.maximum(footage.frames_at(times_s + INTERVAL_S), min(1, len(footage.frame_times_s) - 1))
    return np.where(frames > 0, footage.frames_at(times_s - INTERVAL_S), later)


def _encode_blocks(
    encoder: ImageEncoder,
    settings: PerceptionSettings,
    footage: Footage,
    pairs: Ints,
    points: Floats,
    blocks: Sequence[Ints],
    *,
    for_photos: bool,
) -> Iterator[Floats]:
    """Each block's rows. The next block is decoded, and its movement measured, while this one is encoded."""
    wanted = pairs[np.concatenate(blocks)]
    short_side_px = needed_short_side_px(encoder, settings.views, footage.shown_size)
    pictures = frame_groups(footage, wanted, short_side_px, lambda picture: picture)
    intervals_s = np.ptp(footage.frame_times_s[wanted], axis=1)
    moments = (
        (picture, movement(picture, other, interval_s))
        for (picture, other), interval_s in zip(pictures, intervals_s, strict=True)
    )
    batches = read_ahead(list(islice(moments, len(block))) for block in blocks)
    with progress(desc=footage.path.name, total=len(wanted), unit="moment") as bar:
        for block, batch in zip(blocks, batches, strict=True):
            shown, movements = zip(*batch, strict=True)
            changed, stand_in = _changed_pictures(shown, points[block], settings.unchanged)
            scale = shown[0].width / footage.shown_size[0]
            encoded = [shown[index] for index in changed]
            rows = encode_frames(encoder, settings, encoded, points[block][changed], scale, for_photos=for_photos)
            yield np.hstack([rows[stand_in], movements], dtype=np.float16)
            bar.update(len(batch))


def _changed_pictures(pictures: Sequence[Image.Image], points: Floats, tolerance: float) -> tuple[list[int], list[int]]:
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
