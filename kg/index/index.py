"""One version of the knowledge as memory-mapped arrays: what every query reads, whichever store holds the graph."""

from __future__ import annotations

import copy
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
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

FORWARDS, BACKWARDS = 0, 1
CONCEPTNET, HOUSEHOLD, USER = map(SOURCES.index, ("conceptnet", "household", "user"))
LAST_CHARACTER = "\U0010ffff"

MAX_SUGGESTIONS = 4
MIN_SUGGESTION_SCORE = 70
"""How alike a suggestion and a label must be spelt, out of 100."""
SUGGESTION_PREFIX_LENGTHS = (1, 2, 4)
CANDIDATES_PER_PREFIX = 2000
"""Reading every term would be slow, so suggestions come from the best-linked terms that start as the label does."""


def step_table(rates: Rates | Iterable[str]) -> Floats:
    """Return `rates` as an array to be indexed by `Index.step`.

    Names that come without a rate count as 1, and the kinds of step that are not named count as 0.
    """
    if not isinstance(rates, Mapping):
        rates = dict.fromkeys(rates, 1.0)
    table = np.zeros((len(RELATIONS), 2))
    for name, rate in rates.items():
        relation = RELATIONS.index(name.strip("<>"))
        if name.endswith(">"):
            table[relation, FORWARDS] = rate
        elif name.startswith("<"):
            table[relation, BACKWARDS] = rate
        else:
            table[relation] = rate
    return table.ravel()


