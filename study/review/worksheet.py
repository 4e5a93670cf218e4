"""One recording as one coder has it before them: their edits, and the guesses under those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from grounding.video.footage import Footage, open_footage
from kgtool_support.errors import KgtoolError
from reasoning.timeline import Segment
from study.coding.corrections import CodedSegment, History, Interval, coded_segments, remnants
from study.review.look_sheet import LookSheet
from study.runs.ledger import Ledger
from study.runs.locating import Located


@dataclass(frozen=True)
class Progress:
    """How many of a recording's segments are checked and how many are not, and how much of its time is reviewed."""

    checked: int
    unchecked: int
    reviewed_s: float


class Worksheet:
    """The recording at `position` in a run. Its guesses are read when first needed, and a `blind` coder gets none.

    `guess_times` are those of the run's guesses, which tell the progress until then. Its fixations are in `looks`.
    """

    def __init__(
        self,
        ledger: Ledger,
        run_id: str,
        position: int,
        located: Located,
        coder: str,
        *,
        history: History,
        guess_times: Sequence[tuple[float, float]],
        fixations: int,
        blind: bool,
    ) -> None:
        self.position = position
        self.located = located
        self.history = history
        self.looks = LookSheet(ledger, run_id, position, coder, history=history, count=fixations)
        self.revision = 0
        """How many times its guesses have changed since the review began."""
        self._ledger = ledger
        self._key = (run_id, position, coder)
        self._guesses: Sequence[Segment] | None = [] if blind else None
        self._guess_times = [] if blind else [Interval(*times) for times in guess_times]
        self._is_blind = blind
        self._stored_revision = 0
        self._progress: tuple[tuple[int, int], Progress] | None = None

    @cached_property
    def footage(self) -> Footage | None:
        """Its video or image, or None if that is missing or cannot be played, as an event recording cannot."""
        try:
            return open_footage(self.located.source.path) if self.located.has_video else None
        except KgtoolError:
            return None

    @property
    def duration_s(self) -> float:
        """The length of its footage. Without footage, it is the end of the last segment."""
        if self.footage:
            return self.footage.duration_s
        return max((time.end_s for time in (*self._guess_times, *self.history.corrections)), default=0.0)

    @property
    def guesses(self) -> Sequence[Segment]:
        """The guesses as they were last revised for this coder, or else as they were inferred."""
        return self.load()

    def load(self) -> Sequence[Segment]:
        """Return its guesses, after reading them from the ledger if they are not in memory."""
        guesses = self._guesses
        if guesses is None:
            revised = self._ledger.revisions.get(*self._key)
            guesses = self._guesses = self.inferred() if revised is None else revised
            self._guess_times = [Interval(guess.start_s, guess.end_s) for guess in guesses]
            self._progress = None
        return guesses

    def inferred(self) -> Sequence[Segment]:
        """Return the run's own guesses."""
        run_id, position, _ = self._key
        return self._ledger.guesses(run_id, position)

    def segments(self) -> list[CodedSegment]:
        """Return its coding, in order of time."""
        corrections = self.history.corrections
        return coded_segments(corrections, self.guesses, dict.fromkeys(corrections, self._key[-1]))

    def progress(self) -> Progress:
        """Return how far its review has come, without reading its guesses."""
        state = (self.history.segments_version, self.revision)
        if self._progress is None or self._progress[0] != state:
            corrections = self.history.corrections
            guessed = sum(len(remnants(time, corrections)) for time in self._guess_times)
            placed = sum(stretch.kind == "placed" for stretch in corrections)
            self._progress = state, Progress(len(corrections.checked), guessed + placed, corrections.reviewed_s)
        return self._progress[1]

    def revise(self, guesses: Sequence[Segment]) -> None:
        """Take better guesses. They are not in the ledger until `store` is called."""
        self._guesses = guesses
        self._guess_times = [Interval(guess.start_s, guess.end_s) for guess in guesses]
        self.revision += 1

    def store(self) -> None:
        """Write its guesses to the ledger, if they were revised since they were last written."""
        revision, guesses = self.revision, self._guesses
        if revision != self._stored_revision and guesses is not None:
            self._ledger.revisions.put(*self._key, guesses)
            self._stored_revision = revision

    def put_away(self) -> None:
        """Free the memory that its guesses take, unless they have yet to be stored."""
        if self.revision == self._stored_revision and not self._is_blind:
            self._guesses = None
