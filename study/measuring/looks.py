"""Measures of what was looked at in one window."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from study.measuring.events import Event, Events, checked_share, follows, ratio, total_s, visits_of
from study.measuring.windows import Window


class Dwell(NamedTuple):
    """How one noun was looked at. `noun` is None for none of the nouns."""

    noun: str | None
    dwell_s: float
    """The sum of the fixations' durations."""
    share_of_time: float | None
    """`dwell_s` over `measured_s`."""
    share_of_dwell: float | None
    """`dwell_s` over the duration of all the window's fixations."""
    fixations: int
    mean_fixation_s: float | None
    visits: int
    visit_s: float
    """The sum of the visits' durations, which includes the saccades within them."""
    first_fixation_s: float | None
    """The time to first fixation, from the window's start."""
    measured_s: float
    """The window's length. A whole recording is measured from its start to the end of its last fixation."""
    checked_share: float | None
    """Of the fixations on this noun."""
    overall_checked_share: float | None
    """Of all the window's fixations, since one that is guessed to be elsewhere may be on this noun too."""


class Transition(NamedTuple):
    """How often a visit to one noun was followed by a visit to another. None is none of the nouns."""

    from_noun: str | None
    to_noun: str | None
    transitions: int
    probability: float
    """Its share of the transitions from `from_noun`."""
    checked_share: float
    """The share of these transitions in which both the last fixation before and the first after were checked."""
    overall_checked_share: float | None


def dwells(recording: Events, window: Window, nouns: Sequence[str]) -> Iterator[Dwell]:
    """Yield the measures of each of `nouns`, whether or not it was looked at, and then those of none of them."""
    fixations = recording.cut_to(window.start_s, window.end_s)
    fixations_on, visits_to = _by_noun(fixations), _by_noun(visits_of(fixations))
    measured_s = recording.end_s if window.is_whole else window.end_s - window.start_s
    fixating_s, overall_checked = total_s(fixations), checked_share(fixations)
    for noun in (*nouns, None):
        own, dwell_s = fixations_on[noun], total_s(fixations_on[noun])
        yield Dwell(
            noun=noun,
            dwell_s=dwell_s,
            share_of_time=ratio(dwell_s, measured_s),
            share_of_dwell=ratio(dwell_s, fixating_s),
            fixations=len(own),
            mean_fixation_s=ratio(dwell_s, len(own)),
            visits=len(visits_to[noun]),
            visit_s=total_s(visits_to[noun]),
            first_fixation_s=own[0].start_s - window.start_s if own else None,
            measured_s=measured_s,
            checked_share=checked_share(own),
            overall_checked_share=overall_checked,
        )


def transitions(recording: Events, window: Window, nouns: Sequence[str]) -> Iterator[Transition]:
    """Yield the transitions that occur, in the order of `nouns`. A gap in the gaze is no transition."""
    fixations = recording.during(window.start_s, window.end_s)
    are_checked: defaultdict[tuple[str | None, str | None], list[bool]] = defaultdict(list)
    leaving: Counter[str | None] = Counter()
    for before, after in pairwise(fixations):
        if before.noun != after.noun and follows(before, after):
            are_checked[before.noun, after.noun].append(before.checked and after.checked)
            leaving[before.noun] += 1
    rank = {noun: index for index, noun in enumerate([*nouns, None])}
    overall_checked = checked_share(fixations)
    for source, target in sorted(are_checked, key=lambda pair: (rank[pair[0]], rank[pair[1]])):
        own = are_checked[source, target]
        yield Transition(source, target, len(own), len(own) / leaving[source], fmean(own), overall_checked)


def _by_noun(events: Iterable[Event]) -> defaultdict[str | None, list[Event]]:
    by_noun = defaultdict(list)
    for event in events:
        by_noun[event.noun].append(event)
    return by_noun
