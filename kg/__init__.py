"""Knowledge: terms, ConceptNet and Numberbatch, graph stores, ego graphs and affordances."""

from typing import TYPE_CHECKING

from kgtool_support.lazy import lazy_getattr

if TYPE_CHECKING:
    from kg.drawing import write_graph
    from kg.edges import Edge, Path
    from kg.graph import KnowledgeGraph
    from kg.knowledge import Affordance, Knowledge
    from kg.queries.affinity import PAPER_KNOWLEDGE, Affinity, KnowledgeSettings
    from kgtool_support.errors import KgtoolError

_HOMES = {
    "queries.affinity": ["PAPER_KNOWLEDGE", "Affinity", "KnowledgeSettings"],
    "drawing": ["write_graph"],
    "edges": ["Edge", "Path"],
    "graph": ["KnowledgeGraph", "KgtoolError"],
    "knowledge": ["Affordance", "Knowledge"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
