"""What the graph says of the order of actions. Only the household graph and the user are heard, not the crowd."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kg.edges import Edge
from kg.index.index import Index, step_table
from kg.queries.inheritance import reach
from kg.sources.household import EPISODE
from kgtool_support.arrays import Floats

SAME_ACTION = 0.6
"""A verb takes on the order of its synonyms, and of what it is a manner of."""


@dataclass(frozen=True)
class Routines:
    """Strengths from 0 to 1, by verb; each dictionary gives the edge behind a strength."""

    follows: Floats
    """`follows[a, b]`: b comes after a, on one object."""
    begins: Floats
    ends: Floats
    grip: Floats
    """1 for an action that leaves something in hand, -1 for one that lets it go."""
    follows_edges: dict[tuple[int, int], Edge]
    begins_edges: dict[int, Edge]
    ends_edges: dict[int, Edge]


def routines(index: Index, verbs: Sequence[str]) -> Routines:
    found = reach(index, [index.resolve(label, "verb") for label in verbs], "verb")
    close = found.strength >= SAME_ACTION
    labels, terms = found.label[close], found.term[close]

    def stated(step: str) -> list[tuple[int, int, Edge]]:
        """Each verb's edges of one kind with their far ends, lightest first."""
        owner, slots = index.slots(terms, step_table([step]), crowd=False)
        rows = zip(labels[owner].tolist(), index.neighbour[slots].tolist(), map(index.edge, slots), strict=True)
        return sorted(rows, key=lambda row: row[2].weight)

    def strengths(edges: dict, shape: tuple[int, ...]) -> Floats:
        table = np.zeros(shape, np.float32)
        for place, edge in edges.items():
            table[place] = min(1.0, edge.weight / 2)
        return table

    follows = {
        (earlier, later): edge
        for later, term, edge in stated("HasPrerequisite>")
        for earlier in labels[terms == term].tolist()
        if earlier != later
    }
    begins = {verb: edge for verb, _, edge in stated("<HasFirstSubevent") if edge.start == EPISODE}
    ends = {verb: edge for verb, _, edge in stated("<HasLastSubevent") if edge.start == EPISODE}
    grip, size = np.zeros(len(verbs), np.float32), len(verbs)
    for verb, _, edge in stated("Causes>"):
        grip[verb] += {"holding": 1, "letting_go": -1}.get(edge.end, 0)
    tables = strengths(follows, (size, size)), strengths(begins, (size,)), strengths(ends, (size,))
    return Routines(*tables, np.sign(grip), follows, begins, ends)
