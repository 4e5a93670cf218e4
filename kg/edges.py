"""Edges and paths as plain values."""

from dataclasses import dataclass
from typing import NamedTuple


class Assertion(NamedTuple):
    """A row of one source's knowledge. A weight of zero is a ban: that edge is ignored, whoever states it."""

    start: str
    relation: str
    end: str
    weight: float


@dataclass(frozen=True)
class Edge:
    """`source` is `conceptnet`, `household` or `user`; or `numberbatch` or `spelling` for a link that is derived."""

    start: str
    relation: str
    end: str
    weight: float
    source: str

    def other_end(self, term: str) -> str:
        return self.end if term == self.start else self.start


@dataclass(frozen=True)
class GraphPath:
    """A walk from `origin`, which may follow an edge against its direction."""

    origin: str
    edges: tuple[Edge, ...]

    @property
    def terms(self) -> list[str]:
        terms = [self.origin]
        for edge in self.edges:
            terms.append(edge.other_end(terms[-1]))
        return terms

    def __str__(self) -> str:
        """
        >>> print(GraphPath("cut", (Edge("knife", "UsedFor", "cut", 2.0, "conceptnet"),)))
        cut <-[UsedFor 2 conceptnet]- knife
        """
        text = self.origin
        for edge, term in zip(self.edges, self.terms[1:], strict=True):
            label = f"[{edge.relation} {edge.weight:.3g} {edge.source}]"
            text += f" -{label}-> {term}" if edge.end == term else f" <-{label}- {term}"
        return text
