"""Questions put to one version of the knowledge."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from kg.edges import Edge, GraphPath
from kg.index.index import Index, step_table
from kg.queries.affinity import Affinity, KnowledgeSettings, affinity, note_unknown
from kg.queries.affordances import Affordances, objects_of, statements_about
from kg.queries.inheritance import reach
from kg.queries.word_lists import is_verb
from kg.relations import EGO, RELATIONS
from kg.sources import household
from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    import networkx as nx

DEFAULT = KnowledgeSettings()
CANDIDATES_PER_ANSWER = 5
WEAKEST_ANSWER = 0.15


@dataclass(frozen=True)
class Affordance:
    """`done to`: the noun undergoes the verb. `used for`: the noun is a tool for it. `path` is None with no path."""

    verb: str
    noun: str
    role: Literal["done to", "used for"]
    affinity: float
    path: GraphPath | None


class Knowledge:
    """Unaffected by later changes to the graph."""

    def __init__(self, folder: Path, origin: str = "") -> None:
        self.origin = origin
        """The address of the store that it came from."""
        self.index = Index(folder)
        self.version = folder.name

    def ego_edges(self, term: str, *, relations: Collection[str] = EGO, radius: int = 1) -> list[Edge]:
        """The edges within `radius` steps of a term, nearest and heaviest first."""
        if unknown := set(relations) - set(RELATIONS):
            raise KgtoolError(f"{min(unknown)!r} is not a relation. They are: {', '.join(RELATIONS)}.")
        index, edges = self.index, list[Edge]()
        seen = frontier = np.array(index.require(term))
        for _ in range(radius):
            _, slots = index.slots(frontier, step_table(relations))
            edges += map(index.edge, slots[np.argsort(-index.weight[slots], kind="stable")])
            frontier = np.setdiff1d(index.neighbour[slots], seen)
            seen = np.union1d(seen, frontier)
        return list(dict.fromkeys(edges))

    def ego(self, term: str, *, relations: Collection[str] = EGO, radius: int = 1) -> nx.MultiDiGraph:
        """ALGO's ego graph. Edges have `relation`, `weight` and `source`."""
        from kg.drawing import edge_graph

        centre = self.index[self.index.require(term)[0]]
        return edge_graph(centre, self.ego_edges(term, relations=relations, radius=radius))

    def affinity(self, verbs: Sequence[str], nouns: Sequence[str], settings: KnowledgeSettings = DEFAULT) -> Affinity:
        """A label that the graph lacks has affinity 0 to everything."""
        index = self.index.limited_to(settings.sources)
        found = affinity(index, verbs, nouns, settings)
        note_unknown(index, verbs, nouns)
        return found

    def path(self, verb: str, noun: str, settings: KnowledgeSettings = DEFAULT) -> Affordance:
        """A pair's affinity and its best path. An unknown term is an error; having no path is not."""
        index = self.index.limited_to(settings.sources)
        found = affinity(index, [verb], [noun], settings)
        index.require(verb, "verb"), index.require(noun)
        path = found.path(0, 0)
        is_tool = path is not None and path == found.tool_path(0, 0)
        return Affordance(verb, noun, "used for" if is_tool else "done to", float(found.matrix[0, 0]), path)

    def affordances(self, noun: str, *, limit: int = 15) -> list[Affordance]:
        """What is done to a thing, then what it is used for; up to `limit` of each, best first."""
        ways = statements_about(self.index, reach(self.index, [self.index.require(noun)], "noun"))
        stated = ways["done_to"] + ways["phrase"] + ways["used_for"]
        terms = dict.fromkeys(stated.meeting[np.argsort(-stated.strength, kind="stable")].tolist())
        verbs = [self.index[term] for term in terms if is_verb(self.index, term)]
        return self._ranked(verbs[: CANDIDATES_PER_ANSWER * limit], [noun], limit)

    def objects(self, verb: str, *, limit: int = 15) -> list[Affordance]:
        """What a verb is done to, then what it is done with; up to `limit` of each, best first."""
        verbs, nouns = reach(self.index, [self.index.require(verb, "verb")], "verb"), list[str]()
        for support in ("done_to", "used_for"):
            _, terms, strength = objects_of(self.index, verbs, support)
            names = (self.index[term] for term in dict.fromkeys(terms[np.argsort(-strength, kind="stable")].tolist()))
            nouns += [name for name in names if name not in household.classes()][: CANDIDATES_PER_ANSWER * limit]
        return self._ranked([verb], list(dict.fromkeys(nouns)), limit)

    def similar(self, term: str, *, limit: int = 10) -> list[tuple[str, float]]:
        """The nearest terms in Numberbatch, with their cosines."""
        if not len(self.index.matrix):
            raise KgtoolError("No vectors are loaded. Run `kgtool load-conceptnet`, or give it --numberbatch FILE.")
        own = {self.index[found] for found in self.index.require(term)}
        if not (vector := self.index.label_vectors([term])[0]).any():
            raise KgtoolError(f"Numberbatch has no vector for {term!r} or its words. Try `kgtool ego`.")
        nearest = self.index.keyed_vectors.similar_by_vector(vector, topn=limit + len(own))
        return [(name, cosine) for name, cosine in nearest if name not in own][:limit]

    def _ranked(self, verbs: list[str], nouns: list[str], limit: int) -> list[Affordance]:
        found, answers = Affordances(self.index, verbs, nouns), []
        tools = found.strength["used_for"]
        undergoes = np.maximum(found.strength["done_to"], found.strength["phrase"]) >= WEAKEST_ANSWER
        for role, scores in (("done to", found.matrix * undergoes), ("used for", tools * (tools >= WEAKEST_ANSWER))):
            scores = scores * found.allowed
            order = np.lexsort((-found.matrix.ravel(), -scores.ravel()))[: min(limit, np.count_nonzero(scores))]
            for verb, noun in zip(*np.unravel_index(order, scores.shape), strict=True):
                stated = "done_to" if found.strength["done_to"][verb, noun] else "phrase"
                path = found.path(verb, noun, "used_for" if role == "used for" else stated)  # type: ignore[arg-type]
                done, thing = verbs[verb].replace("_", " "), nouns[noun].replace("_", " ")
                answers.append(Affordance(done, thing, role, float(scores[verb, noun]), path))  # type: ignore[arg-type]
        return answers
