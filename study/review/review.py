"""One coder's review of a run. The page is a view of this, and a script can do all that the page does."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from study.coding.corrections import CodedSegment, Edit, History, Label
from study.coding.corrections.looks import CheckLooks, LookOperation
from study.coding.corrections.operations import Check, Operation
from study.review.codebook import as_spelled_in, extended
from study.review.pictures.examples import Box, Examples, cut
from study.review.worksheet import Worksheet
from study.runs.ledger import Ledger
from study.runs.ledger.edits import NewEdit, StaleError
from study.runs.ledger.owner import coder_name
from study.runs.locating import locate
from study.runs.rebuilding import stored_vocabulary

END_TOLERANCE_S = 0.1
"""A player and a decoder may differ by a frame about where a video ends."""
UNTAUGHT_WORTH = 2.0
"""A guess is worth this much more if its noun has never been checked, since kgtool then has everything to learn."""

AnyOperation = Operation | LookOperation | Literal["undo", "redo"]


class Cursor(NamedTuple):
    """Where the coder is: a recording's position in the run, and a time in it."""

    position: int
    time_s: float


@dataclass(frozen=True)
class Change:
    """An operation on the recording at `position`, whose history the person saw at `version`."""

    position: int
    version: int
    operation: AnyOperation


class Review:
    """A run as `coder` corrects it, by default under their login name. Its methods may be called from any thread.

    A coder never sees another's corrections. With `blind`, they see no guesses either. Recordings that have moved are
    looked for under `study`. Give it to a `Reviser` to have the guesses improve with each correction. Examples of
    nouns are saved in `photos`, by default the run's own folder, or else one for the run in the home's `photos`.
    """

    def __init__(
        self,
        ledger: Ledger,
        run: str = "last",
        *,
        coder: str | None = None,
        blind: bool = False,
        study: StrPath | None = None,
        photos: StrPath | None = None,
    ) -> None:
        self.ledger = ledger
        self.run = ledger.run(run)
        self.provenance = ledger.provenance(self.run.id)
        self.coder = coder_name(coder)
        self.blind = blind
        self.study = study
        sources = {position: source for position, (source, error) in ledger.sources(self.run.id).items() if not error}
        if not sources:
            raise KgtoolError(f"Run {self.run.id} has no recording yet. Repeat its `kgtool infer` command.")
        places = locate(ledger, list(sources.values()), near=[study])
        histories = ledger.edits.histories()
        times = ledger.segment_times(self.run.id)
        fixations = ledger.fixation_counts(self.run.id)
        self.sheets = {
            position: Worksheet(
                ledger,
                self.run.id,
                position,
                located,
                self.coder,
                history=histories[located.source.sha256 or ""].get(self.coder) or History(),
                guess_times=times[position],
                fixations=fixations[position],
                blind=blind,
            )
            for position, located in zip(sources, places, strict=True)
        }
        everyones = [history for source in sources.values() for history in histories[source.sha256 or ""].values()]
        folder = photos or self.provenance.get("photos_folder") or ledger.home / "photos" / self.run.id
        self.examples = Examples(Path(folder), self.provenance.get("photos"))
        labels = [label for history in everyones for label in _labels(history)]
        labels += [Label(noun=noun) for noun in (self.examples.photos.files if self.examples.photos else ())]
        self.vocabulary = extended(stored_vocabulary(self.provenance), labels)
        """The codebook: the run's words, the photographs' labels, and any that a coder of these recordings added."""
        self.cursor = Cursor(next(iter(self.sheets)), 0.0)
        self.changed = threading.Condition()
        """Guards all of the review's state, and is notified whenever `changes` grows."""
        self.changes = 0
        """Counts the edits, the revisions of guesses and the moves of the cursor."""

    def sheet(self, position: int) -> Worksheet:
        """Return a recording's worksheet, with any edits that another process has stored. Raises `KgtoolError`."""
        if position not in self.sheets:
            raise KgtoolError(f"The run has no recording {position}.")
        sheet = self.sheets[position]
        with self.changed:
            version = sheet.history.version
            self.ledger.edits.catch_up(sheet.history, sheet.located.source.sha256 or "", self.coder)
            if sheet.history.version != version:
                self.vocabulary = extended(self.vocabulary, _labels(sheet.history))
                self.announce()
        return sheet

    def apply(self, position: int, version: int, operation: AnyOperation, *, allow_new: bool = False) -> Edit | None:
        """Carry out an operation on a recording, and return the edit once it is stored, or None if it changes nothing.

        `version` is that of the history that the person saw. Raises `StaleError` if that is no longer the latest,
        `UnknownLabelError` for a word outside the codebook unless `allow_new` is set, and otherwise `KgtoolError`.
        """
        return self.apply_together([Change(position, version, operation)], allow_new=allow_new).get(position)

    def apply_together(self, changes: Sequence[Change], *, allow_new: bool = False) -> dict[int, Edit]:
        """Carry out all of some changes or none, and return the edits by position. It raises as `apply` does.

        A recording gets one edit. It can have several changes only if they are all of fixations.
        """
        with self.changed:
            by_content = defaultdict(list)  # A file that is in the run twice has one log.
            for change in changes:
                by_content[self._sheet_as_seen(change).located.source.sha256].append(change)
            edits = {}
            for own in by_content.values():
                sheet = self.sheets[own[0].position]
                if edit := self._edit_for(sheet, [change.operation for change in own], allow_new=allow_new):
                    edits[sheet] = edit
            if edits:
                self._store(edits)
            return {sheet.position: edit for sheet, edit in edits.items()}

    def save_example(self, position: int, time_s: float, box: Box, noun: str) -> Path:
        """Save part of a frame as a photograph of a noun of the codebook, and return its file. Raises `KgtoolError`."""
        sheet = self.sheet(position)
        noun = as_spelled_in(self.vocabulary, Label(noun=noun), allow_new=False).noun
        if not noun:
            raise KgtoolError("A photograph needs a noun. Name the object first.")
        if sheet.footage is None:
            raise KgtoolError(f"{sheet.located.source.name} has no picture to save.")
        picture = cut(sheet.footage, time_s, box)
        with self.changed:
            file = self.examples.add(noun, picture, f"{sheet.footage.path.stem}-{time_s:.2f}s")
            self.announce()
        return file

    def has_corrected(self) -> bool:
        """Return whether this coder has edited any recording in the ledger."""
        return any(coder == self.coder for _, coder in self.ledger.edits.counts())

    def point_at(self, position: int, time_s: float) -> None:
        """Say where the coder is. The guesses there are revised first, all but the one at that very time."""
        with self.changed:
            if position != self.cursor.position:
                self.sheet(position)
                self.sheets[self.cursor.position].put_away()
            self.cursor = Cursor(position, time_s)
            self.announce()

    def worth_checking(self, position: int) -> list[CodedSegment]:
        """Return a recording's unchecked segments, the most worth checking first.

        One is worth more the likelier it is to be wrong, and the more other guesses would gain from its correction.
        """
        with self.changed:
            unchecked = [segment for segment in self.sheet(position).segments() if not segment.checked]
            taught = {s.label.noun for sheet in self.sheets.values() for s in sheet.history.corrections.checked}
        alike = Counter(segment.label.noun for segment in unchecked)

        def worth(segment: CodedSegment) -> float:
            novelty = 1 if segment.label.noun in taught else UNTAUGHT_WORTH
            return (1 - segment.confidence) * novelty * alike[segment.label.noun] ** 0.5

        return sorted(unchecked, key=worth, reverse=True)

    def wait_for_change(self, seen: int, timeout_s: float) -> int:
        """Return `changes` once it differs from `seen`, or when the time is up."""
        with self.changed:
            self.changed.wait_for(lambda: self.changes != seen, timeout_s)
            return self.changes

    def announce(self) -> None:
        """Tell whoever waits that something has changed."""
        with self.changed:
            self.changes += 1
            self.changed.notify_all()

    def store_guesses(self) -> None:
        """Write all revised guesses to the ledger, so that an export shows what the coder sees."""
        for sheet in self.sheets.values():
            sheet.store()
            sheet.looks.store()

    def _sheet_as_seen(self, change: Change) -> Worksheet:
        sheet = self.sheet(change.position)
        if change.version != sheet.history.version:
            raise StaleError("This recording was changed in another tab. It is now up to date: try again.")
        return sheet

    def _store(self, edits: dict[Worksheet, Edit]) -> None:
        vocabulary = extended(self.vocabulary, (stretch.label for edit in edits.values() for stretch in edit.added))
        self.ledger.edits.append(
            [NewEdit(sheet.located.source, self.coder, sheet.history.version, edit) for sheet, edit in edits.items()]
        )
        for sheet, edit in edits.items():
            sheet.history.add(edit)
        self.vocabulary = vocabulary
        self.announce()

    def _edit_for(self, sheet: Worksheet, operations: list[AnyOperation], *, allow_new: bool) -> Edit | None:
        of_looks = [operation for operation in operations if isinstance(operation, LookOperation)]
        first = operations[0]
        if len(operations) > 1 and len(of_looks) < len(operations):
            raise KgtoolError("Only changes to fixations can be joined in one edit.")
        if isinstance(first, str):
            return sheet.history.undoing() if first == "undo" else sheet.history.redoing()
        if isinstance(first, LookOperation):
            return self._edit_of_looks(sheet, of_looks, allow_new=allow_new)
        return self._edit_of_segments(sheet, first, allow_new=allow_new)

    def _edit_of_looks(self, sheet: Worksheet, operations: list[LookOperation], *, allow_new: bool) -> Edit | None:
        before = after = sheet.history.looks
        names = []
        for operation in operations:
            if isinstance(operation, CheckLooks):
                label = as_spelled_in(self.vocabulary, Label(noun=operation.noun or ""), allow_new=allow_new)
                operation = replace(operation, noun=label.noun or None)
            after = operation(after)
            names.append(str(operation))
        return Edit.between(", ".join(names), before, after)

    def _edit_of_segments(self, sheet: Worksheet, operation: Operation, *, allow_new: bool) -> Edit | None:
        if isinstance(operation, Check):
            label = as_spelled_in(self.vocabulary, operation.segment.label, allow_new=allow_new)
            operation = Check(replace(operation.segment, label=label))
        before = sheet.history.corrections
        edit = Edit.between(str(operation), before, operation(before))
        for stretch in edit.added if edit else ():
            as_spelled_in(self.vocabulary, stretch.label, allow_new=allow_new)
            if sheet.footage and stretch.end_s > self._latest_end_s(sheet):
                raise KgtoolError(f"{stretch.end_s:g} s is past the recording's end at {sheet.duration_s:.2f} s.")
            if stretch.start_s == stretch.end_s and sheet.duration_s:
                raise KgtoolError("A segment of a video needs a length.")
        return edit

    def _latest_end_s(self, sheet: Worksheet) -> float:
        """Return the recording's end, or that of a segment that a manifest has already put a little past it."""
        ends_s = (time.end_s for time in (*sheet.guesses[-1:], *sheet.history.corrections[-1:]))
        return max(sheet.duration_s + END_TOLERANCE_S, *ends_s, 0)


def _labels(history: History) -> list[Label]:
    return [stretch.label for stretch in (*history.corrections.checked, *history.looks)]
