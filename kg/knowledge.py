"""Questions put to one version of the knowledge."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kg.edges import Edge
from kg.index.index import Index
from kg.queries.affinity import Affinity, KnowledgeSettings, affinity, note_unknown
from kg.queries.ego import ego_edges, ego_graph
from kg.queries.rankings import Affordance, rank_nouns, rank_verbs
from kg.queries.similarity import nearest_terms
from kg.relations import EGO

if TYPE_CHECKING:
    import networkx as nx

DEFAULT_SETTINGS = KnowledgeSettings()


class Knowledge:
    """A snapshot of the knowledge graph, which later changes to the graph do not affect.

    Get one from `KnowledgeGraph.knowledge`. Its methods take labels as people write them, such as "Chopping boards".
    All but `affinity` raise `KgtoolError` for a label that the graph lacks.
    """

    def __init__(self, folder: Path, origin: str = "") -> None:
        self.origin = origin
        """The address of the store that it came from."""
        self.index = Index(folder)
        """The arrays that the queries read."""
        self.version = folder.name
        """A fingerprint that changes whenever the content of the graph does."""

    def ego_edges(self, term: str, *, relations: Collection[str] = EGO, radius: int = 1) -> list[Edge]:
        """Return the edges within `radius` steps of a term, in either direction, nearest and then heaviest first.

        Only `relations` are followed, and a name that is not a relation raises `KgtoolError`.
        """
        return ego_edges(self.index, term, relations=relations, radius=radius)

    def ego(self, term: str, *, relations: Collection[str] = EGO, radius: int = 1) -> nx.MultiDiGraph:
        """Return the term and its `ego_edges` as a graph, whose edges have a `relation`, a `weight` and a `source`."""
        return ego_graph(self.index, term, relations=relations, radius=radius)

    def affinity(
        self, verbs: Sequence[str], nouns: Sequence[str], settings: KnowledgeSettings = DEFAULT_SETTINGS
    ) -> Affinity:
        """Return how well the graph supports doing each verb to each noun.

        A label that the graph lacks is named in a warning, and no edge supports it.
        """
        index = self.index.limited_to(settings.sources)
        affinities = affinity(index, verbs, nouns, settings)
        note_unknown(index, verbs, nouns)
        return affinities

    def path(self, verb: str, noun: str, settings: KnowledgeSettings = DEFAULT_SETTINGS) -> Affordance:
        """Return a pair's affinity and its best path. An unknown term is an error, but having no path is not."""
        index = self.index.limited_to(settings.sources)
        affinities = affinity(index, [verb], [noun], settings)
        index.require(verb, "verb")
        index.require(noun, "noun")
        path = affinities.path(0, 0)
        is_tool = path is not None and path == affinities.tool_path(0, 0)
        return Affordance(
            verb=verb,
            noun=noun,
            role="used for" if is_tool else "done to",
            affinity=float(affinities.matrix[0, 0]),
            path=path,
        )

    def affordances(self, noun: str, *, limit: int = 15) -> list[Affordance]:
        """Return what is done to a thing, then what it is used for: up to `limit` of each, best first."""
        return rank_verbs(self.index, noun, limit=limit)

    def objects(self, verb: str, *, limit: int = 15) -> list[Affordance]:
        """Return what a verb is done to, then what it is done with: up to `limit` of each, best first."""
        return rank_nouns(self.index, verb, limit=limit)

    def similar(self, term: str, *, limit: int = 10) -> list[tuple[str, float]]:
        """Return up to `limit` other terms with their cosines to this one in Numberbatch, nearest first.

        Raises `KgtoolError` if neither the term nor any of its words has a vector.
        """
        return nearest_terms(self.index, term, limit=limit)
