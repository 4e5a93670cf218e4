"""The events of a BORIS observation, and how they spell an entry's labels."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from study.coding.coding import Entry
from study.coding.look_entries import LookEntry
from study.inputs.codebook import split_activity

NO_MODIFIER = "None"
"""What BORIS stores when the coder chose no modifier."""
NO_SUBJECT = "No focal subject"
"""What BORIS calls the subject of an event that has none."""
CODER_VARIABLES = ("coder", "observer", "annotator", "rater")
"""BORIS has no field for the coder, so projects use an independent variable. These are its usual names."""
FIXATION = "kgtool fixation"
"""The behaviour that stands for a fixation, named so that no verb of a user's is taken for it."""
GUESS_PREFIX = "kgtool guess: "
"""Starts the comment of each of kgtool's guesses, so that an import can tell what a person changed."""
NOTE_START = r"\s*[-;,.:?!]+(\s|$)"
"""How a note that a coder added to such a comment begins."""
STAND_INS = {
    "(": "\N{SMALL LEFT PARENTHESIS}",
    ")": "\N{SMALL RIGHT PARENTHESIS}",
    ",": "\N{SMALL COMMA}",
    "|": "\N{DIVIDES}",
    "`": "\N{MODIFIER LETTER GRAVE ACCENT}",
    "~": "\N{TILDE OPERATOR}",
}
"""For each character that BORIS forbids in a modifier, a rare one that looks like it. A name forbids only the bar."""
LITERAL_MARK = "\N{WORD JOINER}"
"""An invisible character that tells the noun "None" from `NO_MODIFIER`."""
_TO_STAND_INS = str.maketrans(STAND_INS)
_FROM_STAND_INS = str.maketrans({stand_in: real for real, stand_in in STAND_INS.items()} | {LITERAL_MARK: ""})


class Event(NamedTuple):
    """An event, with its fields in the order that a project stores them.

    A point behaviour takes one event. A state behaviour takes two: the first starts it, and the next one with the
    same subject, behaviour and modifiers stops it. Bars separate the sets of modifiers, and commas a set's values.
    """

    time_s: float
    subject: str
    behaviour: str
    modifiers: str
    comment: str

    @property
    def state(self) -> str:
        """What the two events of a state have in common. Accents may be composed in one and not in the other."""
        return unicodedata.normalize("NFC", "|".join((self.subject, self.behaviour, self.modifiers)))


class Bout(NamedTuple):
    """A behaviour from its first event to the time when it stops, on the observation's clock."""

    start: Event
    stop_s: float


class ObservationError(Exception):
    """An observation cannot be used. The message gives the cause and any remedy, as a clause after its name."""


def pair_events(events: Iterable[tuple[Event, bool]]) -> list[Bout]:
    """Return the bouts of some events, each given with whether it is of a state behaviour.

    Raises `ObservationError` if a state never stops, since any of its events may be the one that lacks a partner.
    """
    bouts = []
    started: dict[str, Event] = {}
    for event, is_state in sorted(events, key=lambda item: item[0].time_s):
        state = event.state
        if not is_state:
            bouts.append(Bout(event, event.time_s))
        elif state in started:
            bouts.append(Bout(started.pop(state), event.time_s))
        else:
            started[state] = event
    if started:
        event = next(iter(started.values()))
        raise ObservationError(f"{event.behaviour!r} starts at {event.time_s:g} s and never stops. Close it in BORIS.")
    return bouts


def entry_of(event: Event, start_s: float, end_s: float) -> Entry:
    """Return the entry that an event starts. A behaviour that takes no modifiers is read as a whole activity."""
    values = [value.strip() for value in event.modifiers.split("|")[0].split(",")]
    if any(values):
        verb = as_label(event.behaviour)
        nouns = [as_label(value) for value in values if value not in ("", NO_MODIFIER)]
        noun, *other_nouns = nouns or [""]
    else:
        verb, noun = split_activity(as_label(event.behaviour))
        other_nouns = []
    return Entry(start_s, end_s, verb, noun, is_guess=_is_guess(event), other_nouns=tuple(other_nouns))


def event_of(entry: Entry, time_s: float, subject: str) -> Event:
    """Return the event that starts an entry."""
    behaviour = as_name(entry.verb)
    nouns = ",".join(as_modifier(noun) for noun in (entry.noun, *entry.other_nouns) if noun)
    comment = f"{GUESS_PREFIX}{behaviour} {nouns}".strip() if entry.is_guess else ""
    return Event(time_s, as_name(subject), behaviour, nouns or NO_MODIFIER, comment)


def look_of(event: Event, start_s: float, end_s: float) -> LookEntry:
    """Return the fixation that an event of the behaviour `FIXATION` starts."""
    modifier = event.modifiers.split("|")[0].strip()
    return LookEntry.noted(start_s, end_s, "" if modifier == NO_MODIFIER else as_label(modifier), event.comment)


def event_of_look(look: LookEntry, time_s: float, subject: str) -> Event:
    """Return the event that starts a fixation."""
    return Event(time_s, as_name(subject), FIXATION, as_modifier(look.label) or NO_MODIFIER, look.note)


def as_modifier(noun: str) -> str:
    """Return a noun in a spelling that BORIS allows, and that `as_label` undoes."""
    return noun + LITERAL_MARK if noun == NO_MODIFIER else noun.translate(_TO_STAND_INS)


def as_name(label: str) -> str:
    """Return a verb or a subject in a spelling that BORIS allows, and that `as_label` undoes."""
    return label.replace("|", STAND_INS["|"])


def as_label(text: str) -> str:
    """Return what a behaviour, a modifier or a subject stands for."""
    return text.translate(_FROM_STAND_INS).strip()


def _is_guess(event: Event) -> bool:
    """Return whether an event still has the labels that its comment says kgtool gave it."""
    if GUESS_PREFIX not in event.comment:
        return False
    comment = " ".join(event.comment.split())
    for modifiers in (event.modifiers, event.modifiers.split("|")[0]):
        nouns = "" if modifiers == NO_MODIFIER else modifiers
        guess = " ".join(f"{GUESS_PREFIX}{event.behaviour} {nouns}".split())
        if re.search(f"{re.escape(guess)}($|{NOTE_START})", comment):
            return True
    return False
