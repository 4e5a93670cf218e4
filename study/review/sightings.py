"""What a recognizer sees in a review's recordings, with the features to learn from. It comes mostly from the cache."""

import threading
from dataclasses import dataclass, replace

from grounding.evidence import Evidence, Span
from grounding.front_end import VideoFrontEnd
from grounding.looks.evidence import LookEvidence
from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest
from reasoning.reasoner import rows_by_span
from study.coding.corrections import Interval
from study.recognizer import Recognizer
from study.review.worksheet import Worksheet
from study.training.examples import in_time_order

_one_at_a_time = threading.Lock()
"""The networks and their cache serve one thread."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """One recording as `recognizer` sees it."""

    position: int
    recognizer: Recognizer
    evidence: Evidence
    """In order of time, with any adapter's scores."""
    spans: list[Interval] | None
    """The segments' times, if the run was given them."""
    feature_kind: str
    """Recordings whose features are of one kind can learn from each other."""
    motion_features: int

    @classmethod
    def of(cls, sheet: Worksheet, recognizer: Recognizer) -> "Sighting":
        """Look at a recording as its run did. Raises `KgtoolError` if it is missing or cannot be read."""
        source = sheet.located.required()
        recording = replace(source.recording(), spans=_spans_of(sheet))
        with _one_at_a_time:
            front_end = recognizer.front_end(recording)
            if isinstance(front_end, VideoFrontEnd):
                front_end = front_end.with_features()
            chunks = front_end.evidence(recording, recognizer.interpreter.query)
            evidence = Evidence.joined(map(recognizer.interpreter.adapted, chunks))
        spans = None
        if evidence.span is not None:
            groups = rows_by_span(evidence.span)
            spans = [Interval(float(evidence.start_s[rows[0]]), float(evidence.end_s[rows[-1]])) for rows in groups]
            evidence = in_time_order(evidence, groups)
        return cls(
            position=sheet.position,
            recognizer=recognizer,
            evidence=evidence,
            spans=spans,
            feature_kind=digest(recognizer.feature_identity(recording)),
            motion_features=getattr(front_end, "motion_features", 0),
        )

    @property
    def end_s(self) -> float:
        """When its last moment ends."""
        return float(self.evidence.end_s.max())


def look_evidence(sheet: Worksheet, recognizer: Recognizer) -> LookEvidence:
    """Look at a recording's fixations as its run did. Raises `KgtoolError` if it cannot be read, or they differ."""
    recording = replace(sheet.located.required().recording(), spans=_spans_of(sheet))
    with _one_at_a_time:
        evidence = recognizer.look_evidence(recording)
    if [fixation.start_s for fixation in evidence.fixations] != [look.start_s for look in sheet.looks.guesses]:
        raise KgtoolError(f"{recording.name}: its fixations are no longer the run's. Make the run again.")
    return evidence


def _spans_of(sheet: Worksheet) -> tuple[Span, ...]:
    """Return the spans that the run was given. One that did not record them may have had some, so its times stand."""
    stored = sheet.located.source.spans
    if stored is None:
        return tuple(Span(guess.start_s, guess.end_s) for guess in sheet.inferred())
    return tuple(Span(span["start_s"], span["end_s"], span["point"] and tuple(span["point"])) for span in stored)
