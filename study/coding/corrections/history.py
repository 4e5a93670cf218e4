"""The log of a coder's edits to one recording. It only grows: to undo an edit is to add its reverse."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from study.coding.corrections.stretches import Corrections, Stretch

Step = Literal["do", "undo", "redo"]


@dataclass(frozen=True)
class Edit:
    """A change to a coder's corrections. `name` says what the person did, as in "delete take jar"."""

    name: str
    removed: tuple[Stretch, ...]
    added: tuple[Stretch, ...]
    step: Step = "do"

    @classmethod
    def between(cls, name: str, before: Sequence[Stretch], after: Sequence[Stretch]) -> "Edit | None":
        """Return the edit that turns some corrections into others, or None if they are the same."""
        old, new = set(before), set(after)
        if old == new:
            return None
        removed = tuple(stretch for stretch in before if stretch not in new)
        return cls(name, removed, added=tuple(stretch for stretch in after if stretch not in old))

    def to_dict(self) -> dict[str, Any]:
        """Return its fields in a form that can be written as JSON."""
        removed, added = ([stretch.to_dict() for stretch in stretches] for stretches in (self.removed, self.added))
        return {"name": self.name, "step": self.step, "removed": removed, "added": added}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Edit":
        """Rebuild an edit from what `to_dict` gave."""
        removed, added = (tuple(map(Stretch.from_dict, stored[part])) for part in ("removed", "added"))
        return cls(stored["name"], removed, added, stored["step"])


class History:
    """What follows from a log of edits: the corrections as they stand, and what can be undone and redone."""

    def __init__(self) -> None:
        self.version = 0
        """How many edits the log has."""
        self.segments_version = 0
        """The version in which `corrections` last changed."""
        self.looks_version = 0
        """The version in which `looks` last changed."""
        self._stretches: dict[Stretch, None] = {}
        self._corrections: Corrections | None = None
        self._done: list[Edit] = []
        self._undone: list[Edit] = []

    @property
    def corrections(self) -> Corrections:
        """The corrections after the last edit."""
        if self._corrections is None:
            self._corrections = Corrections(self.oldest_first)
        return self._corrections

    @property
    def oldest_first(self) -> list[Stretch]:
        """The same stretches, in the order in which they were made."""
        return [stretch for stretch in self._stretches if stretch.kind != "look"]

    @property
    def looks(self) -> list[Stretch]:
        """The checked fixations, in the order in which they were checked."""
        return [stretch for stretch in self._stretches if stretch.kind == "look"]

    def add(self, edit: Edit) -> None:
        """Take in the log's next edit."""
        for stretch in edit.removed:
            del self._stretches[stretch]
        self._stretches |= dict.fromkeys(edit.added)
        self.version += 1
        kinds = {stretch.kind for stretch in (*edit.removed, *edit.added)}
        if "look" in kinds:
            self.looks_version = self.version
        if kinds != {"look"}:
            self.segments_version = self.version
            self._corrections = None
        if edit.step == "undo":
            self._undone.append(self._done.pop())
        elif edit.step == "redo":
            self._done.append(self._undone.pop())
        else:
            self._done.append(edit)
            self._undone.clear()

    def undoing(self) -> Edit | None:
        """Return the edit that would undo the latest one that stands, or None if none does."""
        if not self._done:
            return None
        latest = self._done[-1]
        return Edit(latest.name, removed=latest.added, added=latest.removed, step="undo")

    def redoing(self) -> Edit | None:
        """Return the edit that would redo the latest one undone, or None if there is none or another came after it."""
        if not self._undone:
            return None
        latest = self._undone[-1]
        return Edit(latest.name, latest.removed, latest.added, step="redo")
