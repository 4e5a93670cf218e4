"""The further columns of a run's manifest, such as `condition`, on the rows of an exported table."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from grounding.evidence import Span
from kgtool_support.tables import column_key
from study.runs.ledger import StoredRecording

CLASH_PREFIX = "manifest_"


def further_cells(source: StoredRecording, records: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, str]]:
    """Yield the cells for each of a recording's segments or fixations: the recording's, and those of its own row.

    That is the manifest's row with the same times and any gaze point, or else the first that holds its middle.
    """
    spans = [Span(**span) for span in source.spans or ()] if source.span_columns else []
    rows = list(zip(spans, source.span_columns, strict=True))
    exact: defaultdict[tuple[object, ...], deque[dict[str, str]]] = defaultdict(deque)
    for span, cells in rows:
        exact[span.start_s or 0, span.end_s or 0, *(span.point or (None, None))].append(cells)
    for record in records:
        start_s, end_s = record["start_s"], record["end_s"]
        if queue := exact.get((start_s, end_s, record.get("x"), record.get("y"))):
            yield source.columns | queue.popleft()
        else:
            yield source.columns | next((cells for span, cells in rows if _holds(span, (start_s + end_s) / 2)), {})


def further_names(rows: Sequence[Mapping[str, str]], own: Collection[str]) -> dict[str, str]:
    """Return the name of each heading in some rows' cells. One that is among kgtool's `own` gets `CLASH_PREFIX`.

    >>> further_names([{"condition": "dark", "Configuration": "A"}], own={"file", "configuration"})
    {'condition': 'condition', 'Configuration': 'manifest_Configuration'}
    """
    headings = dict.fromkeys(heading for cells in rows for heading in cells)
    taken = {*own, *map(column_key, headings)}
    names = {}
    for heading in headings:
        name = heading
        while column_key(heading) in own and column_key(name) in taken:
            name = CLASH_PREFIX + name
        names[heading] = name
    return names


def _holds(span: Span, time_s: float) -> bool:
    return (span.start_s or 0) <= time_s <= (math.inf if span.end_s is None else span.end_s)
