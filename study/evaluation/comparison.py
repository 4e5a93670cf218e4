"""Two codings of one recording laid side by side, segment by segment or fixation by fixation."""

from collections import Counter
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from scipy.optimize import linear_sum_assignment

from kg.terms import label_key
from study.coding.coding import Coding
from study.coding.corrections import overlaps
from study.coding.look_entries import NO_NOUN
from study.coding.look_pairing import paired_looks
from study.evaluation import metrics
from study.evaluation.confusion import Confusion

Level = Literal["activity", "verb", "noun"]
MIN_OVERLAP = 0.25
"""The least intersection over union at which two segments can be the same event."""


class Match(NamedTuple):
    """An event's time, with its label in each coding, or None for a coding that lacks it."""

    start_s: float
    end_s: float
    first_label: str | None
    second_label: str | None

    @property
    def labels(self) -> tuple[str | None, str | None]:
        """Its cell in a confusion matrix."""
        return self.first_label, self.second_label


class Comparison(NamedTuple):
    """The `matches` of two codings, and their time by pair of labels in each stretch that the first gives one label.

    `unpaired` counts the labelled fixations of either that the other has not labelled.
    """

    matches: list[Match]
    stretches: list[Confusion]
    unpaired: int = 0


class _Event(NamedTuple):
    """A segment with the label that is compared."""

    start_s: float
    end_s: float
    label: str


def compared_actions(first: Coding, second: Coding, level: Level) -> Comparison:
    """Compare segments, and time in frames. What either side has not coded is left out."""
    first_events, second_events = _events(first, level), _events(second, level)
    uncoded = _uncoded(first) + _uncoded(second)
    matches = _match_events(first_events, second_events, uncoded)
    return Comparison(matches, _frame_confusions(first_events, second_events, uncoded))


def compared_looks(first: Coding, second: Coding) -> Comparison:
    """Compare the fixations that both sides have labelled, and their time in milliseconds."""
    firsts, seconds = ([look for look in coding.looks if look.label] for coding in (first, second))
    matches = []
    for index, other in sorted(paired_looks(firsts, seconds).items()):
        labels = (label_key(look.noun) if look.noun else NO_NOUN for look in (firsts[index], seconds[other]))
        matches.append(Match(firsts[index].start_s, firsts[index].end_s, *labels))
    lengths_ms = [round(1000 * (match.end_s - match.start_s)) for match in matches]
    stretches = [Confusion({match.labels: ms}) for match, ms in zip(matches, lengths_ms, strict=True) if ms]
    return Comparison(matches, stretches, unpaired=len(firsts) + len(seconds) - 2 * len(matches))


def _events(coding: Coding, level: Level) -> list[_Event]:
    """Return the labelled entries. Where nouns are compared, an action with no object is labelled "-"."""
    return [
        _Event(entry.start_s, entry.end_s, label_key(getattr(entry, level)) or "-")
        for entry in coding.entries
        if entry.verb
    ]


def _uncoded(coding: Coding) -> list[_Event]:
    return [_Event(entry.start_s, entry.end_s, "uncoded") for entry in coding.entries if not entry.verb]


def _frame_confusions(first: list[_Event], second: list[_Event], uncoded: list[_Event]) -> list[Confusion]:
    """Count the pairs of labels of the coded frames, up to the end of the last event, for each run of a first label."""
    end_s = max((event.end_s for event in first + second), default=0)
    frames = zip(*(metrics.sampled(events, 0, end_s) for events in (first, second, uncoded)), strict=True)
    coded: list[Any] = [(first_label, second_label) for first_label, second_label, gap in frames if gap is None]
    return [Counter(run) for _, run in groupby(coded, key=itemgetter(0))]


def _match_events(first: list[_Event], second: list[_Event], uncoded: list[_Event]) -> list[Match]:
    """Pair events one to one, for the greatest total overlap. A pair has the times of its event in `first`.

    An event that is left over is matched with None, unless it overlaps time that was not coded.
    """
    overlap = metrics.overlaps(first, second)
    overlap[overlap < MIN_OVERLAP] = 0
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    partners = {row: column for row, column in zip(rows, columns, strict=True) if overlap[row, column] > 0}
    paired_columns = set(partners.values())

    matches = []
    for row, event in enumerate(first):
        if row in partners:
            matches.append(Match(event.start_s, event.end_s, event.label, second[partners[row]].label))
        elif not _is_uncoded(event, uncoded):
            matches.append(Match(event.start_s, event.end_s, event.label, None))
    for column, event in enumerate(second):
        if column not in paired_columns and not _is_uncoded(event, uncoded):
            matches.append(Match(event.start_s, event.end_s, None, event.label))
    return matches


def _is_uncoded(event: _Event, uncoded: list[_Event]) -> bool:
    """Return whether `MIN_OVERLAP` of an event's time lies in a stretch that was not coded, or a point event does."""
    for gap in uncoded:
        shared_s = min(event.end_s, gap.end_s) - max(event.start_s, gap.start_s)
        if shared_s >= MIN_OVERLAP * (event.end_s - event.start_s) and overlaps(event, gap):
            return True
    return False
