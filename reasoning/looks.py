"""What the wearer looked at, and when."""

from dataclasses import dataclass
from typing import Any

COLUMNS = ("file", "id", "start_s", "end_s", "x", "y", "noun", "confidence", "unsure")
"""The attributes of a look that every table of results shows."""
NONE_SHOWN = "(none)"
"""What stands for none of the nouns, wherever an empty label would not be seen."""


@dataclass(frozen=True)
class Look:
    """A fixation, with what it is on. `noun` is None if that is none of the nouns.

    `x` and `y` are fractions of the frame from its top left. `id` is the tracker's own, and None if kgtool found it.
    """

    file: str
    start_s: float
    end_s: float
    x: float
    y: float
    noun: str | None
    confidence: float
    """The probability that `noun` is right."""
    unsure: bool
    id: int | None = None
    alternatives: tuple[tuple[str | None, float], ...] = ()
    """The next likeliest answers, each with its probability."""

    def to_row(self) -> dict[str, Any]:
        """Return the fields of `looks --format json`: `COLUMNS`, and `alternatives`."""
        alternatives = [{"noun": noun, "confidence": confidence} for noun, confidence in self.alternatives]
        return {column: getattr(self, column) for column in COLUMNS} | {"alternatives": alternatives}

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Look":
        """Rebuild a look from what `to_row` gave, whether or not that has been through JSON."""
        alternatives = tuple((other["noun"], other["confidence"]) for other in row["alternatives"])
        return cls(**{column: row[column] for column in COLUMNS}, alternatives=alternatives)
