"""A known list of activities (ALGO section 4.1.1): each interpretation counts for the listed activity nearest to it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from grounding.vocabulary import Pair
from kg.index.index import Index
from kg.terms import label_key
from kgtool_support.errors import KgtoolError
from reasoning.timeline import Segment


class Activities:
    def __init__(self, listed: Mapping[str, Pair], index: Index) -> None:
        self.listed, self._index = listed, index
        self._nearest: dict[Pair, list[str]] = {}
        for name, pair in listed.items():
            self._nearest.setdefault(_key(*pair), []).append(name)
        self._vectors = [index.label_vectors(words) for words in zip(*listed.values(), strict=True)]

    def nearest(self, verb: str, noun: str | None) -> list[str]:
        """The activities with this verb and noun; else those whose two words are nearest in Numberbatch."""
        key = _key(verb, noun or "")
        if key not in self._nearest:
            if not len(self._index.matrix):
                raise KgtoolError("Finding the nearest activity needs Numberbatch. Run `kgtool load-conceptnet` first.")
            closeness = sum(
                listed @ own for listed, own in zip(self._vectors, self._index.label_vectors(key), strict=True)
            )
            best = list(self.listed.values())[int(np.argmax(closeness))]
            self._nearest[key] = self._nearest[_key(*best)]
        return self._nearest[key]

    def scores(self, segment: Segment) -> Counter[str]:
        """Each activity's share of a segment's ten best interpretations."""
        scores: Counter = Counter()
        for verb, noun, probability in segment.ranking:
            scores.update(dict.fromkeys(self.nearest(verb, noun), probability))
        return scores

    def named(self, segment: Segment) -> Segment:
        """The segment with its activity: its best interpretation if that is listed, else the one with most votes."""
        own = _key(segment.verb, segment.noun or "")
        if any(_key(*self.listed[name]) == own for name in self.nearest(*own)):
            return replace(segment, activity=self.nearest(*own)[0])
        return replace(segment, activity=self.scores(segment).most_common(1)[0][0])


def _key(verb: str, noun: str) -> Pair:
    return label_key(verb), label_key(noun)
