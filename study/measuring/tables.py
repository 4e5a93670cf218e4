"""The tidy tables: each window's measures, beside what is known of its recording."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from kgtool_support.tables import write_csv
from study.measuring.actions import MAX_LEAD_S, ActionTotal, Lead, action_totals, activities_of, leads
from study.measuring.looks import Dwell, Transition, dwells, transitions
from study.measuring.observations import Observation, Observations
from study.measuring.windows import Window
from study.runs.ledger import Ledger
from study.runs.ledger.records import Track

if TYPE_CHECKING:
    import polars as pl

TableName = Literal["looks", "transitions", "actions", "eye-hand"]
TRACKS_NEEDED: dict[TableName, tuple[Track, ...]] = {
    "looks": ("looks",),
    "transitions": ("looks",),
    "actions": ("actions",),
    "eye-hand": ("looks", "actions"),
}
WINDOW_COLUMNS = ("window_start_s", "window_end_s")
HEADINGS = {"from_noun": "from", "to_noun": "to", "transitions": "count", "actions": "count"}
"""The columns whose names no field of a named tuple can have."""
DECIMALS = 6
"""Finer than any tracker's clock, and coarse enough to hide the error of adding floats."""


@dataclass(frozen=True)
class Measures:
    """A tidy table. Every row has all of `columns`, and None is a missing value."""

    columns: tuple[str, ...]
    rows: list[dict[str, Any]]

    def to_frame(self) -> pl.DataFrame:
        """Return a polars data frame. Call its `to_pandas()` for pandas."""
        import polars as pl

        return pl.DataFrame(self.rows, schema=list(self.columns), infer_schema_length=None)

    def write_csv(self, file: StrPath) -> None:
        """Write it in UTF-8, with empty cells for missing values."""
        with Path(file).open("w", encoding="utf-8", newline="") as text:
            write_csv(self.rows, text, self.columns)


def measures(
    ledger: Ledger,
    run: str = "last",
    table: TableName = "looks",
    *,
    manifest: StrPath | None = None,
    coder: str | None = None,
    guesses: bool = False,
    max_lead_s: float = MAX_LEAD_S,
) -> Measures:
    """Return a table of a run's coding. `Observations.read` says what is measured, and docs/measures.md how.

    `max_lead_s` is how long before an action a look at its object may lie, in the `eye-hand` table.
    """
    if table not in TRACKS_NEEDED:
        raise KgtoolError(f"There is no table {table!r}. The tables are: {', '.join(TRACKS_NEEDED)}.")
    observations = Observations.read(
        ledger, run, needed=TRACKS_NEEDED[table], optional=(), manifest=manifest, coder=coder, guesses=guesses
    )
    return tabulate(observations, table, max_lead_s=max_lead_s)


def tabulate(observations: Observations, table: TableName, *, max_lead_s: float = MAX_LEAD_S) -> Measures:
    """Return a table of observations that were read with its `TRACKS_NEEDED`."""
    if not max_lead_s >= 0:
        raise KgtoolError(f"The longest lead is {max_lead_s} s. Give 0 or more.")
    nouns = observations.nouns
    if table == "looks":
        return _table(observations, Dwell._fields, lambda one, window: dwells(one.fixations, window, nouns))
    if table == "transitions":
        return _table(observations, Transition._fields, lambda one, window: transitions(one.fixations, window, nouns))
    activities = activities_of(action for one in observations.recordings for action in one.actions.all)
    if table == "actions":
        return _table(
            observations, ActionTotal._fields, lambda one, window: action_totals(one.actions, window, activities)
        )
    if unseen := sorted({noun for _, noun in activities if noun} - set(nouns)):
        message = "No fixation could be on %d of the actions' objects, such as %r. Give both the same --nouns."
        notices.warning(message, len(unseen), unseen[0])
    return _table(observations, Lead._fields, lambda one, window: leads(one.actions, one.fixations, window, max_lead_s))


def _table(
    observations: Observations,
    fields: Sequence[str],
    measure: Callable[[Observation, Window], Iterable[tuple[Any, ...]]],
) -> Measures:
    """Return what `measure` gives for each window, after the columns that say whose window it is."""
    windows = list(observations.windows())
    measured = [HEADINGS.get(name, name) for name in fields]
    times = () if all(window.is_whole for _, window in windows) else WINDOW_COLUMNS
    carried = {
        heading: f"manifest_{heading}" if heading in (*WINDOW_COLUMNS, *measured) else heading
        for _, window in windows
        for heading in window.columns
    }
    rows = []
    for recording, window in windows:
        whose: dict[str, Any] = {"file": recording.file, "subject": window.subject or recording.subject or None}
        whose |= {name: window.columns.get(heading) for heading, name in carried.items()}
        whose |= (
            dict.fromkeys(times) if window.is_whole else dict(zip(times, (window.start_s, window.end_s), strict=True))
        )
        rows += [
            whose | dict(zip(measured, map(_rounded, values), strict=True)) for values in measure(recording, window)
        ]
    return Measures(("file", "subject", *carried.values(), *times, *measured), rows)


def _rounded(value: Any) -> Any:
    return round(value, DECIMALS) if isinstance(value, float) else value
