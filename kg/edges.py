"""Edges and paths as plain values."""

from dataclasses import dataclass
from typing import NamedTuple

from kg.relations import SYMMETRIC
from kg.terms import to_phrase


class Assertion(NamedTuple):
    """A row of one source's knowledge. A weight of zero is a ban: that edge is ignored, whoever states it."""

    start: str
    relation: str
    end: str
    weight: float


@dataclass(frozen=True)
class Edge:
    """A relation between two terms, with its weight and the source that states it.

    `source` is `conceptnet`, `household` or `user` for an edge of the graph. A query may also derive an edge, from
    word vectors (`numberbatch`) or from the way that two terms are written (`spelling`).
    """

    start: str
    relation: str
    end: str
    weight: float
    source: str

    def other_end(self, term: str) -> str:
        """Return the end that is not `term`, which must be one of the two."""
        return self.end if term == self.start else self.start


@dataclass(frozen=True)
class GraphPath:
    """A chain of edges that leads away from `origin`. It may follow an edge against its direction."""

    origin: str
    edges: tuple[Edge, ...]

    @property
    def terms(self) -> list[str]:
        """The terms along the path, from `origin` on. There is one more than there are edges."""
        terms = [self.origin]
        for edge in self.edges:
            terms.append(edge.other_end(terms[-1]))
        return terms

    def __str__(self) -> str:
        """Write the path on one line, from whichever end makes more arrows point right, or from `origin` in a tie.

        A symmetric relation, such as `Synonym`, always points right. Weights and sources are left to `edges`.

        >>> print(GraphPath("cut", (Edge("bread_knife", "UsedFor", "cut", 2.0, "conceptnet"),)))
        bread knife -UsedFor-> cut
        """
        from_other_end = GraphPath(self.terms[-1], self.edges[::-1])
        path = max(self, from_other_end, key=lambda path: sum(path._points_right()))
        text = to_phrase(path.origin)
        for edge, points_right, term in zip(path.edges, path._points_right(), path.terms[1:], strict=True):
            arrow = f"-{edge.relation}->" if points_right else f"<-{edge.relation}-"
            text += f" {arrow} {to_phrase(term)}"
        return text

    def _points_right(self) -> list[bool]:
        """For each edge, whether it reads correctly in the direction of the path."""
        steps = zip(self.terms[:-1], self.edges, strict=True)
        return [edge.start == term or edge.relation in SYMMETRIC for term, edge in steps]
