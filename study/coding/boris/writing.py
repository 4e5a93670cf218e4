"""Write codings as a BORIS project."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from grounding.video.footage import open_footage
from study.coding.boris.events import GUESS_PREFIX, NO_MODIFIER, Event
from study.coding.coding import Coding

PLAYERS = 8
"""An observation lists the files of each of BORIS's media players, used or not."""


def write_boris(codings: Sequence[Coding], verbs: Sequence[str], nouns: Sequence[str], file: Path) -> None:
    """Write a project with one observation for each coding, `verbs` as its behaviours and `nouns` as their modifiers.

    An observation is named after its video, with a number added where videos share a name. Raises `KgtoolError` if a
    video cannot be opened, or if entries overlap or have no length.
    """
    now = datetime.now().isoformat(timespec="seconds")
    stems = [coding.video.stem for coding in codings]
    observations = {}
    for number, coding in enumerate(codings, 1):
        stem = coding.video.stem
        name = stem if stems.count(stem) == 1 else f"{stem} {number}"
        observations[name] = _observation(coding, now)
    project = {
        "time_format": "s",
        "project_date": now,
        "project_name": file.stem,
        "project_description": "",
        "project_format_version": "7.0",
        "subjects_conf": {},
        "behavioral_categories": [],
        "independent_variables": {},
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
        "behaviors_conf": {str(index): _behaviour(verb, nouns) for index, verb in enumerate(verbs)},
        "observations": observations,
    }
    file.write_text(json.dumps(project, indent=1))


def _behaviour(verb: str, nouns: Sequence[str]) -> dict[str, Any]:
    return {
        "type": "State event",
        "code": verb,
        "modifiers": {"0": {"name": "object", "type": 0, "values": [noun for noun in nouns if noun]}},
        "key": "",
        "description": "",
        "color": "",
        "category": "",
        "excluded": "",
        "coding map": "",
    }


def _observation(coding: Coding, date: str) -> dict[str, Any]:
    footage = open_footage(coding.video)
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
        "independent_variables": {},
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
    events: list[Event] = []
    for start_ms, end_ms, entry in coding.in_milliseconds():
        start = Event(
            time_s=start_ms / 1000,
            subject="",
            behaviour=entry.verb,
            modifier=entry.noun or NO_MODIFIER,
            comment=GUESS_PREFIX + entry.activity,
        )
        stop = start._replace(time_s=end_ms / 1000, comment="")
        if events and events[-1] == start._replace(comment=""):
            # BORIS cannot stop and start one behaviour at the same instant, so the earlier one stops 1 ms sooner.
            events[-1] = events[-1]._replace(time_s=(start_ms - 1) / 1000)
        events += [start, stop]
    return events
