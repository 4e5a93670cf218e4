"""The fixations of a recording that are to be named."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grounding.evidence import Recording
from grounding.gaze import Fixation, Scene, find_fixations, read_gaze
from grounding.moments import span_bounds
from grounding.video.footage import Footage
from kgtool_support.arrays import Ints
from kgtool_support.errors import KgtoolError, notices


class Fixations(NamedTuple):
    """Some fixations, and the span that each is of if the recording has spans."""

    fixations: tuple[Fixation, ...]
    span: Ints | None


def has_gaze(recording: Recording) -> bool:
    """Whether a recording says where its wearer looks, by a gaze file or by a point for some span."""
    return recording.gaze is not None or any(span.point for span in recording.spans)


def fixations_of(recording: Recording, footage: Footage) -> Fixations:
    """The fixations whose middles lie in the footage, in order of time. One that began before it is cut to it.

    With spans, they come span by span. One with a gaze point is one fixation, and any other has those whose middles
    lie in it and in no earlier span. Raises `KgtoolError` if the recording has no gaze.
    """
    if not has_gaze(recording):
        raise KgtoolError(
            f"{recording.path}: it has no gaze. Name its gaze file with --gaze, or in a manifest's gaze column."
        )
    found: list[Fixation] = []
    if recording.gaze and not (recording.spans and all(span.point for span in recording.spans)):
        gaze = read_gaze(recording.gaze, Scene.of(footage), recording.gaze_options)
        notices.info("%s", gaze.summary)
        inside = [fixation for fixation in find_fixations(gaze) if 0 <= fixation.middle_s <= footage.duration_s]
        found = [replace(fixation, start_s=max(0.0, fixation.start_s)) for fixation in inside]
    if not recording.spans:
        return Fixations(tuple(found), None)

    middles_s = np.array([fixation.middle_s for fixation in found])
    is_taken = np.zeros(len(found), bool)
    by_span = []
    bounds_s = span_bounds(recording, footage.duration_s).tolist()
    for span, (start_s, end_s) in zip(recording.spans, bounds_s, strict=True):
        if span.point:
            by_span.append([Fixation(start_s, end_s, *span.point)])
        else:
            is_inside = (start_s <= middles_s) & (middles_s <= end_s) & ~is_taken
            by_span.append([found[index] for index in np.flatnonzero(is_inside)])
            is_taken |= is_inside
    spans = np.repeat(np.arange(len(by_span)), list(map(len, by_span)))
    return Fixations(tuple(fixation for own in by_span for fixation in own), spans)
