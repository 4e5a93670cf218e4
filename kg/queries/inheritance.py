"""The terms that a label can borrow knowledge from: its other spellings, its synonyms and its ancestors.

Each is reached with a *strength* from 0 to 1. A label's own terms have strength 1, and every step away from them
multiplies the strength by a rate for that kind of step, and by the `trust` in its edge.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kg.edges import Edge
from kg.index.index import Index, Rates, step_table
from kg.terms import PartOfSpeech, verb_forms
from kgtool_support.arrays import Floats, Ints

STEP_RATES: dict[PartOfSpeech, Rates] = {
    "noun": {"IsA>": 0.9, "InstanceOf>": 0.8, "Synonym": 0.95, "FormOf": 0.95},
    "verb": {"MannerOf>": 0.7, "<MannerOf": 0.5, "Synonym": 0.9},
}
"""The share of its strength that survives each kind of step. No other kind is followed."""
MAX_STEPS: dict[PartOfSpeech, int] = {"noun": 6, "verb": 2}
HEAD_WORD_RATE = 0.8
"""The rate of the step from a phrase to its head: an oil container is a container, and moving around is moving."""
MIN_STRENGTH = 0.1
"""A term that is reached more weakly than this is dropped, which ends the search in that direction."""
AMBIGUITY_EXPONENT = 0.25
"""A ConceptNet term with n ways onward probably has several senses, so each is divided by n to this power."""

FULL_TRUST_WEIGHT = 2
"""An edge from the household graph or the user is believed in full from this weight up."""
MAX_CROWD_TRUST = 0.8
"""No ConceptNet edge is believed more than this, however heavy, so that a curated edge can always outrank it."""
MIN_CROWD_WEIGHT = 0.5
"""ConceptNet edges lighter than this are mostly noise."""

# These stand in `Reach.slot` for the steps that are not edges of the graph.
INFLECTION = -1
HEAD_WORD = -2
ORIGIN = -3


class Reach(NamedTuple):
    """A table, held as columns, of the terms that some labels reach. Its `parent` links form a tree of paths.

    A label has a further row for a term each time that a stronger path to it was found.
    """

    label: Ints
    """The position of the label in the list that was given to `reach`."""
    term: Ints
    strength: Floats
    parent: Ints
    """The row from which the last step was taken, or -1 for one of the label's own terms."""
    slot: Ints
    """The slot of the last step, or else `INFLECTION`, `HEAD_WORD` or `ORIGIN`."""

    def origin(self, row: int) -> int:
        """Return the label's own term at which a row's path starts."""
        while self.slot[row] != ORIGIN:
            row = self.parent[row]
        return int(self.term[row])

    def edges(self, index: Index, row: int) -> list[Edge]:
        """Return the edges from the label to a row's term. There are none for one of the label's own terms."""
        slot = self.slot[row]
        if slot == ORIGIN:
            return []
        parent = self.parent[row]
        if slot == INFLECTION:
            last = spelling_edge(index, self.term[row], "FormOf", self.term[parent])
        elif slot == HEAD_WORD:
            last = spelling_edge(index, self.term[parent], "HasWord", self.term[row])
        else:
            last = index.edge(slot)
        return [*self.edges(index, parent), last]


class _ReachRow(NamedTuple):
    label: int
    term: int
    strength: float
    parent: int
    slot: int


def reach(index: Index, labels: Sequence[Sequence[int]], kind: PartOfSpeech) -> Reach:
    """Search breadth first from each label, which is given as a list of its terms. An empty list gets no rows."""
    reached = _origins_and_heads(index, labels, kind)
    rates = step_table(STEP_RATES[kind])
    frontier = np.arange(len(reached.term))
    for _ in range(MAX_STEPS[kind]):
        rows_before = len(reached.term)
        reached = _extended(reached, _one_step_on(index, reached, frontier, rates), len(index))
        frontier = np.arange(rows_before, len(reached.term))
    return _extended(reached, _inflections(index, reached, kind), len(index))


def reach_labels(index: Index, labels: Sequence[str], kind: PartOfSpeech) -> Reach:
    """Resolve labels and `reach` from them. A label that the graph lacks gets no rows."""
    return reach(index, [index.resolve(label, kind) for label in labels], kind)


