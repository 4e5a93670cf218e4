"""The affinity of every verb to every noun, by either method, with the path behind each value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from kg.edges import GraphPath
from kg.index.index import Index
from kg.queries.affordances import Affordances
from kg.queries.decayed_paths import DecayedPaths
from kg.relations import SOURCES, Source
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError, notices


@dataclass(frozen=True)
class KnowledgeSettings:
    method: Literal["affordances", "decayed_paths"] = "affordances"
    sources: tuple[Source, ...] = SOURCES
    decay: float = 1.0
    """Eq. 2 weighs a path's i-th edge by exp(-decay * i)."""
    max_edges: Literal[1, 2, 3] = 2
    """The longest path of eq. 2. With three edges, nearly every noun's best verb is the same hub."""


PAPER_KNOWLEDGE = KnowledgeSettings("decayed_paths", ("conceptnet", "user"))


@dataclass(frozen=True)
class Affinity:
    """Matrices are verbs by nouns. `tools` says how well each noun serves for doing the verb to something else."""

    verbs: tuple[str, ...]
    nouns: tuple[str, ...]
    matrix: Floats = field(repr=False)
    tools: Floats = field(repr=False)
    path: Callable[[int, int], GraphPath | None] = field(repr=False)
    tool_path: Callable[[int, int], GraphPath | None] = field(repr=False)


def affinity(index: Index, verbs: Sequence[str], nouns: Sequence[str], settings: KnowledgeSettings) -> Affinity:
    verbs, nouns = tuple(verbs), tuple(nouns)
    if settings.method == "decayed_paths":
        if not index.counts()["conceptnet_edges"] + index.counts()["user_edges"]:
            raise KgtoolError("The paper's affinity needs ConceptNet. Run `kgtool load-conceptnet` first.")
        return _by_decayed_paths(index, verbs, nouns, settings)
    found = Affordances(index, verbs, nouns)
    tools = found.strength["used_for"] * found.allowed
    return Affinity(
        verbs, nouns, found.matrix, tools, found.path, lambda verb, noun: found.path(verb, noun, "used_for")
    )


def note_unknown(index: Index, verbs: Sequence[str], nouns: Sequence[str]) -> None:
    unknown = [repr(label) for label in verbs if not index.resolve(label, "verb")]
    unknown += [repr(label) for label in nouns if label and not index.resolve(label, "noun")]
    if unknown:
        more = f" and {len(unknown) - 12} more" * (len(unknown) > 12)
        notices.warning(
            "The graph lacks %s%s, and says nothing of them; see `kgtool add-knowledge`.", ", ".join(unknown[:12]), more
        )


def _by_decayed_paths(
    index: Index, verbs: tuple[str, ...], nouns: tuple[str, ...], settings: KnowledgeSettings
) -> Affinity:
    """A label with several terms, such as `inspect/read`, takes its best."""
    columns = [(noun, term) for noun, label in enumerate(nouns) for term in index.resolve(label, "noun")]
    noun_of, noun_terms = np.array(columns, int).reshape(-1, 2).T
    search = DecayedPaths(index, noun_terms, decay=settings.decay, max_edges=settings.max_edges)
    matrix = np.zeros((len(verbs), len(nouns)))
    origins, slots = np.zeros(matrix.shape, np.int32), np.zeros((*matrix.shape, 3), np.int32)
    for verb, label in enumerate(verbs):
        for term in index.resolve(label, "verb"):
            scores, paths = search.search(term)
            rising = np.argsort(scores, kind="stable")  # So that a noun's best term is assigned last.
            better = rising[scores[rising] > matrix[verb, noun_of[rising]]]
            cells = verb, noun_of[better]
            matrix[cells], origins[cells], slots[cells] = scores[better], term, paths[better]

    def path(verb: int, noun: int) -> GraphPath | None:
        return search.path(origins[verb, noun], slots[verb, noun]) if matrix[verb, noun] else None

    return Affinity(verbs, nouns, matrix, np.zeros_like(matrix), path, lambda verb, noun: None)
