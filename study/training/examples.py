"""The evidence of a manifest's recordings, gathered once for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from grounding.evidence import Evidence, Recording, Span
from grounding.gaze import GazeOptions
from kgtool_support.arrays import Floats, Ints
from kgtool_support.progress import progress
from reasoning.reasoner import rows_by_span
from study.inputs.manifest import ManifestRow, recordings_of
from study.recognizer import Recognizer

SHORT_GAP_S = (0.5, 5.0)
"""A gap this long between two labelled rows is taken to be idle. A longer one may just not have been coded."""


@dataclass(frozen=True, eq=False)
class Example:
    """One recording. `evidence` covers its rows, and `moments` lists each row's rows of it."""

    recording: Recording
    rows: list[ManifestRow]
    evidence: Evidence
    moments: list[Ints]
    idle_features: Floats

    @property
    def features(self) -> Floats:
        assert self.evidence.features is not None
        return self.evidence.features


def gather(recognizer: Recognizer, rows: Sequence[ManifestRow], gaze: GazeOptions | None) -> list[Example]:
    recordings, numbers = recordings_of(rows, gaze)
    for recording in recordings:
        recognizer.check(recording)
    examples = []
    for recording, own in zip(progress(recordings, desc="Recordings"), numbers, strict=True):
        own_rows = [rows[number] for number in own]
        whole = Evidence.joined(
            recognizer.evidence(replace(recording, spans=(*recording.spans, *idle_spans(own_rows))))
        )
        assert whole.span is not None
        assert whole.features is not None
        active = whole.span < len(own)
        evidence = whole[np.flatnonzero(active)]
        examples.append(
            Example(recording, own_rows, evidence, rows_by_span(whole.span[active]), whole.features[~active])
        )
    return examples


def idle_spans(rows: Sequence[ManifestRow]) -> list[Span]:
    """The gaps that a coder is known to have left empty on purpose."""
    timed = sorted(
        (row.span.start_s, row.span.end_s, bool(row.verb))
        for row in rows
        if row.span.start_s is not None and row.span.end_s is not None
    )
    reviewed, (shortest, longest), spans = rows[0].reviewed, SHORT_GAP_S, []
    ends = np.maximum.accumulate([end for _, end, _ in timed]).tolist() if timed else []
    for ((_, _, first), (end, _, second)), start in zip(pairwise(timed), ends, strict=False):
        known = (reviewed and reviewed[0] <= start and end <= reviewed[1]) or (
            first and second and end - start <= longest
        )
        if known and end - start >= shortest:
            spans.append(Span(start, end))
    return spans