def trust(index: Index, slots: Ints) -> Floats:
    """Return how far each slot's edge is believed, from 0 to 1. It levels off, so that no heavy edge dominates."""
    weight = index.weight[slots]
    crowd_trust = np.where(weight < MIN_CROWD_WEIGHT, 0, MAX_CROWD_TRUST * weight / (weight + 1))
    curated_trust = np.minimum(1, np.sqrt(weight / FULL_TRUST_WEIGHT))
    return np.where(index.is_crowd(slots), crowd_trust, curated_trust)


def spelling_edge(index: Index, start: int, relation: str, end: int) -> Edge:
    """Return an edge that no source states, but that follows from the way two terms are written."""
    return Edge(index[start], relation, index[end], weight=1.0, source="spelling")


def _origins_and_heads(index: Index, labels: Sequence[Sequence[int]], kind: PartOfSpeech) -> Reach:
    """Start from each label's own terms, and from the head word of any phrase among them that is not curated."""
    origins = [
        _ReachRow(label, term, strength=1.0, parent=-1, slot=ORIGIN)
        for label, terms in enumerate(labels)
        for term in terms
    ]
    head_of = index.last_word if kind == "noun" else index.first_word
    heads = [
        _ReachRow(origin.label, head_of[origin.term], strength=HEAD_WORD_RATE, parent=row, slot=HEAD_WORD)
        for row, origin in enumerate(origins)
        if head_of[origin.term] >= 0 and not index.is_curated(origin.term)
    ]
    return _from_rows(origins + heads)


def _one_step_on(index: Index, reached: Reach, frontier: Ints, rates: Floats) -> Reach:
    """Take every step that leads out of the rows in `frontier`."""
    position, slots = index.slots(reached.term[frontier], rates)
    parent = frontier[position]
    is_crowd = index.is_crowd(slots)
    crowd_branches = np.bincount(position, weights=is_crowd)[position]
    ambiguity = np.where(is_crowd, crowd_branches, 1) ** AMBIGUITY_EXPONENT
    strength = reached.strength[parent] * rates[index.step[slots]] * trust(index, slots) / ambiguity
    # The household graph has settled its terms' senses: a knife's blade is not the blade that is a leaf.
    strength[is_crowd & index.in_household(reached.term[parent])] = 0
    return Reach(label=reached.label[parent], term=index.neighbour[slots], strength=strength, parent=parent, slot=slots)


def _inflections(index: Index, reached: Reach, kind: PartOfSpeech) -> Reach:
    """Step from every row to the inflected forms of its term, at no loss of strength."""
    forms = {term: _inflected_terms(index, term, kind) for term in np.unique(reached.term).tolist()}
    labels = reached.label.tolist()
    strengths = reached.strength.tolist()
    rows = [
        _ReachRow(labels[row], form, strength=strengths[row], parent=row, slot=INFLECTION)
        for row, term in enumerate(reached.term.tolist())
        for form in forms[term]
    ]
    return _from_rows(rows)


def _inflected_terms(index: Index, term: int, kind: PartOfSpeech) -> list[int]:
    name = index[term]
    if kind == "verb":
        _, *spellings = verb_forms(name)
    else:
        spellings = [name + "s", name + "es"]
    return [form for form in map(index.find, spellings) if form is not None]


def _from_rows(rows: list[_ReachRow]) -> Reach:
    label, term, strength, parent, slot = np.array(rows, float).reshape(-1, len(Reach._fields)).T
    return Reach(label.astype(int), term.astype(int), strength, parent.astype(int), slot.astype(int))


def _extended(old: Reach, new: Reach, term_count: int) -> Reach:
    """Append to `old` the rows of `new` that are strong enough, and are the strongest path from a label to a term."""
    both = Reach._make(np.concatenate(columns) for columns in zip(old, new, strict=True))
    label_and_term = both.label * term_count + both.term
    strongest_first = np.argsort(-both.strength, kind="stable")
    _, first_of_each = np.unique(label_and_term[strongest_first], return_index=True)
    best = strongest_first[first_of_each]
    added = best[(best >= len(old.term)) & (both.strength[best] >= MIN_STRENGTH)]
    kept = np.concatenate([np.arange(len(old.term)), added])
    return Reach._make(column[kept] for column in both)
