"""Write codings as a BORIS project."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from grounding.video.footage import open_footage
from kgtool_support.errors import KgtoolError
from study.coding.boris.events import CODER_VARIABLES, FIXATION, Event, as_modifier, as_name, event_of, event_of_look
from study.coding.coding import Coding
from study.coding.look_entries import NO_NOUN, looks_in_milliseconds

PLAYERS = 8
"""An observation lists the files of each of BORIS's media players, used or not."""
SINGLE_SELECTION = 0
MULTIPLE_SELECTION = 1
"""BORIS's numbers for the types of a set of modifiers."""
CODER = CODER_VARIABLES[0]

Coded = TypeVar("Coded")


def write_boris(codings: Sequence[Coding], verbs: Sequence[str], nouns: Sequence[str], file: Path) -> None:
    """Write a project with one observation for each coding, `verbs` as its behaviours and `nouns` as their modifiers.

    Labels that only the codings use are added. Fixations are one more behaviour, with their notes as comments. An
    observation is named after its video, with a number added where videos share a name.
    Raises `KgtoolError` if a recording is no video, or if entries overlap or have no length.
    """
    now = datetime.now().isoformat(timespec="seconds")
    stems = Counter(coding.video.stem for coding in codings)
    has_coders = any(coding.coder for coding in codings)
    observations = {}
    for number, coding in enumerate(codings, 1):
        stem = coding.video.stem
        name = stem if stems[stem] == 1 else f"{stem} {number}"
        observations[name] = _observation(coding, now, variables={CODER: coding.coder} if has_coders else {})
    subjects = dict.fromkeys(as_name(coding.subject) for coding in codings if coding.subject)
    coder = {"label": CODER, "description": "", "type": "text", "default value": "", "possible values": ""}
    project = {
        "time_format": "s",
        "project_date": now,
        "project_name": file.stem,
        "project_description": "",
        "project_format_version": "7.0",
        "subjects_conf": _numbered({"key": "", "name": name, "description": ""} for name in subjects),
        "behavioral_categories": [],
        "independent_variables": _numbered([coder] if has_coders else []),
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
        "behaviors_conf": _ethogram(codings, verbs, nouns),
        "observations": observations,
    }
    file.write_text(json.dumps(project, indent=1))


def _numbered(items: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Return a list as a project holds one."""
    return {str(index): item for index, item in enumerate(items)}


def _ethogram(codings: Sequence[Coding], verbs: Sequence[str], nouns: Sequence[str]) -> dict[str, Any]:
    """Return the behaviours. Several nouns can be chosen at once only if some entry has a second object."""
    all_verbs = dict.fromkeys([*verbs, *(verb for coding in codings for verb in coding.verbs)])
    all_nouns = dict.fromkeys([*nouns, *(noun for coding in codings for noun in coding.nouns)])
    has_other_nouns = any(entry.other_nouns for coding in codings for entry in coding.entries)
    modifiers = _modifiers(all_nouns, MULTIPLE_SELECTION if has_other_nouns else SINGLE_SELECTION)
    behaviours = [_behaviour(verb, modifiers) for verb in all_verbs]
    if any(coding.looks for coding in codings):
        labels = dict.fromkeys([*all_nouns, *(noun for coding in codings for noun in coding.nouns_looked_at), NO_NOUN])
        behaviours.append(_behaviour(FIXATION, _modifiers(labels, SINGLE_SELECTION)))
    return _numbered(behaviours)


def _modifiers(nouns: Iterable[str], selection: int) -> dict[str, Any]:
    return {"name": "object", "type": selection, "values": [as_modifier(noun) for noun in nouns if noun]}


def _behaviour(verb: str, modifiers: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "State event",
        "code": as_name(verb),
        "modifiers": _numbered([modifiers]),
        "key": "",
        "description": "",
        "color": "",
        "category": "",
        "excluded": "",
        "coding map": "",
    }


def _observation(coding: Coding, date: str, variables: dict[str, str]) -> dict[str, Any]:
    footage = open_footage(coding.video)
    if not footage.duration_s:
        raise KgtoolError(f"{coding.video}: this is a still image, and BORIS codes videos. Export csv or json.")
    path = coding.video.as_posix()
    files_by_player: dict[str, list[str]] = {str(player): [] for player in range(1, PLAYERS + 1)}
    files_by_player["1"] = [path]
    return {
        "type": "MEDIA",
        "file": files_by_player,
        "date": date,
        "description": "",
        "time offset": 0.0,
        "events": _events(coding),
        "observation time interval": [0, 0],
        "independent_variables": variables,
        "visualize_spectrogram": False,
        "visualize_waveform": False,
        "close_behaviors_between_videos": False,
        "media_info": {
            "length": {path: footage.duration_s},
            "fps": {path: len(footage.frame_times_s) / footage.duration_s},
            "hasVideo": {path: True},
            "hasAudio": {path: False},
            "offset": {"1": 0.0},
        },
    }


def _events(coding: Coding) -> list[Event]:
    segments = _starts_and_stops(coding.in_milliseconds(), event_of, coding.subject)
    fixations = _starts_and_stops(looks_in_milliseconds(coding.looks, coding.video), event_of_look, coding.subject)
    return sorted(segments + fixations, key=attrgetter("time_s"))


def _starts_and_stops(
    timed: Iterable[tuple[int, int, Coded]], starting: Callable[[Coded, float, str], Event], subject: str
) -> list[Event]:
    events: list[Event] = []
    for start_ms, end_ms, entry in timed:
        start = starting(entry, start_ms / 1000, subject)
        stop = start._replace(time_s=end_ms / 1000, comment="")
        if events and events[-1] == start._replace(comment=""):
            # BORIS cannot stop and start one behaviour at the same instant, so the earlier one stops 1 ms sooner.
            events[-1] = events[-1]._replace(time_s=(start_ms - 1) / 1000)
        events += [start, stop]
    return events
