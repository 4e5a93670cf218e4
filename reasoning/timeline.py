"""What the wearer did, and when."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, overload

from reasoning.configuration import Configuration

if TYPE_CHECKING:
    import polars as pl

COLUMN_TYPES: dict[str, type] = {
    "file": str,
    "start_s": float,
    "end_s": float,
    "verb": str,
    "noun": str,
    "second_noun": str,
    "confidence": float,
    "unsure": bool,
    "energy": float,
}
COLUMNS = tuple(COLUMN_TYPES)
"""The attributes of a segment that every table of results shows."""
REPR_ROWS = 20
NOTEBOOK_ROWS = 100
SURE_COLOUR = "#3a7bd5"
UNSURE_COLOUR = "#e0a030"


@dataclass(frozen=True)
class Segment:
    """A stretch of a recording in which the wearer does one thing. Times are in seconds."""

    file: str
    start_s: float
    end_s: float
    configurations: tuple[Configuration, ...] = field(repr=False)
    """The best interpretation, then its alternatives from the likeliest down."""
    unsure: bool
    """Whether its confidence is under the setting `unsure_below`."""
    activity: str | None = None
    """Its name in the user's list of activities, if one was given."""
    ranking: tuple[tuple[str, str | None, float], ...] = field(default=(), repr=False)
    """Up to ten rows of a verb, a noun and their probability: the best interpretation's, then the likeliest others."""

    def __str__(self) -> str:
        return f"{self.start_s:.1f}-{self.end_s:.1f} s  {self.best.name}  ({self.confidence:.0%})"

    @property
    def best(self) -> Configuration:
        """The interpretation that fits the whole recording best."""
        return self.configurations[0]

    @property
    def verb(self) -> str:
        """The best interpretation's action."""
        return self.best.verb

    @property
    def noun(self) -> str | None:
        """The best interpretation's object, or None for an action with no object."""
        return self.best.noun

    @property
    def second_noun(self) -> str | None:
        """The best interpretation's tool or vessel, or None if it has none."""
        return self.best.second_noun

    @property
    def confidence(self) -> float:
        """The probability that verb and noun are both right."""
        return self.best.probability

    @property
    def energy(self) -> float:
        """The best interpretation's energy, in nats. Lower is better."""
        return self.best.energy

    def to_row(self) -> dict[str, Any]:
        """Return the fields of `infer --format json`: `COLUMNS`, `activity` if it has one, and `alternatives`."""
        row = {column: getattr(self, column) for column in COLUMNS}
        if self.activity is not None:
            row["activity"] = self.activity
        row["alternatives"] = [
            {"verb": other.verb, "noun": other.noun, "confidence": other.probability, "energy": other.energy}
            for other in self.configurations[1:]
        ]
        return row

    def to_dict(self) -> dict[str, Any]:
        """Return all its fields, with whole configurations, in a form that can be written as JSON."""
        return vars(self) | {"configurations": [configuration.to_dict() for configuration in self.configurations]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Segment:
        """Rebuild a segment from what `to_dict` gave, whether or not that has been through JSON."""
        fields = dict(stored)
        fields["configurations"] = tuple(map(Configuration.from_dict, stored["configurations"]))
        fields["ranking"] = tuple(map(tuple, stored["ranking"]))
        return cls(**fields)


@dataclass(frozen=True)
class Timeline(Sequence[Segment]):
    """A sequence of segments, which may be empty. Time that no segment covers was idle. A slice is a timeline too."""

    segments: tuple[Segment, ...]

    def __len__(self) -> int:
        return len(self.segments)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    @overload
    def __getitem__(self, index: int) -> Segment: ...
    @overload
    def __getitem__(self, index: slice) -> Timeline: ...
    def __getitem__(self, index: int | slice) -> Segment | Timeline:
        if isinstance(index, slice):
            return Timeline(self.segments[index])
        return self.segments[index]

    def __repr__(self) -> str:
        lines = [f"Timeline of {len(self)} segments", *map(str, self.segments[:REPR_ROWS])]
        if len(self) > REPR_ROWS:
            lines.append("...")
        return "\n".join(lines)

    def to_frame(self) -> pl.DataFrame:
        """Return a polars data frame of `COLUMNS`, with a row for each segment. Call its `to_pandas()` for pandas."""
        import polars as pl

        rows = [[getattr(segment, column) for column in COLUMNS] for segment in self]
        return pl.DataFrame(rows, schema=COLUMN_TYPES, orient="row")

    def _repr_html_(self) -> str:
        end_s = max((segment.end_s for segment in self), default=0) or 1  # Images have no length to divide by.
        rows = "".join(_html_row(segment, end_s) for segment in self.segments[:NOTEBOOK_ROWS])
        return f"<table style='width:100%'><caption>{len(self)} segments</caption>{rows}</table>"


def _html_row(segment: Segment, timeline_end_s: float) -> str:
    """Return a table row that names the segment, and draws it as a bar where it lies in the timeline."""
    left = segment.start_s / timeline_end_s
    width = (segment.end_s - segment.start_s) / timeline_end_s
    colour = UNSURE_COLOUR if segment.unsure else SURE_COLOUR
    bar = f"<div style='height:1em;margin-left:{left:.1%};width:{width:.1%};min-width:2px;background:{colour}'></div>"
    return f"<tr><td>{escape(segment.file)}<td>{escape(str(segment))}<td style='width:40%'>{bar}"
