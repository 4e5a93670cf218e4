"""Which moments of a recording are looked at.

They lie on one grid whatever the spans are, so that untrimmed inference, a manifest and training share a cache.
"""

from dataclasses import dataclass, replace

import numpy as np

from grounding.evidence import Recording
from grounding.gaze import Fixation
from kgtool_support.arrays import Floats, Ints, ranges
from kgtool_support.errors import KgtoolError

BLOCK_MOMENTS = 8
"""Moments are encoded and cached in fixed blocks, so an interrupted run resumes to exactly the same numbers."""
END_TOLERANCE_S = 1.0


@dataclass(frozen=True, eq=False)
class Moments:
    """The moments to encode, and the rows of evidence that they make."""

    time_s: Floats
    block: Ints
    row_moment: Ints
    row_start_s: Floats
    row_end_s: Floats
    row_span: Ints | None
    step_s: float
    """The time between moments; 0 for an image."""


def sample_moments(recording: Recording, duration_s: float, per_s: float) -> Moments:
    """The whole grid; or, with spans, the blocks of it that they touch. An image has a moment for each span."""
    bounds = span_bounds(recording, duration_s)
    starts, ends = bounds.T
    if not duration_s:
        each = np.arange(len(bounds))
        return Moments(np.zeros(len(each)), each, each, starts, ends, each if recording.spans else None, 0.0)
    count = max(1, round(duration_s * per_s))
    edges = np.linspace(0, duration_s, count + 1)
    grid, step_s = (edges[:-1] + edges[1:]) / 2, duration_s / count
    if not recording.spans:
        return Moments(grid, np.arange(count) // BLOCK_MOMENTS, np.arange(count), edges[:-1], edges[1:], None, step_s)
    first, last = np.searchsorted(grid, bounds.T)
    nearest = np.minimum(bounds.mean(axis=1) // step_s, count - 1).astype(int)
    span, inside = ranges(np.where(last > first, first, nearest), np.where(last > first, last, nearest + 1))
    kept = np.flatnonzero(np.isin(np.arange(count) // BLOCK_MOMENTS, inside // BLOCK_MOMENTS))
    rows = np.searchsorted(kept, inside)
    return Moments(grid[kept], kept // BLOCK_MOMENTS, rows, starts[span], ends[span], span, step_s)


def span_bounds(recording: Recording, duration_s: float) -> Floats:
    """Each span's start and end; those of the whole recording if there is none."""
    bounds = [(span.start_s or 0.0, duration_s if span.end_s is None else span.end_s) for span in recording.spans]
    for start, end in bounds:
        if duration_s and (start >= duration_s or end > duration_s * 1.05 + END_TOLERANCE_S):
            raise KgtoolError(
                f"{recording.path}: the row from {start:g} to {end:g} s runs past the recording's end at "
                f"{duration_s:.1f} s. Times are in seconds."
            )
    return np.array(bounds or [(0.0, duration_s)])


def onto_fixations(moments: Moments, fixations: list[Fixation]) -> Moments:
    """Move each moment to the middle of the fixation that fills most of its step, if any does."""
    start, end = np.array([(fixation.start_s, fixation.end_s) for fixation in fixations]).reshape(-1, 2).T
    early, late = moments.time_s - moments.step_s / 2, moments.time_s + moments.step_s / 2
    first, last = np.searchsorted(end, early), np.searchsorted(start, late)
    time_s = moments.time_s.copy()
    for moment in np.flatnonzero(last > first):
        near = slice(first[moment], last[moment])
        begins, ends = np.maximum(start[near], early[moment]), np.minimum(end[near], late[moment])
        longest = np.argmax(ends - begins)
        time_s[moment] = (begins[longest] + ends[longest]) / 2
    return replace(moments, time_s=time_s)
