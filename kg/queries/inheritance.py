"""The terms that a label can borrow knowledge from: its other spellings, its synonyms and its ancestors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kg.edges import Edge
from kg.index.index import Index, Rates, step_table
from kg.terms import PartOfSpeech, verb_forms
from kgtool_support.arrays import Floats, Ints

STEPS: dict[PartOfSpeech, Rates] = {
    "noun": {"IsA>": 0.9, "InstanceOf>": 0.8, "Synonym": 0.95, "FormOf": 0.95},
    "verb": {"MannerOf>": 0.7, "<MannerOf": 0.5, "Synonym": 0.9},
}
MAX_STEPS: dict[PartOfSpeech, int] = {"noun": 6, "verb": 2}
HEAD_WORD = 0.8
"""What a phrase takes from its head: an oil container is a container, and moving around is moving."""
WEAKEST = 0.1
WEIGHT_FLOOR = 0.5
"""ConceptNet edges lighter than this are mostly noise."""
FORM_OF, HAS_WORD, ORIGIN = -1, -2, -3
"""Stand-ins for a slot, where a step is not an edge of the graph."""


@dataclass(frozen=True)
class Reach:
    """One row for each term that each label reaches, with the strongest way there."""

    label: Ints
    term: Ints
    strength: Floats
    parent: Ints
    slot: Ints

    def origin(self, row: int) -> int:
        while self.slot[row] != ORIGIN:
            row = self.parent[row]
        return int(self.term[row])

    def edges(self, index: Index, row: int) -> list[Edge]:
        """The edges from the label to a row's term."""
        if (slot := self.slot[row]) == ORIGIN:
            return []
        here, before = index[self.term[row]], index[self.term[self.parent[row]]]
        derived = {FORM_OF: (here, "FormOf", before), HAS_WORD: (before, "HasWord", here)}
        edge = Edge(*derived[slot], 1.0, "spelling") if slot < 0 else index.edge(slot)
        return [*self.edges(index, self.parent[row]), edge]


def trust(index: Index, slots: Ints) -> Floats:
    """How far an edge is believed, up to 1. ConceptNet's weights saturate, so that a weight of 20 rules nothing."""
    weight = index.weight[slots]
    crowd = np.where(weight < WEIGHT_FLOOR, 0, 0.8 * weight / (weight + 1))
    return np.where(index.is_crowd(slots), crowd, np.minimum(1, np.sqrt(weight / 2)))


def reach(index: Index, labels: Sequence[Sequence[int]], kind: PartOfSpeech) -> Reach:
    """Spread out from each label's terms; strength is multiplied along the way."""
    rows = [(label, term, 1.0, -1, ORIGIN) for label, terms in enumerate(labels) for term in terms]
    heads = index.last_word if kind == "noun" else index.first_word
    for row, (label, term, *_) in enumerate(list(rows)):
        if heads[term] >= 0 and not index.is_curated(term):
            rows.append((label, heads[term], HEAD_WORD, row, HAS_WORD))
    found = _table(rows)
    steps, frontier = step_table(STEPS[kind]), np.arange(len(rows))
    for _ in range(MAX_STEPS[kind]):
        owner, slots = index.slots(found.term[frontier], steps)
        parent, crowd = frontier[owner], index.is_crowd(slots)
        # A ConceptNet term with many parents has many senses, and each says less about the one that is meant.
        senses = np.where(crowd, np.bincount(owner, crowd)[owner], 1) ** 0.25
        strength = found.strength[parent] * steps[index.step[slots]] * trust(index, slots) / senses
        # The household graph has settled its terms' senses: a knife's blade is not the blade that is a leaf.
        strength[crowd & index.in_household(found.term[parent])] = 0
        before = len(found.term)
        found = _joined(found, Reach(found.label[parent], index.neighbour[slots], strength, parent, slots), len(index))
        frontier = np.arange(before, len(found.term))
    return _joined(found, _inflections(index, found, kind), len(index))


def _inflections(index: Index, found: Reach, kind: PartOfSpeech) -> Reach:
    spellings = {}
    for term in np.unique(found.term).tolist():
        names = verb_forms(index[term])[1:] if kind == "verb" else [index[term] + "s", index[term] + "es"]
        spellings[term] = [form for form in map(index.find, names) if form is not None]
    rows = enumerate(zip(found.label.tolist(), found.term.tolist(), found.strength.tolist(), strict=True))
    return _table(
        [(label, form, strength, row, FORM_OF) for row, (label, term, strength) in rows for form in spellings[term]]
    )


def _table(rows: list[tuple]) -> Reach:
    label, term, strength, parent, slot = np.array(rows, float).reshape(-1, 5).T
    return Reach(label.astype(int), term.astype(int), strength, parent.astype(int), slot.astype(int))


def _joined(old: Reach, new: Reach, terms: int) -> Reach:
    """`old`, then the rows of `new` that beat every other way to their term."""
    both = Reach(*(np.concatenate(pair) for pair in zip(vars(old).values(), vars(new).values(), strict=True)))
    order = np.argsort(-both.strength, kind="stable")
    best = order[np.unique((both.label * terms + both.term)[order], return_index=True)[1]]
    kept = np.concatenate([np.arange(len(old.term)), best[(best >= len(old.term)) & (both.strength[best] >= WEAKEST)]])
    return Reach(*(column[kept] for column in vars(both).values()))
