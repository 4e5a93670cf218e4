"""Measures of what was done in one window, and of how far the eyes led the hands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from study.measuring.events import Event, Events, checked_share, ratio, total_s
from study.measuring.windows import Window

MAX_LEAD_S = 3.0
"""In everyday tasks the eyes lead by about half a second. A much earlier look is a search, or a look ahead."""

Activity = tuple[str, str | None]
"""A verb, and its noun if it has one."""


class ActionTotal(NamedTuple):
    """How often, and for how long, one thing was done."""

    verb: str
    noun: str | None
    actions: int
    total_s: float
    mean_s: float | None
    first_action_s: float | None
    """From the window's start."""
    checked_share: float | None
    """Of these actions."""
    overall_checked_share: float | None
    """Of all the window's actions."""


class Lead(NamedTuple):
    """One action, and the first fixation on its object. Times are the recording's own."""

    verb: str
    noun: str | None
    start_s: float
    end_s: float
    lead_s: float | None
    """The action's start less the fixation's, so negative if the look came later. None if there was no look."""
    search_start_s: float
    """The fixation is looked for from this time to the action's end."""
    already_looking: bool | None
    """Whether that fixation began before the search did. `lead_s` is then cut to the search, and is a lower bound."""
    action_checked: bool
    checked_share: float | None
    """Of the action and of all the fixations in the search."""


def activities_of(actions: Iterable[Event]) -> list[Activity]:
    """Return the distinct activities of some actions, in alphabetical order."""
    return sorted({(action.verb, action.noun) for action in actions}, key=lambda pair: (pair[0], pair[1] or ""))


def action_totals(recording: Events, window: Window, activities: Sequence[Activity]) -> Iterator[ActionTotal]:
    """Yield the measures of each of `activities`, whether or not it was done."""
    actions = recording.cut_to(window.start_s, window.end_s)
    by_activity = defaultdict(list)
    for action in actions:
        by_activity[action.verb, action.noun].append(action)
    overall_checked = checked_share(actions)
    for verb, noun in activities:
        own = by_activity[verb, noun]
        yield ActionTotal(
            verb=verb,
            noun=noun,
            actions=len(own),
            total_s=total_s(own),
            mean_s=ratio(total_s(own), len(own)),
            first_action_s=own[0].start_s - window.start_s if own else None,
            checked_share=checked_share(own),
            overall_checked_share=overall_checked,
        )


def leads(actions: Events, fixations: Events, window: Window, max_lead_s: float) -> Iterator[Lead]:
    """Yield the eye-hand lead of each action that starts in a window. The search may reach outside the window."""
    for action in actions.starting(window.start_s, window.end_s):
        search_start_s = _search_start_s(action, actions, max_lead_s)
        searched = fixations.during(search_start_s, action.end_s)
        first = next((fixation for fixation in searched if action.noun and fixation.noun == action.noun), None)
        yield Lead(
            verb=action.verb,
            noun=action.noun,
            start_s=action.start_s,
            end_s=action.end_s,
            lead_s=action.start_s - max(first.start_s, search_start_s) if first else None,
            search_start_s=search_start_s,
            already_looking=first.start_s < search_start_s if first else None,
            action_checked=action.checked,
            checked_share=checked_share([action, *searched]),
        )


def _search_start_s(action: Event, actions: Events, max_lead_s: float) -> float:
    """Go back by `max_lead_s`, but not into an earlier action on the same object, whose own looks those are."""
    earliest_s = max(0.0, action.start_s - max_lead_s)
    ends_s = [earlier.end_s for earlier in actions.during(earliest_s, action.start_s) if earlier.noun == action.noun]
    return min(max(ends_s, default=earliest_s), action.start_s)
