"""networkx graphs as GraphML, and as trees for people: SVG here, and text in `explain`."""

import re
from collections.abc import Hashable, Iterable
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx

from kg.edges import Edge
from kgtool_support.errors import KgtoolError

INDENT_PX, ROW_PX, MARGIN_PX, CHARACTER_PX = 34, 30, 16, 7.3
COLOURS = {"action": "#fde2c4", "object": "#cfe8d5", "second_object": "#dfefe2", "evidence": "#dbe7f6"}
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Branch(NamedTuple):
    """An edge between `near` and `far`. It `closes` a loop if `far` is in the tree already."""

    near: Any
    far: Any
    outward: bool
    closes: bool
    data: dict[str, Any]


def edge_graph(centre: str, edges: Iterable[Edge]) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph()
    graph.add_node(centre, role="object")
    for edge in edges:
        graph.add_edge(edge.start, edge.end, relation=edge.relation, weight=edge.weight, source=edge.source)
    return graph


def write_graph(graph: nx.MultiDiGraph, file: Path) -> None:
    """Write GraphML or SVG, as the file's name says."""
    match file.suffix.lower():
        case ".graphml":
            nx.write_graphml(graph, file, named_key_ids=True)
        case ".svg":
            file.write_text(svg(graph), "utf-8")
        case _:
            raise KgtoolError(f"{file.name}: a graph is written as .graphml or .svg.")


def branches(graph: nx.MultiDiGraph) -> list[Branch]:
    """Every edge once, depth first from the first node. Context comes first, so that a path reads from end to end."""

    def waiting(node: Hashable) -> list[tuple]:
        edges = [*graph.out_edges(node, keys=True), *graph.in_edges(node, keys=True)]
        edges.sort(key=lambda edge: graph.nodes[edge[edge[0] == node]].get("role") != "context")
        return [(node, edge) for edge in reversed(edges)]

    root, found = next(iter(graph)), dict[tuple, Branch]()
    seen, stack = {root}, waiting(root)
    while stack:
        near, edge = stack.pop()
        if edge not in found:
            far = edge[edge[0] == near]
            found[edge] = Branch(near, far, edge[0] == near, far in seen, graph.edges[edge])
            if far not in seen:
                seen.add(far)
                stack += waiting(far)
    return list(found.values())


def svg(graph: nx.MultiDiGraph) -> str:
    """A row for each edge, with an arrow that points as it does. A node that is met again is drawn dashed."""
    root = next(iter(graph))
    places, shapes = {root: (MARGIN_PX, MARGIN_PX)}, [_node(graph, root, MARGIN_PX, MARGIN_PX, again=False)]
    for row, (near, far, outward, closes, data) in enumerate(branches(graph), 1):
        (left, top), y = places[near], MARGIN_PX + ROW_PX * row
        x, arrow = left + INDENT_PX, "m-6 -4l6 4l-6 4" if outward else "m-10 -4l-6 4l6 4"
        places.setdefault(far, (x, y))
        box, right = _node(graph, far, x, y, again=closes)
        energy = f", energy {data['energy']:+.2f}" if "energy" in data else ""
        caption = f"{data['relation']} ({data['source']}, weight {data['weight']:.3g}{energy})"
        line = f'<path d="M{left + 10} {top + 11}V{y}H{x}{arrow}" fill="none" stroke="#777"/>'
        shapes.append((line + box + _text(caption, right + 8, y, "#555"), right + 8 + CHARACTER_PX * len(caption)))
    width, height = max(right for _, right in shapes) + MARGIN_PX, 2 * MARGIN_PX + ROW_PX * (len(shapes) - 1)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" font-family="monospace" '
        f'font-size="12"><rect width="100%" height="100%" fill="white"/>{"".join(shape for shape, _ in shapes)}</svg>'
    )


def _node(graph: nx.MultiDiGraph, node: Hashable, x: int, y: int, *, again: bool) -> tuple[str, float]:
    """Its shape, and where that ends on the right."""
    data = graph.nodes[node]
    name = str(data.get("name", node)) + (f" [{data['energy']:+.2f}]" if data.get("energy") and not again else "")
    width, style = CHARACTER_PX * len(name) + 16, f'fill="{COLOURS.get(data.get("role"), "#eee")}" stroke="#777"'
    dashes = ' stroke-dasharray="4 3"' * again
    box = f'<rect x="{x}" y="{y - 11}" width="{width:.0f}" height="22" rx="6" {style}{dashes}/>'
    return box + _text(name, x + 8, y, "black"), x + width


def _text(text: str, x: float, y: float, colour: str) -> str:
    return f'<text x="{x:.0f}" y="{y + 4}" fill="{colour}">{escape(NOT_IN_XML.sub(" ", text))}</text>'
