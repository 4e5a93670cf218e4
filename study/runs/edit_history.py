"""Who has corrected what, and when."""

from dataclasses import dataclass

from study.coding.corrections.history import Step
from study.runs.codings import check_coder
from study.runs.ledger import Ledger
from study.runs.ledger.records import Track


@dataclass(frozen=True)
class LoggedEdit:
    """An edit in the log. `time` is in ISO 8601, in UTC, and `name` says what was done, undone or redone."""

    time: str
    coder: str
    file: str
    step: Step
    name: str


def edit_history(ledger: Ledger, run: str | None = None, *, coder: str | None = None) -> list[LoggedEdit]:
    """Return the edits to a run's recordings or to all, by `coder` or by anyone, oldest first.

    Raises `KgtoolError` if there is no such run or coder.
    """
    check_coder(ledger, coder)
    sources = ledger.edits.sources()
    if run is not None:
        sources = {source.sha256 or "": source for source, _ in ledger.sources(ledger.run(run).id).values()}
    return [
        LoggedEdit(created, name, sources[sha256].name, edit.step, edit.name)
        for created, name, sha256, edit in ledger.edits.log(coder)
        if sha256 in sources
    ]


def checked_counts(ledger: Ledger, track: Track = "actions") -> dict[str, dict[str, int]]:
    """Return how many segments, or fixations, each coder has checked, by the hash of each edited recording."""
    return {
        sha256: {
            coder: len(history.looks if track == "looks" else history.corrections.checked)
            for coder, history in histories.items()
            if (history.looks if track == "looks" else history.corrections)
        }
        for sha256, histories in ledger.edits.histories().items()
    }
