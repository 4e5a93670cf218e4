"""The observations of a BORIS project, of any version."""

import gzip
import json
import math
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from kgtool_support.errors import KgtoolError
from kgtool_support.tables import column_key
from study.coding.boris.events import CODER_VARIABLES, Event, ObservationError, pair_events
from study.coding.boris.observation import Media, Observation
from study.coding.videos import is_audio

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What reading JSON of the wrong shape raises."""
Json = dict[str, Any]


def project_observations(file: Path) -> list[tuple[str, Callable[[], Observation]]]:
    """Return the name of each observation in a project, with a function that reads it or raises `ObservationError`.

    Raises `KgtoolError` if the file is damaged, or is no project.
    """
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as content:
            project = json.load(content)
        behaviours = project["behaviors_conf"].values()
        states = {behaviour["code"] for behaviour in behaviours if "state" in behaviour["type"].lower()}
        return [(name, partial(_read, name, stored, states)) for name, stored in project["observations"].items()]
    except (*MALFORMED, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise KgtoolError(f"{file}: this is not a BORIS project, or it is damaged ({error}). Copy it again.") from None


def _read(name: str, stored: Json, states: set[str]) -> Observation:
    try:
        player, paths = _player(stored)
        if not paths:
            return Observation(name, playlist=[], bouts=[])
        info = stored.get("media_info", {})
        # BORIS plays the other players in step with the first, and so applies only their offsets.
        player_offset_s = 0.0 if player == "1" else _seconds(info.get("offset", {}).get(player, 0))
        events = [_event(*fields) for fields in stored["events"]]
        return Observation(
            name,
            playlist=[_media(path, stored) for path in paths],
            bouts=pair_events((event, event.behaviour in states) for event in events),
            offset_s=_seconds(stored.get("time offset") or 0) + player_offset_s,
            coder=_coder(stored),
        )
    except MALFORMED as error:
        raise ObservationError(f"it is damaged ({error!r}).") from None


def _player(stored: Json) -> tuple[str, list[str]]:
    """Return the number and the files of the first player that shows video, or else of the first that plays."""
    if stored.get("type") in ("LIVE", "IMAGES"):
        return "1", []
    files = stored["file"]
    if isinstance(files, list):  # The oldest projects list one file for each player.
        files = {str(number): [path] for number, path in enumerate(files, 1)}
    players = [(player, paths) for player, paths in sorted(files.items()) if paths]
    showing = [(player, paths) for player, paths in players if not all(map(is_audio, paths))]
    return next(iter(showing or players), ("1", []))


def _media(path: str, stored: Json) -> Media:
    info = stored.get("media_info", {})
    length_s = float(info.get("length", {}).get(path, math.nan))
    date_s = _seconds(info["media_creation_time"][path]) if stored.get("media_creation_date_as_offset") else 0.0
    return Media(path.strip(), length_s, date_s)


def _event(time: Any, subject: str, behaviour: str, modifiers: str = "", comment: str = "", *_: Any) -> Event:
    if not behaviour.strip():
        raise ValueError("an event has no behaviour")
    return Event(_seconds(time), subject.strip(), behaviour, modifiers.strip(), comment.strip())


def _coder(stored: Json) -> str:
    variables = {column_key(name): value for name, value in stored.get("independent_variables", {}).items()}
    return next((str(variables[name]).strip() for name in CODER_VARIABLES if variables.get(name)), "")


def _seconds(value: Any) -> float:
    seconds = float(value)
    if not math.isfinite(seconds):
        raise ValueError(f"a time is {value}")
    return seconds
