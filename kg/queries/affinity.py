"""The affinity of every verb to every noun, by either method, with the path behind each value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from kg.edges import GraphPath
from kg.index.index import Index
from kg.queries.affordances import Affordances
from kg.queries.decayed_paths import MAX_EDGES, DecayedPaths
from kg.relations import SOURCES, Source
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError, notices

MAX_LABELS_IN_WARNING = 12


@dataclass(frozen=True)
class KnowledgeSettings:
    """How a verb's affinity to a noun is worked out from the graph."""

    method: Literal["affordances", "decayed_paths"] = "affordances"
    """`affordances` weighs paths by what they say, and gives values from 0 to 1. `decayed_paths` is ALGO eq. 2."""
    sources: tuple[Source, ...] = SOURCES
    """The sources whose edges are used."""
    decay: float = 1.0
    """Eq. 2 weighs a path's i-th edge by exp(-decay * i)."""
    max_edges: Literal[1, 2, 3] = 2
    """The longest path of eq. 2. With three edges, nearly every noun's best verb is the same hub."""


PAPER_KNOWLEDGE = KnowledgeSettings(method="decayed_paths", sources=("conceptnet", "user"))
"""ALGO as published: eq. 2, without the household graph."""


@dataclass(frozen=True)
class Affinity:
    """How well the graph supports each pair of a verb and a noun. The matrices have a row for each verb."""

    verbs: tuple[str, ...]
    nouns: tuple[str, ...]
    matrix: Floats = field(repr=False)
    """The support for doing the verb to the noun, which is 0 where there is none."""
    tools: Floats = field(repr=False)
    """The support for using the noun to do the verb to something else. Eq. 2 leaves it at 0."""
    done_to: Floats = field(repr=False)
    """How firmly the graph states that the verb is done to the noun or to its class. Eq. 2 leaves it at 0."""
    path: Callable[[int, int], GraphPath | None] = field(repr=False)
    """Given a row and a column of `matrix`, this returns the best path from that verb to that noun, or None."""
    tool_path: Callable[[int, int], GraphPath | None] = field(repr=False)
    """This does the same for `tools`."""


def affinity(index: Index, verbs: Sequence[str], nouns: Sequence[str], settings: KnowledgeSettings) -> Affinity:
    """Return the affinity of every verb to every noun, by the method that `settings` names.

    `index` must already be limited to `settings.sources`. Labels that it lacks are allowed. Eq. 2 raises
    `KgtoolError` if there are no edges from either ConceptNet or the user.
    """
    if settings.method == "decayed_paths":
        return _by_decayed_paths(index, tuple(verbs), tuple(nouns), settings)
    return _by_affordances(index, tuple(verbs), tuple(nouns))


def note_unknown(index: Index, verbs: Sequence[str], nouns: Sequence[str]) -> None:
    """Log one warning that names the labels that the graph lacks, if there are any. An empty noun is passed over."""
    unknown = [label for label in verbs if not index.resolve(label, "verb")]
    unknown += [label for label in nouns if label and not index.resolve(label, "noun")]
    if not unknown:
        return
    listed = ", ".join(map(repr, unknown[:MAX_LABELS_IN_WARNING]))
    if len(unknown) > MAX_LABELS_IN_WARNING:
        listed += f" and {len(unknown) - MAX_LABELS_IN_WARNING} more"
    notices.warning("The graph lacks %s, and says nothing of them; see `kgtool add-knowledge`.", listed)


def _by_affordances(index: Index, verbs: tuple[str, ...], nouns: tuple[str, ...]) -> Affinity:
    affordances = Affordances(index, verbs, nouns)
    return Affinity(
        verbs=verbs,
        nouns=nouns,
        matrix=affordances.matrix,
        tools=affordances.strength["used_for"] * affordances.allowed,
        done_to=affordances.strength["done_to"] * affordances.allowed,
        path=affordances.path,
        tool_path=partial(affordances.path, support="used_for"),
    )


def _by_decayed_paths(
    index: Index, verbs: tuple[str, ...], nouns: tuple[str, ...], settings: KnowledgeSettings
) -> Affinity:
    """Apply eq. 2 to labels. One with several terms, such as `inspect/read`, takes the score of its best."""
    counts = index.counts()
    if counts["conceptnet_edges"] + counts["user_edges"] == 0:
        raise KgtoolError("The paper's affinity needs ConceptNet. Run `kgtool load-conceptnet` first.")

    terms_by_noun = [index.resolve(label, "noun") for label in nouns]
    noun_terms = [term for terms in terms_by_noun for term in terms]
    noun_of_term = np.repeat(np.arange(len(nouns)), [len(terms) for terms in terms_by_noun])
    paths = DecayedPaths(index, noun_terms, decay=settings.decay, max_edges=settings.max_edges)

    matrix = np.zeros((len(verbs), len(nouns)))
    origins = np.zeros(matrix.shape, np.int32)
    slots = np.zeros((*matrix.shape, MAX_EDGES), np.int32)
    for verb, label in enumerate(verbs):
        for verb_term in index.resolve(label, "verb"):
            best = paths.search(verb_term)
            ascending = np.argsort(best.scores, kind="stable")  # So that a noun's best term is assigned last.
            improved = ascending[best.scores[ascending] > matrix[verb, noun_of_term[ascending]]]
            columns = noun_of_term[improved]
            matrix[verb, columns] = best.scores[improved]
            origins[verb, columns] = verb_term
            slots[verb, columns] = best.slots[improved]

    def path(verb: int, noun: int) -> GraphPath | None:
        if matrix[verb, noun] == 0:
            return None
        return paths.path(origins[verb, noun], slots[verb, noun])

    return Affinity(
        verbs=verbs,
        nouns=nouns,
        matrix=matrix,
        tools=np.zeros_like(matrix),
        done_to=np.zeros_like(matrix),
        path=path,
        tool_path=lambda verb, noun: None,
    )
