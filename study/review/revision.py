"""The steps by which a review's guesses come to reflect its corrections. Each step is short, so an edit never waits."""

import threading
from collections import defaultdict
from dataclasses import replace
from math import ceil

from reasoning.timeline import Segment
from study.coding.corrections import Interval, laid_over
from study.coding.corrections.stretches import Timed
from study.recognizer import Recognizer
from study.review.review import Review
from study.review.sightings import Sighting
from study.review.worksheet import Worksheet
from study.training.online import Guesser, Learner

WINDOW_S = 40.0
"""So much of a recording is guessed again in one step."""
STALE_SHARE = 0.1
"""A recording that is not open is revised again once this share of all lessons has come since it last was."""


class Revision:
    """Learns from a review's corrections, and puts better guesses on its worksheets.

    `lesson` counts the times that there was something new to learn. Guesses are stale if they are from an earlier one.
    """

    def __init__(self, review: Review, recognizer: Recognizer) -> None:
        self.lesson = 0 if review.examples.are_the_runs else 1
        self._review = review
        self._recognizer = recognizer
        self._lock = threading.RLock()
        self._learners: dict[str, Learner] = {}
        self._guessers: dict[str, tuple[int, Guesser]] = {}
        self._learned_versions: defaultdict[int, int] = defaultdict(int)

    def recognizer(self) -> Recognizer:
        """Return the recognizer for the codebook and photographs as they now are. A new one must see all again."""
        with self._review.changed:
            vocabulary, photos = self._review.vocabulary, self._review.examples.photos
        with self._lock:
            photos = photos or self._recognizer.photos
            vocabulary = photos.added_to(vocabulary) if photos else vocabulary
            if (self._recognizer.vocabulary, self._recognizer.photos) != (vocabulary, photos):
                self._recognizer = self._recognizer.replace(vocabulary=vocabulary, photos=photos)
                self.lesson += 1
            return self._recognizer

    def has_unlearned_edits(self, sheet: Worksheet) -> bool:
        """Return whether a recording has edits that `learn_from` has not taken in."""
        return self._learned_versions[sheet.position] != sheet.history.segments_version

    def learn_from(self, sighting: Sighting) -> None:
        """Take in a recording's corrections as they now stand."""
        history = self._review.sheets[sighting.position].history
        with self._review.changed:
            version, stretches = history.segments_version, history.oldest_first
        with self._lock:
            learner = self._learners.setdefault(sighting.feature_kind, Learner(sighting.motion_features))
            learner.remember(sighting.position, sighting.evidence, stretches)
            self._learned_versions[sighting.position] = version
            self.lesson += 1

    def revise(self, sighting: Sighting, window: Interval) -> Interval | None:
        """Guess a window of a recording again. If the guess under the cursor was left as it is, return its time."""
        review = self._review
        sheet = review.sheets[sighting.position]
        with review.changed:
            corrections = sheet.history.corrections
            is_anything_corrected = any(other.history.corrections for other in review.sheets.values())
        if not is_anything_corrected and review.examples.are_the_runs:
            inferred = sheet.inferred()
            with review.changed:
                sheet.revise(inferred)
                review.announce()
            return None
        if not sighting.end_s and len(sighting.evidence) > 1:
            return None  # Several looks at one still image have no times to tell them apart by.

        name = sheet.located.source.name
        guesser = self._guesser(sighting)
        guesses = guesser.guesses(sighting.evidence, corrections, window, spans=sighting.spans, file=name)
        # Where segments are found anew, an old guess goes even if none takes its place. Under a stretch it stays, and
        # shows again if that is undone.
        searched = [Interval(*gap) for gap in corrections.gaps(window)] if sighting.spans is None else []
        sheet.load()
        with review.changed:
            if sheet.history.corrections is not corrections:
                return None  # An edit came meanwhile, after which the window is guessed again.
            held = self._under_cursor(sheet)
            sheet.revise(laid_over(held, laid_over(guesses, sheet.guesses, searched)))
            review.announce()
        return Interval(held[0].start_s, held[0].end_s) if held else None

    def _guesser(self, sighting: Sighting) -> Guesser:
        with self._lock:
            lesson, guesser = self._guessers.get(sighting.feature_kind, (-1, None))
            if guesser is None or lesson != self.lesson or guesser.recognizer is not sighting.recognizer:
                learner = self._learners.get(sighting.feature_kind) or Learner(sighting.motion_features)
                guesser = learner.guesser(sighting.recognizer)
                self._guessers[sighting.feature_kind] = self.lesson, guesser
            return guesser

    def _under_cursor(self, sheet: Worksheet) -> list[Segment]:
        """Return the guess that the coder is looking at, with the times that it is shown with, if there is one."""
        position, time_s = self._review.cursor
        if position != sheet.position:
            return []
        return [
            replace(segment.guess, start_s=segment.start_s, end_s=segment.end_s)
            for segment in sheet.segments()
            if holds(segment, time_s) and not segment.checked and segment.guess and segment.is_as_guessed
        ][:1]


def is_stale(revised_at: int, lesson: int) -> bool:
    """Return whether a recording that is not open is due again, if it was last revised at some earlier lesson."""
    return revised_at < (1 - STALE_SHARE) * lesson


def windows_of(sighting: Sighting) -> list[Interval]:
    """Return the windows that make up a recording. The first starts early, so that it holds a still image too."""
    count = max(1, ceil(sighting.end_s / WINDOW_S))
    return [Interval(number * WINDOW_S if number else -1.0, (number + 1) * WINDOW_S) for number in range(count)]


def holds(time: Timed, time_s: float) -> bool:
    """Return whether an instant lies in some time: at its start, or after that and before its end."""
    return time.start_s <= time_s < time.end_s or time.start_s == time_s
