"""networkx graphs as files: GraphML for other tools, and a tree in SVG for people."""

import re
from collections.abc import Hashable, Iterable
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx

from kg.edges import Edge
from kgtool_support.errors import KgtoolError

INDENT_PX = 34
ROW_PX = 30
MARGIN_PX = 16
PADDING_PX = 8
BOX_HEIGHT_PX = 22
CHARACTER_PX = 7.3
"""The width of a character in a 12-pixel monospace font."""
COLOURS = {"action": "#fde2c4", "object": "#cfe8d5", "second_object": "#dfefe2", "evidence": "#dbe7f6"}
RIGHT_ARROWHEAD = "m-6 -4l6 4l-6 4"
LEFT_ARROWHEAD = "m-10 -4l-6 4l6 4"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _EdgeId(NamedTuple):
    start: Hashable
    end: Hashable
    key: Hashable

    def other_end(self, node: Hashable) -> Hashable:
        return self.end if node == self.start else self.start


class _Branch(NamedTuple):
    """An edge as the tree shows it. It closes a loop if `child` is in the tree already."""

    parent: Hashable
    child: Hashable
    points_to_child: bool
    closes_loop: bool
    attributes: dict[str, Any]


class _Shape(NamedTuple):
    markup: str
    right_px: float


def edge_graph(centre: str, edges: Iterable[Edge]) -> nx.MultiDiGraph:
    """The edges as a graph whose first node is `centre`. Each keeps its `relation`, `weight` and `source`."""
    graph = nx.MultiDiGraph()
    graph.add_node(centre, role="object")
    for edge in edges:
        graph.add_edge(edge.start, edge.end, relation=edge.relation, weight=edge.weight, source=edge.source)
    return graph


def write_graph(graph: nx.MultiDiGraph, file: Path) -> None:
    """Write GraphML or SVG, as the file's suffix says. Any other suffix raises `KgtoolError`."""
    match file.suffix.lower():
        case ".graphml":
            nx.write_graphml(graph, file, named_key_ids=True)
        case ".svg":
            file.write_text(svg(graph), "utf-8")
        case _:
            raise KgtoolError(f"{file.name}: a graph is written as .graphml or .svg.")


def svg(graph: nx.MultiDiGraph) -> str:
    """Draw the graph as a tree from its first node, with a row for each edge and an arrow that points as it does.

    A node that is met again is drawn dashed. What is not connected to the first node is left out.
    """
    root = next(iter(graph))
    positions = {root: (MARGIN_PX, MARGIN_PX)}
    rows = [_box(graph, root, MARGIN_PX, MARGIN_PX, repeated=False)]
    for branch in _branches(graph):
        parent_x, parent_y = positions[branch.parent]
        x = parent_x + INDENT_PX
        y = MARGIN_PX + ROW_PX * len(rows)
        positions.setdefault(branch.child, (x, y))

        arrowhead = RIGHT_ARROWHEAD if branch.points_to_child else LEFT_ARROWHEAD
        elbow = f"M{parent_x + 10} {parent_y + BOX_HEIGHT_PX // 2}V{y}H{x}"
        arrow = f'<path d="{elbow}{arrowhead}" fill="none" stroke="#777"/>'
        box = _box(graph, branch.child, x, y, repeated=branch.closes_loop)
        caption = _text(_caption(branch.attributes), box.right_px + PADDING_PX, y, "#555")
        rows.append(_Shape(arrow + box.markup + caption.markup, caption.right_px))

    width = max(row.right_px for row in rows) + MARGIN_PX
    height = 2 * MARGIN_PX + ROW_PX * (len(rows) - 1)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" font-family="monospace" '
        f'font-size="12"><rect width="100%" height="100%" fill="white"/>{"".join(row.markup for row in rows)}</svg>'
    )


def _branches(graph: nx.MultiDiGraph) -> list[_Branch]:
    """Every edge once, depth first from the first node."""
    root = next(iter(graph))
    branches: dict[_EdgeId, _Branch] = {}
    visited = {root}
    stack = [(root, edge) for edge in reversed(_edges_at(graph, root))]
    while stack:
        parent, edge = stack.pop()
        if edge in branches:
            continue
        child = edge.other_end(parent)
        branches[edge] = _Branch(
            parent,
            child,
            points_to_child=edge.start == parent,
            closes_loop=child in visited,
            attributes=graph.edges[edge],
        )
        if child not in visited:
            visited.add(child)
            stack += [(child, onward) for onward in reversed(_edges_at(graph, child))]
    return list(branches.values())


def _edges_at(graph: nx.MultiDiGraph, node: Hashable) -> list[_EdgeId]:
    """A node's edges in both directions. Those to context come first, so that a path reads from end to end."""
    edges = map(_EdgeId._make, [*graph.out_edges(node, keys=True), *graph.in_edges(node, keys=True)])
    return sorted(edges, key=lambda edge: graph.nodes[edge.other_end(node)].get("role") != "context")


def _caption(edge: dict[str, Any]) -> str:
    energy = f", energy {edge['energy']:+.2f}" if "energy" in edge else ""
    return f"{edge['relation']} ({edge['source']}, weight {edge['weight']:.3g}{energy})"


def _box(graph: nx.MultiDiGraph, node: Hashable, x: int, y: int, *, repeated: bool) -> _Shape:
    attributes = graph.nodes[node]
    label = str(attributes.get("name", node))
    if attributes.get("energy") and not repeated:
        label += f" [{attributes['energy']:+.2f}]"
    style = f'fill="{COLOURS.get(attributes.get("role"), "#eee")}" stroke="#777"'
    if repeated:
        style += ' stroke-dasharray="4 3"'
    width = CHARACTER_PX * len(label) + 2 * PADDING_PX
    top = y - BOX_HEIGHT_PX // 2
    rectangle = f'<rect x="{x}" y="{top}" width="{width:.0f}" height="{BOX_HEIGHT_PX}" rx="6" {style}/>'
    return _Shape(rectangle + _text(label, x + PADDING_PX, y, "black").markup, x + width)


def _text(text: str, x: float, y: float, colour: str) -> _Shape:
    """Text that starts at `x`, and is centred on `y`."""
    markup = f'<text x="{x:.0f}" y="{y + 4}" fill="{colour}">{escape(NOT_IN_XML.sub(" ", text))}</text>'
    return _Shape(markup, x + CHARACTER_PX * len(text))
