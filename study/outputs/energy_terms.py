"""A configuration's energy as a list of terms, in which a path through the graph is one term; and their tree."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kg.relations import SYMMETRIC
from kg.terms import to_phrase
from reasoning.configuration import Bond, Configuration, Generator

LABEL_ROLES = ("action", "object", "second_object")
PREVIOUS_PREFIX = "before: "
"""How the name of a generator starts if it stands for a label of the previous segment."""
ENERGY_WIDTH = 7


class Step(NamedTuple):
    """A bond, with the generators that it points from and to."""

    start: Generator
    bond: Bond
    end: Generator


@dataclass(frozen=True)
class Term:
    """A generator's own energy, one bond, or the bonds of one path.

    `generators` are in reading order, and each of `bonds` joins two neighbours among them. `forward` says of each bond
    whether it points in that order. `subject` is the action or object that the term is listed under.
    """

    subject: Generator
    generators: tuple[Generator, ...]
    bonds: tuple[Bond, ...]
    forward: tuple[bool, ...]
    energy: float

    def __str__(self) -> str:
        text = to_phrase(self.generators[0].name)
        for bond, forward, generator in zip(self.bonds, self.forward, self.generators[1:], strict=True):
            points_right = forward or bond.relation in SYMMETRIC
            arrow = f"-{bond.relation}->" if points_right else f"<-{bond.relation}-"
            text += f" {arrow} {to_phrase(generator.name)}"
        return text

    @property
    def steps(self) -> list[Step]:
        """The bonds in reading order, each with its own start and end."""
        joined = zip(self.generators[:-1], self.bonds, self.generators[1:], self.forward, strict=True)
        return [
            Step(left, bond, right) if forward else Step(right, bond, left) for left, bond, right, forward in joined
        ]

    @property
    def evidence(self) -> Generator | None:
        """The term's evidence generator, if it has one."""
        return next((generator for generator in self.generators if generator.role == "evidence"), None)

    @property
    def previous(self) -> str | None:
        """The previous segment's verb or noun, if the term is a bond to it."""
        names = (generator.name for generator in self.generators if _is_previous(generator))
        return next((name.removeprefix(PREVIOUS_PREFIX) for name in names), None)


def energy_terms(configuration: Configuration) -> list[Term]:
    """The labels' own energies, then the bonds. Their sum is the configuration's energy."""
    own_energies = [
        Term(subject=generator, generators=(generator,), bonds=(), forward=(), energy=generator.energy)
        for generator in configuration.generators
        if generator.role in LABEL_ROLES or generator.energy
    ]
    return own_energies + [_chain_term(configuration, chain) for chain in _chains(configuration)]


def energy_tree(configuration: Configuration, *, width: int = 100) -> str:
    """A line for each term, with its energy, under the action or object that it bears on. Long lines are wrapped."""
    terms = energy_terms(configuration)
    labels = [term for term in terms if not term.bonds]
    lines = [f"{'energy':>{ENERGY_WIDTH}}  (negative is support, and the lines add up to the first)"]
    lines += _tree_lines(configuration.energy, "", "", configuration.name, width)
    for label in labels:
        fork, stem = _connectors(is_last=label is labels[-1])
        role = label.subject.role.replace("_", " ")
        lines += _tree_lines(label.energy, fork, stem, f"{label.subject.name} ({role})", width)
        bonded = [term for term in terms if term.bonds and term.subject is label.subject]
        for term in bonded:
            inner_fork, inner_stem = _connectors(is_last=term is bonded[-1])
            text = f"{term}  [{_provenance(term.bonds)}]"
            lines += _tree_lines(term.energy, stem + inner_fork, stem + inner_stem, text, width)
    return "\n".join(lines)


def signed(energy: float) -> str:
    """An energy to two decimals, with its sign.

    >>> signed(1.234), signed(-0.001)
    ('+1.23', '+0.00')
    """
    return f"{energy:+z.2f}"


def _is_previous(generator: Generator) -> bool:
    return generator.role == "context" and generator.name.startswith(PREVIOUS_PREFIX)


def _chains(configuration: Configuration) -> list[list[Bond]]:
    """The bonds, with those of each path together. A path's bonds are stored in order, and meet at context."""
    waypoints = {
        index
        for index, generator in enumerate(configuration.generators)
        if generator.role == "context" and not _is_previous(generator)
    }
    chains: list[list[Bond]] = []
    open_ends: set[int] = set()
    for bond in configuration.bonds:
        ends = {bond.start, bond.end}
        if ends & open_ends:
            chains[-1].append(bond)
        else:
            chains.append([bond])
        open_ends = (ends & waypoints) - open_ends
    return chains


def _chain_term(configuration: Configuration, bonds: Sequence[Bond]) -> Term:
    """The chain is read from whichever end makes most of its arrows point right."""
    first = bonds[0]
    starts_inside = len(bonds) > 1 and first.start in (bonds[1].start, bonds[1].end)
    indices = [first.end if starts_inside else first.start]
    forward = []
    for bond in bonds:
        forward.append(bond.start == indices[-1])
        indices.append(bond.end if forward[-1] else bond.start)
    if forward.count(False) > forward.count(True):
        indices.reverse()
        bonds = bonds[::-1]
        forward = [not points_right for points_right in reversed(forward)]

    generators = configuration.generators
    # Labels come in the order of LABEL_ROLES, so a bond between an action and an object is listed under the object.
    subject = max((index for index in indices if generators[index].role in LABEL_ROLES), default=0)
    return Term(
        subject=generators[subject],
        generators=tuple(generators[index] for index in indices),
        bonds=tuple(bonds),
        forward=tuple(forward),
        energy=sum(bond.energy for bond in bonds),
    )


def _provenance(bonds: Sequence[Bond]) -> str:
    """The bonds' sources, and their weights unless all are 1."""
    sources = ", ".join(dict.fromkeys(bond.source for bond in bonds))
    if all(bond.weight == 1 for bond in bonds):
        return sources
    weights = ", ".join(f"{bond.weight:.3g}" for bond in bonds)
    return f"{sources}; {'weight' if len(bonds) == 1 else 'weights'} {weights}"


def _connectors(*, is_last: bool) -> tuple[str, str]:
    """What is drawn before a branch's first line, and before the lines below it."""
    return ("└── ", "    ") if is_last else ("├── ", "│   ")


def _tree_lines(energy: float, fork: str, stem: str, text: str, width: int) -> list[str]:
    return textwrap.wrap(
        text,
        width,
        initial_indent=f"{signed(energy):>{ENERGY_WIDTH}}  {fork}",
        subsequent_indent=f"{'':{ENERGY_WIDTH}}  {stem}  ",
        break_on_hyphens=False,
    )