class Index:
    """The graph as adjacency lists in compressed sparse row form, with Numberbatch's vectors.

    A *term* is a number: the position of a name in sorted order, so `index[term]` is the name. A *slot* is a position
    in the adjacency lists. Each edge fills two slots, one in the list of each of its ends, and so can be followed in
    either direction. `neighbour`, `step`, `weight` and `source` are indexed by slot.
    """

    def __init__(self, folder: Path) -> None:
        def load(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        # Names are read one at a time, which is quicker from memory views than from arrays.
        self._text = load("text").data
        self._text_ends = load("text_ends").data
        self._first_slot = load("first_slot")
        self._degree_by_source = load("degrees")
        self._vector_row = load("vector_row")
        self._source_allowed = np.ones(len(SOURCES), bool)

        self.neighbour = load("neighbour")
        """The term that each slot leads to."""
        self.step = load("step")
        """Twice the position of each slot's relation in `RELATIONS`, plus one if the slot follows it backwards."""
        self.weight = load("weight")
        """The weight of each slot's edge."""
        self.source = load("source")
        """The position in `SOURCES` of the source that states each slot's edge."""
        self.first_word = load("first_word")
        """For each term that is a phrase, the term that is its first word. It is -1 where there is none."""
        self.last_word = load("last_word")
        """The same for the last word, except that a phrase with a preposition inside it has none."""
        self.matrix = load("vectors")
        """Numberbatch's unit vectors. Its rows are not term numbers, so read it through `vectors`."""

    def limited_to(self, sources: Collection[Source]) -> Index:
        """Return a view of the same arrays that hides the edges of all other sources."""
        view = copy.copy(self)
        view._source_allowed = np.array([source in sources for source in SOURCES])
        return view

    def counts(self) -> dict[str, int]:
        """Return the numbers of concepts, of edges from each source, and of vectors. A hidden source has 0 edges."""
        slots_by_source = self._degree_by_source.sum(axis=0) * self._source_allowed
        edges = {f"{source}_edges": int(slots) // 2 for source, slots in zip(SOURCES, slots_by_source, strict=True)}
        return {"concepts": len(self), **edges, "vectors": len(self.matrix)}

    # Terms

    def __len__(self) -> int:
        return len(self._text_ends) - 1

    def __getitem__(self, term: int) -> str:
        return str(self._text[self._text_ends[term] : self._text_ends[term + 1]], "utf-8")

    def find(self, name: str) -> int | None:
        """Return the term with exactly this name, or None if no such term has a visible edge or a vector."""
        term = bisect_left(self, name)
        if term == len(self) or self[term] != name:
            return None
        return term if self.degree(term) > 0 or self.has_vector(term) else None

    def starting_with(self, prefix: str) -> Ints:
        """Return the terms whose names start with `prefix`, in order, even those whose edges are all hidden."""
        return np.arange(bisect_left(self, prefix), bisect_left(self, prefix + LAST_CHARACTER))

    def degree(self, terms: Ints | int) -> Ints:
        """Return how many visible edges each term has, in either direction."""
        return self._degree_by_source[terms] @ self._source_allowed.astype(np.int32)

    def is_curated(self, term: int) -> bool:
        """Return whether a term has a visible edge from the household graph or from the user."""
        degrees = self._degree_by_source[term] * self._source_allowed
        return bool(degrees[HOUSEHOLD] or degrees[USER])

    def in_household(self, terms: Ints) -> NDArray[np.bool_]:
        """Return whether each term has a visible edge from the household graph."""
        return (self._degree_by_source[terms, HOUSEHOLD] > 0) & self._source_allowed[HOUSEHOLD]

    def phrases(self, words: Ints, place: Literal["first", "last"]) -> tuple[Ints, Ints]:
        """Find the phrases whose first or last word is among `words`, leaving out those with no visible edge.

        Returns two arrays with an entry for each match: the position in `words`, and the phrase's term.
        """
        word_of = self.first_word if place == "first" else self.last_word
        is_wanted = np.zeros(len(self) + 1, bool)  # The extra entry, always false, is where a word of -1 lands.
        is_wanted[words] = True
        phrases = np.flatnonzero(is_wanted[word_of])
        phrases = phrases[self.degree(phrases) > 0]
        word_positions, phrase_positions = matches(words, word_of[phrases])
        return word_positions, phrases[phrase_positions]

    # Edges

    def slots(self, terms: Ints | list[int], steps: Floats, *, crowd: bool = True) -> tuple[Ints, Ints]:
        """Find the visible slots that lead out of `terms` by a kind of step whose rate in `steps` is not 0.

        Returns two arrays with an entry for each slot: the position of its term in `terms`, and the slot. `steps`
        comes from `step_table`. With `crowd=False`, ConceptNet's crowdsourced edges are left out.
        """
        terms = np.asarray(terms, np.int64)
        positions, slots = ranges(self._first_slot[terms], self._first_slot[terms + 1])
        kept = (steps != 0)[self.step[slots]]
        source_allowed = self._source_allowed.copy()
        if not crowd:
            source_allowed[CONCEPTNET] = False
        if not source_allowed.all():
            kept &= source_allowed[self.source[slots]]
        return positions[kept], slots[kept]

    def is_crowd(self, slots: Ints) -> NDArray[np.bool_]:
        """Return whether each slot's edge is crowdsourced, which is to say that it comes from ConceptNet."""
        return self.source[slots] == CONCEPTNET

    def edge(self, slot: int) -> Edge:
        """Return a slot's edge as its source states it, whichever way the slot follows it."""
        start = int(np.searchsorted(self._first_slot, slot, "right")) - 1
        end = self.neighbour[slot]
        relation, direction = divmod(int(self.step[slot]), 2)
        if direction == BACKWARDS:
            start, end = end, start
        return Edge(
            start=self[start],
            relation=RELATIONS[relation],
            end=self[end],
            weight=round(float(self.weight[slot]), 5),  # Further digits come from storing it as a float32.
            source=SOURCES[self.source[slot]],
        )

    def states(self, start: str, relation: str, end: str) -> bool:
        """Return whether a visible edge says this. A symmetric relation counts in either direction."""
        term = self.find(start)
        if term is None:
            return False
        step = relation if relation in SYMMETRIC else f"{relation}>"
        _, slots = self.slots([term], step_table([step]))
        return self.find(end) in self.neighbour[slots].tolist()

    # Labels

    def resolve(self, label: str, kind: PartOfSpeech = "noun") -> list[int]:
        """Return the terms that a label stands for, at most one for each side of a slash.

        A phrase that is not a term falls back on its head: a noun's last words, or a verb's first. The list is empty
        if the graph has none of these.
        """
        label = label.removeprefix("/c/en/")
        may_be_plural = label.endswith("s")
        exact = self.find(label)
        if exact is not None and not may_be_plural:
            return [exact]
        terms = [self._longest_known_head(phrase, kind) for phrase in readings(label)]
        return [term for term in dict.fromkeys(terms) if term is not None]

    def require(self, label: str, kind: PartOfSpeech = "noun") -> list[int]:
        """Resolve a label, and raise `KgtoolError`, with any near spellings, if the graph lacks it."""
        if terms := self.resolve(label, kind):
            return terms
        suggestions = self.suggestions(label)
        remedy = f"Did you mean {', '.join(suggestions)}?" if suggestions else "Add it with `kgtool add-knowledge`."
        raise KgtoolError(f"The graph has no term {label!r}. {remedy}")

    def suggestions(self, label: str) -> list[str]:
        """Return the names of a few terms that are spelt much like `label` and share its first letter.

        The closest comes first, and of two that are equally close, the later in the alphabet. There may be none.
        """
        from rapidfuzz import fuzz, process  # Only a mistyped label pays for this import.

        name = to_term(label)
        terms = np.unique(np.concatenate([self._best_linked(name[:length]) for length in SUGGESTION_PREFIX_LENGTHS]))
        candidates = [self[term] for term in terms[self.degree(terms) > 0][::-1]]
        closest = process.extract(
            name, candidates, scorer=fuzz.ratio, limit=MAX_SUGGESTIONS, score_cutoff=MIN_SUGGESTION_SCORE
        )
        return [candidate for candidate, _score, _position in closest]

    def _longest_known_head(self, phrase: str, kind: PartOfSpeech) -> int | None:
        """Drop words from the front of a noun, or from the back of a verb, until what is left is a term."""
        words = to_term(phrase).split("_")
        for length in range(len(words), 0, -1):
            head = words[-length:] if kind == "noun" else words[:length]
            term = self._preferred_form("_".join(head))
            if term is not None:
                return term
        return None

    def _preferred_form(self, name: str) -> int | None:
        """Choose between `name` and its singulars: the first that is curated, or else the one with most edges."""
        terms = self._known_forms(name)
        for term in terms:
            if self.is_curated(term):
                return term
        return max(terms, key=lambda term: int(self.degree(term)), default=None)

    def _known_forms(self, name: str) -> list[int]:
        terms = map(self.find, (name, *singulars(name)))
        return [term for term in terms if term is not None]

    def _best_linked(self, prefix: str) -> Ints:
        terms = self.starting_with(prefix)
        return terms[np.argsort(-self.degree(terms), kind="stable")[:CANDIDATES_PER_PREFIX]]

    # Vectors

    def has_vector(self, terms: Ints | int) -> NDArray[np.bool_]:
        """Return whether Numberbatch has a vector for each term."""
        return self._vector_row[terms] >= 0

    def vectors(self, terms: Ints) -> Floats:
        """Return a row for each term: its unit vector, or zeros if it has none."""
        vectors = np.zeros((len(terms), self.matrix.shape[1]), np.float32)
        has_vector = self.has_vector(terms)
        vectors[has_vector] = self.matrix[self._vector_row[terms[has_vector]]]
        return vectors

    def label_vectors(self, labels: Iterable[str]) -> Floats:
        """Return a unit vector for each label: its phrase's, or else the mean of its words', or else zeros."""
        labels = list(labels)
        sums = {label: self.vectors(self._terms_with_vectors(label)).sum(axis=0) for label in set(labels)}
        rows = np.array([sums[label] for label in labels], np.float32)
        return unit_rows(rows.reshape(len(labels), self.matrix.shape[1]))

    @cached_property
    def keyed_vectors(self) -> KeyedVectors:
        """Numberbatch as gensim's `KeyedVectors`, which shares this index's memory."""
        from gensim.models import KeyedVectors

        terms = np.flatnonzero(self.has_vector(np.arange(len(self))))
        keyed = KeyedVectors(self.matrix.shape[1])
        keyed.index_to_key = [self[term] for term in terms[np.argsort(self._vector_row[terms])].tolist()]
        keyed.key_to_index = {name: row for row, name in enumerate(keyed.index_to_key)}
        keyed.vectors = self.matrix
        keyed.norms = np.ones(len(self.matrix), np.float32)
        return keyed

    def _terms_with_vectors(self, label: str) -> Ints:
        """Return the terms whose vectors add up to a label's: each whole phrase if it has one, or else its words."""
        terms = []
        for name in map(to_term, readings(label)):
            whole_phrase = self._form_with_vector(name)
            if whole_phrase is not None:
                terms.append(whole_phrase)
            else:
                terms += [term for term in map(self._form_with_vector, name.split("_")) if term is not None]
        return np.array(terms, int)

    def _form_with_vector(self, name: str) -> int | None:
        return next((term for term in self._known_forms(name) if self.has_vector(term)), None)
