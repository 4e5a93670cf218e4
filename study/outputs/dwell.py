"""What was looked at: an object for each fixation, and the time spent on each object."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grounding.frames import observe_frames
from grounding.gaze import Fixation
from grounding.moments import BLOCK_MOMENTS
from grounding.objects.encoder import LOGIT_SCALE
from grounding.objects.prompts import label_vectors
from grounding.settings import View
from grounding.video.footage import Footage
from grounding.vocabulary import Vocabulary
from reasoning.search.decoding import boltzmann
from study.models import Models
from study.presets import Settings

CLOSE_UP = (View(crop=0.4),)
"""What is fixated is nearer the gaze than what is handled."""


def fixated_objects(
    models: Models, settings: Settings, vocabulary: Vocabulary, footage: Footage, fixations: Sequence[Fixation]
) -> list[dict[str, Any]]:
    """The fixations whose middle falls within the video, each with the likeliest `noun` around its point."""
    inside = [fixation for fixation in fixations if 0 <= _middle_s(fixation) <= footage.duration_s]
    if not inside:
        return []
    perception = replace(settings.perception, views=CLOSE_UP, hands=False)
    encoder = models.image_encoder(perception)
    prompts = label_vectors(encoder, vocabulary, "noun", perception.noun_prompts[:1])
    times_s = np.array([_middle_s(fixation) for fixation in inside])
    points = np.array([(fixation.x, fixation.y) for fixation in inside])
    rows = observe_frames(encoder, perception, footage, times_s, np.arange(len(inside)) // BLOCK_MOMENTS, points)
    fixated = []
    for fixation, embedding in zip(inside, rows[:, : prompts.shape[1]], strict=True):
        shares = boltzmann(-LOGIT_SCALE * prompts @ embedding, 1.0)
        fixated.append(vars(fixation) | {"noun": vocabulary.nouns[shares.argmax()], "confidence": float(shares.max())})
    return fixated


def dwell_times(fixated: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The total time and the number of fixations of each noun in `fixated_objects`, longest first."""
    durations = defaultdict(list)
    for fixation in fixated:
        durations[fixation["noun"]].append(fixation["end_s"] - fixation["start_s"])
    rows = [{"noun": noun, "dwell_s": sum(times), "fixations": len(times)} for noun, times in durations.items()]
    return sorted(rows, key=lambda row: -row["dwell_s"])


def _middle_s(fixation: Fixation) -> float:
    return (fixation.start_s + fixation.end_s) / 2
