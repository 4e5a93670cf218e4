"""A run's coding as one table, in CSV or JSON."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from kgtool_support.tables import write_csv
from reasoning import looks, timeline
from study.coding.corrections import CodedSegment
from study.outputs.further_columns import further_cells, further_names
from study.runs.codings import CodedRecording
from study.runs.ledger import Ledger

CODING_COLUMNS = ("checked", "subject", "coder", "other_nouns")
"""What a coding has beyond the run that lies under it."""
LOOK_COLUMNS = (*looks.COLUMNS, "recording_path", "gaze_x", "gaze_y", "checked", "subject", "coder")
"""Those of a CSV of fixations. `gaze_x` and `gaze_y` repeat `x` and `y`, under the headings that a manifest needs."""

Fields = dict[str, Any]
RanksByTimes = dict[tuple[float, float], deque[int]]
"""Where one recording's guesses come in their run, by their start and end. A manifest may give the same times twice."""


class TableRow(NamedTuple):
    """A segment or a fixation, with its `fields` by column, and its manifest's `further` columns.

    `position` is that of its recording in the run. `guess` is kgtool's own segment, if that has the same label.
    """

    position: int
    fields: Fields
    further: Mapping[str, str]
    guess: timeline.Segment | None = None


def segment_rows(ledger: Ledger, run_id: str, recordings: Sequence[CodedRecording]) -> list[TableRow]:
    """Return the segments of a run's recordings in the run's order, which is that of its manifest if it had one.

    A segment takes the place of the guess under it. One that has none follows the segment before it in time.
    """
    ranks: defaultdict[int, RanksByTimes] = defaultdict(lambda: defaultdict(deque))
    for rank, (position, start_s, end_s) in enumerate(ledger.segment_order(run_id)):
        ranks[position][start_s, end_s].append(rank)
    ranked: list[tuple[int, TableRow]] = []
    for recording in recordings:
        own = ranks[recording.position]
        first_rank = min((queue[0] for queue in own.values()), default=ranked[-1][0] if ranked else 0)
        rows = _table_rows(recording, recording.to_rows())
        places = _ranks(recording.segments, own, first_rank)
        for segment, row, rank in zip(recording.segments, rows, places, strict=True):
            ranked.append((rank, row._replace(guess=segment.guess) if segment.is_as_guessed else row))
    return [row for _, row in sorted(ranked, key=itemgetter(0))]


def look_rows(ledger: Ledger, run_id: str, recordings: Sequence[CodedRecording]) -> list[TableRow]:
    """Return the fixations of a run's recordings in the run's order. One that it lacks follows its recording's last."""
    ranks: defaultdict[tuple[object, ...], deque[int]] = defaultdict(deque)
    for rank, look in enumerate(ledger.looks(run_id)):
        ranks[_identity(look)].append(rank)
    ranked, rank = [], 0
    for recording in recordings:
        for coded, row in zip(recording.looks, _table_rows(recording, recording.look_rows()), strict=True):
            if queue := ranks.get(_identity(coded.look)):
                rank = queue.popleft()
            ranked.append((rank, row))
    return [row for _, row in sorted(ranked, key=itemgetter(0))]


def write_segments_csv(rows: Sequence[TableRow], paths: Mapping[int, str], file: Path) -> None:
    """Write segments as CSV. `paths` leads from the file's folder to each recording, so that it is a manifest."""
    activity = ["activity"] if any(row.fields.get("activity") for row in rows) else []
    records = [
        row.fields | {"recording_path": paths[row.position], "other_nouns": ";".join(row.fields["other_nouns"])}
        for row in rows
    ]
    _write_csv(rows, records, [*timeline.COLUMNS, *activity, "recording_path", *CODING_COLUMNS], file)


def write_looks_csv(rows: Sequence[TableRow], paths: Mapping[int, str], file: Path) -> None:
    """Write fixations as `write_segments_csv` writes segments. In a manifest, nothing starts before the first frame."""
    records = [
        fields
        | {"start_s": max(0.0, fields["start_s"]), "gaze_x": fields["x"], "gaze_y": fields["y"]}
        | {"recording_path": paths[position]}
        for position, fields, *_ in rows
    ]
    _write_csv(rows, records, LOOK_COLUMNS, file)


def write_json_table(
    run_id: str, segments: Sequence[TableRow], fixations: Sequence[TableRow] | None, file: Path, *, as_inferred: bool
) -> None:
    """Write rows as JSON, without `CODING_COLUMNS` if they are `as_inferred`, and with no key for `fixations` if None.

    A segment has its guess's configuration, or null if its label is not that guess.
    """
    configured = [row.fields | {"configuration": row.guess.best.to_dict() if row.guess else None} for row in segments]
    tables = {"segments": _with_further(segments, configured)}
    if fixations is not None:
        tables["fixations"] = _with_further(fixations, [row.fields for row in fixations])
    if as_inferred:
        for record in chain.from_iterable(tables.values()):
            for name in CODING_COLUMNS:
                record.pop(name, None)
    with file.open("w", encoding="utf-8", newline="") as text:
        json.dump({"run": run_id, **tables}, text, ensure_ascii=False)


def _table_rows(recording: CodedRecording, records: Sequence[Fields]) -> list[TableRow]:
    further = further_cells(recording.source, records)
    return [TableRow(recording.position, fields, cells) for fields, cells in zip(records, further, strict=True)]


def _write_csv(rows: Sequence[TableRow], records: Sequence[Fields], columns: Sequence[str], file: Path) -> None:
    with file.open("w", encoding="utf-8", newline="") as text:
        further = _further_names(rows, records).values()
        write_csv(_with_further(rows, records), text, [*columns, *further])


def _with_further(rows: Sequence[TableRow], records: Sequence[Fields]) -> list[Fields]:
    """Return a copy of each row's record with every further column, which is None where the row lacks it."""
    names = _further_names(rows, records)
    return [
        record | {name: row.further.get(heading) for heading, name in names.items()}
        for row, record in zip(rows, records, strict=True)
    ]


def _further_names(rows: Sequence[TableRow], records: Sequence[Fields]) -> dict[str, str]:
    return further_names([row.further for row in rows], own=set().union(*records))


def _identity(look: looks.Look) -> tuple[object, ...]:
    return look.file, look.start_s, look.end_s, look.x, look.y


def _ranks(segments: Sequence[CodedSegment], of_guesses: RanksByTimes, rank: int) -> Iterator[int]:
    """Yield each segment's place in the run, beginning with `rank` for those that come before any guess."""
    for segment in segments:
        if segment.guess and (queue := of_guesses.get((segment.guess.start_s, segment.guess.end_s))):
            rank = queue.popleft()
        yield rank
