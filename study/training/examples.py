"""The evidence of a manifest's recordings, gathered once for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grounding.evidence import Evidence, Recording, Span
from grounding.gaze import GazeOptions
from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import KgtoolError
from kgtool_support.progress import progress
from reasoning.reasoner import rows_by_span
from study.coding.corrections.idleness import LONGEST_IDLE_GAP_S
from study.inputs.manifest import ManifestRow, recordings_of
from study.recognizer import Recognizer

SHORTEST_IDLE_GAP_S = 0.5


@dataclass(frozen=True, eq=False)
class Example:
    """One recording to train on. `evidence` and `features` cover its rows, and `moments` gives each row's part."""

    rows: list[ManifestRow]
    evidence: Evidence
    features: Floats
    moments: list[Ints]
    idle_features: Floats
    """The features of the moments that the coder is known to have left empty on purpose."""
    untrimmed: Evidence
    """The moments of the rows and of those gaps, in time order, as if no boundary were known."""
    motion_features: int
    """How many of the features, counted from the last, are a video model's."""


class _TimedRow(NamedTuple):
    start_s: float
    end_s: float
    is_labelled: bool


def gather(recognizer: Recognizer, rows: Sequence[ManifestRow], gaze: GazeOptions | None) -> list[Example]:
    """An example for each of the rows' recordings. All are checked before any is encoded."""
    recordings, row_numbers = recordings_of(rows, gaze)
    for recording in recordings:
        recognizer.check(recording)
    return [
        _example(recognizer, recording, [rows[number] for number in numbers])
        for recording, numbers in zip(progress(recordings, desc="Recordings"), row_numbers, strict=True)
    ]


def idle_spans(rows: Sequence[ManifestRow]) -> list[Span]:
    """The gaps between one recording's rows that were reviewed, or that are short and lie between two labels.

    Rows that state their recording's `idle` time give that, and no other.
    """
    if rows[0].idle is not None:
        return [Span(start_s, end_s) for start_s, end_s in rows[0].idle if end_s - start_s >= SHORTEST_IDLE_GAP_S]
    timed = sorted(
        _TimedRow(row.span.start_s, row.span.end_s, bool(row.verb or row.noun))
        for row in rows
        if row.span.start_s is not None and row.span.end_s is not None
    )
    reviewed = rows[0].reviewed
    spans, start_s = [], 0.0
    for before, after in pairwise(timed):
        start_s, end_s = max(start_s, before.end_s), after.start_s  # Rows may overlap.
        was_reviewed = reviewed is not None and reviewed[0] <= start_s and end_s <= reviewed[1]
        is_between_labels = before.is_labelled and after.is_labelled and end_s - start_s <= LONGEST_IDLE_GAP_S
        if (was_reviewed or is_between_labels) and end_s - start_s >= SHORTEST_IDLE_GAP_S:
            spans.append(Span(start_s, end_s))
    return spans


def _example(recognizer: Recognizer, recording: Recording, rows: list[ManifestRow]) -> Example:
    with_gaps = replace(recording, spans=(*recording.spans, *idle_spans(rows)))
    evidence = Evidence.joined(recognizer.evidence(with_gaps))
    if evidence.span is None or evidence.features is None:
        raise KgtoolError("Training needs evidence with `span` and `features`, and this front end does not give both.")
    in_row = evidence.span < len(rows)
    return Example(
        rows=rows,
        evidence=evidence[np.flatnonzero(in_row)],
        features=evidence.features[in_row],
        moments=rows_by_span(evidence.span[in_row]),
        idle_features=evidence.features[~in_row],
        # Motion was seen span by span, which an untrimmed recording does not allow.
        untrimmed=in_time_order(replace(evidence, motion_scores=None), rows_by_span(evidence.span)),
        motion_features=getattr(recognizer.front_end(recording), "motion_features", 0),
    )


def in_time_order(evidence: Evidence, moments_by_span: Sequence[Ints]) -> Evidence:
    """Evidence of spans as if no boundary were known: each span's time is shared out among its moments."""
    start_s, end_s = evidence.start_s.astype(float), evidence.end_s.astype(float)
    for moments in moments_by_span:
        edges_s = np.linspace(start_s[moments[0]], end_s[moments[0]], len(moments) + 1)
        start_s[moments], end_s[moments] = edges_s[:-1], edges_s[1:]
    untrimmed = replace(evidence, start_s=start_s, end_s=end_s, span=None)
    return untrimmed[np.argsort(start_s, kind="stable")]
