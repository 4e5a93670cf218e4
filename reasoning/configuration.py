"""Pattern theory's structures: generators, joined by bonds into a configuration (ALGO section 3)."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from grounding.evidence import Role

if TYPE_CHECKING:
    import networkx as nx

GeneratorRole = Role | Literal["evidence", "context"]


@dataclass(frozen=True)
class Generator:
    """One element of an interpretation: an action, an object, evidence for either, or the context that joins them.

    `arity` is how many bonds it can take. `energy` is its own, apart from its bonds'. `concept` is the graph's term
    for it, or None if the graph has none.
    """

    name: str
    role: GeneratorRole
    arity: int
    energy: float = 0.0
    concept: str | None = None


@dataclass(frozen=True)
class Bond:
    """A link between two of a configuration's generators, whose indices are `start` and `end`.

    Negative `energy` supports the configuration. `source` says where the link comes from. `weight` is that of the
    graph's edge behind it, or 1 if there is none.
    """

    start: int
    end: int
    relation: str
    source: str
    weight: float
    energy: float


@dataclass(frozen=True)
class Configuration:
    """One interpretation of a segment. Its first generator is the action.

    Raises `ValueError` if a generator has more bonds than its arity allows.
    """

    generators: tuple[Generator, ...]
    bonds: tuple[Bond, ...]
    probability: float
    """The probability of its verb and noun, given the whole recording."""

    def __post_init__(self) -> None:
        degrees = Counter(end for bond in self.bonds for end in (bond.start, bond.end))
        for index, generator in enumerate(self.generators):
            if degrees[index] > generator.arity:
                raise ValueError(f"{generator.name!r} has {degrees[index]} bonds, and its arity is {generator.arity}")

    def __repr__(self) -> str:
        return f"Configuration({self.name!r}, energy={self.energy:.2f})"

    @property
    def energy(self) -> float:
        """The sum of the energies of its generators and bonds, in nats. Lower is better."""
        return sum(generator.energy for generator in self.generators) + sum(bond.energy for bond in self.bonds)

    @property
    def verb(self) -> str:
        """The action's label."""
        return self.generators[0].name

    @property
    def noun(self) -> str | None:
        """The object's label, or None for an action with no object."""
        return self._named("object")

    @property
    def second_noun(self) -> str | None:
        """The label of the tool or vessel, or None if there is none."""
        return self._named("second_object")

    @property
    def name(self) -> str:
        """Its labels as one phrase, such as "cut bread (knife)"."""
        words = [self.verb]
        if self.noun:
            words.append(self.noun)
        if self.second_noun:
            words.append(f"({self.second_noun})")
        return " ".join(words)

    def _named(self, role: Role) -> str | None:
        return next((generator.name for generator in self.generators if generator.role == role), None)

    def to_networkx(self) -> nx.MultiDiGraph:
        """Return it as a graph whose nodes are the generators' indices.

        Nodes have `name`, `role` and `energy`; edges have `relation`, `source`, `weight` and `energy`.
        """
        import networkx as nx

        graph = nx.MultiDiGraph(name=self.name, energy=self.energy)
        for index, generator in enumerate(self.generators):
            graph.add_node(index, name=generator.name, role=generator.role, energy=generator.energy)
        for bond in self.bonds:
            graph.add_edge(
                bond.start, bond.end, relation=bond.relation, source=bond.source, weight=bond.weight, energy=bond.energy
            )
        return graph

    def to_dict(self) -> dict[str, Any]:
        """Return all its fields in a form that can be written as JSON."""
        return {
            "generators": [vars(generator) for generator in self.generators],
            "bonds": [vars(bond) for bond in self.bonds],
            "probability": self.probability,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Configuration:
        """Rebuild a configuration from what `to_dict` gave."""
        return cls(
            generators=tuple(Generator(**fields) for fields in stored["generators"]),
            bonds=tuple(Bond(**fields) for fields in stored["bonds"]),
            probability=stored["probability"],
        )
