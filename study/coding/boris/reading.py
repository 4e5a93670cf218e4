"""Read codings from a BORIS project, or from a table of aggregated events that BORIS exported."""

import gzip
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from grounding.vocabulary import Pair
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table
from study.coding.boris.events import GUESS_PREFIX, NO_MODIFIER, Event
from study.coding.coding import Coding, Entry, locate_video
from study.inputs.codebook import split_activity

AGGREGATED_COLUMNS = {"observation_id", "behavior", "start_s", "stop_s"}
"""The columns by which a table of aggregated events is recognised."""


def read_boris(file: Path) -> list[Coding]:
    """Return a coding for each observation of a project, or for each video and subject of a table.

    A project may be gzipped. A point event becomes an entry of no length. Raises `KgtoolError` if the file is
    malformed, if a state event never stops, or if an observation plays several videos in a row.
    """
    if file.suffix.lower() in (".csv", ".tsv") and (table := boris_table(file)):
        return _read_aggregated_events(table)
    try:
        return _read_project(file)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError, EOFError) as error:
        raise KgtoolError(f"{file}: this is not a BORIS project ({error!r}).") from None


def boris_table(file: Path) -> Table | None:
    """Return the file as a table of aggregated events, or None if it is empty or some other table."""
    if file.stat().st_size == 0:
        return None
    return Table.find(file, AGGREGATED_COLUMNS.issubset)


def _read_project(file: Path) -> list[Coding]:
    content = file.read_bytes()
    if file.suffix == ".gz":
        content = gzip.decompress(content)
    project = json.loads(content)
    point_behaviours = {
        behaviour["code"]
        for behaviour in project["behaviors_conf"].values()
        if "state" not in behaviour["type"].lower()
    }
    return [
        _read_observation(file, name, observation, point_behaviours)
        for name, observation in project["observations"].items()
    ]


def _read_observation(file: Path, name: str, observation: dict[str, Any], point_behaviours: set[str]) -> Coding:
    media = observation["file"]
    videos = media["1"] if isinstance(media, dict) else media[:1]  # Old projects list one file for each player.
    if len(videos) > 1:
        raise KgtoolError(f"{file}: observation {name!r} plays {len(videos)} videos in a row. Join them, or split it.")

    events = _events(observation)
    entries, unstopped = _pair_events(events, point_behaviours)
    if unstopped:
        event = unstopped[0]
        raise KgtoolError(
            f"{file}: in observation {name!r}, {event.behaviour!r} starts at {event.time_s:g} s and never stops. "
            "Close it in BORIS."
        )
    subjects = {event.subject for event in events}
    return Coding(
        video=locate_video(videos[0] if videos else f"{name}.mp4", file),
        entries=tuple(sorted(entries)),
        subject=subjects.pop() if len(subjects) == 1 else "",
    )


def _events(observation: dict[str, Any]) -> list[Event]:
    """Return an observation's events in order, with their times counted from the start of the video."""
    offset_s = float(observation.get("time offset") or 0)
    stored = sorted(observation["events"], key=lambda event: float(event[0]))
    return [
        Event(round(float(time) - offset_s, 6), subject, behaviour, modifier, comment)
        for time, subject, behaviour, modifier, comment, *_ in stored
    ]


def _pair_events(events: list[Event], point_behaviours: set[str]) -> tuple[list[Entry], list[Event]]:
    """Return the entries that the events make, and the events that start a state which never stops."""
    entries = []
    started: dict[tuple[str, str, str], Event] = {}
    for event in events:
        state = (event.subject, event.behaviour, event.modifier)
        if event.behaviour in point_behaviours:
            entries.append(_entry(start=event, stop=event))
        elif state in started:
            entries.append(_entry(start=started.pop(state), stop=event))
        else:
            started[state] = event
    return entries, list(started.values())


def _entry(start: Event, stop: Event) -> Entry:
    verb, noun = _verb_and_noun(stop.behaviour, stop.modifier)
    is_guess = start.comment == GUESS_PREFIX + f"{verb} {noun}".strip()
    return Entry(start.time_s, stop.time_s, verb, noun, is_guess=is_guess)


def _read_aggregated_events(table: Table) -> list[Coding]:
    modifier_column = next((name for name in table.columns if name.startswith("modifier")), "modifier")
    media_column = "media_file_name" if "media_file_name" in table.columns else "media_file"
    rows = table.rows("observation_id", media_column, "subject", "behavior", modifier_column, "start_s", "stop_s")

    entries_by_video_and_subject: dict[tuple[Path, str], list[Entry]] = defaultdict(list)
    for line, (observation, media, subject, behaviour, modifier, start, stop) in rows:
        start_s = table.number(line, "Start (s)", start)
        end_s = max(start_s, table.number(line, "Stop (s)", stop))
        verb, noun = _verb_and_noun(behaviour, modifier)
        video = locate_video(media or f"{observation}.mp4", table.path)
        subject = subject.replace("No focal subject", "")
        entries_by_video_and_subject[video, subject].append(Entry(start_s, end_s, verb, noun))
    return [
        Coding(video, tuple(sorted(entries)), subject)
        for (video, subject), entries in entries_by_video_and_subject.items()
    ]


def _verb_and_noun(behaviour: str, modifiers: str) -> Pair:
    """Return the behaviour and its first modifier. A behaviour that takes no modifiers is read as a whole activity."""
    noun = modifiers.split("|")[0]
    if noun == NO_MODIFIER:
        return behaviour, ""
    if noun:
        return behaviour, noun
    return split_activity(behaviour)
