"""What the page is told of a recording, in forms that fit JSON. The server and the report tell it the same."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader

from grounding.gaze import Gaze
from grounding.video.footage import Footage, open_footage
from kg.drawing import svg
from kgtool_support.errors import KgtoolError
from reasoning.configuration import Configuration
from reasoning.looks import Look
from reasoning.timeline import Segment
from study.coding.corrections import CodedSegment, Corrections
from study.outputs.explanation import explain
from study.outputs.run_inputs import reopen
from study.review.pictures.crops import CROP_SHARE
from study.runs.locating import Located

Json = dict[str, Any]

PAGE_FOLDER = Path(__file__).with_name("page")
GAZE_HZ = 15
"""Often enough for the gaze marker to move smoothly, while the page of a long recording stays small."""
MOST_ALTERNATIVES = 9
"""Each is taken by pressing its digit."""


def page_html(template: str, **values: Any) -> str:
    """Return one of the page's templates, filled with some values, which are escaped."""
    return Environment(loader=FileSystemLoader(PAGE_FOLDER), autoescape=True).get_template(template).render(values)


def coding_data(segments: Sequence[CodedSegment], corrections: Corrections) -> Json:
    """Return a recording's segments, and the time in which a person saw that nothing is done."""
    idle = [{"start_s": stretch.start_s, "end_s": stretch.end_s} for stretch in corrections if stretch.kind == "idle"]
    return {"segments": [_segment_data(segment) for segment in segments], "idle": idle}


def fixation_data(look: Look, *, is_guess: bool) -> Json:
    """Return a fixation, with the likeliest nouns and their probabilities if it `is_guess` and those may be shown."""
    answers = [(look.noun, look.confidence), *look.alternatives][:MOST_ALTERNATIVES] if is_guess else []
    return {
        "start_s": look.start_s,
        "end_s": look.end_s,
        "x": look.x,
        "y": look.y,
        "id": look.id,
        "unsure": is_guess and look.unsure,
        "alternatives": [(noun, round(confidence, 3)) for noun, confidence in answers],
    }


def reasons_data(segment: CodedSegment) -> Json | None:
    """Return the reasons for a segment's label, as paragraphs and as an SVG graph, or None if it was not guessed."""
    if segment.guess is None or not segment.is_as_guessed:
        return None
    explained = explain(segment.guess)
    topics = (explained.seen, explained.graph, explained.context, explained.comparison)
    return {
        "paragraphs": [" ".join(sentences) for sentences in topics if sentences],
        "graph": svg(explained.configuration.to_networkx()),
    }


def opened(located: Located) -> tuple[Footage | None, Gaze | None, str | None]:
    """Return as much of a recording's footage and gaze as can be read, and what is wrong if that is not all."""
    try:
        return *reopen(located.required()), None
    except KgtoolError as error:
        problem = str(error)
    try:
        return open_footage(located.source.path) if located.has_video else None, None, problem
    except KgtoolError:
        return None, None, problem


def footage_data(footage: Footage, gaze: Gaze | None, provenance: Json) -> Json:
    """Return the length, size and frame times of some footage, with its gaze and the crop that a run took around it."""
    widest_crop = max(view["crop"] or 0 for view in provenance["settings"]["perception"]["views"])
    return {
        "duration_s": footage.duration_s,
        "size": footage.shown_size,
        "frame_times_s": footage.frame_times_s.round(6).tolist(),
        "crop": _share_of_short_side(widest_crop, footage),
        "look_crop": CROP_SHARE,
        "gaze": {"hz": GAZE_HZ, "points": _gaze_points(gaze, footage.duration_s)} if gaze else None,
    }


def _segment_data(segment: CodedSegment) -> Json:
    return {
        "start_s": segment.start_s,
        "end_s": segment.end_s,
        "label": vars(segment.label),
        "state": "checked" if segment.checked else "unsure" if segment.unsure else "guess",
        "coder": segment.coder,
        "confidence": round(segment.confidence, 3),
        "is_as_guessed": segment.is_as_guessed,
        "guess": _guess_data(segment.guess) if segment.guess else None,
    }


def _guess_data(guess: Segment) -> Json:
    alternatives = [_alternative_data(configuration) for configuration in guess.configurations[:MOST_ALTERNATIVES]]
    return {"start_s": guess.start_s, "end_s": guess.end_s, "alternatives": alternatives}


def _alternative_data(configuration: Configuration) -> Json:
    other_nouns = [configuration.second_noun] if configuration.second_noun else []
    label = {"verb": configuration.verb, "noun": configuration.noun or "", "other_nouns": other_nouns}
    return {"label": label, "confidence": round(configuration.probability, 3)}


def _share_of_short_side(crop: float, footage: Footage) -> float:
    """Return the size of a crop, which is in pixels if it is above 1, as a share of the frame's short side."""
    share = crop / min(footage.shown_size) if crop > 1 else crop
    return min(1, share)


def _gaze_points(gaze: Gaze, duration_s: float) -> list[list[int]]:
    """Return x and y at `GAZE_HZ`, in thousandths of the frame, with -1 where the gaze is unknown."""
    times_s = np.arange(0, duration_s + 1e-9, 1 / GAZE_HZ)  # The margin keeps a sample that falls on the very end.
    thousandths = np.nan_to_num(1000 * gaze.at(times_s), nan=-1)
    return thousandths.round().astype(int).tolist()
