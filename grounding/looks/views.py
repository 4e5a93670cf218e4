"""Embedding the place of a fixation, at three scales: the object, its surroundings, and the scene."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import hypot
from typing import NamedTuple

import numpy as np
from PIL import Image

from grounding.gaze import Fixation
from grounding.objects.encoder import ImageEncoder
from grounding.objects.hands import closeness
from grounding.objects.views import square_around
from grounding.video.footage import Footage
from kgtool_support.arrays import Floats, Ints
from kgtool_support.files import digest
from kgtool_support.progress import progress, read_ahead

OBJECT_RADIUS = 0.045
"""The deviation of the weights around a point, as a fraction of the frame's shorter side, if the gaze is exact."""
CROPS = (11.0, 4.5)
"""The sides of the two squares around the point, in deviations."""
UNPOOLED_CROPS = (8.0, 4.5)
"""The same for a model that cannot pool around a point, and so sees all of a square alike."""
SURROUNDINGS_SHARE = 0.25
"""So much of what lies all around is taken out, or a bottle by a sink would be called the sink."""
BLOCK_FIXATIONS = 8
"""Fixations are encoded and cached in fixed blocks, so an interrupted run resumes to exactly the same numbers."""


class Embeddings(NamedTuple):
    """Two vectors for each fixation: one to compare with prompts, and one to compare with pictures."""

    for_words: Floats
    for_examples: Floats


def embed_fixations(
    encoder: ImageEncoder, footage: Footage, fixations: Sequence[Fixation], tolerance: float
) -> Embeddings:
    """For each of one or more fixations, its views, less its surroundings. `tolerance` widens them."""
    deviation = hypot(OBJECT_RADIUS, tolerance)
    frames = footage.frames_at(np.array([fixation.middle_s for fixation in fixations]))
    order = np.argsort(frames, kind="stable")
    frames, points = frames[order], np.array([(fixation.x, fixation.y) for fixation in fixations])[order]
    blocks = np.split(np.arange(len(frames)), range(BLOCK_FIXATIONS, len(frames), BLOCK_FIXATIONS))
    source = digest(
        "looks",
        footage.identity,
        encoder.identity,
        deviation,
        CROPS,
        UNPOOLED_CROPS,
        SURROUNDINGS_SHARE,
        Embeddings._fields,
    )
    keys = [digest(source, frames[block].tolist(), points[block].tolist()) for block in blocks]

    def encode(missing: list[int]) -> Iterator[Floats]:
        return _encode_blocks(encoder, footage, frames, points, [blocks[number] for number in missing], deviation)

    return Embeddings(*np.hsplit(encoder.cache.rows(keys, encode)[np.argsort(order)].astype(np.float32), 2))


def _encode_blocks(
    encoder: ImageEncoder, footage: Footage, frames: Ints, points: Floats, blocks: list[Ints], deviation: float
) -> Iterator[Floats]:
    """Each block's rows. Frames keep all the resolution that the smallest square can use."""
    wanted = np.concatenate(blocks)
    pictures = footage.pictures(frames[wanted], round(encoder.model.side_px / min(1, min(CROPS) * deviation)))
    batches = read_ahead(list(islice(pictures, len(block))) for block in blocks)
    with progress(desc=footage.path.name, total=len(wanted), unit="fixation") as bar:
        for block, batch in zip(blocks, batches, strict=True):
            yield _embed(encoder, batch, frames[block], points[block], deviation).astype(np.float16)
            bar.update(len(batch))


def _embed(
    encoder: ImageEncoder, pictures: Sequence[Image.Image], frames: Ints, points: Floats, deviation: float
) -> Floats:
    """A row for each picture, with the two vectors of `Embeddings` side by side."""
    model = encoder.model
    _, firsts, of_frame = np.unique(frames, return_index=True, return_inverse=True)
    scenes = [pictures[index] for index in firsts]
    if not model.has_patches:
        seen = np.mean([model.images(_squares(pictures, points, side * deviation)[0]) for side in UNPOOLED_CROPS], 0)
        # Such a model names things worse without their scene, but must not match examples by it.
        return np.hstack([seen, seen - SURROUNDINGS_SHARE * model.images(scenes)[of_frame]])

    scales = [(model.patches(scenes)[of_frame], points, deviation)]
    for side in CROPS:
        share = min(1, side * deviation)
        squares, points_within = _squares(pictures, points, share)
        scales.append((model.patches(squares), points_within, deviation / share))
    views = [model.pooled(patches, closeness(at, spread, patches.shape[1])) for patches, at, spread in scales]
    surroundings = [model.pooled(patches, np.zeros(patches.shape[:2])) for patches, _, _ in scales[:-1]]
    return np.tile(np.mean(views, axis=0) - SURROUNDINGS_SHARE * np.mean(surroundings, axis=0), 2)


def _squares(pictures: Sequence[Image.Image], points: Floats, share: float) -> tuple[list[Image.Image], Floats]:
    """A square around each point, of a share of the shorter side, and where in its square each point lies."""
    squares, points_within = [], []
    for picture, point in zip(pictures, points, strict=True):
        side = max(1, round(min(1, share) * min(picture.size)))
        box = square_around(picture, point, side)
        squares.append(picture.crop(box))
        points_within.append((point * picture.size - box[:2]) / side)
    return squares, np.array(points_within)
