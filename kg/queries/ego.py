"""Ego graphs (ALGO section 3.1): a term, and the edges around it."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from kg.edges import Edge
from kg.index.index import Index, step_table
from kg.relations import RELATIONS
from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    import networkx as nx


def ego_edges(index: Index, label: str, *, relations: Collection[str], radius: int) -> list[Edge]:
    """Return each edge within `radius` steps of a label, in either direction, nearest and then heaviest first.

    Only `relations` are followed. An unknown relation or label raises `KgtoolError`.
    """
    if unknown := set(relations) - set(RELATIONS):
        raise KgtoolError(f"{min(unknown)!r} is not a relation. They are: {', '.join(RELATIONS)}.")
    steps = step_table(relations)
    frontier = np.array(index.require(label))
    visited = frontier
    edges: list[Edge] = []
    for _ in range(radius):
        _, slots = index.slots(frontier, steps)
        heaviest_first = slots[np.argsort(-index.weight[slots], kind="stable")]
        edges += map(index.edge, heaviest_first)
        frontier = np.setdiff1d(index.neighbour[slots], visited)
        visited = np.union1d(visited, frontier)
    return list(dict.fromkeys(edges))  # An edge may have been met from both of its ends.


def ego_graph(index: Index, label: str, *, relations: Collection[str], radius: int) -> nx.MultiDiGraph:
    """Return `ego_edges` as a graph. Its first node is the label's term, which is there even if it has no edges."""
    from kg.drawing import edge_graph  # Importing networkx takes longer than the query does.

    centre = index[index.require(label)[0]]
    return edge_graph(centre, ego_edges(index, label, relations=relations, radius=radius))
