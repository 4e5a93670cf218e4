"""What a person has said of a recording, the edits that they said it by, and how it is laid over the guesses."""

from study.coding.corrections.history import Edit, History
from study.coding.corrections.layers import CodedSegment, coded_segments, laid_over, remnants
from study.coding.corrections.stretches import Corrections, Interval, Label, Stretch, combined, overlaps

__all__ = [
    "CodedSegment",
    "Corrections",
    "Edit",
    "History",
    "Interval",
    "Label",
    "Stretch",
    "coded_segments",
    "combined",
    "laid_over",
    "overlaps",
    "remnants",
]
