"""The kinds of bond within a configuration. Each adds a term to the energy; add your own by subclassing `BondType`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from grounding.evidence import Evidence, Role
from kg.edges import GraphPath
from kgtool_support.arrays import Floats
from reasoning.configuration import Generator
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import Factor

FORBIDDEN = 1e3
"""An energy that no evidence outweighs."""


class BondType(ABC):
    """One term of the energy, and the way that it shows in a configuration.

    With two `roles`, it shows as a bond from the first to the second. With one, it shows as a bond to that role from
    an evidence generator that is named after `source`.
    """

    relation: str
    """The name that its bonds carry."""
    roles: tuple[Role, ...]
    """The one or two roles whose labels its energy depends on."""
    source: str
    """Where its knowledge comes from."""
    sites: int = 1
    """The most bonds that it adds to the generator of each of its roles."""

    @abstractmethod
    def factor(self, evidence: Evidence) -> Factor | None:
        """Return the energy of every choice of labels at every moment, or None if the evidence says nothing."""

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        """Show `energy` in a configuration, whose one row of evidence is `moment`. An energy of 0 adds no bond."""
        if not energy:
            return
        start = self.roles[0] if len(self.roles) == 2 else draft.add(Generator(self.source, "evidence", arity=1))
        draft.bond(start, self.roles[-1], self.relation, self.source, energy)

    def outside_odds(self, evidence: Evidence) -> Floats | None:
        """Return each moment's log-odds that the true label is not in the vocabulary, or None if it cannot tell."""
        return None


def surprise(scores: Floats) -> Floats:
    """Return φ of ALGO's eq. 3: -log p, where p is the softmax of each row of `scores`.

    It is measured from chance, so a label that is likelier than chance has a negative energy.

    >>> surprise(np.log([[0.8, 0.2]])).round(2).tolist()
    [[-0.47, 0.92]]
    """
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.log(np.exp(shifted).mean(axis=1, keepdims=True)) - shifted


def scaled_by_reliability(rows: Floats, evidence: Evidence) -> Floats:
    """Scale each moment's row by that moment's reliability. Evidence that gives none is trusted in full."""
    if evidence.reliability is None:
        return rows
    return rows * evidence.reliability[:, None]


@dataclass
class Perception(BondType):
    """How well the front end sees one role's label. It shows as the generator's own energy, and not as a bond."""

    roles: tuple[Role, ...]
    weight: float
    sites = 0

    def factor(self, evidence: Evidence) -> Factor:
        scores = evidence.verbs if self.roles == ("action",) else evidence.nouns
        return Factor(self.roles, self.weight * scaled_by_reliability(surprise(scores), evidence))

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        draft.charge(self.roles[0], energy)

    def outside_odds(self, evidence: Evidence) -> Floats | None:
        if self.roles != ("object",) or evidence.other_nouns is None:
            return None
        others = np.logaddexp.reduce(evidence.other_nouns, axis=1)
        return self.weight * (others - np.logaddexp.reduce(evidence.nouns, axis=1))


@dataclass
class SecondObject(Perception):
    """How well the optional second object is seen. Any noun costs `cost` more; the last label, "none", is free."""

    cost: float

    def factor(self, evidence: Evidence) -> Factor:
        noun_energies = super().factor(evidence).table + self.cost
        return Factor(self.roles, with_no_second_object(noun_energies))


def with_no_second_object(noun_energies: Floats) -> Floats:
    """Append a column of zeros for the second object's last label, which says that there is none."""
    return np.pad(noun_energies, [(0, 0), (0, 1)])


@dataclass
class Cue(BondType):
    """The scores that `Evidence.cues` holds from one source, such as the action mapper or an adapter's head."""

    source: str
    roles: tuple[Role, ...]
    weight: float
    relation = "Suggests"

    def factor(self, evidence: Evidence) -> Factor | None:
        scores = evidence.cues.get((self.source, self.roles[0]))
        if scores is None:
            return None
        return Factor(self.roles, -self.weight * scores)


@dataclass
class Grasping(BondType):
    """Hands that come into view suggest an action that takes hold, and hands that leave suggest one that lets go."""

    grip: Floats
    """For each verb, 1 if the graph says that it takes hold of something, -1 if it lets go, and otherwise 0."""
    weight: float
    relation = "Suggests"
    roles = ("action",)
    source = "motion"

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.grasping is None:
            return None
        return Factor(self.roles, -self.weight * np.outer(evidence.grasping, self.grip))


@dataclass
class PairPerception(BondType):
    """What a prompt for the whole pair adds to its verb's and its noun's scores. A pair with no prompt gets 0."""

    weight: float
    relation = "SeenWith"
    roles = ("action", "object")
    source = "perception"

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.pair_scores is None or not len(evidence.pairs):
            return None
        energies = -self.weight * scaled_by_reliability(evidence.pair_scores, evidence)
        # A first column of zeros serves all the pairs that have no prompt.
        table = np.pad(energies, [(0, 0), (1, 0)])
        columns = np.zeros((evidence.verbs.shape[1], evidence.nouns.shape[1]), np.int32)
        verbs, nouns = evidence.pairs.T
        columns[verbs, nouns] = 1 + np.arange(len(evidence.pairs))
        return Factor(self.roles, table, columns)


@dataclass
class Fixed(BondType):
    """Energies that are the same at every moment, with an axis for each role.

    `path` takes the indices of two labels, and gives the path through the graph behind their energy. That path is what
    the configuration shows. Where there is none, it shows a single bond named `relation`.
    """

    relation: str
    roles: tuple[Role, ...]
    source: str
    energies: Floats
    path: Callable[[int, int], GraphPath | None] | None = None

    def __post_init__(self) -> None:
        self._factor = Factor(self.roles, self.energies[None].astype(np.float32))
        if self.path is not None:
            self.path = cache(self.path)

    def factor(self, evidence: Evidence) -> Factor:
        return self._factor

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        if path := self._path_for(draft):
            draft.bond_path(self.roles[0], self.roles[1], path, energy)
        else:
            super().attach(draft, moment, energy)

    def _path_for(self, draft: Draft) -> GraphPath | None:
        if self.path is None or not all(draft.has(role) for role in self.roles):
            return None
        start, end = self.roles
        return self.path(draft.labels[start], draft.labels[end])


class Distinct(BondType):
    """Forbids the second object to be the same as the first, in a vocabulary of `nouns` nouns."""

    relation = "DistinctFrom"
    roles = ("object", "second_object")
    source = "kgtool"
    sites = 0

    def __init__(self, nouns: int) -> None:
        # The table is FORBIDDEN on its diagonal and 0 elsewhere. For 20,000 nouns it would take 1.6 GB, so each of its
        # rows is a window on one array, shifted along by one for each noun.
        row = np.zeros(2 * nouns, np.float32)
        row[nouns - 1] = FORBIDDEN
        table = np.lib.stride_tricks.sliding_window_view(row, nouns + 1)[::-1]
        self._factor = Factor(self.roles, table[None])

    def factor(self, evidence: Evidence) -> Factor:
        return self._factor
