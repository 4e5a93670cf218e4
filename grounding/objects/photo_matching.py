"""Matching what is handled with example pictures, patch by patch.

A frame's whole embedding says more of the hands and the table than of one jar. So a moment is described by the mean of
its patches near the gaze or the hands, and a picture by the mean of its own patches. Skin is left out of both.
Only SigLIP's patches are good enough for that. With another model, whole embeddings are matched.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.special import expit, logsumexp

from grounding.evidence import Evidence
from grounding.objects import hands
from grounding.objects.encoder import ImageEncoder
from grounding.objects.photos import Photos, picture_in
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.files import digest, file_digest
from kgtool_support.progress import progress

SOURCE = "photos"
"""The name of the cue."""
VERSION = 1
"""Anything that changes a cached description of a moment or of a picture must change this."""
NEAR = 0.12
"""Patches count by a Gaussian around the point of attention, with this deviation as a fraction of the frame."""
HALF_SKIN = 1.5
SKIN_SHARPNESS = 2.0
"""A patch counts half at a hand score of `HALF_SKIN`, a little below `hands.IS_HAND`, and fades this fast above it."""
PHOTO_SHARE = 0.36
"""A picture is shown on grey at this share of the model's input, about the size of a handled thing in a frame."""
SCENE_SHARE = 0.8
"""Where whole embeddings are matched, this share of their mean is the scene. The rest may be a thing long held."""
MATCH_SCALE = 26.0
"""Turns cosines into scores. On the GTEA videos that it was chosen on, 23 to 30 do equally well."""
SURE_MATCH = 0.14
"""Nine in ten of the objects that are not handled have a lower cosine than this."""
BLOCK_COUNTS = (1, 2, 4, 8)
"""Pictures of nothing are made of random colours, with this many blocks a side."""


def near_and_whole(patches: Floats, hand_scores: Floats, points: Floats) -> Floats:
    """For each frame, the mean of its patches that are near its point and are not skin, and then the mean of all."""
    nearness = np.exp(hands.closeness(points, NEAR, patches.shape[1]))
    return np.hstack([_mean_without_skin(patches, hand_scores, nearness), unit_rows(patches).mean(axis=1)])


class PhotoScorer:
    """Scores moments against the pictures of a vocabulary's nouns. An unreadable one raises `KgtoolError`."""

    def __init__(self, encoder: ImageEncoder, photos: Photos, vocabulary: Vocabulary) -> None:
        files = photos.by_noun(vocabulary)
        self._nouns = np.array(list(files), int)
        self._is_code = np.array([_is_code(vocabulary, noun) for noun in files], bool)
        described = _described_files(encoder, [file for own in files.values() for file in own])
        ends = np.cumsum([len(own) for own in files.values()])
        means = np.array([own.mean(axis=0) for own in np.split(described, ends[:-1])])
        # What sets a noun apart from the others. Pictures of nothing count as one of those, so there is always one.
        others = (means.sum(axis=0) - means + _nothing(encoder)) / len(means)
        self._directions = unit_rows(means - others)

    def added_to(self, evidence: Evidence, handled: Floats) -> Evidence:
        """`evidence` with the pictures' cue. `handled` is how each row's near patches differ from the usual patch.

        Among the nouns with pictures, a better match gains on a worse one. Together they gain on the other nouns only
        by a sure match, and never lose, since a picture shows one side of a thing. A label such as "B12" is as likely
        as the best of the words at a sure match, whatever the encoder makes of its name.
        """
        matches = MATCH_SCALE * (unit_rows(handled) @ self._directions.T - SURE_MATCH)
        is_word = ~self._is_code
        if is_word.any():
            by_name = evidence.nouns[:, self._nouns[is_word]]
            together = logsumexp(by_name + matches[:, is_word], axis=1) - logsumexp(by_name, axis=1)
            matches[:, is_word] -= np.minimum(together, 0)[:, None]
        scores = np.zeros_like(evidence.nouns)
        scores[:, self._nouns] = matches
        return replace(self._without_codes(evidence), cues={**evidence.cues, (SOURCE, "object"): scores})

    def _without_codes(self, evidence: Evidence) -> Evidence:
        """`evidence` in which the prompts of codes say nothing: each has the score of the best word."""
        codes = self._nouns[self._is_code]
        if not len(codes):
            return evidence
        words = np.delete(evidence.nouns, codes, axis=1)
        if not words.size and evidence.other_nouns is not None:
            words = evidence.other_nouns
        nouns = evidence.nouns.copy()
        nouns[:, codes] = words.max(axis=1, keepdims=True) if words.size else 0
        if evidence.pair_scores is None:
            return replace(evidence, nouns=nouns)
        pair_scores = np.where(np.isin(evidence.pairs[:, 1], codes), 0, evidence.pair_scores)
        return replace(evidence, nouns=nouns, pair_scores=pair_scores)


def _is_code(vocabulary: Vocabulary, noun: int) -> bool:
    """Whether a noun's words say nothing of how it looks: it has a digit, and no description or synonym."""
    label = vocabulary.nouns[noun]
    return any(map(str.isdigit, label)) and ("noun", label) not in vocabulary.meanings


def _described_files(encoder: ImageEncoder, files: Sequence[Path]) -> Floats:
    """A row for each picture, cached by its content."""

    def describe(missing: list[int]) -> Iterator[Floats]:
        for index in progress(missing, desc="Encoding photos"):
            yield _described(encoder, picture_in(files[index]))

    keys = [digest(SOURCE, VERSION, encoder.identity, file_digest(file)) for file in files]
    return encoder.cache.rows(keys, describe)


def _nothing(encoder: ImageEncoder) -> Floats:
    """What any picture has just by being shown on grey: the mean description of some blocks of colour."""

    def describe(_: list[int]) -> Iterator[Floats]:
        random = np.random.default_rng(0)
        pictures = [
            Image.fromarray(random.integers(0, 255, (count, count, 3), np.uint8)).resize((60, 80), resampling)
            for count in BLOCK_COUNTS
            for resampling in (Image.Resampling.NEAREST, Image.Resampling.BICUBIC)
        ]
        yield np.concatenate([_described(encoder, picture) for picture in pictures])

    return encoder.cache.rows([digest(SOURCE, VERSION, encoder.identity, "nothing")], describe).mean(axis=0)


def _described(encoder: ImageEncoder, picture: Image.Image) -> Floats:
    """One row: the mean of a picture's patches, when it is shown small in the middle of a grey frame."""
    model = encoder.model
    if not model.has_patches:
        return model.images([picture])
    side = model.side_px
    size = np.maximum(1, np.rint(np.multiply(picture.size, PHOTO_SHARE * side / max(picture.size)))).astype(int)
    frame = Image.new("RGB", (side, side), "grey")
    frame.paste(picture.resize(size.tolist()), ((side - size) // 2).tolist())
    patches = model.patches([frame])
    hand_scores = model.patch_scores(patches, hands.direction(encoder.texts))
    offsets = np.abs(hands.centres(patches.shape[1]) - 0.5)
    # A picture that is thinner than a patch still has the patches in the middle.
    is_inside = (offsets < np.maximum(size / side / 2, offsets.min() + 1e-6)).all(axis=1)
    return _mean_without_skin(patches.cpu().numpy(), hand_scores, is_inside[None]).astype(np.float32)


def _mean_without_skin(patches: Floats, hand_scores: Floats, weights: Floats) -> Floats:
    weights = weights * expit(SKIN_SHARPNESS * (HALF_SKIN - hand_scores.astype(float)))
    return np.einsum("bp,bpc->bc", weights / weights.sum(axis=1, keepdims=True), unit_rows(patches))
