"""Knowledge: terms, ConceptNet and Numberbatch, graph stores, ego graphs and affordances."""

from typing import TYPE_CHECKING

from kg.lazy import lazy_getattr

if TYPE_CHECKING:
    from kg.affinity import PAPER_KNOWLEDGE, Affinity, KnowledgeSettings
    from kg.drawing import write_graph
    from kg.edges import Edge, Path
    from kg.errors import KgtoolError
    from kg.graph import KnowledgeGraph
    from kg.knowledge import Affordance, Knowledge

_HOMES = {
    "affinity": ["PAPER_KNOWLEDGE", "Affinity", "KnowledgeSettings"],
    "drawing": ["write_graph"],
    "edges": ["Edge", "Path"],
    "errors": ["KgtoolError"],
    "graph": ["KnowledgeGraph"],
    "knowledge": ["Affordance", "Knowledge"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
