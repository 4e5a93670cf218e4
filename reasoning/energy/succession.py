"""Bonds between neighbouring segments: one object persists, and actions come in the order that the graph gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kg.queries.routines import Routines
from kgtool_support.arrays import Floats, Ints
from reasoning.configuration import Configuration, Generator
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import ACTION, OBJECT

SITES = 4
"""The most bonds that a generator gets from the segment before."""


@dataclass(frozen=True, eq=False)
class Succession:
    routines: Routines
    persistence: float
    order: float
    learned: Floats | None = None
    """An adapter's log-odds by earlier and later verb: first for a change of object, then for the same object."""

    @cached_property
    def _in_order(self) -> Floats:
        follows = self.routines.follows
        # On one object, going against the order, or doing the same again, costs as much as following it gains.
        against = np.where(follows > 0, 0, follows.T > 0) + np.diag(follows.any(axis=0) | follows.any(axis=1))
        return self.order * (against - follows).astype(np.float32)

    def energies(self, earlier: Ints, later: Ints) -> Floats:
        """From each of some states to each of others."""
        first, second = np.ix_(earlier[:, ACTION], later[:, ACTION])
        same = earlier[:, OBJECT, None] == later[:, OBJECT]
        changing = -self.order * (self.routines.ends[first] + self.routines.begins[second])
        energies = np.where(same, self._in_order[first, second] - self.persistence, changing)
        return energies if self.learned is None else energies - self.learned[same.astype(int), first, second]

    def attach(self, draft: Draft, previous: Configuration, earlier: Ints, strength: float) -> None:
        """Show the terms of `energies`, as bonds to context generators that stand for the previous segment."""
        first, second, routines = int(earlier[ACTION]), draft.labels["action"], self.routines
        same = bool(earlier[OBJECT] == draft.labels["object"])
        if same:
            edge = routines.follows_edges.get((first, second)) or routines.follows_edges.get((second, first))
            relation = "HasPrerequisite" if routines.follows[first, second] else "OutOfOrder"
            terms = [(relation, edge.source if edge else "household", float(self._in_order[first, second]))]
        else:
            marks = (
                ("AfterEnding", routines.ends_edges, routines.ends, first),
                ("Begins", routines.begins_edges, routines.begins, second),
            )
            terms = [
                (name, edges[verb].source, -self.order * float(table[verb]))
                for name, edges, table, verb in marks
                if verb in edges
            ]
        if self.learned is not None:
            terms.append(("OftenFollows", "adapter", -float(self.learned[int(same), first, second])))
        if terms := [term for term in terms if term[2]]:
            before = draft.add(
                Generator(f"before: {previous.verb}", "context", SITES, concept=previous.generators[0].concept)
            )
            for relation, source, energy in terms:
                draft.bond("action", before, relation, source, strength * energy)
        if same and self.persistence:
            if previous.noun is None:
                draft.charge("action", -strength * self.persistence)
            else:
                before = draft.add(
                    Generator(f"before: {previous.noun}", "context", 1, concept=previous.generators[1].concept)
                )
                draft.bond("object", before, "Persists", "kgtool", -strength * self.persistence)
