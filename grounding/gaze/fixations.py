"""Fixations: the tracker's own where it gives them, else found by dispersion (I-DT)."""

from dataclasses import dataclass

import numpy as np

from grounding.gaze.samples import Gaze, Numbers

MAX_DISPERSION = 0.04
"""Width plus height, as fractions of the frame: about 3 degrees on a scene camera."""
MIN_DURATION_S = 0.1
MAX_GAP_S = 0.1


@dataclass(frozen=True)
class Fixation:
    start_s: float
    end_s: float
    x: float
    y: float


def find_fixations(gaze: Gaze) -> list[Fixation]:
    time_s, x, y = gaze.time_s[gaze.valid], gaze.x[gaze.valid], gaze.y[gaze.valid]
    number = _by_dispersion(time_s, x, y) if gaze.fixation is None else gaze.fixation[gaze.valid]
    members = np.flatnonzero(~np.isnan(number))
    groups = np.split(members, np.flatnonzero(np.diff(number[members])) + 1) if len(members) else []
    return [Fixation(float(time_s[g[0]]), float(time_s[g[-1]]), float(x[g].mean()), float(y[g].mean())) for g in groups]


def _by_dispersion(time_s: Numbers, x: Numbers, y: Numbers) -> Numbers:
    number, start = np.full(len(time_s), np.nan), 0
    long_enough = np.searchsorted(time_s, time_s + MIN_DURATION_S - 1e-6) + 1
    while start < len(time_s) and (reach := long_enough[start]) <= len(time_s):
        while (stop := start + _steady(time_s[start:reach], x[start:reach], y[start:reach])) == reach < len(time_s):
            reach = min(2 * reach - start, len(time_s))
        if stop >= long_enough[start]:
            number[start:stop], start = start, stop
        else:
            start += 1
    return number


def _steady(time_s: Numbers, x: Numbers, y: Numbers) -> int:
    """How many samples from the first stay close together, with no gap."""
    spread = sum(np.maximum.accumulate(axis) - np.minimum.accumulate(axis) for axis in (x, y))
    ended = (spread > MAX_DISPERSION) | (np.diff(time_s, prepend=time_s[0]) > MAX_GAP_S)
    return int(ended.argmax()) if ended.any() else len(time_s)
