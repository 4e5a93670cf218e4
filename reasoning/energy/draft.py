"""A configuration while its bond types are adding to it."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from grounding.evidence import Role
from kg.edges import Edge, GraphPath
from reasoning.configuration import Bond, Configuration, Generator

End = Role | int
"""One end of a bond: a role, which stands for its generator, or an index that `Draft.add` returned."""


class Draft:
    """The generators and bonds that one configuration has so far.

    `labels` gives the index of each role's label in the vocabulary. `generators` starts with the action's, and lacks
    any role whose label is "no object". Energy that is meant for such a role goes to the action, so that the
    configuration's total is still the energy that was minimised.
    """

    def __init__(self, labels: Mapping[Role, int], generators: Mapping[Role, Generator]) -> None:
        self.labels = labels
        self._indices = {role: index for index, role in enumerate(generators)}
        self._generators = list(generators.values())
        self._bonds: list[Bond] = []

    def has(self, role: Role) -> bool:
        """Say whether the role has a generator."""
        return role in self._indices

    def add(self, generator: Generator) -> int:
        """Add a generator that has no bonds yet, and return its index."""
        self._generators.append(generator)
        return len(self._generators) - 1

    def charge(self, role: Role, energy: float) -> None:
        """Add to the energy of a role's generator, or to the action's if the role has none."""
        index = self._indices[role if self.has(role) else "action"]
        generator = self._generators[index]
        self._generators[index] = replace(generator, energy=generator.energy + energy)

    def bond(self, start: End, end: End, relation: str, source: str, energy: float, weight: float = 1.0) -> None:
        """Add a bond. If either end is a role with no generator, charge the energy to the action instead."""
        start_index = self._index(start)
        end_index = self._index(end)
        if start_index is None or end_index is None:
            self.charge("action", energy)
        else:
            self._bonds.append(Bond(start_index, end_index, relation, source, weight, energy))

    def bond_edge(self, near: End, far: End, edge: Edge, far_term: str, energy: float) -> None:
        """Add a bond that stands for an edge of the graph, and points the same way. `far_term` is the term at `far`."""
        start, end = (near, far) if edge.end == far_term else (far, near)
        self.bond(start, end, edge.relation, edge.source, energy, edge.weight)

    def bond_path(self, start: Role, end: Role, path: GraphPath, energy: float) -> None:
        """Add a path through the graph as a chain of context generators, whose bonds share its energy equally."""
        inner = [self.add(Generator(term, "context", arity=2, concept=term)) for term in path.terms[1:-1]]
        ends: list[End] = [start, *inner, end]
        for (near, far), edge, far_term in zip(pairwise(ends), path.edges, path.terms[1:], strict=False):
            self.bond_edge(near, far, edge, far_term, energy / len(path.edges))

    def finished(self, probability: float) -> Configuration:
        """Return the configuration. Raises `ValueError` if a generator has more bonds than its arity allows."""
        return Configuration(tuple(self._generators), tuple(self._bonds), probability)

    def _index(self, end: End) -> int | None:
        return end if isinstance(end, int) else self._indices.get(end)
