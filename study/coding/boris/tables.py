"""The observations in BORIS's tables: aggregated events, with a row for a bout, and tabular events, with two."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import notices
from kgtool_support.tables import Table, column_key, parse_number, sheet_names, split_line
from study.coding.boris.events import CODER_VARIABLES, Bout, Event, ObservationError, pair_events
from study.coding.boris.observation import END_MARGIN_S, Media, Observation, measured_length_s
from study.coding.videos import is_audio

COLUMNS = {
    "observation": ("observation_id",),
    "source": ("source",),
    "media": ("media_file_name", "media_file_path", "media_file"),
    "lengths": ("media_duration_s",),
    "total_length": ("total_length", "total_media_length"),
    "offset": ("time_offset_s",),
    "coder": CODER_VARIABLES,
    "subject": ("subject",),
    "behaviour": ("behavior", "behaviour"),
    "kind": ("behavior_type", "behaviour_type", "status"),
    "start": ("start_s", "time", "time_s"),
    "stop": ("stop_s",),
    "comment": ("comment_start", "comment"),
}
"""What is read, with the keys of the headings that BORIS's versions give it. The first that a table has is used."""
MODIFIER_COLUMN = re.compile(r"modifiers?(_\d+)?")
KINDS = ("STATE", "POINT", "START", "STOP")
PLACEHOLDERS = ("", "NA", "Not found", "LIVE")
"""What BORIS writes where it has no value, and so what is never the name of a video."""
SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)
PLAYER = re.compile(r"(?:^|\|)\s*player #(\d+):\s*")
"""What comes before each player's files in the column `Source`."""


class _Row(NamedTuple):
    """A row's event and its stop, with its cells by the names in `COLUMNS`."""

    line: int
    event: Event
    stop_s: float
    cells: dict[str, str]


def event_tables(file: Path) -> list[Table]:
    """Return the tables of events in a file. A workbook can have one on each sheet."""
    return [table for sheet in sheet_names(file) if (table := _table_on(file, sheet))]


def table_observations(table: Table) -> list[tuple[str, Callable[[], Observation]]]:
    """Return the name of each observation in a table, with a function that reads it or raises `ObservationError`.

    A row that is no event, such as a total, or that has no time, is left out with a warning. Raises `KgtoolError` if
    the table is malformed.
    """
    columns = {name: _column(table.columns, name) for name in COLUMNS}
    modifier_columns = [column for column in table.columns if MODIFIER_COLUMN.fullmatch(column)]
    defaults = _stated_above(table)
    groups = defaultdict(list)
    for line, cells in table.rows(*columns.values(), *modifier_columns):
        named = {name: cell or defaults.get(name, "") for name, cell in zip(columns, cells, strict=False)}
        modifiers = "|".join("" if cell == "NA" else cell for cell in cells[len(columns) :]).rstrip("|")
        if row := _parse_row(table, line, named, modifiers):
            # Tables that were joined may each use one id, for their own video or coder.
            groups[named["observation"] or table.path.stem, named["source"], named["coder"]].append(row)
    return [(name, partial(_read, table, name, rows)) for (name, *_), rows in groups.items()]


def _table_on(file: Path, sheet: str | None) -> Table | None:
    key = column_key(sheet or "")
    return Table.find(file, _is_header, spaces=False, sheet=key, accept=lambda table: table.sheet == sheet)


def _is_header(columns: Sequence[str]) -> bool:
    return all(_column(columns, name) in columns for name in ("behaviour", "start")) and any(
        _column(columns, name) in columns for name in ("stop", "kind")
    )


def _column(columns: Sequence[str], name: str) -> str:
    """Return the key of the column that holds `name`, or a key that the table lacks."""
    return next((key for key in COLUMNS[name] if key in columns), COLUMNS[name][0])


def _stated_above(table: Table) -> dict[str, str]:
    """Return what the lines above the header say of every row. Before version 8, tabular events had such lines."""
    names = {key: name for name in ("observation", "offset", "coder") for key in COLUMNS[name]}
    stated = {}
    players = defaultdict(list)
    for line in table.preamble[:-1]:
        heading, value, *_ = (*split_line(line, table.separator), "", "")
        key = column_key(heading)
        if key in names:
            stated[names[key]] = value
        elif re.fullmatch(r"player_\d+", key):
            players[key.removeprefix("player_")].append(value)
    return stated | {"source": "|".join(f"player #{player}:{';'.join(paths)}" for player, paths in players.items())}


