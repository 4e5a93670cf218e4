"""Rank the stretches of a run's recordings by how well they match a phrase."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from grounding.summary import Summary
from kg.graph import KnowledgeGraph
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from study.coding.corrections import CodedSegment, Label, overlaps
from study.models import Models
from study.runs.codings import Codings, check_coder
from study.runs.ledger import Ledger
from study.runs.rebuilding import stored_settings, stored_vocabulary
from study.search.candidates import Candidate, Candidates, candidates_of
from study.search.phrase import Wording, checked_text
from study.search.scoring import Scores, phrase_direction
from study.search.summaries import summaries_of

COLUMNS = ("rank", "file", "start_s", "end_s", "score", "verb", "noun", "checked")


@dataclass(frozen=True)
class Match:
    """A stretch of the recording at `position` in a run. Its `score` can be compared only within one search."""

    position: int
    file: str
    start_s: float
    end_s: float
    score: float


class Searcher:
    """Searches one run, named by its id, the start of that, or `last`. It encodes text, and never a frame.

    The first search reads the run's features from the cache, and later ones reuse them. Each takes in the corrections
    made so far: everyone's, or only those of `coder`. `graph` is the address of the graph that says which verbs mean
    the same, and `study` a folder that the recordings have moved to. Raises `KgtoolError` if the run has no actions.
    """

    def __init__(
        self,
        ledger: Ledger,
        run: str,
        *,
        models: Models | None = None,
        coder: str | None = None,
        graph: str | None = None,
        study: StrPath | None = None,
    ) -> None:
        self.run = ledger.run(run)
        if not self.run.has_actions:
            raise KgtoolError(
                f"Run {self.run.id} has only fixations, which `search` cannot use. Make a run with `kgtool infer`, or "
                "name another: `kgtool runs` lists them."
            )
        check_coder(ledger, coder)
        self._ledger = ledger
        self._models = models or Models(home=ledger.home)
        self._coder = coder
        self._graph = graph
        self._study = study
        self._provenance = ledger.provenance(self.run.id)
        self._settings = stored_settings(self._provenance).perception
        sources = ledger.sources(self.run.id).items()
        self._sources = {position: source for position, (source, error) in sources if error is None}
        self._label_numbers: dict[Label, int] = {}
        self._candidates: dict[int, Candidates] = {}
        self._edit_counts: dict[tuple[str, str], int] = {}

    @property
    def notices(self) -> list[str]:
        """The notices that name the recordings with no cached features, of which only the labels are searched."""
        return self._features[1]

    def search(self, text: str, limit: int = 10) -> list[Match]:
        """Return up to `limit` matches, best first. Stretches that a person gave the very label come before all others.

        The best stretches are returned even if none shows what is asked for. They overlap only where the spans that
        the run was given do. Raises `KgtoolError` if the phrase has no word or is too long, or if `limit` is under 1.
        """
        text = checked_text(text)
        if limit < 1:
            raise KgtoolError(f"The limit must be at least 1, not {limit}.")
        self._update_candidates()
        scores = self._scores(text)
        matches = [
            match
            for position, candidates in self._candidates.items()
            for match in self._best(position, scores.of_candidates(position, candidates), limit)
        ]
        return sorted(matches, key=lambda match: -match.score)[:limit]

    def rows(self, matches: Sequence[Match]) -> list[dict[str, Any]]:
        """Return a row of `COLUMNS` for each match, with the label of the coding's segment that fills most of it."""
        codings = Codings(self._ledger, coder=self._coder)
        revised = {position for position, _ in self._ledger.revisions.times(self.run.id)}
        segments: dict[int, Sequence[CodedSegment | Candidate]] = {}
        for position in {match.position for match in matches}:
            if position in revised:
                segments[position] = codings.of(self.run.id, position, self._sources[position]).segments
            else:  # The same labels, without the second or so that an hour's reasons take to read.
                segments[position] = self._stretches(codings, position, whole_s=None)
        return [_row(rank, match, segments[match.position]) for rank, match in enumerate(matches, 1)]

    def _scores(self, text: str) -> Scores:
        phrase, summaries = self._wording.parse(text), self._summaries
        encoder = self._models.image_encoder(self._settings)
        direction = phrase_direction(phrase, encoder, self._settings) if summaries else np.empty(0)
        return Scores.of(phrase, self._wording, list(self._label_numbers), summaries, direction)

    def _best(self, position: int, scores: Floats, limit: int) -> list[Match]:
        candidates, name = self._candidates[position], self._sources[position].name
        has_spans = bool(self._sources[position].spans)
        return [
            Match(position, name, float(candidates.starts_s[at]), float(candidates.ends_s[at]), float(scores[at]))
            for at in candidates.best(scores, limit, may_overlap=has_spans)
        ]

    def _update_candidates(self) -> None:
        """Find the candidates of every recording at first, and later of those that have been edited since."""
        counts = self._ledger.edits.counts()
        edited = {sha256 for (sha256, _), _ in counts.items() - self._edit_counts.items()}
        stale = [at for at, source in self._sources.items() if at not in self._candidates or source.sha256 in edited]
        if not stale:
            return
        codings = Codings(self._ledger, coder=self._coder)
        for position in stale:
            source, summary = self._sources[position], self._summaries.get(position)
            whole_s = float(summary.time_s[-1]) if summary and not source.spans else None
            candidates = Candidates.of(self._stretches(codings, position, whole_s), self._label_numbers)
            self._candidates[position] = candidates.with_windows(self._label_numbers) if whole_s else candidates
        self._edit_counts = counts

    def _stretches(self, codings: Codings, position: int, whole_s: float | None) -> list[Candidate]:
        corrections = codings.of(None, position, self._sources[position]).corrections
        return candidates_of(self._guesses.get(position, []), corrections, whole_s)

    @cached_property
    def _guesses(self) -> dict[int, list[Candidate]]:
        guesses: dict[int, list[Candidate]] = {}
        label_of = cache(Label)
        for position, start_s, end_s, verb, noun in self._ledger.segment_labels(self.run.id):
            guesses.setdefault(position, []).append(Candidate(start_s, end_s, label_of(verb, noun or "")))
        return guesses

    @property
    def _summaries(self) -> dict[int, Summary]:
        return self._features[0]

    @cached_property
    def _features(self) -> tuple[dict[int, Summary], list[str]]:
        has_own_parts = bool(self._provenance.get("extensions"))
        return summaries_of(
            self._ledger, self._sources, self._settings, self._models, has_own_parts=has_own_parts, study=self._study
        )

    @cached_property
    def _wording(self) -> Wording:
        with KnowledgeGraph(self._graph, home=self._ledger.home) as graph:
            return Wording(graph.knowledge().index, stored_vocabulary(self._provenance))


def _row(rank: int, match: Match, segments: Sequence[CodedSegment | Candidate]) -> dict[str, Any]:
    segment = max(
        (segment for segment in segments if overlaps(segment, match)),
        key=lambda segment: min(segment.end_s, match.end_s) - max(segment.start_s, match.start_s),
        default=Candidate(match.start_s, match.end_s),
    )
    label = (segment.label.verb or None, segment.label.noun or None, segment.checked)
    return dict(zip(COLUMNS, (rank, match.file, match.start_s, match.end_s, match.score, *label), strict=True))
