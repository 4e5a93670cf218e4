"""The codings of a stored run's recordings: people's corrections, laid over that run's guesses."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from kgtool_support.errors import KgtoolError, notices
from reasoning.looks import Look
from reasoning.timeline import Segment
from study.coding.coding import Coding
from study.coding.corrections import CodedSegment, Corrections, History, Interval, Stretch, coded_segments, combined
from study.coding.corrections.idleness import idle_times
from study.coding.corrections.looks import CodedLook, coded_looks
from study.coding.look_entries import LookEntry
from study.runs.ledger import Ledger, StoredRecording
from study.runs.ledger.records import Track


@dataclass(frozen=True)
class CodedRecording:
    """One recording of a run, with its coding. `coders` are those whose corrections it holds, earliest first."""

    position: int
    source: StoredRecording
    subject: str
    segments: list[CodedSegment]
    corrections: Corrections
    coders: tuple[str, ...]
    looks: Sequence[CodedLook] = ()
    """Its fixations: the run's own in their order, if it looked for them, and then any others that were checked."""

    def to_rows(self) -> list[dict[str, Any]]:
        """Return a row for each segment, with its `file` and `subject`."""
        recording = {"file": self.source.name, "subject": self.subject or None}
        return [recording | segment.to_row() | recording for segment in self.segments]

    def look_rows(self) -> list[dict[str, Any]]:
        """Return a row for each fixation, with its `subject`."""
        return [look.to_row() | {"subject": self.subject or None} for look in self.looks]

    def idle_times(self) -> list[Interval]:
        """Return the time that is known to be idle, as `idle_times` says."""
        return idle_times(self.corrections, self.segments)

    def limited_to(self, tracks: Collection[Track]) -> "CodedRecording":
        """Return it without what it has on any other track."""
        recording = self if "looks" in tracks else replace(self, looks=())
        if "actions" in tracks:
            return recording
        return replace(recording, segments=[], corrections=Corrections(()), coders=())

    def to_coding(self) -> Coding:
        """Return it as ELAN and BORIS files hold it."""
        coders = [*self.coders, *(look.coder for look in self.looks if look.coder)]
        return Coding(
            video=Path(self.source.path),
            entries=tuple(sorted(segment.to_entry() for segment in self.segments)),
            subject=self.subject,
            coder=coders[0] if coders else "",
            sha256=self.source.sha256,
            is_inferred=not self.corrections and not any(look.checked for look in self.looks),
            looks=tuple(sorted(LookEntry.of(look.look, is_guess=not look.checked) for look in self.looks)),
        )


class Codings:
    """The codings in a ledger, as they were when this was made.

    With a `coder`, only that person's corrections count. Otherwise everyone's do, as `combined` joins them. With
    `guesses`, nobody's do, and runs are as they were inferred. Raises `KgtoolError` if `coder` has corrected nothing.
    """

    def __init__(self, ledger: Ledger, *, coder: str | None = None, guesses: bool = False) -> None:
        if coder is not None and guesses:
            raise KgtoolError("Give --coder or --guesses, not both.")
        self._ledger = ledger
        self._coder = coder
        self._is_as_inferred = guesses
        self._histories: dict[str, dict[str, History]] = {} if guesses else ledger.edits.histories(coder)
        self._revision_times = cache(ledger.revisions.times)
        self._look_revision_times = cache(ledger.look_revisions.times)
        self._corrected = ledger.edits.sources()
        check_coder(ledger, coder)

    def of_run(self, run_id: str) -> list[CodedRecording]:
        """Return the coding of each recording that did not fail, in order. A notice says if coders were combined."""
        sources = self._ledger.sources(run_id).items()
        codings = [self.of(run_id, position, source) for position, (source, error) in sources if error is None]
        _note_shared(codings)
        return codings

    def corrected(self) -> list[CodedRecording]:
        """Return the coding of each recording that has been edited, over its newest run's guesses if it is in a run.

        They are in order of name, and each has the source that was noted with its corrections.
        """
        # Which gaps are idle depends on the guessed actions, so a later run of looks alone does not hide those.
        newest = self._ledger.newest_recordings(None) | self._ledger.newest_recordings("actions")
        codings = []
        for sha256, noted in sorted(self._corrected.items(), key=lambda item: (item[1].name, item[0])):
            run_id, position, _ = newest.get(sha256, (None, 0, None))
            codings.append(self.of(run_id, position, noted))
        _note_shared(codings)
        return codings

    def of(self, run_id: str | None, position: int, source: StoredRecording) -> CodedRecording:
        """Return the coding of the recording at a position in a run. With no run, it has no guesses."""
        histories = self._histories.get(source.sha256 or "", {})
        by_coder = {coder: history.corrections for coder, history in histories.items() if history.corrections}
        corrections, coders = combined(by_coder)
        guesses = self._guesses(run_id, position, list(by_coder)) if run_id else []
        corrected = self._corrected.get(source.sha256 or "", source)
        return CodedRecording(
            position=position,
            source=source,
            subject=corrected.subject or source.subject,
            segments=coded_segments(corrections, guesses, coders),
            corrections=corrections,
            coders=tuple(by_coder),
            looks=self._looks(run_id, position, source, histories),
        )

    def _guesses(self, run_id: str, position: int, coders: list[str]) -> Sequence[Segment]:
        reviser = self._reviser(self._revision_times(run_id), position, coders)
        if reviser is None:
            return self._ledger.guesses(run_id, position)
        return self._ledger.revisions.get(run_id, position, reviser) or []

    def _looks(
        self, run_id: str | None, position: int, source: StoredRecording, histories: dict[str, History]
    ) -> list[CodedLook]:
        coders: dict[Stretch, str] = {}
        for coder, history in histories.items():
            coders |= {stretch: coder for stretch in history.looks if stretch not in coders}
        guesses: Sequence[Look] = []
        if run_id:
            reviser = self._reviser(self._look_revision_times(run_id), position, list(dict.fromkeys(coders.values())))
            revised = None if reviser is None else self._ledger.look_revisions.get(run_id, position, reviser)
            guesses = revised or self._ledger.looks(run_id, position)
        return coded_looks(list(coders), guesses, file=source.name, coders=coders)

    def _reviser(self, revisions: Iterable[tuple[int, str]], position: int, coders: list[str]) -> str | None:
        """Return whose revised guesses count: the recording's first coder's, or else the latest to be revised."""
        revisers = [coder for recording, coder in revisions if recording == position]
        wanted = [self._coder] if self._coder is not None else coders[:1] or revisers[-1:]
        return wanted[0] if wanted and wanted[0] in revisers and not self._is_as_inferred else None


def check_coder(ledger: Ledger, coder: str | None) -> None:
    """Raise `KgtoolError` if a coder is named who has corrected nothing."""
    if coder is not None and coder not in (coders := {name for _, name in ledger.edits.counts()}):
        names = ", ".join(map(repr, sorted(coders))) or "none yet"
        raise KgtoolError(f"{coder!r} has corrected nothing. The coders are: {names}.")


def _note_shared(codings: Sequence[CodedRecording]) -> None:
    if shared := [coding for coding in codings if len(coding.coders) > 1]:
        message = "%d recording(s) have several coders (%s). Where they differ, the first stands; see --coder."
        notices.info(message, len(shared), ", ".join(shared[0].coders))
