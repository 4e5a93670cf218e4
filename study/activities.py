"""A known list of activities (ALGO section 4.1.1): each interpretation counts for the listed activity nearest to it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from grounding.vocabulary import NO_OBJECT, Pair
from kg.index.index import Index
from kg.terms import label_key
from kgtool_support.errors import KgtoolError
from reasoning.timeline import Segment


class Activities:
    """`listed` gives each activity's verb and noun by its name. Several names may share a pair."""

    def __init__(self, listed: Mapping[str, Pair], index: Index) -> None:
        self.listed = listed
        self._index = index
        self._names: dict[Pair, list[str]] = {}
        for name, pair in listed.items():
            self._names.setdefault(_key(*pair), []).append(name)
        self._nearest = dict(self._names)
        verbs, nouns = zip(*listed.values(), strict=True)
        self._verb_vectors = index.label_vectors(verbs)
        self._noun_vectors = index.label_vectors(nouns)

    def nearest(self, verb: str, noun: str | None) -> list[str]:
        """The activities with this verb and noun; if there are none, those whose words are nearest in Numberbatch."""
        key = _key(verb, noun)
        if key not in self._nearest:
            if not len(self._index.matrix):
                raise KgtoolError("Finding the nearest activity needs Numberbatch. Run `kgtool load-conceptnet` first.")
            verb_vector, noun_vector = self._index.label_vectors(key)
            closeness = self._verb_vectors @ verb_vector + self._noun_vectors @ noun_vector
            closest = list(self.listed.values())[int(np.argmax(closeness))]
            self._nearest[key] = self._names[_key(*closest)]
        return self._nearest[key]

    def scores(self, segment: Segment) -> Counter[str]:
        """Each activity's share of a segment's ten best interpretations."""
        scores: Counter = Counter()
        for verb, noun, probability in segment.ranking:
            scores.update(dict.fromkeys(self.nearest(verb, noun), probability))
        return scores

    def named(self, segment: Segment) -> Segment:
        """The segment with its activity: its best interpretation if that is listed, else the one that scores most."""
        if names := self._names.get(_key(segment.verb, segment.noun)):
            return replace(segment, activity=names[0])
        ((activity, _),) = self.scores(segment).most_common(1)
        return replace(segment, activity=activity)


def _key(verb: str, noun: str | None) -> Pair:
    return label_key(verb), label_key(noun or NO_OBJECT)
