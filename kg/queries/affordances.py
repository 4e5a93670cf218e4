"""The default affinity: how well the graph supports doing a verb to a noun.

Eq. 2 adds raw weights, so it favours whichever verb has the heaviest edges. Here strength is multiplied along a path,
and paths count by what they say. Each path is a way out from the verb that meets a way out from the noun.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kg.edges import Edge, GraphPath
from kg.index.index import Index, step_table
from kg.queries.inheritance import Reach, reach, trust
from kg.relations import POSITIVE
from kgtool_support.arrays import Floats, Ints, best_of_each, ranges, unit_rows

Support = Literal["done_to", "used_for", "phrase", "related", "denied"]
SHARES: dict[Support, float] = {"done_to": 0.35, "phrase": 0.12, "used_for": 0.05, "related": 0.08}
SIMILAR_SHARE = 0.4
"""The shares add up to 1, and so bound the affinity."""
STATEMENTS: dict[Support, tuple[str, ...]] = {
    "done_to": ("ReceivesAction>",),
    "used_for": ("UsedFor>", "CapableOf>"),
    "denied": ("NotReceivesAction>", "NotUsedFor>", "NotCapableOf>"),
}
FIRST_WORD = 0.8
"""What `cutting_bread`, as the end of an edge, says of `cutting`."""
FIRM_DENIAL = 0.35
"""A denial sets the affinity to 0, so one that is inherited through doubtful edges is ignored."""
CLOSE = 0.75
"""Loose relations are followed only from terms that a label reaches at least this strongly."""


@dataclass(frozen=True)
class Ways:
    """Ways from a row of a `Reach` to a `meeting` term: over `slot` (or none, -1), then through `phrase` (or none)."""

    row: Ints
    slot: Ints
    phrase: Ints
    meeting: Ints
    strength: Floats

    def __add__(self, other: "Ways") -> "Ways":
        return Ways(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __getitem__(self, chosen: np.ndarray) -> "Ways":
        return Ways(*(column[chosen] for column in vars(self).values()))

    def in_order(self) -> "Ways":
        useful = self[(self.meeting >= 0) & (self.strength > 0)]
        return useful[np.argsort(useful.meeting, kind="stable")]

    def edges(self, index: Index, found: Reach, way: int) -> list[Edge]:
        edges = found.edges(index, self.row[way])
        if self.slot[way] >= 0:
            edges.append(index.edge(self.slot[way]))
        if (phrase := self.phrase[way]) >= 0:
            words = [self.meeting[way]] if self.slot[way] >= 0 else [found.term[self.row[way]], self.meeting[way]]
            edges += [Edge(index[phrase], "HasWord", index[word], 1.0, "spelling") for word in words]
        return edges


class Affordances:
    """`strength[support]` and `matrix` are verbs by nouns. A pair's value never depends on the other labels."""

    def __init__(self, index: Index, verbs: Sequence[str], nouns: Sequence[str]) -> None:
        self._index, self._shape = index, (len(verbs), len(nouns))
        self._verbs = reach(index, [index.resolve(label, "verb") for label in verbs], "verb")
        self._nouns = reach(index, [index.resolve(label, "noun") for label in nouns], "noun")
        near = _staying(self._verbs)
        self._ways = {support: (near, ways) for support, ways in statements_about(index, self._nouns).items()}
        self._ways["related"] = (_loosely(index, self._verbs), _loosely(index, self._nouns).in_order())
        self.strength = {support: self._strengths(support) for support in self._ways}
        self._similarity = np.maximum(self._typical_objects(verbs) @ _meanings(index, nouns, self._nouns).T, 0)
        # A denial outranks what is inherited from further up, and only that.
        stated = np.maximum(self.strength["done_to"], self.strength["used_for"])
        self.allowed = (self.strength["denied"] == 0) | (self.strength["denied"] < 0.95 * stated)
        supported = sum(share * self.strength[support] for support, share in SHARES.items())
        self.matrix: Floats = self.allowed * (supported + SIMILAR_SHARE * self._similarity)

    def path(self, verb: int, noun: int, support: Support | None = None) -> GraphPath | None:
        """The best path of one kind of support; by default, of the kind that says most."""
        if support is None:
            shares = {kind: share * self.strength[kind][verb, noun] for kind, share in SHARES.items()}
            shares["related"] /= 4  # It is the sum of many paths, and any one of them says less.
            support = max(shares, key=shares.__getitem__) if self.allowed[verb, noun] else "denied"
        if self.strength[support][verb, noun] == 0:
            return self._similar(verb, noun) if support == "done_to" else None
        out, back = self._ways[support]
        first, second, strength = self._meetings(support, verb)
        best = np.argmax(strength * (self._nouns.label[back.row[second]] == noun))
        edges = (
            out.edges(self._index, self._verbs, first[best]) + back.edges(self._index, self._nouns, second[best])[::-1]
        )
        return GraphPath(self._index[self._verbs.origin(out.row[first[best]])], tuple(edges))

    def _similar(self, verb: int, noun: int) -> GraphPath | None:
        if self._similarity[verb, noun] == 0:
            return None
        start, end = (self._index[found.term[np.argmax(found.label == label)]]
                      for found, label in ((self._verbs, verb), (self._nouns, noun)))  # fmt: skip
        return GraphPath(
            start, (Edge(start, "SimilarTo", end, round(float(self._similarity[verb, noun]), 3), "numberbatch"),)
        )

    def _meetings(self, support: Support, verb: int) -> tuple[Ints, Ints, Floats]:
        out, back = self._ways[support]
        own = np.flatnonzero(self._verbs.label[out.row] == verb)
        at = out.meeting[own]
        first, second = ranges(np.searchsorted(back.meeting, at), np.searchsorted(back.meeting, at, "right"))
        return own[first], second, out.strength[own[first]] * back.strength[second]

    def _strengths(self, support: Support) -> Floats:
        found = np.zeros(self._shape, np.float32)
        noun_of = self._nouns.label[self._ways[support][1].row]
        for verb, row in enumerate(found):
            _, second, strength = self._meetings(support, verb)
            if support == "related":  # No single loose path says much, so they are added up, and saturate.
                total = np.bincount(noun_of[second], strength, len(row))
                row[:] = total / (total + 0.003)
            elif len(second):
                best = best_of_each(noun_of[second], strength, len(row))
                row[:] = np.where(best >= 0, strength[best], 0)
        return found

    def _typical_objects(self, verbs: Sequence[str]) -> Floats:
        """For each verb, a direction in Numberbatch between its own meaning and the things it is said to be done to."""
        label, term, strength = objects_of(self._index, self._verbs)
        objects = _weighted_sums(self._index, label, term, strength**2, len(verbs))
        return unit_rows(unit_rows(objects) + _meanings(self._index, verbs, self._verbs))


