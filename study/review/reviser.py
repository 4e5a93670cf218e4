"""Keeps a review's guesses in step with its corrections: those at the cursor at once, and the others in time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from kgtool_support.errors import KgtoolError, notices
from study.coding.corrections import Interval, overlaps
from study.review.look_revision import LookRevision
from study.review.review import Review
from study.review.revision import Revision, holds, is_stale, windows_of
from study.review.sightings import Sighting
from study.review.worksheet import Worksheet

if TYPE_CHECKING:
    from study.recognizer import Recognizer

AHEAD_S = 10.0
"""The guesses from the cursor to this long after it are those that the coder needs next."""
IDLE_WAIT_S = 1.0
STOP_WAIT_S = 2.0
"""A thread that is still busy after this long is encoding a recording, and is left to end with the process."""


@dataclass(frozen=True)
class Status:
    """`ready` means that the guesses at the cursor reflect the latest edit. `message` says why learning is `off`."""

    state: Literal["starting", "learning", "ready", "off"]
    message: str = ""
    looks_behind: tuple[int, ...] = ()
    """The positions of the recordings whose fixations are yet to be guessed again."""


class Reviser:
    """Revises a review's guesses with the recognizer that `make_recognizer` gives, which may take some time to.

    In a `with` block it works in the background, with a thread for the open recording's actions, one for the others',
    and one for fixations. Without one, call `catch_up`.
    """

    def __init__(self, review: Review, make_recognizer: Callable[[], Recognizer]) -> None:
        self._review = review
        self._make_recognizer = make_recognizer
        self._revision: Revision | None = None
        self._looks: LookRevision | None = None
        self._failure = ""
        self._unreadable: dict[int, str] = {}
        self._open: Sighting | None = None
        self._window_lessons: dict[Interval, int] = {}
        """The lesson after which each window of the open recording was last revised."""
        self._held: Interval | None = None
        self._sheet_lessons: dict[int, int] = {}
        self._is_stopping = False
        self._threads = [
            threading.Thread(target=self._work, args=[step], daemon=True)
            for step in (self._step_open_recording, self._step_other_recordings, self._step_looks)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_stopping = True
        self._review.announce()
        for thread in self._threads:
            thread.join(STOP_WAIT_S)
        self._review.store_guesses()

    @property
    def status(self) -> Status:
        """How far the guesses at the cursor are from reflecting the corrections."""
        if self._failure:
            return Status("off", self._failure)
        actions, looks = self._action_status(), self._look_status()
        worst = min(actions, looks, key=lambda status: ("off", "starting", "learning", "ready").index(status.state))
        return Status(worst.state, worst.message, looks.looks_behind)

    def _look_status(self) -> Status:
        position = self._review.cursor.position
        if not self._review.run.has_looks:
            return Status("ready")
        if self._looks is None:
            return Status("starting")
        if cause := self._looks.unreadable.get(position):
            return Status("off", cause)
        behind = tuple(self._looks.behind())
        return Status("learning" if position in behind else "ready", looks_behind=behind)

    def _action_status(self) -> Status:
        position, time_s = self._review.cursor
        if not self._review.run.has_actions:
            return Status("ready")
        if cause := self._unreadable.get(position):
            return Status("off", cause)
        sighting, revision = self._open, self._revision
        if revision is None or sighting is None or sighting.position != position:
            return Status("starting")
        ahead = Interval(time_s - 1, time_s + AHEAD_S)
        is_behind = revision.has_unlearned_edits(self._review.sheets[position])
        is_due = any(overlaps(window, ahead) for window in self._stale_windows(revision, sighting))
        return Status("learning" if is_behind or is_due else "ready")

    def catch_up(self, *, everywhere: bool = True) -> None:
        """Do on this thread all that there is to do; without `everywhere`, only for the open recording."""
        while self._step_open_recording() or (everywhere and self._step_other_recordings()):
            pass
        while self._step_looks(everywhere=everywhere):
            pass

    def _work(self, step: Callable[[], bool]) -> None:
        try:
            while not self._is_stopping and not self._failure:
                seen = self._review.changes
                if not step():
                    self._review.wait_for_change(seen, IDLE_WAIT_S)
        except Exception as error:  # The coder must be told, and can go on without learning.
            self._turn_off(str(error))
            if not isinstance(error, KgtoolError):
                raise

    def _turn_off(self, cause: str) -> None:
        self._failure = cause
        notices.warning("The guesses will not learn from your corrections: %s", cause)
        self._review.announce()

    def _step_looks(self, *, everywhere: bool = True) -> bool:
        """Do the most urgent thing for the fixations, and return whether there was any."""
        if self._revision is None or not self._review.run.has_looks:
            return False
        if self._looks is None:
            self._looks = LookRevision(self._review, self._revision.recognizer)
            self._review.announce()
        return self._looks.step(everywhere=everywhere)

    def _step_open_recording(self) -> bool:
        """Do the most urgent thing for the recording under the cursor, and return whether there was any."""
        if self._revision is None:
            self._revision = Revision(self._review, self._make_recognizer())
            self._review.announce()
        revision = self._revision
        position, time_s = self._review.cursor
        sheet, sighting = self._review.sheets[position], self._open
        if position in self._unreadable or not self._review.run.has_actions:
            return False
        if sighting is None or sighting.position != position or sighting.recognizer is not revision.recognizer():
            self._open_recording(revision, sheet)
        elif revision.has_unlearned_edits(sheet):
            revision.learn_from(sighting)
        elif self._held and not holds(self._held, time_s):
            held, self._held = self._held, None
            self._window_lessons = {w: lesson for w, lesson in self._window_lessons.items() if not overlaps(w, held)}
        elif stale := self._stale_windows(revision, sighting):
            window = min(stale, key=lambda window: max(window.start_s - time_s, 2 * (time_s - window.end_s)))
            lesson = revision.lesson
            self._held = revision.revise(sighting, window) or self._held
            self._window_lessons[window] = lesson
        else:
            self._sheet_lessons[position] = revision.lesson
            sheet.store()
            return False
        self._review.announce()
        return True

    def _open_recording(self, revision: Revision, sheet: Worksheet) -> None:
        if self._open:
            left = self._review.sheets[self._open.position]
            if revision.has_unlearned_edits(left):
                revision.learn_from(self._open)
            left.store()
        self._open, self._held, self._window_lessons = None, None, {}
        self._open = self._look_at(revision, sheet)

    def _stale_windows(self, revision: Revision, sighting: Sighting) -> list[Interval]:
        return [window for window in windows_of(sighting) if self._window_lessons.get(window, 0) != revision.lesson]

    def _step_other_recordings(self) -> bool:
        """Learn from one recording that is not open or, once all have been learned from, revise one."""
        revision = self._revision
        if revision is None or not self._review.run.has_actions or self._is_coder_waiting():
            return False
        skipped = {self._review.cursor.position, *self._unreadable}
        sheets = [sheet for position, sheet in self._review.sheets.items() if position not in skipped]
        if unlearned := next(filter(revision.has_unlearned_edits, sheets), None):
            if sighting := self._look_at(revision, unlearned):
                revision.learn_from(sighting)
                self._review.announce()
            return True
        stalest = min(sheets, key=lambda sheet: self._sheet_lessons.get(sheet.position, 0), default=None)
        if stalest is None or not is_stale(self._sheet_lessons.get(stalest.position, 0), revision.lesson):
            return False
        self._revise_whole(revision, stalest)
        return True

    def _revise_whole(self, revision: Revision, sheet: Worksheet) -> None:
        lesson = revision.lesson
        sighting = self._look_at(revision, sheet) if sheet.progress().unchecked else None
        if sighting:
            for window in windows_of(sighting):
                while self._is_coder_waiting() and not self._is_stopping:
                    self._review.wait_for_change(self._review.changes, IDLE_WAIT_S)
                if self._is_stopping or self._review.cursor.position == sheet.position:
                    return
                revision.revise(sighting, window)
        self._sheet_lessons[sheet.position] = lesson
        sheet.store()
        with self._review.changed:
            if self._review.cursor.position != sheet.position:
                sheet.put_away()

    def _is_coder_waiting(self) -> bool:
        return not self._failure and self._action_status().state in ("starting", "learning")

    def _look_at(self, revision: Revision, sheet: Worksheet) -> Sighting | None:
        try:
            return Sighting.of(sheet, revision.recognizer())
        except (KgtoolError, OSError) as error:
            self._unreadable[sheet.position] = str(error)
            return None