def _parse_row(table: Table, line: int, cells: dict[str, str], modifiers: str) -> _Row | None:
    """Return a row, or warn and return None if it is no event."""
    kind = cells["kind"] = cells["kind"].upper()
    is_summary = kind not in KINDS and any(SUMMARY.fullmatch(cells[name]) for name in cells.keys() - {"comment"})
    is_header = column_key(cells["behaviour"]) in COLUMNS["behaviour"]  # Tables were joined end to end.
    is_aggregated = "stop_s" in table.columns
    if not cells["behaviour"] or is_summary or is_header or not (is_aggregated or kind in KINDS):
        cause = "it is not an event"
    else:
        start_s = table.seconds(line, "the time", cells["start"])
        stop_s = table.seconds(line, "the stop", cells["stop"]) if is_aggregated and kind != "POINT" else start_s
        if start_s <= stop_s:
            event = Event(start_s, cells["subject"], cells["behaviour"], modifiers, cells["comment"])
            return _Row(line, event, stop_s, cells)
        cause = "it stops before it starts" if stop_s < start_s else "a time is missing"
    notices.warning("%s", table.error(line, f"{cause}, so it is left out."))
    return None


def _read(table: Table, name: str, rows: Sequence[_Row]) -> Observation:
    playlist = _playlist(table, name, rows)
    if "stop_s" in table.columns:
        bouts = [Bout(row.event, row.stop_s) for row in rows]
    else:
        _check_starts(rows)
        bouts = pair_events((row.event, row.cells["kind"] != "POINT") for row in rows)
    return Observation(name, playlist, bouts, _offset_s(table, rows), rows[0].cells["coder"])


def _offset_s(table: Table, rows: Sequence[_Row]) -> float:
    """Return the time offset that an observation's rows state, or 0 if none does."""
    stated = (table.seconds(row.line, "the time offset", row.cells["offset"]) for row in rows)
    offsets_s = {offset_s for offset_s in stated if not math.isnan(offset_s)}
    if len(offsets_s) > 1:
        raise ObservationError("its rows state different time offsets. Export it again.")
    return next(iter(offsets_s), 0.0)


def _check_starts(rows: Sequence[_Row]) -> None:
    """Raise `ObservationError` if a state stops more often than it has started, as in an export of an interval."""
    running: dict[str, int] = defaultdict(int)
    for row in sorted(rows, key=lambda row: (row.event.time_s, row.cells["kind"])):
        running[row.event.state] += {"START": 1, "STOP": -1}.get(row.cells["kind"], 0)
        if running[row.event.state] < 0:
            cause = f"{row.event.behaviour!r} stops at {row.event.time_s:g} s and never started."
            raise ObservationError(f"{cause} Give its START row the same labels, or export the whole observation.")


def _playlist(table: Table, name: str, rows: Sequence[_Row]) -> list[Media]:
    """Return the files of the first player. A table that has no column for them is of a video named as it is."""
    cells = rows[0].cells
    source = next(filter(PLAYER.match, (cells["source"], cells["media"])), None)
    if source:
        return _stated_playlist(source, cells["lengths"])
    if _column(table.columns, "media") in table.columns:
        return _inferred_playlist(table, rows)
    return [] if cells["source"] else [Media(f"{name}.mp4")]


def _stated_playlist(source: str, lengths: str) -> list[Media]:
    """Read cells such as `player #1:a.mp4;b.mp4|player #2:c.mp4` and `8.000;8.000|16.000`."""
    first, *others = (files.split(";") for files in PLAYER.split(source)[2::2])
    if all(map(is_audio, first)) and not all(is_audio(path) for paths in others for path in paths):
        raise ObservationError("its video is in a later player, whose offset a table lacks. Import the project.")
    lengths_s = [parse_number(length) or math.nan for length in lengths.split("|")[0].split(";")]
    if len(lengths_s) != len(first):
        lengths_s = [math.nan] * len(first)
    return [Media(path.strip(), length_s) for path, length_s in zip(first, lengths_s, strict=True)]


def _inferred_playlist(table: Table, rows: Sequence[_Row]) -> list[Media]:
    """Return the videos that the rows name, in order of time. Older tables do not list the player's files.

    A video with no event is named in no row. Raises `ObservationError` if the total length shows that one is missing,
    and an event lies past the end of the others.
    """
    in_order = sorted(rows, key=lambda row: row.event.time_s)
    paths = dict.fromkeys(row.cells["media"] for row in in_order if row.cells["media"] not in PLACEHOLDERS)
    total_s = parse_number(rows[0].cells["total_length"]) or math.nan
    if math.isnan(total_s):
        return [Media(path) for path in paths]
    playlist = [Media(path, measured_length_s(path, table.path)) for path in paths]
    ends_s = dict(zip(paths, accumulate(media.length_s + END_MARGIN_S for media in playlist), strict=True))
    is_short = any(total_s > end_s for end_s in list(ends_s.values())[-1:])
    if is_short and any(row.event.time_s > ends_s.get(row.cells["media"], math.inf) for row in rows):
        raise ObservationError("it plays videos that the table does not name. Import the project.")
    return playlist
