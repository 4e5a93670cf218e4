"""Rank the stretches of a run's recordings by how well they match a phrase."""

from dataclasses import dataclass

from kg.terms import gerund, readings
from kgtool_support.errors import KgtoolError
from study.models import Models
from study.runs.codings import Codings
from study.runs.ledger import Ledger

MAX_PHRASE_CHARS = 200


@dataclass(frozen=True)
class Match:
    """A stretch of the recording at `position` in a run."""

    position: int
    file: str
    start_s: float
    end_s: float
    score: float


class Searcher:
    """Searches one run, named by its id, the start of that, or `last`."""

    def __init__(self, ledger: Ledger, run: str, *, models: Models | None = None, coder: str | None = None) -> None:
        self.run = ledger.run(run)
        self._ledger = ledger
        self._models = models
        self._coder = coder

    def search(self, text: str, limit: int = 10) -> list[Match]:
        """Return the best matches, best first. Raises `KgtoolError` for an empty or over-long phrase."""
        if not (words := _words(text)) or len(text) > MAX_PHRASE_CHARS:
            raise KgtoolError(f"Give a phrase of up to {MAX_PHRASE_CHARS} characters, such as 'pouring water'.")
        matches = [
            Match(coding.position, coding.source.name, segment.start_s, segment.end_s, shared / len(words))
            for coding in Codings(self._ledger, coder=self._coder).of_run(self.run.id)
            for segment in coding.segments
            if (shared := len(words & _words(str(segment.label))))
        ]
        return sorted(matches, key=lambda match: -match.score)[:limit]


def _words(text: str) -> set[str]:
    return {gerund(word) for reading in readings(text) for word in reading.split()}
