"""Bonds between neighbouring segments: one object persists, and the graph's order of actions breaks ties."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kg.queries.routines import Routines
from kgtool_support.arrays import Floats, Ints
from reasoning.configuration import Configuration, Generator
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import ACTION, OBJECT

SUCCESSION_SITES = 4
"""The most bonds that a generator gets from the segment before."""
DOUBT = 3.0
"""In nats. A verb that is seen this much worse than the best one gains nothing from the order."""
FAINTEST_SIGHT = 0.5
"""In nats. Where the best verb is seen less than this much better than chance, the order counts in proportion."""


class SeenStates(NamedTuple):
    """Some states of one segment, and for each how far its verb was seen, as `plausibility` gives it."""

    states: Ints
    plausibility: Floats


class PreviousSegment(NamedTuple):
    """The best interpretation of the segment before, and how strongly the next is bonded to it, from 0 to 1."""

    configuration: Configuration
    seen: SeenStates
    strength: float


class _Terms(NamedTuple):
    """Each term of the energy, from each of some states (rows) to each of some later ones (columns)."""

    persists: Floats
    follows: Floats
    after_ending: Floats
    begins: Floats
    learned: Floats


def plausibility(verb_energies: Floats) -> Floats:
    """For each verb of one moment, from 0 to 1: whether what was seen leaves it in the running.

    Order counts only between plausible verbs, so it neither overrules what is clear nor supplies what is not seen.

    >>> plausibility(np.array([-2.0, -0.5, 4.0])).tolist(), plausibility(np.zeros(2)).tolist()
    ([1.0, 0.5, 0.0], [0.0, 0.0])
    """
    behind = verb_energies - verb_energies.min()
    lead_over_chance = -np.log(np.exp(-behind).mean())
    return np.clip(1 - behind / DOUBT, 0, 1) * np.clip(lead_over_chance / FAINTEST_SIGHT, 0, 1) + 0.0


@dataclass(frozen=True, eq=False)
class Succession:
    """The energy of one configuration following another.

    Keeping the same object gains `persistence`. Up to `order_weight` is gained by following a routine on one object,
    by changing object after an action that ends a routine, and by doing so with one that begins a routine. No order is
    penalised, and a routine holds only for the objects that the graph says its actions are done to.
    """

    routines: Routines
    is_done_to: NDArray[np.bool_]
    """Verbs by nouns."""
    persistence: float
    order_weight: float
    learned: Floats | None = None
    """An adapter's log-odds by earlier and later verb: one table for a change of object, then one for the same."""

    def energies(self, earlier: SeenStates, later: SeenStates) -> Floats:
        """Return the energy of going from each of the `earlier` states (rows) to each of the `later` (columns)."""
        return np.sum(self._terms(earlier, later), axis=0)

    def attach(self, draft: Draft, previous: PreviousSegment, seen: SeenStates) -> None:
        """Show the terms of `energies` for one state, as bonds to context generators that stand for the one before."""
        terms = _Terms(*(previous.strength * term for term in self._terms(previous.seen, seen)))
        earlier, later, routines = int(previous.seen.states[0, ACTION]), draft.labels["action"], self.routines
        action_bonds = [
            ("HasPrerequisite", routines.follows_edges.get((earlier, later)), terms.follows.item()),
            ("AfterEnding", routines.ends_edges.get(earlier), terms.after_ending.item()),
            ("Begins", routines.begins_edges.get(later), terms.begins.item()),
            ("OftenFollows", None, terms.learned.item()),
        ]
        action_bonds = [(relation, edge, energy) for relation, edge, energy in action_bonds if energy]
        if action_bonds:
            earlier_action = draft.add(_as_context(previous.configuration.generators[ACTION], SUCCESSION_SITES))
            for relation, edge, energy in action_bonds:
                draft.bond("action", earlier_action, relation, edge.source if edge else "adapter", energy)
        if terms.persists.item():
            self._attach_persistence(draft, previous.configuration, terms.persists.item())

    def _terms(self, earlier: SeenStates, later: SeenStates) -> _Terms:
        first, second = np.ix_(earlier.states[:, ACTION], later.states[:, ACTION])
        same_object = earlier.states[:, OBJECT, None] == later.states[:, OBJECT]
        first_counts = self._in_routine(earlier)[:, None]
        second_counts = self._in_routine(later)
        both_count = np.minimum(first_counts, second_counts)
        learned = 0 if self.learned is None else self.learned[same_object.astype(int), first, second]
        return _Terms(
            persists=-self.persistence * same_object,
            follows=-self.order_weight * both_count * self.routines.follows[first, second] * same_object,
            after_ending=-self.order_weight * first_counts * self.routines.ends[first] * ~same_object,
            begins=-self.order_weight * second_counts * self.routines.begins[second] * ~same_object,
            learned=np.zeros(same_object.shape) - learned,
        )

    def _in_routine(self, seen: SeenStates) -> Floats:
        return seen.plausibility * self.is_done_to[seen.states[:, ACTION], seen.states[:, OBJECT]]

    def _attach_persistence(self, draft: Draft, previous: Configuration, energy: float) -> None:
        if previous.noun is None:
            draft.charge("action", energy)
        else:
            earlier_object = draft.add(_as_context(previous.generators[OBJECT], arity=1))
            draft.bond("object", earlier_object, "Persists", "kgtool", energy)


def _as_context(generator: Generator, arity: int) -> Generator:
    """Return a stand-in for one of the previous segment's generators."""
    return Generator(f"before: {generator.name}", "context", arity, concept=generator.concept)
