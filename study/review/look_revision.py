"""The steps by which a review's guesses for fixations come to reflect the checked ones, and any new photographs."""

from collections.abc import Callable

from grounding.looks.evidence import LookEvidence
from kgtool_support.errors import KgtoolError
from study.recognizer import Recognizer
from study.review.review import Review
from study.review.revision import is_stale
from study.review.sightings import look_evidence
from study.review.worksheet import Worksheet
from study.training.online.looks import LookLearner

MOST_KEPT_FIXATIONS = 20_000
"""The evidence of so many is kept in memory, which takes about 100 MB."""


class LookRevision:
    """Learns from a review's checked fixations, and puts better guesses on its worksheets. One thread calls `step`.

    `recognizer` gives the recognizer for the codebook and the photographs as they now are.
    """

    def __init__(self, review: Review, recognizer: Callable[[], Recognizer]) -> None:
        self.unreadable: dict[int, str] = {}
        """Why a recording's fixations cannot be seen again, by its position."""
        self._review = review
        self._current_recognizer = recognizer
        self._recognizer = recognizer()
        self._learner = LookLearner()
        self._lesson = 0 if review.examples.are_the_runs else 1
        self._evidence: dict[int, LookEvidence] = {}
        self._learned_versions: dict[int, int] = {}
        self._sheet_lessons: dict[int, int] = {}

    def behind(self) -> list[int]:
        """Return the positions of the recordings whose guesses are yet to be revised."""
        sheets = self._sheets()
        unlearned = {sheet.position for sheet in sheets if self._is_unlearned(sheet)}
        return [
            sheet.position
            for sheet in sheets
            if self._is_stale(sheet) or sheet.position in unlearned or (unlearned and not self._is_open(sheet))
        ]

    def step(self, *, everywhere: bool = True) -> bool:
        """Do the most urgent thing, and return whether there was any. The open recording comes first."""
        self._follow_recognizer()
        sheets = self._sheets()
        open_sheets = list(filter(self._is_open, sheets))
        others = sorted(sheets, key=lambda sheet: self._sheet_lessons.get(sheet.position, 0)) if everywhere else []
        for candidates, is_due, work in (
            (open_sheets, self._is_unlearned, self._learn_from),
            (open_sheets, self._is_stale, self._revise),
            (others, self._is_unlearned, self._learn_from),
            (others, self._is_stale, self._revise),
            (open_sheets, lambda sheet: sheet.position not in self._evidence, self._evidence_of),
        ):
            if sheet := next(filter(is_due, candidates), None):
                self._attempt(work, sheet)
                return True
        for sheet in sheets:
            sheet.looks.store()
        return False

    def _attempt(self, work: Callable[[Worksheet], object], sheet: Worksheet) -> None:
        try:
            work(sheet)
        except (KgtoolError, OSError) as error:
            self.unreadable[sheet.position] = str(error)
        self._review.announce()

    def _follow_recognizer(self) -> None:
        """Start afresh after a new word or photograph, which changes every score."""
        recognizer = self._current_recognizer()
        if recognizer is not self._recognizer:
            self._recognizer, self._learner = recognizer, LookLearner()
            self._evidence, self._learned_versions, self._sheet_lessons = {}, {}, {}
            self._lesson += 1

    def _sheets(self) -> list[Worksheet]:
        sheets = self._review.sheets.values()
        return [sheet for sheet in sheets if sheet.looks.count and sheet.position not in self.unreadable]

    def _is_open(self, sheet: Worksheet) -> bool:
        return sheet.position == self._review.cursor.position

    def _is_unlearned(self, sheet: Worksheet) -> bool:
        return self._learned_versions.get(sheet.position, 0) != sheet.history.looks_version

    def _is_stale(self, sheet: Worksheet) -> bool:
        lesson = self._sheet_lessons.get(sheet.position, 0)
        return lesson != self._lesson if self._is_open(sheet) else is_stale(lesson, self._lesson)

    def _learn_from(self, sheet: Worksheet) -> None:
        evidence = self._evidence_of(sheet)
        with self._review.changed:
            version, checked = sheet.history.looks_version, sheet.history.looks
        self._learner.remember(sheet.position, evidence, checked)
        self._lesson += 1
        self._sheet_lessons.pop(sheet.position, None)
        self._learned_versions[sheet.position] = version

    def _revise(self, sheet: Worksheet) -> None:
        """Guess a recording's unchecked fixations again. A checked one keeps the guess that its coder saw."""
        review = self._review
        with review.changed:
            checked, answers = sheet.history.looks, sheet.looks.checked()
            is_anything_checked = any(other.looks.checked() for other in review.sheets.values())
        if is_anything_checked or not review.examples.are_the_runs:
            nouns, name = self._recognizer.vocabulary.nouns, sheet.located.source.name
            fresh = self._learner.guesses(self._evidence_of(sheet), checked, nouns, file=name)
            pairs = enumerate(zip(sheet.looks.guesses, fresh, strict=True))
            guesses = [old if index in answers else new for index, (old, new) in pairs]
        else:
            guesses = list(sheet.looks.inferred())
        with review.changed:
            sheet.looks.revise(guesses)
        self._sheet_lessons[sheet.position] = self._lesson
        if not self._is_open(sheet):
            sheet.looks.store()
            with review.changed:
                sheet.looks.put_away()

    def _evidence_of(self, sheet: Worksheet) -> LookEvidence:
        kept = self._evidence
        evidence = kept.pop(sheet.position, None) or look_evidence(sheet, self._recognizer)
        excess = sum(map(len, kept.values())) + len(evidence) - MOST_KEPT_FIXATIONS
        for position in list(kept):  # The one that was used longest ago comes first.
            if excess > 0 and position != self._review.cursor.position:
                excess -= len(kept.pop(position))
        kept[sheet.position] = evidence
        return evidence
