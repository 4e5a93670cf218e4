"""Knowledge: terms, ConceptNet and Numberbatch, graph stores, ego graphs and affordances."""

from typing import TYPE_CHECKING

from kg.lazy import exports

if TYPE_CHECKING:
    from kg.affinity import PAPER_KNOWLEDGE, Affinity, KnowledgeSettings
    from kg.drawing import write_graph
    from kg.edges import Edge, Path
    from kg.errors import KgtoolError
    from kg.graph import KnowledgeGraph
    from kg.knowledge import Affordance, Knowledge

__all__ = [
    "PAPER_KNOWLEDGE", "Affinity", "Affordance", "Edge", "KgtoolError", "Knowledge", "KnowledgeGraph",
    "KnowledgeSettings", "Path", "write_graph",
]  # fmt: skip
__getattr__ = exports(__name__, {
    "affinity": ["PAPER_KNOWLEDGE", "Affinity", "KnowledgeSettings"], "drawing": ["write_graph"], "edges": ["Edge", "Path"],
    "errors": ["KgtoolError"], "graph": ["KnowledgeGraph"], "knowledge": ["Affordance", "Knowledge"],
})  # fmt: skip
