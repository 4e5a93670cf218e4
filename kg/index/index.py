"""One version of the knowledge as memory-mapped arrays: what every query reads, whichever store holds the graph."""

from __future__ import annotations

import copy
import difflib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from kg.edges import Edge
from kg.relations import RELATIONS, SOURCES, SYMMETRIC, Source
from kg.terms import PartOfSpeech, readings, singulars, to_term
from kgtool_support.arrays import Floats, Ints, matches, ranges, unit_rows
from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

Rates = Mapping[str, float]
"""A number for each kind of step: `"IsA"` follows that relation either way, `"IsA>"` forwards, `"<IsA"` backwards."""


def step_table(rates: Rates | Iterable[str]) -> Floats:
    """`rates` as an array indexed by `Index.step`. Bare names count as 1, and kinds that are not named as 0."""
    table = np.zeros((len(RELATIONS), 2))
    for name, rate in (rates if isinstance(rates, Mapping) else dict.fromkeys(rates, 1.0)).items():
        directions = [0] if name.endswith(">") else [1] if name.startswith("<") else [0, 1]
        table[RELATIONS.index(name.strip("<>")), directions] = rate
    return table.ravel()


class Index:
    """Terms are numbered in sorted order. Each edge has two *slots*, one among the slots of each of its ends."""

    def __init__(self, folder: Path) -> None:
        def array(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        self._text, self._text_ends = array("text").data, array("text_ends").data  # Quicker than arrays, one by one.
        self._first_slot = array("first_slot")
        self.neighbour = array("neighbour")
        self.step = array("step")
        """Twice the relation's number, plus one if the slot looks at its edge from the far end."""
        self.weight, self.source = array("weight"), array("source")
        self.first_word, self.last_word = array("first_word"), array("last_word")
        """For a phrase, the terms that are its first and last word; else -1."""
        self.matrix = array("vectors")
        self._vector_row = array("vector_row")
        self._allowed = np.ones(len(SOURCES), bool)
        self._degrees = array("degrees")

    def limited_to(self, sources: Collection[Source]) -> Index:
        """A view without the other sources' edges."""
        view = copy.copy(self)
        view._allowed = np.array([source in sources for source in SOURCES])
        return view

    def __len__(self) -> int:
        return len(self._text_ends) - 1

    def __getitem__(self, term: int) -> str:
        return str(self._text[self._text_ends[term] : self._text_ends[term + 1]], "utf-8")

    def find(self, name: str) -> int | None:
        """The number of a term that has an edge or a vector."""
        term = bisect_left(self, name)
        known = term < len(self) and self[term] == name and (self.degree(term) > 0 or self.has_vector(term))
        return term if known else None

    def starting_with(self, prefix: str) -> Ints:
        return np.arange(bisect_left(self, prefix), bisect_left(self, prefix + "\U0010ffff"))

    def degree(self, terms: Ints | int) -> Ints:
        return self._degrees[terms] @ self._allowed.astype(np.int32)

    def is_curated(self, term: int) -> bool:
        """Whether the household graph or the user says anything of a term."""
        return bool((self._degrees[term] * self._allowed)[1:].any())

    def in_household(self, terms: Ints) -> NDArray[np.bool_]:
        column = SOURCES.index("household")
        return (self._degrees[terms, column] > 0) & self._allowed[column]

    def is_crowd(self, slots: Ints) -> NDArray[np.bool_]:
        return self.source[slots] == SOURCES.index("conceptnet")

    def phrases(self, words: Ints, place: Literal["first", "last"]) -> tuple[Ints, Ints]:
        """The linked phrases that start or end with any of `words`, after the position of that word."""
        word_of = self.first_word if place == "first" else self.last_word
        wanted = np.zeros(len(self) + 1, bool)
        wanted[words] = True
        phrases = np.flatnonzero(wanted[word_of])
        phrases = phrases[self.degree(phrases) > 0]
        position, found = matches(words, word_of[phrases])
        return position, phrases[found]

    def counts(self) -> dict[str, int]:
        edges = dict(zip(SOURCES, (self._degrees.sum(axis=0) * self._allowed // 2).tolist(), strict=True))
        return {
            "concepts": len(self),
            **{f"{name}_edges": edges[name] for name in SOURCES},
            "vectors": len(self.matrix),
        }

    def slots(self, terms: Ints | list[int], steps: Floats, *, crowd: bool = True) -> tuple[Ints, Ints]:
        """The slots of `terms` whose kind has a rate in `steps`, after the position in `terms` that each belongs to."""
        terms = np.asarray(terms, np.int64)
        owner, slots = ranges(self._first_slot[terms], self._first_slot[terms + 1])
        kept = (steps != 0)[self.step[slots]]
        allowed = self._allowed & [crowd or source != "conceptnet" for source in SOURCES]
        if not allowed.all():
            kept &= allowed[self.source[slots]]
        return owner[kept], slots[kept]

    def edge(self, slot: int) -> Edge:
        ends = self[int(np.searchsorted(self._first_slot, slot, "right")) - 1], self[self.neighbour[slot]]
        relation, backwards = divmod(int(self.step[slot]), 2)
        weight = round(float(self.weight[slot]), 5)
        return Edge(ends[backwards], RELATIONS[relation], ends[1 - backwards], weight, SOURCES[self.source[slot]])

    def states(self, start: str, relation: str, end: str) -> bool:
        terms = [term for term in [self.find(start)] if term is not None]
        _, slots = self.slots(terms, step_table([relation if relation in SYMMETRIC else f"{relation}>"]))
        return self.find(end) in self.neighbour[slots].tolist()

    def resolve(self, label: str, kind: PartOfSpeech = "noun") -> list[int]:
        """The terms that a label stands for, one for each side of a slash; none if the graph lacks it.

        A phrase that is no term falls back on its head: a noun's last words, a verb's first.
        """
        if (literal := self.find(label.removeprefix("/c/en/"))) is not None and not label.endswith("s"):
            return [literal]
        found = []
        for phrase in readings(label.removeprefix("/c/en/")):
            words = to_term(phrase).split("_")
            shorter = (words[cut:] if kind == "noun" else words[: len(words) - cut] for cut in range(len(words)))
            terms = (self._commonest("_".join(part)) for part in shorter)
            found.append(next((term for term in terms if term is not None), None))
        return list(dict.fromkeys(term for term in found if term is not None))

    def require(self, label: str, kind: PartOfSpeech = "noun") -> list[int]:
        if terms := self.resolve(label, kind):
            return terms
        close = self.suggestions(label)
        remedy = f"Did you mean {', '.join(close)}?" if close else "Add it with `kgtool add-knowledge`."
        raise KgtoolError(f"The graph has no term {label!r}. {remedy}")

    def _commonest(self, name: str) -> int | None:
        """`name` or its singular: the one that the household graph or the user speaks of, else the better linked."""
        terms = [term for term in map(self.find, (name, *singulars(name))) if term is not None]
        curated = list(filter(self.is_curated, terms))
        return curated[0] if curated else max(terms, key=lambda term: int(self.degree(term)), default=None)

    def suggestions(self, label: str) -> list[str]:
        name = to_term(label)
        near = np.unique(np.concatenate([self._best_linked(name[:letters]) for letters in (1, 2, 4)]))
        return difflib.get_close_matches(name, [self[term] for term in near if self.degree(term)], n=4, cutoff=0.7)

    def _best_linked(self, prefix: str) -> Ints:
        terms = self.starting_with(prefix)
        return terms[np.argsort(-self.degree(terms), kind="stable")[:2000]]

    def has_vector(self, terms: Ints | int) -> NDArray[np.bool_]:
        return self._vector_row[terms] >= 0

    def vectors(self, terms: Ints) -> Floats:
        """Unit vectors, and zeros for terms that have none."""
        found = np.zeros((len(terms), self.matrix.shape[1]), np.float32)
        known = self.has_vector(terms)
        found[known] = self.matrix[self._vector_row[terms[known]]]
        return found

    def label_vectors(self, labels: Iterable[str]) -> Floats:
        """For each label, the vector of its phrase, else the mean of its words'; zeros if there is neither."""

        def known(name: str) -> list[int]:
            terms = map(self.find, (name, *singulars(name)))
            return [term for term in terms if term is not None and self.has_vector(term)][:1]

        @cache
        def summed(label: str) -> Floats:
            names = map(to_term, readings(label))
            terms = [term for name in names for term in known(name) or chain(*map(known, name.split("_")))]
            return self.vectors(np.array(terms, int)).sum(axis=0)

        rows = list(map(summed, labels))
        return unit_rows(np.array(rows, np.float32).reshape(len(rows), self.matrix.shape[1]))

    @cached_property
    def keyed_vectors(self) -> KeyedVectors:
        """Numberbatch for gensim, over the same memory."""
        from gensim.models import KeyedVectors

        terms = np.flatnonzero(self.has_vector(np.arange(len(self))))
        served = KeyedVectors(self.matrix.shape[1])
        served.index_to_key = [self[term] for term in terms[np.argsort(self._vector_row[terms])].tolist()]
        served.key_to_index = {name: row for row, name in enumerate(served.index_to_key)}
        served.vectors, served.norms = self.matrix, np.ones(len(self.matrix), np.float32)
        return served
