"""Fixations, visits and actions, as labelled stretches of time."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

LONGEST_GAP_S = 1.0
"""Saccades and blinks are shorter than this. Over a longer time with no fixation, nobody knows where the gaze went."""


class Event(NamedTuple):
    """A fixation or a visit on a noun, or an action. `noun` is None for none of the nouns, or for no object."""

    start_s: float
    end_s: float
    noun: str | None
    verb: str = ""
    checked: bool = False

    @property
    def duration_s(self) -> float:
        """How long it lasts."""
        return self.end_s - self.start_s


class Events:
    """One recording's events of one kind, in order of their starts. They may overlap."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.all = sorted(events, key=attrgetter("start_s"))
        self._starts_s = [event.start_s for event in self.all]
        self._latest_ends_s = list(accumulate((event.end_s for event in self.all), max))

    @property
    def end_s(self) -> float:
        """When the last of them ends, or 0 if there is none."""
        return self._latest_ends_s[-1] if self.all else 0.0

    def starting(self, start_s: float, end_s: float) -> list[Event]:
        """Return the events that start at or after `start_s`, and before `end_s`."""
        return self.all[bisect_left(self._starts_s, start_s) : bisect_left(self._starts_s, end_s)]

    def during(self, start_s: float, end_s: float) -> list[Event]:
        """Return the events that start in a stretch of time or last into it. One that only touches it is left out."""
        near = self.all[bisect_left(self._latest_ends_s, start_s) : bisect_left(self._starts_s, end_s)]
        return [event for event in near if event.end_s > start_s or event.start_s >= start_s]

    def cut_to(self, start_s: float, end_s: float) -> list[Event]:
        """Return the events `during` a stretch of time, with those that straddle its edges cut to it."""
        return [
            event._replace(start_s=max(event.start_s, start_s), end_s=min(event.end_s, end_s))
            if event.start_s < start_s or event.end_s > end_s
            else event
            for event in self.during(start_s, end_s)
        ]


def follows(before: Event, after: Event) -> bool:
    """Whether the gaze is known to have gone straight from one fixation or visit to the next."""
    return after.start_s - before.end_s <= LONGEST_GAP_S


def visits_of(fixations: Iterable[Event]) -> list[Event]:
    """Join successive fixations on one noun, which come in order. A visit is checked if all its fixations are."""
    visits: list[Event] = []
    for fixation in fixations:
        if visits and (last := visits[-1]).noun == fixation.noun and follows(last, fixation):
            end_s = max(last.end_s, fixation.end_s)
            visits[-1] = Event(last.start_s, end_s, last.noun, checked=last.checked and fixation.checked)
        else:
            visits.append(fixation)
    return visits


def total_s(events: Iterable[Event]) -> float:
    """Return the sum of the events' durations."""
    return sum((event.duration_s for event in events), 0.0)


def checked_share(events: Sequence[Event]) -> float | None:
    """Return the share of the events that a person checked, or None if there are none."""
    return fmean(event.checked for event in events) if events else None


def ratio(part: float, whole: float) -> float | None:
    """Return one number over another, or None if that is zero."""
    return part / whole if whole else None
