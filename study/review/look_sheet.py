"""One recording's fixations as one coder has them: the guesses, and what the coder has said of each."""

from collections.abc import Sequence

from reasoning.looks import Look
from study.coding.corrections import History
from study.coding.corrections.looks import matched
from study.runs.ledger import Ledger


class LookSheet:
    """The `count` fixations of the recording at `position` in a run, which are read when first needed.

    A fixation is named by its index in the run's order. Revisions change the guesses, and never the fixations.
    """

    def __init__(self, ledger: Ledger, run_id: str, position: int, coder: str, *, history: History, count: int) -> None:
        self.count = count
        self.revision = 0
        """How many times its guesses have changed since the review began."""
        self._ledger = ledger
        self._key = (run_id, position, coder)
        self._history = history
        self._guesses: Sequence[Look] | None = None
        self._stored_revision = 0
        self._checked: tuple[int, dict[int, str | None]] = (0, {})

    @property
    def guesses(self) -> Sequence[Look]:
        """The guesses as they were last revised for this coder, or else as they were inferred."""
        guesses = self._guesses
        if guesses is None:
            guesses = self._guesses = self._ledger.look_revisions.get(*self._key) or self.inferred()
        return guesses

    def inferred(self) -> Sequence[Look]:
        """Return the run's own guesses."""
        run_id, position, _ = self._key
        return self._ledger.looks(run_id, position)

    def checked(self) -> dict[int, str | None]:
        """Return the coder's answer for each fixation that has one, by index. It is None for none of the nouns."""
        version = self._history.looks_version
        if self._checked[0] != version:
            stretches = enumerate(matched(self.guesses, self._history.looks))
            self._checked = version, {index: stretch.label.noun or None for index, stretch in stretches if stretch}
        return self._checked[1]

    def revise(self, guesses: Sequence[Look]) -> None:
        """Take a better guess for each fixation. They are not in the ledger until `store` is called."""
        if guesses != self.guesses:
            self._guesses = guesses
            self.revision += 1

    def store(self) -> None:
        """Write its guesses to the ledger, if they were revised since they were last written."""
        revision, guesses = self.revision, self._guesses
        if revision != self._stored_revision and guesses is not None:
            self._ledger.look_revisions.put(*self._key, guesses)
            self._stored_revision = revision

    def put_away(self) -> None:
        """Free the memory that its guesses take, unless they have yet to be stored."""
        if self.revision == self._stored_revision:
            self._guesses = None
