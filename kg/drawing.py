"""networkx graphs as GraphML, and as SVG for people."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

import networkx as nx

from kg.edges import Edge
from kg.errors import KgtoolError

COLUMN_PX, ROW_PX, MARGIN_PX, CHARACTER_PX = 400, 36, 24, 7.4
COLOURS = {"action": "#fde2c4", "object": "#cfe8d5", "second_object": "#dfefe2", "evidence": "#dbe7f6"}
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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


def svg(graph: nx.MultiDiGraph) -> str:
    """A tree that grows rightwards from the first node, with any other edges dashed."""
    places, tree = _layout(graph)
    names = {node: _caption(str(data.get("name", node)), data) for node, data in graph.nodes(data=True)}
    widths = {node: CHARACTER_PX * len(name) + 16 for node, name in names.items()}
    shapes = []
    for pair in dict.fromkeys(tuple(sorted(ends, key=places.__getitem__)) for ends in graph.edges()):
        left, right = pair
        (x1, y1), (x2, y2) = places[left], places[right]
        x1 += widths[left]
        bend = x1 + 30 if x2 > x1 else x1 + 60
        dashes = "" if pair in tree else ' stroke-dasharray="4 3"'
        shapes.append(
            f'<path d="M{x1:.0f} {y1}C{bend:.0f} {y1} {x1:.0f} {y2} {bend:.0f} {y2}H{x2}" '
            f'fill="none" stroke="#999"{dashes}/>'
        )
        captions = [
            f"{arrow} " + _caption(f"{data['relation']} {data['weight']:.3g} {data['source']}", data)
            for arrow, ends in (("→", pair), ("←", pair[::-1]))
            for data in graph.get_edge_data(*ends, default={}).values()
        ]
        more = f" (+{len(captions) - 1})" * (len(captions) > 1)
        shapes.append(
            f'<text x="{x2 - 6}" y="{y2 + (-5 if pair in tree else 13)}" text-anchor="end" font-size="10" fill="#444">'
            f"<title>{_text('; '.join(captions))}</title>{_text(captions[0] + more)}</text>"
        )
    for node, (x, y) in places.items():
        fill = COLOURS.get(graph.nodes[node].get("role"), "#eee")
        shapes.append(
            f'<rect x="{x}" y="{y - 12}" width="{widths[node]:.0f}" height="24" rx="6" fill="{fill}" stroke="#777"/>'
        )
        shapes.append(f'<text x="{x + 8}" y="{y + 4}" font-size="12">{_text(names[node])}</text>')
    width = max(x + widths[node] for node, (x, _) in places.items()) + MARGIN_PX
    height = max(y for _, y in places.values()) + MARGIN_PX
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" font-family="monospace">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(shapes)}</svg>'
    )


def _layout(graph: nx.MultiDiGraph) -> tuple[dict, set]:
    """Each leaf has a row of its own, and a parent sits beside its first child."""
    tree = nx.bfs_tree(graph.to_undirected(as_view=True), root := next(iter(graph)))
    depths, places, row = nx.shortest_path_length(tree, root), {}, 0
    for node in nx.dfs_preorder_nodes(tree, root):
        places[node] = (MARGIN_PX + COLUMN_PX * depths[node], MARGIN_PX + ROW_PX * row)
        row += not tree.out_degree(node)
    return places, set(tree.edges)


def _caption(text: str, data: dict) -> str:
    return f"{text} [{data['energy']:+.2f}]" if data.get("energy") else text


def _text(text: str) -> str:
    return escape(NOT_IN_XML.sub(" ", text))
