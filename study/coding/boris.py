"""BORIS projects, and its tables of aggregated events. A behaviour is a verb, and its first modifier the noun."""

import gzip
import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from grounding.video.footage import open_footage
from kgtool_support.errors import KgtoolError
from kgtool_support.tables import Table
from study.coding.coding import Coding, Entry, located
from study.inputs.codebook import split_activity

PLAYERS = [str(number) for number in range(1, 9)]
GUESS = "kgtool guess: "
"""Starts the comment of each event that kgtool wrote, so that an import can tell what a person changed."""


def write_boris(codings: Sequence[Coding], verbs: Sequence[str], nouns: Sequence[str], file: Path) -> None:
    now, modifiers = (
        datetime.now().isoformat(timespec="seconds"),
        {"0": {"name": "object", "type": 0, "values": list(filter(None, nouns))}},
    )
    blank = {"key": "", "description": "", "color": "", "category": "", "excluded": "", "coding map": ""}
    names = [coding.video.stem for coding in codings]
    project = {
        "time_format": "s", "project_date": now, "project_name": file.stem, "project_description": "",
        "project_format_version": "7.0",
        "subjects_conf": {}, "behavioral_categories": [], "independent_variables": {}, "coding_map": {},
        "behaviors_coding_map": [], "converters": {},
        "behaviors_conf": {
            str(place): {"type": "State event", "code": verb, "modifiers": modifiers, **blank}
            for place, verb in enumerate(verbs)
        },
        "observations": {
            name if names.count(name) == 1 else f"{name} {place}": _observation(coding, now)
            for place, (name, coding) in enumerate(zip(names, codings, strict=True), 1)
        },
    }  # fmt: skip
    file.write_text(json.dumps(project, indent=1))


def _observation(coding: Coding, now: str) -> dict[str, Any]:
    footage, path, events = open_footage(coding.video), coding.video.as_posix(), list[list[Any]]()
    for start, end, entry in coding.in_milliseconds():
        if events and events[-1][:4] == [start / 1000, "", entry.verb, entry.noun or "None"]:
            events[-1][0] = (start - 1) / 1000  # BORIS cannot stop and start one behaviour at the same instant.
        events += [
            [time / 1000, "", entry.verb, entry.noun or "None", note]
            for time, note in ((start, GUESS + entry.activity), (end, ""))
        ]
    media = {
        "length": footage.duration_s,
        "fps": len(footage.frame_times_s) / footage.duration_s,
        "hasVideo": True,
        "hasAudio": False,
    }
    return {
        "type": "MEDIA", "file": {player: [path] * (player == "1") for player in PLAYERS},
        "date": now, "description": "",
        "time offset": 0.0, "events": events, "observation time interval": [0, 0], "independent_variables": {},
        "visualize_spectrogram": False, "visualize_waveform": False, "close_behaviors_between_videos": False,
        "media_info": {name: {path: value} for name, value in media.items()} | {"offset": {"1": 0.0}},
    }  # fmt: skip


def read_boris(file: Path) -> list[Coding]:
    if file.suffix.lower() in (".csv", ".tsv") and (table := boris_table(file)):
        return _aggregated(table)
    try:
        project = json.loads((gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()))
        points = {
            behaviour["code"]
            for behaviour in project["behaviors_conf"].values()
            if "state" not in behaviour["type"].lower()
        }
        return [_coding(file, name, observation, points) for name, observation in project["observations"].items()]
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError, EOFError) as error:
        raise KgtoolError(f"{file}: this is not a BORIS project ({error!r}).") from None


def _coding(file: Path, name: str, observation: dict[str, Any], points: set[str]) -> Coding:
    videos = observation["file"]["1"] if isinstance(observation["file"], dict) else observation["file"][:1]
    if len(videos) > 1:
        raise KgtoolError(f"{file}: observation {name!r} plays {len(videos)} videos in a row. Join them, or split it.")
    offset, running, entries = float(observation.get("time offset") or 0), dict[tuple, tuple](), []
    for time, subject, code, modifier, comment, *_ in sorted(observation["events"], key=lambda event: float(event[0])):
        key, time = (subject, code, modifier), round(float(time) - offset, 6)
        if code in points or key in running:
            start, comment = running.pop(key, (time, comment))
            entry = Entry(start, time, *_pair(code, modifier))
            entries.append(Entry(start, time, entry.verb, entry.noun, comment == GUESS + entry.activity))
        else:
            running[key] = time, comment
    for (_, code, _), (time, _) in running.items():
        raise KgtoolError(
            f"{file}: in observation {name!r}, {code!r} starts at {time:g} s and never stops. Close it in BORIS."
        )
    subjects = {event[1] for event in observation["events"]}
    return Coding(
        located(videos[0] if videos else f"{name}.mp4", file),
        tuple(sorted(entries)),
        subjects.pop() if len(subjects) == 1 else "",
    )


def boris_table(file: Path) -> Table | None:
    """None if the file is not a table of aggregated events."""
    columns = {"observation_id", "behavior", "start_s", "stop_s"}
    return Table.find(file, lambda found: columns <= set(found)) if file.stat().st_size else None


def _aggregated(table: Table) -> list[Coding]:
    file = table.path
    modifier = next((name for name in table.columns if name.startswith("modifier")), "modifier")
    media = next((name for name in ("media_file_name", "media_file") if name in table.columns), "media_file")
    entries: dict[tuple[Path, str], list[Entry]] = {}
    for line, (name, video, subject, code, noun, start, stop) in table.rows(
        "observation_id", media, "subject", "behavior", modifier, "start_s", "stop_s"
    ):
        start_s = table.number(line, "Start (s)", start)
        entry = Entry(start_s, max(start_s, table.number(line, "Stop (s)", stop)), *_pair(code, noun))
        entries.setdefault((located(video or f"{name}.mp4", file), subject.replace("No focal subject", "")), []).append(
            entry
        )
    return [Coding(video, tuple(sorted(own)), subject) for (video, subject), own in entries.items()]


def _pair(code: str, modifier: str) -> tuple[str, str]:
    noun = modifier.split("|")[0]
    return (code, "") if noun == "None" else (code, noun) if noun else split_activity(code)