def statements_about(index: Index, nouns: Reach) -> dict[Support, Ways]:
    """The actions that the graph states of each noun or its ancestors, and those in phrases such as `cutting_bread`."""
    ways = {}
    for support, kinds in STATEMENTS.items():
        row, slot = index.slots(nouns.term, step_table(kinds))
        end, strength = index.neighbour[slot], nouns.strength[row] * trust(index, slot)
        stated = Ways(row, slot, np.full(len(row), -1), end, strength)
        # The household's "turn on" is one verb, not a phrase about turning; nor does a denied phrase deny its verb.
        phrased = Ways(row, slot, end, index.first_word[end], FIRST_WORD * strength * index.is_crowd(slot))
        ways[support] = (stated[strength >= FIRM_DENIAL] if support == "denied" else stated + phrased).in_order()
    row, phrase = index.phrases(nouns.term, "last")
    strength = nouns.strength[row] * _currency(index, phrase)
    ways["phrase"] = Ways(row, np.full(len(row), -1), phrase, index.first_word[phrase], strength).in_order()
    return ways


def objects_of(index: Index, verbs: Reach, support: Support = "done_to") -> tuple[Ints, Ints, Floats]:
    """The things that each verb is said to be done to (or with), as its label, the thing, and a strength."""
    row, slot = index.slots(verbs.term, step_table(f"<{kind[:-1]}" for kind in STATEMENTS[support]))
    label, term, strength = verbs.label[row], index.neighbour[slot], verbs.strength[row] * trust(index, slot)
    found, down = [(label, term, strength)], step_table(["<IsA"])
    for _ in range(3):
        row, slot = index.slots(term, down, crowd=False)
        label, term, strength = label[row], index.neighbour[slot], 0.9 * strength[row]
        found.append((label, term, strength))
    if support == "done_to":
        row, phrase = index.phrases(verbs.term, "first")
        row, phrase = row[index.last_word[phrase] >= 0], phrase[index.last_word[phrase] >= 0]
        found.append((verbs.label[row], index.last_word[phrase], verbs.strength[row] * _currency(index, phrase)))
    labels, terms, strengths = zip(*found, strict=True)
    return np.concatenate(labels), np.concatenate(terms), np.concatenate(strengths)


def _currency(index: Index, phrases: Ints) -> Floats:
    """A phrase that people use often has many edges; one with a single edge may be a slip."""
    degree = index.degree(phrases)
    return degree / (degree + 2)


def _staying(found: Reach) -> Ways:
    nowhere = np.full(len(found.term), -1)
    return Ways(np.arange(len(found.term)), nowhere, nowhere, found.term, found.strength)


def _loosely(index: Index, found: Reach) -> Ways:
    """No step, or one over any positive relation. Dividing by the degrees keeps hubs from relating everything."""
    close = _staying(found)[found.strength >= CLOSE]
    owner, slot = index.slots(close.meeting, step_table(POSITIVE))
    end = index.neighbour[slot]
    strength = (
        close.strength[owner]
        * trust(index, slot)
        / np.sqrt((index.degree(close.meeting) + 1.0)[owner] * index.degree(end))
    )
    return close + Ways(close.row[owner], slot, np.full(len(slot), -1), end, strength)


def _meanings(index: Index, labels: Sequence[str], found: Reach) -> Floats:
    """Each label's vector, blended with those of the terms it reaches: a label with no vector still gets one."""
    reached = _weighted_sums(index, found.label, found.term, found.strength**2, len(labels))
    return unit_rows(index.label_vectors(labels) + reached)


def _weighted_sums(index: Index, label: Ints, term: Ints, weight: Floats, labels: int) -> Floats:
    order = np.flatnonzero(index.has_vector(term))
    order = order[np.argsort(label[order], kind="stable")]
    groups = np.split(order, np.searchsorted(label[order], np.arange(1, labels)))[:labels]
    sums = [weight[rows].astype(np.float32) @ index.vectors(term[rows]) for rows in groups]
    return np.array(sums, np.float32).reshape(labels, index.matrix.shape[1])
