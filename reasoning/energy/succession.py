"""Bonds between neighbouring segments: one object persists, and actions come in the order that the graph gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kg.queries.routines import Routines
from kgtool_support.arrays import Floats, Ints
from reasoning.configuration import Configuration, Generator
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import ACTION, OBJECT

SUCCESSION_SITES = 4
"""The most bonds that a generator gets from the segment before."""


class PreviousSegment(NamedTuple):
    """The best interpretation of the segment before, and how strongly the next is bonded to it, from 0 to 1."""

    configuration: Configuration
    state: Ints
    strength: float


class _ActionBond(NamedTuple):
    """A bond from an action to the one before, at full strength."""

    relation: str
    source: str
    energy: float


@dataclass(frozen=True, eq=False)
class Succession:
    """The energy of one configuration following another.

    Keeping the same object gains `persistence`, and its actions should then follow the order of `routines`. A change
    of object should come after an action that ends a routine, and with one that begins a routine. `order_weight`
    scales both of these.
    """

    routines: Routines
    persistence: float
    order_weight: float
    learned: Floats | None = None
    """An adapter's log-odds by earlier and later verb: one table for a change of object, then one for the same."""

    def energies(self, earlier: Ints, later: Ints) -> Floats:
        """Return the energy of going from each of the `earlier` states (rows) to each of the `later` (columns)."""
        earlier_verbs, later_verbs = np.ix_(earlier[:, ACTION], later[:, ACTION])
        same_object = earlier[:, OBJECT, None] == later[:, OBJECT]
        keeping = self._order_energies[earlier_verbs, later_verbs] - self.persistence
        changing = -self.order_weight * (self.routines.ends[earlier_verbs] + self.routines.begins[later_verbs])
        energies = np.where(same_object, keeping, changing)
        if self.learned is None:
            return energies
        return energies - self.learned[same_object.astype(int), earlier_verbs, later_verbs]

    def attach(self, draft: Draft, previous: PreviousSegment) -> None:
        """Show the terms of `energies`, as bonds to context generators that stand for the previous segment."""
        same_object = bool(previous.state[OBJECT] == draft.labels["object"])
        bonds = self._action_bonds(int(previous.state[ACTION]), draft.labels["action"], same_object=same_object)
        if bonds:
            earlier_action = draft.add(_as_context(previous.configuration.generators[ACTION], SUCCESSION_SITES))
            for bond in bonds:
                draft.bond("action", earlier_action, bond.relation, bond.source, previous.strength * bond.energy)
        if same_object and self.persistence:
            self._attach_persistence(draft, previous)

    @cached_property
    def _order_energies(self) -> Floats:
        """The energy of each later verb (columns) after each earlier one (rows), on one object."""
        follows = self.routines.follows
        # Going against the order, or doing one of a routine's actions again, costs as much as following it can gain.
        backwards = np.where(follows > 0, 0, follows.T > 0)
        repeated = np.diag(follows.any(axis=0) | follows.any(axis=1))
        return self.order_weight * (backwards + repeated - follows).astype(np.float32)

    def _action_bonds(self, earlier: int, later: int, *, same_object: bool) -> list[_ActionBond]:
        """Return the bonds between two verbs, except those with no energy."""
        bonds = [self._order_bond(earlier, later)] if same_object else self._change_bonds(earlier, later)
        if self.learned is not None:
            log_odds = float(self.learned[int(same_object), earlier, later])
            bonds.append(_ActionBond("OftenFollows", "adapter", -log_odds))
        return [bond for bond in bonds if bond.energy]

    def _order_bond(self, earlier: int, later: int) -> _ActionBond:
        edges = self.routines.follows_edges
        edge = edges.get((earlier, later)) or edges.get((later, earlier))
        return _ActionBond(
            relation="HasPrerequisite" if self.routines.follows[earlier, later] else "OutOfOrder",
            source=edge.source if edge else "household",
            energy=float(self._order_energies[earlier, later]),
        )

    def _change_bonds(self, earlier: int, later: int) -> list[_ActionBond]:
        routines = self.routines
        bonds = []
        if earlier in routines.ends_edges:
            energy = -self.order_weight * float(routines.ends[earlier])
            bonds.append(_ActionBond("AfterEnding", routines.ends_edges[earlier].source, energy))
        if later in routines.begins_edges:
            energy = -self.order_weight * float(routines.begins[later])
            bonds.append(_ActionBond("Begins", routines.begins_edges[later].source, energy))
        return bonds

    def _attach_persistence(self, draft: Draft, previous: PreviousSegment) -> None:
        energy = -previous.strength * self.persistence
        if previous.configuration.noun is None:
            draft.charge("action", energy)
        else:
            earlier_object = draft.add(_as_context(previous.configuration.generators[OBJECT], arity=1))
            draft.bond("object", earlier_object, "Persists", "kgtool", energy)


def _as_context(generator: Generator, arity: int) -> Generator:
    """Return a stand-in for one of the previous segment's generators."""
    return Generator(f"before: {generator.name}", "context", arity, concept=generator.concept)
