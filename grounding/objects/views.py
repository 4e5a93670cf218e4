"""Embedding what lies around the gaze in a frame."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from grounding.objects import hands
from grounding.objects.encoder import ImageEncoder
from grounding.objects.photo_matching import SCENE_SHARE, near_and_whole
from grounding.settings import PerceptionSettings, View
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError

CROP_PER_FOCUS = 4
"""A model that cannot pool around a point is shown a crop of two deviations on each side of it."""


def encode_frames(
    encoder: ImageEncoder,
    settings: PerceptionSettings,
    pictures: Sequence[Image.Image],
    points: Floats,
    scale: float = 1.0,
    *,
    for_photos: bool = False,
) -> Floats:
    """A row for each picture: the mean of its views, then its hand map, which is zeros if no hands are looked for.

    `points` is the gaze, NaN where there is none. The pictures are `scale` times the size of the video's frames.
    With `for_photos`, a row starts with what is near the point and what is all around, each as wide as a view.
    """
    model = encoder.model
    attention: Floats = np.array(settings.resting_point)
    hand_maps: Floats = np.zeros((len(pictures), hands.MAP_CELLS))
    uses_patches = model.has_patches and any(view.focus for view in settings.views)
    if uses_patches or ((settings.hands or for_photos) and model.has_patches):
        patches = model.patches(pictures)
        hand_scores = model.patch_scores(patches, hands.direction(encoder.texts))
        if uses_patches or settings.hands:
            hand_maps = hands.hand_maps(hand_scores)
        if uses_patches:
            attention = hands.attention(hand_scores, settings.resting_point)
    elif settings.hands and model.has_patch_embeddings:
        hand_scores = model.patch_embeddings(pictures) @ hands.direction(encoder.texts)
        hand_maps = hands.hand_maps(hands.CLIP_SCALE * hand_scores)
    elif settings.hands:
        raise KgtoolError(f"kgtool cannot find hands with {settings.model}. Set hands = false in a --config file.")
    points = np.where(np.isnan(points), attention, points)

    embeddings = []
    for view in settings.views:
        if uses_patches and not view.crop:
            closeness = hands.closeness(points, view.focus or np.inf, patches.shape[1])
            embeddings.append(model.pooled(patches, closeness))
        else:
            crops = [cropped(picture, point, view, scale) for picture, point in zip(pictures, points, strict=True)]
            embeddings.append(model.images(crops))
    vectors = np.mean(embeddings, axis=0)
    if for_photos and model.has_patches:
        vectors = np.hstack([near_and_whole(patches.cpu().numpy(), hand_scores, points), vectors])
    elif for_photos:
        vectors = np.hstack([vectors, SCENE_SHARE * vectors, vectors])
    return np.hstack([vectors, hand_maps]).astype(np.float16)


def needed_short_side_px(encoder: ImageEncoder, views: Sequence[View], size: tuple[int, int]) -> int:
    """How far frames of `size` can be scaled down while their smallest crop still fills the model's input."""
    model, short_side = encoder.model, min(size)
    cropping = [view for view in views if view.crop or not model.has_patches]
    smallest = min((_crop_side(view, short_side, 1.0) or short_side for view in cropping), default=short_side)
    return round(model.side_px * short_side / smallest)


def cropped(picture: Image.Image, point: Floats, view: View, scale: float = 1.0) -> Image.Image:
    """A view's square around `point`, slid back inside the frame where the point is near an edge."""
    side = _crop_side(view, min(picture.size), scale)
    if side is None:
        return picture
    return picture.crop(square_around(picture, point, side))


def square_around(picture: Image.Image, point: Floats, side: int) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a square of `side` pixels that is as nearly centred on a point as fits."""
    corner = np.clip(point * picture.size - side / 2, 0, np.subtract(picture.size, side))
    left, top = corner.round().astype(int).tolist()
    return left, top, left + side, top + side


def _crop_side(view: View, short_side: int, scale: float) -> int | None:
    """The side of a view's square in pixels, or None if the view is the whole frame."""
    if view.crop and view.crop > 1:
        side = view.crop * scale
    elif view.crop:
        side = view.crop * short_side
    elif view.focus:
        side = CROP_PER_FOCUS * view.focus * short_side
    else:
        return None
    return max(1, min(short_side, round(side)))
