"""The front end that scores what lies under each fixation."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from grounding.evidence import Recording
from grounding.looks.evidence import LookEvidence
from grounding.looks.examples import Examples
from grounding.looks.fixations import fixations_of
from grounding.looks.prompts import LookScorer
from grounding.looks.views import embed_fixations
from grounding.objects.encoder import ImageEncoder
from grounding.objects.hands import closeness
from grounding.objects.photos import Photos, picture_in
from grounding.settings import PerceptionSettings
from grounding.video.footage import open_footage
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.files import digest, file_digest

PHOTO_POINTS = np.array([(0.5, 0.5), (0.3, 0.3), (0.7, 0.3), (0.3, 0.7), (0.7, 0.7)])
PHOTO_DEVIATION = 0.2
"""A photograph is also pooled around these points, since gaze rests on a part of a large object."""
PHOTO_ALIKE = 0.62
"""A photograph is taken in another light and from another side, so it counts from a lower cosine than a fixation."""


class GazeFrontEnd:
    """Looks closely at the place of each fixation in a video or an image.

    `kinds_of` gives further words for each noun of a vocabulary, and `photos` show what some nouns look like.
    """

    def __init__(
        self,
        settings: PerceptionSettings,
        encoder: ImageEncoder,
        kinds_of: Callable[[Vocabulary], Sequence[Sequence[str]]],
        photos: Photos | None = None,
    ) -> None:
        self._settings = settings
        self._encoder = encoder
        self._kinds_of = kinds_of
        self._photos = photos
        self._scorer: tuple[Vocabulary, LookScorer] | None = None

    @property
    def identity(self) -> str:
        """What its features are made by. Examples fit only the features that they are of."""
        return f"{self._settings.model} {self._settings.pretrained}"

    def look_evidence(self, recording: Recording, vocabulary: Vocabulary) -> LookEvidence:
        """What is seen at a recording's fixations. Raises `KgtoolError` if it has no gaze, or cannot be read."""
        footage = open_footage(recording.path)
        fixations, span = fixations_of(recording, footage)
        if not fixations:
            return LookEvidence((), np.zeros((0, len(vocabulary.nouns) + 1)), np.zeros((0, 0)), span)
        if self._scorer is None or self._scorer[0] is not vocabulary:
            self._scorer = vocabulary, LookScorer(self._encoder, vocabulary, self._kinds_of(vocabulary))
        examples = self._photo_examples
        vectors = embed_fixations(self._encoder, footage, fixations, self._settings.gaze_tolerance)
        scores, features = self._scorer[1].scores(vectors.for_words), unit_rows(vectors.for_examples)
        if examples:
            scores += examples.odds(features, vocabulary.nouns, alike=PHOTO_ALIKE)
        return LookEvidence(fixations, scores, features, span)

    @cached_property
    def _photo_examples(self) -> Examples | None:
        if not self._photos or not self._photos.files:
            return None
        labels, files = zip(*((label, file) for label, own in self._photos.files.items() for file in own), strict=True)
        keys = [digest("look photo", file_digest(file), self._encoder.identity) for file in files]
        rows = self._encoder.cache.rows(keys, lambda missing: self._encode([files[number] for number in missing]))
        return Examples(rows.astype(np.float32), np.repeat(labels, len(rows) // len(files)).tolist())

    def _encode(self, files: Sequence[Path]) -> Iterator[Floats]:
        """The same number of rows for each photograph."""
        model = self._encoder.model
        for file in files:
            pictures = [picture_in(file)]
            if model.has_patches:
                patches = model.patches(pictures).expand(len(PHOTO_POINTS), -1, -1)
                yield model.pooled(patches, closeness(PHOTO_POINTS, PHOTO_DEVIATION, patches.shape[1]))
            else:
                yield model.images(pictures)
