"""Training on labelled fixations. An adapter keeps their features as examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grounding.gaze import GazeOptions
from grounding.looks.examples import Examples
from kgtool_support.progress import progress
from study.adapter import Adapter
from study.inputs.manifest import ManifestRow, recordings_of
from study.recognizer import Recognizer

MAX_EXAMPLES = 2000
"""Enough for dozens of views of each object, and few enough to compare with an hour's fixations at once."""


def is_look(row: ManifestRow) -> bool:
    """Whether a row labels a fixation: it has a gaze point and no verb, and a noun or else was checked as none."""
    return row.is_look and row.span.point is not None


def with_looks(
    adapter: Adapter, recognizer: Recognizer, rows: Sequence[ManifestRow], gaze: GazeOptions | None = None
) -> Adapter:
    """`adapter` with the rows that label fixations as its examples. With no such row, it is unchanged."""
    rows = list(filter(is_look, rows))
    if not rows:
        return adapter
    recordings, row_numbers = recordings_of(rows, gaze)
    plain = recognizer.replace(adapter=None, photos=None)
    features = [plain.look_evidence(recording).features for recording in progress(recordings, desc="Fixations")]
    answers = [rows[number].noun for numbers in row_numbers for number in numbers]
    examples = sampled(Examples(np.concatenate(features), answers))
    return replace(
        adapter.with_arrays({"looks": examples.features}),
        look_answers=list(examples.answers),
        look_features=plain.gaze_front_end.identity,
        training=adapter.training | {"fixations": len(rows)},
    )


def sampled(examples: Examples) -> Examples:
    """At most `MAX_EXAMPLES` of some examples: the last of each answer, then the last but one of each, and so on."""
    if len(examples.answers) <= MAX_EXAMPLES:
        return examples
    seen: Counter[str] = Counter()
    turns = np.zeros(len(examples.answers), int)
    for index, answer in reversed(list(enumerate(examples.answers))):
        turns[index] = seen[answer]
        seen[answer] += 1
    kept = np.sort(np.argsort(turns, kind="stable")[:MAX_EXAMPLES])
    return Examples(examples.features[kept], [examples.answers[index] for index in kept])
