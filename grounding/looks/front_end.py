"""The front end that scores what lies under each fixation."""

from dataclasses import replace

import numpy as np

from grounding.evidence import Recording
from grounding.frames import observe_frames
from grounding.looks.evidence import LookEvidence
from grounding.looks.fixations import fixations_of
from grounding.objects.encoder import LOGIT_SCALE, ImageEncoder
from grounding.objects.prompts import label_vectors
from grounding.settings import PerceptionSettings, View
from grounding.video.footage import open_footage
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import unit_rows


class GazeFrontEnd:
    """Looks closely at the place of each fixation in a video or an image."""

    def __init__(self, settings: PerceptionSettings, encoder: ImageEncoder) -> None:
        self._settings = replace(settings, views=(View(focus=0.025), View(crop=0.2)), hands=False)
        self._encoder = encoder

    @property
    def identity(self) -> str:
        """What its features are made by. Examples fit only the features that they are of."""
        return f"{self._settings.model} {self._settings.pretrained}"

    def look_evidence(self, recording: Recording, vocabulary: Vocabulary) -> LookEvidence:
        """What is seen at a recording's fixations. Raises `KgtoolError` if it has no gaze, or cannot be read."""
        footage = open_footage(recording.path)
        fixations, span = fixations_of(recording, footage)
        nouns = label_vectors(self._encoder, vocabulary, "noun", self._settings.noun_prompts[:1])
        vectors = np.zeros((len(fixations), nouns.shape[1]), np.float32)
        if fixations:
            times_s, points = np.array([f.middle_s for f in fixations]), np.array([(f.x, f.y) for f in fixations])
            order = np.argsort(times_s, kind="stable")
            blocks = np.arange(len(order)) // 8
            rows = observe_frames(self._encoder, self._settings, footage, times_s[order], blocks, points[order])
            vectors[order] = unit_rows(rows[:, : nouns.shape[1]].astype(np.float32))
        background = self._encoder.texts([f"a photo of a {word}." for word in ("wall", "floor", "sky", "ground")])
        none = (vectors @ background.T).max(axis=1, keepdims=True)
        return LookEvidence(fixations, LOGIT_SCALE * np.hstack([vectors @ nouns.T, none]), vectors, span)
