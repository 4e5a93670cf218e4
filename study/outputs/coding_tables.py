"""A run's coding as one table, in CSV or JSON."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from kgtool_support.tables import write_csv
from reasoning.timeline import COLUMNS
from study.coding.corrections import CodedSegment
from study.runs.codings import CodedRecording
from study.runs.ledger import Ledger

CODING_COLUMNS = ("checked", "subject", "coder", "other_nouns")
"""What a coding has beyond the run that lies under it."""

RanksByTimes = dict[tuple[float, float], deque[int]]
"""Where one recording's guesses come in their run, by their start and end. A manifest may give the same times twice."""


class TableRow(NamedTuple):
    """A segment, with the position of its recording in the run, and its `fields` by column."""

    position: int
    segment: CodedSegment
    fields: dict[str, Any]


def table_rows(ledger: Ledger, run_id: str, recordings: Sequence[CodedRecording]) -> list[TableRow]:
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
        rows = zip(recording.segments, recording.to_rows(), _ranks(recording.segments, own, first_rank), strict=True)
        ranked += [(rank, TableRow(recording.position, segment, fields)) for segment, fields, rank in rows]
    return [row for _, row in sorted(ranked, key=itemgetter(0))]


def write_csv_table(rows: Sequence[TableRow], paths: Mapping[int, str], file: Path) -> None:
    """Write rows as CSV. `paths` leads from the file's folder to each recording, so that it serves as a manifest."""
    activity = ["activity"] if any(row.fields.get("activity") for row in rows) else []
    records = (
        row.fields | {"recording_path": paths[row.position], "other_nouns": ";".join(row.fields["other_nouns"])}
        for row in rows
    )
    with file.open("w", encoding="utf-8", newline="") as text:
        write_csv(records, text, [*COLUMNS, *activity, "recording_path", *CODING_COLUMNS])


def write_json_table(run_id: str, rows: Sequence[TableRow], file: Path, *, as_inferred: bool) -> None:
    """Write rows as JSON, without `CODING_COLUMNS` if they are `as_inferred`.

    A segment has its guess's configuration, or null if its label is not that guess.
    """
    left_out = CODING_COLUMNS if as_inferred else ()
    segments = []
    for _, segment, fields in rows:
        configuration = segment.guess.best.to_dict() if segment.guess and segment.is_as_guessed else None
        kept = {name: value for name, value in fields.items() if name not in left_out}
        segments.append(kept | {"configuration": configuration})
    with file.open("w", encoding="utf-8", newline="") as text:
        json.dump({"run": run_id, "segments": segments}, text, ensure_ascii=False)


def _ranks(segments: Sequence[CodedSegment], of_guesses: RanksByTimes, rank: int) -> Iterator[int]:
    """Yield each segment's place in the run, beginning with `rank` for those that come before any guess."""
    for segment in segments:
        if segment.guess and (queue := of_guesses.get((segment.guess.start_s, segment.guess.end_s))):
            rank = queue.popleft()
        yield rank
