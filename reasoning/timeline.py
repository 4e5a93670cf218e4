"""What the wearer did, and when."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, overload

from reasoning.configuration import Configuration

if TYPE_CHECKING:
    import polars as pl

COLUMNS = ("file", "start_s", "end_s", "verb", "noun", "second_noun", "confidence", "unsure", "energy")
NOTEBOOK_ROWS = 100


@dataclass(frozen=True)
class Segment:
    """`configurations` holds the best interpretation, then its alternatives."""

    file: str
    start_s: float
    end_s: float
    configurations: tuple[Configuration, ...] = field(repr=False)
    unsure: bool
    activity: str | None = None
    """Its name in the user's list of activities, if one was given."""
    ranking: tuple[tuple[str, str | None, float], ...] = field(default=(), repr=False)
    """The ten likeliest pairs of verb and noun, with their probabilities."""

    def __str__(self) -> str:
        return f"{self.start_s:.1f}-{self.end_s:.1f} s  {self.best.name}  ({self.confidence:.0%})"

    @property
    def best(self) -> Configuration:
        return self.configurations[0]

    @property
    def verb(self) -> str:
        return self.best.verb

    @property
    def noun(self) -> str | None:
        return self.best.noun

    @property
    def second_noun(self) -> str | None:
        return self.best.second_noun

    @property
    def confidence(self) -> float:
        """The probability that verb and noun are both right."""
        return self.best.probability

    @property
    def energy(self) -> float:
        return self.best.energy

    def to_row(self) -> dict[str, Any]:
        """The fields of `infer --format json`."""
        alternatives = [
            {"verb": other.verb, "noun": other.noun, "confidence": other.probability, "energy": other.energy}
            for other in self.configurations[1:]
        ]
        activity = {} if self.activity is None else {"activity": self.activity}
        return {column: getattr(self, column) for column in COLUMNS} | activity | {"alternatives": alternatives}

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"configurations": [configuration.to_dict() for configuration in self.configurations]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Segment:
        configurations = tuple(map(Configuration.from_dict, stored["configurations"]))
        fields: dict[str, Any] = {"configurations": configurations, "ranking": tuple(map(tuple, stored["ranking"]))}
        return cls(**stored | fields)


@dataclass(frozen=True)
class Timeline(Sequence[Segment]):
    """Segments in order. Time that no segment covers was idle."""

    segments: tuple[Segment, ...]

    def __len__(self) -> int:
        return len(self.segments)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    @overload
    def __getitem__(self, place: int) -> Segment: ...
    @overload
    def __getitem__(self, place: slice) -> Timeline: ...
    def __getitem__(self, place: int | slice) -> Segment | Timeline:
        return Timeline(self.segments[place]) if isinstance(place, slice) else self.segments[place]

    def __repr__(self) -> str:
        return "\n".join(
            [f"Timeline of {len(self)} segments", *map(str, self.segments[:20]), *["..."] * (len(self) > 20)]
        )

    def to_frame(self) -> pl.DataFrame:
        """A polars data frame; its `to_pandas()` gives the other kind."""
        import polars as pl

        types = (str, float, float, str, str, str, float, bool, float)
        rows = [[getattr(segment, column) for column in COLUMNS] for segment in self]
        return pl.DataFrame(rows, schema=dict(zip(COLUMNS, types, strict=True)), orient="row")

    def _repr_html_(self) -> str:
        end_s = max((segment.end_s for segment in self), default=0) or 1
        rows = "".join(
            f"<tr><td>{escape(segment.file)}<td>{escape(str(segment))}<td style='width:40%'><div style='height:1em;"
            f"margin-left:{segment.start_s / end_s:.1%};width:{(segment.end_s - segment.start_s) / end_s:.1%};"
            f"min-width:2px;background:{'#e0a030' if segment.unsure else '#3a7bd5'}'></div>"
            for segment in self.segments[:NOTEBOOK_ROWS]
        )
        return f"<table style='width:100%'><caption>{len(self)} segments</caption>{rows}</table>"
