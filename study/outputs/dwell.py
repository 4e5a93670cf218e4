"""What was looked at: an object for each fixation, and the time spent on each object."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grounding.front_end import VideoFrontEnd
from grounding.gaze import Fixation
from grounding.objects.encoder import LOGIT_SCALE, ImageEncoder
from grounding.settings import View
from grounding.video.footage import Footage
from grounding.video.moments import BLOCK_MOMENTS
from reasoning.search.decoding import boltzmann
from study.recognizer import Recognizer

CLOSE_UP = (View(crop=0.4),)
"""What is fixated is nearer the gaze than what is handled."""


def fixated_objects(recognizer: Recognizer, footage: Footage, fixations: Sequence[Fixation]) -> list[dict[str, Any]]:
    """The fixations that fall within the video, each with the likeliest noun around its point."""
    inside = [one for one in fixations if 0 <= (one.start_s + one.end_s) / 2 <= footage.duration_s]
    if not inside:
        return []
    usual, vocabulary = recognizer.video.encoder, recognizer.vocabulary
    encoder = ImageEncoder(replace(usual.settings, views=CLOSE_UP), usual.cache, device=usual.device)
    times, points = (
        np.array([(one.start_s + one.end_s) / 2 for one in inside]),
        np.array([(one.x, one.y) for one in inside]),
    )
    prompts = encoder.prompts(encoder.settings.noun_prompts[:1], vocabulary.phrases("noun"))
    rows = VideoFrontEnd(encoder).encoded(footage, times, np.arange(len(times)) // BLOCK_MOMENTS, points)
    shares = [boltzmann(-LOGIT_SCALE * prompts @ row[: prompts.shape[1]], 1.0) for row in rows]
    return [
        vars(fixation) | {"noun": vocabulary.nouns[share.argmax()], "confidence": float(share.max())}
        for fixation, share in zip(inside, shares, strict=True)
    ]


def dwell_times(fixated: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Longest first."""
    durations: dict[str, list[float]] = {}
    for fixation in fixated:
        durations.setdefault(fixation["noun"], []).append(fixation["end_s"] - fixation["start_s"])
    ranked = sorted(durations.items(), key=lambda item: -sum(item[1]))
    return [{"noun": noun, "dwell_s": sum(own), "fixations": len(own)} for noun, own in ranked]
