"""The kinds of bond within a configuration. Together they are eq. 3; add your own by subclassing `BondType`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from grounding.evidence import Evidence, Role
from kg.edges import Edge, GraphPath
from kgtool_support.arrays import Floats, Ints
from reasoning.configuration import Generator
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import Factor

FORBIDDEN = 1e3
"""An energy that no evidence outweighs."""


class BondType(ABC):
    """A bond from the first of `roles` to the second; with one role, from an evidence generator to it."""

    relation: str
    roles: tuple[Role, ...]
    source: str
    sites: int = 1
    """How many of a generator's bonds it may take."""

    @abstractmethod
    def factor(self, evidence: Evidence) -> Factor | None:
        """The energy of every choice of labels at every moment; None if the evidence says nothing."""

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        """Show `energy` in a configuration. `moment` is its one row of evidence."""
        if energy:
            start = self.roles[0] if len(self.roles) == 2 else draft.add(Generator(self.source, "evidence", 1))
            draft.bond(start, self.roles[-1], self.relation, self.source, energy)


def surprise(scores: Floats) -> Floats:
    """Phi of eq. 3: -log p, where p is the softmax of each row, measured from chance so that support is negative."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.log(np.exp(shifted).mean(axis=1, keepdims=True)) - shifted


def _believed(evidence: Evidence, energies: Floats) -> Floats:
    return energies if evidence.reliability is None else energies * evidence.reliability[:, None]


@dataclass
class Perception(BondType):
    """What the front end sees of a label: a grounded generator's own energy."""

    roles: tuple[Role, ...]
    weight: float
    sites = 0

    def factor(self, evidence: Evidence) -> Factor:
        scores = evidence.verbs if self.roles == ("action",) else evidence.nouns
        return Factor(self.roles, self.weight * _believed(evidence, surprise(scores)))

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        draft.charge(self.roles[0], energy)


@dataclass
class SecondObject(Perception):
    """The same for the optional second object, whose last label is "none". It must earn `cost` to be there."""

    cost: float

    def factor(self, evidence: Evidence) -> Factor:
        return Factor(self.roles, np.pad(super().factor(evidence).table + self.cost, [(0, 0), (0, 1)]))


@dataclass
class Cue(BondType):
    """One of the evidence's further scores, such as those of the action mapper or of an adapter's head."""

    source: str
    roles: tuple[Role, ...]
    weight: float
    relation = "Suggests"

    def factor(self, evidence: Evidence) -> Factor | None:
        scores = evidence.cues.get((self.source, self.roles[0]))
        return None if scores is None else Factor(self.roles, -self.weight * scores)


@dataclass
class Grasping(BondType):
    """Hands that come into view suggest an action that takes hold, and hands that leave suggest one that lets go."""

    grip: Floats
    """For each verb, 1 if the graph says that it takes hold of something, -1 if it lets go, and otherwise 0."""
    weight: float
    relation, roles, source = "Suggests", ("action",), "motion"

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.grasping is None:
            return None
        return Factor(self.roles, -self.weight * np.outer(evidence.grasping, self.grip))


@dataclass
class PairPerception(BondType):
    """What a prompt for the whole pair adds to its verb's and its noun's."""

    weight: float
    relation, roles, source = "SeenWith", ("action", "object"), "perception"

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.pair_scores is None or not len(evidence.pairs):
            return None
        columns = np.zeros((evidence.verbs.shape[1], evidence.nouns.shape[1]), np.int32)
        columns[*evidence.pairs.T] = 1 + np.arange(len(evidence.pairs))
        return Factor(
            self.roles, np.pad(-self.weight * _believed(evidence, evidence.pair_scores), [(0, 0), (1, 0)]), columns
        )


class EgoEvidence(BondType):
    """Eq. 1: an object is likelier when the concepts of its ego graph are seen too, by sum(w * p(concept | frame))."""

    roles = ("object",)

    def __init__(self, egos: Sequence[Sequence[tuple[str, Edge]]], weight: float) -> None:
        """`egos` lists each noun's evidence concepts with the edges that lead to them."""
        self.concepts = tuple(sorted({term for ego in egos for term, _ in ego}))
        self.sites, self._egos, self._weight = max(1, *map(len, egos)), egos, weight
        numbers = {term: number for number, term in enumerate(self.concepts)}
        self._columns: Ints = np.zeros((len(egos), self.sites), int)
        self._priors = np.zeros(self._columns.shape, np.float32)
        for noun, ego in enumerate(egos):
            self._columns[noun, : len(ego)] = [numbers[term] for term, _ in ego]
            self._priors[noun, : len(ego)] = [edge.weight / sum(other.weight for _, other in ego) for _, edge in ego]

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.concepts is None:
            return None
        support = self._terms(evidence.concepts, slice(None)).sum(axis=2)
        support[:, ~self._priors.any(axis=1)] = 1  # A noun with no ego graph stays at chance.
        return Factor(self.roles, -self._weight * _believed(evidence, np.log(support + 1e-12)))

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        noun = draft.labels["object"]
        terms = self._terms(moment.concepts, noun)[0] + 1e-30  # type: ignore[arg-type]
        shares = terms / terms[: len(self._egos[noun]) or None].sum()
        for (term, edge), share in zip(self._egos[noun], shares.tolist(), strict=False):
            draft.bond_edge(
                "object", draft.add(Generator(term, "evidence", 1, concept=term)), edge, term, energy * share
            )

    def _terms(self, scores: Floats, nouns: slice | int) -> Floats:
        return np.exp(-surprise(scores))[:, self._columns[nouns]] * self._priors[nouns]


@dataclass
class Fixed(BondType):
    """Energies that are the same at every moment, with the path through the graph behind each, if there is one."""

    relation: str
    roles: tuple[Role, ...]
    source: str
    energies: Floats
    path: Callable[[int, int], GraphPath | None] | None = None

    def __post_init__(self) -> None:
        self._factor = Factor(self.roles, self.energies[None].astype(np.float32))
        self.path = self.path and cache(self.path)

    def factor(self, evidence: Evidence) -> Factor:
        return self._factor

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        present = self.path and all(map(draft.has, self.roles))
        if path := present and self.path(*(draft.labels[role] for role in self.roles)):  # type: ignore[misc]
            draft.bond_path(self.roles[0], self.roles[1], path, energy)
        else:
            super().attach(draft, moment, energy)


class Distinct(BondType):
    """The second object is not the first."""

    relation, roles, source, sites = "DistinctFrom", ("object", "second_object"), "kgtool", 0

    def __init__(self, nouns: int) -> None:
        # One row, shifted along for each noun: the whole table of 20,000 nouns would take 1.6 GB.
        row = np.zeros(2 * nouns, np.float32)
        row[nouns - 1] = FORBIDDEN
        self._factor = Factor(self.roles, np.lib.stride_tricks.sliding_window_view(row, nouns + 1)[None, ::-1])

    def factor(self, evidence: Evidence) -> Factor:
        return self._factor
