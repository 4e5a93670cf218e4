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
END_TOLERANCE_SHARE = 0.05
"""A span may end this much after its recording, since labels and files disagree a little about lengths."""


@dataclass(frozen=True, eq=False)
class Moments:
    """The moments to encode, and the rows of evidence that they make. A moment in two spans makes two rows."""

    time_s: Floats
    block: Ints
    """For each moment, the number of the block that it is encoded with."""
    row_moment: Ints
    row_start_s: Floats
    row_end_s: Floats
    row_span: Ints | None
    """For each row: its moment, the time that it stands for, and its span if the recording has spans."""
    step_s: float
    """The time between moments; 0 for an image."""

    def neighbours(self, steps: float) -> tuple[Ints, Ints]:
        """The index of the moment before each, and of the one after. With none within so many steps, it is its own."""
        are_close = np.diff(self.time_s) < steps * self.step_s
        indices = np.arange(len(self.time_s))
        return indices - np.append(False, are_close), indices + np.append(are_close, False)


def sample_moments(recording: Recording, duration_s: float, per_s: float) -> Moments:
    """The whole grid; or, with spans, the blocks of it that they touch. An image has a moment for each span."""
    starts_s, ends_s = span_bounds(recording, duration_s).T
    if not duration_s:
        each = np.arange(len(starts_s))
        return Moments(np.zeros(len(each)), each, each, starts_s, ends_s, each if recording.spans else None, 0.0)
    count = max(1, round(duration_s * per_s))
    step_s = duration_s / count
    edges_s = np.linspace(0, duration_s, count + 1)
    grid_s = (edges_s[:-1] + edges_s[1:]) / 2
    blocks = np.arange(count) // BLOCK_MOMENTS
    if not recording.spans:
        return Moments(grid_s, blocks, np.arange(count), edges_s[:-1], edges_s[1:], None, step_s)

    first, stop = np.searchsorted(grid_s, (starts_s, ends_s))
    # A span that falls between two moments gets the nearer one.
    nearest = np.minimum((starts_s + ends_s) / 2 // step_s, count - 1).astype(int)
    holds_a_moment = stop > first
    span, moment = ranges(np.where(holds_a_moment, first, nearest), np.where(holds_a_moment, stop, nearest + 1))
    kept = np.flatnonzero(np.isin(blocks, blocks[moment]))
    return Moments(
        time_s=grid_s[kept],
        block=blocks[kept],
        row_moment=np.searchsorted(kept, moment),
        row_start_s=starts_s[span],
        row_end_s=ends_s[span],
        row_span=span,
        step_s=step_s,
    )


def span_bounds(recording: Recording, duration_s: float) -> Floats:
    """Each span's start and end, or those of the whole recording if it has none. One past the end raises an error."""
    bounds = [(span.start_s or 0.0, duration_s if span.end_s is None else span.end_s) for span in recording.spans]
    latest_end_s = duration_s * (1 + END_TOLERANCE_SHARE) + END_TOLERANCE_S
    for start_s, end_s in bounds:
        if duration_s and (start_s >= duration_s or end_s > latest_end_s):
            raise KgtoolError(
                f"{recording.path}: the row from {start_s:g} to {end_s:g} s runs past the recording's end at "
                f"{duration_s:.1f} s. Times are in seconds."
            )
    return np.array(bounds or [(0.0, duration_s)])


def onto_fixations(moments: Moments, fixations: list[Fixation]) -> Moments:
    """Move each moment to the middle of the fixation that fills most of its step, if any overlaps it."""
    starts_s = np.array([fixation.start_s for fixation in fixations])
    ends_s = np.array([fixation.end_s for fixation in fixations])
    earliest_s = moments.time_s - moments.step_s / 2
    latest_s = moments.time_s + moments.step_s / 2
    first = np.searchsorted(ends_s, earliest_s)
    stop = np.searchsorted(starts_s, latest_s)
    time_s = moments.time_s.copy()
    for moment in np.flatnonzero(stop > first):
        overlapping = slice(first[moment], stop[moment])
        from_s = np.maximum(starts_s[overlapping], earliest_s[moment])
        until_s = np.minimum(ends_s[overlapping], latest_s[moment])
        longest = np.argmax(until_s - from_s)
        time_s[moment] = (from_s[longest] + until_s[longest]) / 2
    return replace(moments, time_s=time_s)
