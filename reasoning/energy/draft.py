"""A configuration while its bond types are adding to it."""

from collections.abc import Mapping
from dataclasses import replace

from grounding.evidence import Role
from kg.edges import Edge, GraphPath
from reasoning.configuration import Bond, Configuration, Generator

End = Role | int
"""A role's generator, or the number of one that was added."""


class Draft:
    """`labels` gives the number of each role's label in the vocabulary."""

    def __init__(self, labels: Mapping[Role, int], generators: Mapping[Role, Generator]) -> None:
        self.labels = labels
        self._places: dict[End, int] = {role: place for place, role in enumerate(generators)}
        self._generators, self._bonds = list(generators.values()), list[Bond]()

    def has(self, role: Role) -> bool:
        return role in self._places

    def add(self, generator: Generator) -> int:
        self._generators.append(generator)
        return len(self._generators) - 1

    def charge(self, role: Role, energy: float) -> None:
        """Add to a generator's own energy. That of an absent object goes to the action."""
        place = self._places.get(role, 0)
        self._generators[place] = replace(self._generators[place], energy=self._generators[place].energy + energy)

    def bond(self, start: End, end: End, relation: str, source: str, energy: float, weight: float = 1.0) -> None:
        if all(isinstance(place, int) or self.has(place) for place in (start, end)):
            first, second = (place if isinstance(place, int) else self._places[place] for place in (start, end))
            self._bonds.append(Bond(first, second, relation, source, weight, energy))
        else:
            self.charge("action", energy)

    def bond_edge(self, near: End, far: End, edge: Edge, far_term: str, energy: float) -> None:
        """A bond that stands for an edge of the graph, and points the same way."""
        ends = (near, far) if edge.end == far_term else (far, near)
        self.bond(*ends, edge.relation, edge.source, energy, edge.weight)

    def bond_path(self, start: Role, end: Role, path: GraphPath, energy: float) -> None:
        """A path as a chain of context generators, whose bonds share its energy equally."""
        inner = [self.add(Generator(term, "context", 2, concept=term)) for term in path.terms[1:-1]]
        chain: list[End] = [start, *inner, end]
        for near, far, edge, term in zip(chain, chain[1:], path.edges, path.terms[1:], strict=False):
            self.bond_edge(near, far, edge, term, energy / len(path.edges))

    def finished(self, probability: float) -> Configuration:
        return Configuration(tuple(self._generators), tuple(self._bonds), probability)
