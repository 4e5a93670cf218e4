"""Fixations: the tracker's own where it gives them, else found by a dispersion threshold (I-DT)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grounding.gaze.columns import read_columns
from grounding.gaze.samples import Clock, Gaze, GazeOptions, Numbers, Samples, Scene
from grounding.video.footage import TIME_TOLERANCE_S
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table

MAX_DISPERSION = 0.04
"""Width plus height, as fractions of the frame: about 3 degrees on a scene camera."""
MIN_DURATION_S = 0.1
"""The usual lower limit on a fixation's length."""
MAX_GAP_S = 0.1
"""A longer stretch with no usable sample, such as a blink, ends a fixation."""
TABLE_COLUMNS = ("start_s", "end_s", "x", "y")
"""The columns of kgtool's own table of fixations."""
MAX_SAMPLES_PER_ROW = 1000
"""A row of that table is spread over no more samples than this, however long it claims to last."""


@dataclass(frozen=True)
class Fixation:
    """A stretch in which the gaze rests, from its first sample to its last.

    `x` and `y` are the samples' mean, as fractions of the frame from its top left. `id` is the tracker's own number
    for the fixation, and None if kgtool found it.
    """

    start_s: float
    end_s: float
    x: float
    y: float
    id: int | None = None

    @property
    def middle_s(self) -> float:
        """The time of the frame in which it is looked at."""
        return (self.start_s + self.end_s) / 2


def find_fixations(gaze: Gaze) -> list[Fixation]:
    """The fixations among the usable samples, in time order. The list is empty if the gaze never rests.

    Gaze that is counted in frames has no times unless it was read with a frame rate, and then raises `KgtoolError`.
    """
    if np.isnan(gaze.time_s[gaze.valid]).any():
        raise KgtoolError(f"{gaze.path}: it has frames and no times, which fixations need. Pass --video or --fps.")
    time_s, x, y = gaze.time_s[gaze.valid], gaze.x[gaze.valid], gaze.y[gaze.valid]
    fixation_ids = _ids_by_dispersion(time_s, x, y) if gaze.fixation is None else gaze.fixation[gaze.valid]
    fixating = np.flatnonzero(~np.isnan(fixation_ids))
    if not len(fixating):
        return []
    boundaries = np.flatnonzero(np.diff(fixation_ids[fixating])) + 1
    return [
        Fixation(
            start_s=float(time_s[samples[0]]),
            end_s=float(time_s[samples[-1]]),
            x=float(x[samples].mean()),
            y=float(y[samples].mean()),
            id=None if gaze.fixation is None else int(fixation_ids[samples[0]]),
        )
        for samples in np.split(fixating, boundaries)
    ]


def is_header(columns: Sequence[str]) -> bool:
    """Whether these are the columns of a table of fixations, as kgtool prints one."""
    return set(TABLE_COLUMNS).issubset(columns)


def read(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read a table of fixations as samples that rest on each, from start to end. Rows with no id count from 1."""
    starts_s, ends_s, x, y, ids = read_columns(table, *TABLE_COLUMNS, "id")
    if np.isnan(ids).any():
        ids = np.arange(1, len(ids) + 1, dtype=np.float64)
    steps = np.ceil(np.nan_to_num(ends_s - starts_s) / MAX_GAP_S)
    counts = np.clip(steps + 1, 1, MAX_SAMPLES_PER_ROW).astype(int)
    time_s = np.concatenate([np.linspace(*row) for row in zip(starts_s, ends_s, counts, strict=True)])
    return Samples(
        format="table of fixations",
        clock=Clock("video seconds", time_s),
        x=np.repeat(x, counts),
        y=np.repeat(y, counts),
        unit=None,
        fixation=np.repeat(ids, counts),
    )


def _ids_by_dispersion(time_s: Numbers, x: Numbers, y: Numbers) -> Numbers:
    """For each sample, the index of the first sample of its fixation, or NaN if it is in none."""
    count = len(time_s)
    fixation_ids = np.full(count, np.nan)
    # A fixation that starts at sample i lasts long enough if it includes all of [i, min_stops[i]).
    min_stops = np.searchsorted(time_s, time_s + MIN_DURATION_S - TIME_TOLERANCE_S) + 1
    start = 0
    while start < count and min_stops[start] <= count:
        stop = _steady_until(time_s, x, y, start, limit=min_stops[start])
        if stop >= min_stops[start]:
            fixation_ids[start:stop] = start
            start = stop
        else:
            start += 1
    return fixation_ids


def _steady_until(time_s: Numbers, x: Numbers, y: Numbers, start: int, limit: int) -> int:
    """The index just past the samples from `start` that stay close together, with no gap.

    The search first looks as far as `limit`, and doubles its window from there, so that its cost follows the
    fixation's length and not the recording's.
    """
    while True:
        window_s = time_s[start:limit]
        gaps_s = np.diff(window_s, prepend=window_s[0])
        dispersion = _running_range(x[start:limit]) + _running_range(y[start:limit])
        has_ended = (dispersion > MAX_DISPERSION) | (gaps_s > MAX_GAP_S)
        if has_ended.any():
            return start + int(has_ended.argmax())
        if limit >= len(time_s):
            return len(time_s)
        limit += len(window_s)


def _running_range(values: Numbers) -> Numbers:
    return np.maximum.accumulate(values) - np.minimum.accumulate(values)
