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
    """`arity` is how many bonds it can take. `concept` is the graph's term for it, if there is one."""

    name: str
    role: GeneratorRole
    arity: int
    energy: float = 0.0
    concept: str | None = None


@dataclass(frozen=True)
class Bond:
    """From the generator numbered `start` to the one numbered `end`. Negative energy is support."""

    start: int
    end: int
    relation: str
    source: str
    weight: float
    energy: float


@dataclass(frozen=True)
class Configuration:
    """One interpretation of a segment. Its first generator is the action."""

    generators: tuple[Generator, ...]
    bonds: tuple[Bond, ...]
    probability: float
    """Of its verb and noun, given the whole recording."""

    def __post_init__(self) -> None:
        closed = Counter(end for bond in self.bonds for end in (bond.start, bond.end))
        for number, generator in enumerate(self.generators):
            if closed[number] > generator.arity:
                raise ValueError(f"{generator.name!r} has {closed[number]} bonds, and its arity is {generator.arity}")

    def __repr__(self) -> str:
        return f"Configuration({self.name!r}, energy={self.energy:.2f})"

    @property
    def energy(self) -> float:
        """Eq. 3: the sum over generators and bonds."""
        return sum(generator.energy for generator in self.generators) + sum(bond.energy for bond in self.bonds)

    @property
    def verb(self) -> str:
        return self.generators[0].name

    @property
    def noun(self) -> str | None:
        return self._named("object")

    @property
    def second_noun(self) -> str | None:
        return self._named("second_object")

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.verb, self.noun, self.second_noun and f"({self.second_noun})")))

    def _named(self, role: Role) -> str | None:
        return next((generator.name for generator in self.generators if generator.role == role), None)

    def to_networkx(self) -> nx.MultiDiGraph:
        """Nodes have `name`, `role` and `energy`; edges have `relation`, `source`, `weight` and `energy`."""
        import networkx as nx

        graph = nx.MultiDiGraph(name=self.name, energy=self.energy)
        for number, generator in enumerate(self.generators):
            graph.add_node(number, name=generator.name, role=generator.role, energy=generator.energy)
        for bond in self.bonds:
            graph.add_edge(
                bond.start, bond.end, relation=bond.relation, source=bond.source, weight=bond.weight, energy=bond.energy
            )
        return graph

    def to_dict(self) -> dict[str, Any]:
        generators, bonds = [vars(generator) for generator in self.generators], [vars(bond) for bond in self.bonds]
        return {"generators": generators, "bonds": bonds, "probability": self.probability}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Configuration:
        generators = tuple(Generator(**fields) for fields in stored["generators"])
        return cls(generators, tuple(Bond(**fields) for fields in stored["bonds"]), stored["probability"])
