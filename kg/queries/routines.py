"""What the graph says of the order of actions. Only the household graph and the user state it, not ConceptNet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from kg.edges import Edge
from kg.index.index import Index, step_table
from kg.queries.inheritance import FULL_TRUST_WEIGHT, reach_labels
from kg.sources.household import EPISODE
from kgtool_support.arrays import Floats, Ints

Cell = TypeVar("Cell", int, tuple[int, int])

MIN_STRENGTH_TO_INHERIT = 0.6
"""A verb takes on the order of the terms that it reaches this strongly: its synonyms, and what it is a manner of."""
GRIP_OF_EFFECT = {"holding": 1, "letting_go": -1}


@dataclass(frozen=True)
class Routines:
    """The usual order of some verbs, as arrays that are indexed by their positions.

    `follows`, `begins` and `ends` hold strengths from 0 to 1. The dictionaries give the edge behind each one above 0.
    """

    follows: Floats
    """`follows[a, b]` says that b comes after a, on the same object."""
    begins: Floats
    """This says that a verb is the first thing done with an object."""
    ends: Floats
    """This says that a verb is the last thing done with an object."""
    grip: Floats
    """This is 1 for an action that leaves something in hand, -1 for one that lets it go, and otherwise 0."""
    follows_edges: dict[tuple[int, int], Edge]
    begins_edges: dict[int, Edge]
    ends_edges: dict[int, Edge]


class _VerbEdge(NamedTuple):
    verb: int
    neighbour: int
    edge: Edge


def routines(index: Index, verbs: Sequence[str]) -> Routines:
    """Return the usual order of `verbs`.

    Where several edges say the same, the heaviest counts. No verb follows itself, and an unknown verb gets zeros.
    """
    reached = reach_labels(index, verbs, "verb")
    is_close = reached.strength >= MIN_STRENGTH_TO_INHERIT
    labels = reached.label[is_close]
    terms = reached.term[is_close]

    follows = {}
    for later, prerequisite, edge in _curated_edges(index, labels, terms, "HasPrerequisite>"):
        for earlier in labels[terms == prerequisite].tolist():
            if earlier != later:
                follows[earlier, later] = edge
    begins = _episode_edges(_curated_edges(index, labels, terms, "<HasFirstSubevent"))
    ends = _episode_edges(_curated_edges(index, labels, terms, "<HasLastSubevent"))

    grip = np.zeros(len(verbs), np.float32)
    for verb, _, edge in _curated_edges(index, labels, terms, "Causes>"):
        grip[verb] += GRIP_OF_EFFECT.get(edge.end, 0)

    return Routines(
        follows=_strengths(follows, (len(verbs), len(verbs))),
        begins=_strengths(begins, (len(verbs),)),
        ends=_strengths(ends, (len(verbs),)),
        grip=np.sign(grip),
        follows_edges=follows,
        begins_edges=begins,
        ends_edges=ends,
    )


def _curated_edges(index: Index, labels: Ints, terms: Ints, step: str) -> list[_VerbEdge]:
    """Return the edges of one kind from each verb's terms. The heaviest come last, and so win in a dictionary."""
    positions, slots = index.slots(terms, step_table([step]), crowd=False)
    edges = [
        _VerbEdge(verb=int(labels[position]), neighbour=int(index.neighbour[slot]), edge=index.edge(slot))
        for position, slot in zip(positions, slots, strict=True)
    ]
    return sorted(edges, key=lambda verb_edge: verb_edge.edge.weight)


def _episode_edges(edges: list[_VerbEdge]) -> dict[int, Edge]:
    return {verb: edge for verb, _, edge in edges if edge.start == EPISODE}


def _strengths(edges: dict[Cell, Edge], shape: tuple[int, ...]) -> Floats:
    strengths = np.zeros(shape, np.float32)
    for cell, edge in edges.items():
        strengths[cell] = min(1.0, edge.weight / FULL_TRUST_WEIGHT)
    return strengths
