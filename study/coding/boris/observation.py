"""An observation, as both projects and tables are read into, and its codings: one for each video and subject."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grounding.video.footage import open_footage
from kgtool_support.errors import KgtoolError, notices
from study.coding.boris.events import (
    FIXATION,
    NO_MODIFIER,
    NO_SUBJECT,
    Bout,
    ObservationError,
    as_label,
    entry_of,
    look_of,
)
from study.coding.coding import Coding, Entry
from study.coding.look_entries import LookEntry
from study.coding.videos import locate_video

DECIMALS = 6
"""Enough for BORIS's milliseconds, and few enough to lose the error of subtracting a date in seconds."""
END_MARGIN_S = 1.0
"""How far outside its videos an observation's event may lie, since players and containers differ on the length."""
MAX_LENGTH_S = 365 * 86400.0
"""Stands for the length of a video that is not known. A later time is a date."""


class Media(NamedTuple):
    """A file in a player's list. `date_s` is its creation time, if BORIS added that to the events' times."""

    stated_path: str
    length_s: float = math.nan
    date_s: float = 0.0


@dataclass(frozen=True)
class Observation:
    """The bouts that a coder saw in a playlist. Their clock reads `offset_s` at its start, and runs on through it."""

    name: str
    playlist: Sequence[Media]
    bouts: Sequence[Bout]
    offset_s: float = 0.0
    coder: str = ""


class _Placement(NamedTuple):
    """A video with its start and end on the observation's clock."""

    video: Path
    stated_path: str
    start_s: float
    end_s: float


def codings_of(observation: Observation, file: Path) -> list[Coding]:
    """Return a coding for each video and subject of an observation that is kept in `file`.

    A point event becomes an entry of no length, and a bout that runs on into the next video is split. A bout that
    lies in no video is left out with a warning. Raises `ObservationError` if there is no video, if the start of one
    cannot be told, or if no bout lies in any.
    """
    placements = list(_placements(observation, file))
    subjects = dict.fromkeys(map(_subject, observation.bouts)) or {"": None}
    entries: dict[tuple[Path, str], list[Entry]] = {(video, name): [] for video, *_ in placements for name in subjects}
    looks: dict[tuple[Path, str], list[LookEntry]] = {key: [] for key in entries}
    outside = []
    for bout in observation.bouts:
        pieces = _pieces(bout, placements)
        for video, start_s, end_s in pieces:
            if bout.start.behaviour == FIXATION:
                looks[video, _subject(bout)].append(look_of(bout.start, start_s, end_s))
            else:
                entries[video, _subject(bout)].append(entry_of(bout.start, start_s, end_s))
        if not pieces:
            outside.append(bout.start.time_s)
    _report_losses(observation, file, outside)

    stated_paths = {placement.video: placement.stated_path for placement in placements}
    return [
        Coding(
            video,
            tuple(sorted(found)),
            subject,
            observation.coder,
            observation=observation.name,
            file=file,
            stated_path=stated_paths[video],
            looks=tuple(sorted(looks[video, subject])),
        )
        for (video, subject), found in entries.items()
    ]


def measured_length_s(stated_path: str, file: Path) -> float:
    """Return the length of a video that `file` names, or NaN if it is missing or cannot be opened."""
    try:
        return open_footage(locate_video([stated_path], file)).duration_s
    except KgtoolError:
        return math.nan


def _placements(observation: Observation, file: Path) -> Iterator[_Placement]:
    if not observation.playlist:
        raise ObservationError("it has no video, as it was made live or from pictures.")
    elapsed_s = observation.offset_s
    for number, (stated_path, length_s, date_s) in enumerate(observation.playlist, 1):
        if not length_s > 0:
            is_last = number == len(observation.playlist)
            length_s = MAX_LENGTH_S if is_last else measured_length_s(stated_path, file)
        if math.isnan(length_s):
            raise ObservationError(f"the length of {stated_path} is needed. Put that video beside this file.")
        start_s = elapsed_s + date_s
        video = locate_video([stated_path], file)
        yield _Placement(video, stated_path, round(start_s, DECIMALS), round(start_s + length_s, DECIMALS))
        elapsed_s += length_s


def _pieces(bout: Bout, placements: Sequence[_Placement]) -> list[tuple[Path, float, float]]:
    """Return the videos that a bout lies in, each with the start and end of the part that it shows."""
    start_s, stop_s = bout.start.time_s, bout.stop_s
    touched = [
        placement
        for placement in placements
        if placement.start_s <= start_s < placement.end_s or start_s < placement.start_s < stop_s
    ]
    if not touched:
        touched = [placement for placement in placements if 0 <= start_s - placement.end_s <= END_MARGIN_S][-1:]
    pieces = []
    for placement in touched:
        margin_s = END_MARGIN_S if placement is placements[-1] else 0.0
        end_s = stop_s if stop_s <= placement.end_s + margin_s else max(start_s, placement.end_s)
        times_s = (max(0.0, start_s - placement.start_s), end_s - placement.start_s)
        pieces.append((placement.video, round(times_s[0], DECIMALS), round(times_s[1], DECIMALS)))
    return pieces


def _report_losses(observation: Observation, file: Path, outside_s: Sequence[float]) -> None:
    """Say what the codings do not hold, given the times of the bouts that lie in no video."""
    if outside_s and len(outside_s) == len(observation.bouts):
        is_dated = outside_s[0] > MAX_LENGTH_S
        remedy = "Its times are dates: import the project." if is_dated else "Check its time offset in BORIS."
        raise ObservationError(f"none of its events lies within its videos. {remedy}")
    place = f"{file}, observation {observation.name!r}"
    if outside_s:
        message = "%s: %d events lie outside its videos, and are left out. The first is at %g s."
        notices.warning(message, place, len(outside_s), min(outside_s))
    later_sets = {values.strip() for bout in observation.bouts for values in bout.start.modifiers.split("|")[1:]}
    if later_sets - {"", NO_MODIFIER}:
        notices.warning("%s: only the first set of modifiers is read as nouns, and the others are left out.", place)


def _subject(bout: Bout) -> str:
    return "" if bout.start.subject == NO_SUBJECT else as_label(bout.start.subject)
