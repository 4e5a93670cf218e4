"""Which of a recording's moments belong to some stretch of its time."""

import numpy as np

from grounding.evidence import Evidence
from kgtool_support.arrays import Floats, Ints
from study.coding.corrections.stretches import Timed


def middles_s(evidence: Evidence) -> Floats:
    """Return the time of each moment."""
    return (evidence.start_s + evidence.end_s) / 2


def moments_within(evidence: Evidence, time: Timed) -> Ints:
    """Return the indices of the moments whose middles lie in some time. The evidence must be in order of time."""
    return np.arange(*np.searchsorted(middles_s(evidence), (time.start_s, time.end_s)))


def moments_of(evidence: Evidence, segment: Timed) -> Ints:
    """As `moments_within`, but a segment that is too short to hold a moment's middle gets the moment that holds it."""
    within = moments_within(evidence, segment)
    if len(within):
        return within
    middle_s = (segment.start_s + segment.end_s) / 2
    return np.flatnonzero((evidence.start_s <= middle_s) & (middle_s <= evidence.end_s))[:1]
