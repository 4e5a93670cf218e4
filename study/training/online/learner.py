"""Keep a sample of what has been checked, small enough that the heads can be refitted to it after every edit."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from grounding.evidence import Evidence
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats, Ints
from study.adapter import Adapter, label_indices
from study.coding.corrections import Corrections, Stretch
from study.recognizer import Recognizer
from study.training.blend import Blend, blended
from study.training.online.confusions import Confusions, noun_shares
from study.training.online.guessing import Guesser
from study.training.online.moments import moments_of, moments_within
from study.training.supervised import Case, Labels, learn_from

MOMENTS_PER_STRETCH = 6
MAX_CHECKED_MOMENTS = 600
MAX_IDLE_MOMENTS = 150
"""These bound a refit to about a fifth of a second on two cores."""
FOLLOWS_S = 5.0
"""After a longer gap, one checked segment is not taken to follow another: some between may be unchecked."""
BLEND = Blend(zero_shot=1.0, verb_head=16.0)
"""The zero-shot terms keep their whole weight, since the first lessons come from a single label."""


@dataclass(frozen=True, eq=False)
class _Sample:
    """The features of a checked or idle stretch. `previous` is the checked one that it follows, if any."""

    stretch: Stretch
    previous: Stretch | None
    features: Floats
    noun_shares: Floats
    age: int
    """A later sample has a higher number."""


class Learner:
    """Learns from the corrections of any number of recordings whose features are of one kind.

    `motion_features` is how many of those, counted from the last, are a video model's.
    """

    def __init__(self, motion_features: int) -> None:
        self._motion_features = motion_features
        self._samples: dict[Hashable, list[_Sample]] = {}
        self._ages = count()

    def remember(self, recording: Hashable, evidence: Evidence, stretches: Sequence[Stretch]) -> None:
        """Take a recording's corrections as they now stand, oldest first, in place of any that were taken before."""
        if evidence.features is None:
            return
        checked = Corrections(stretches).checked
        previous = {after: before for before, after in pairwise(checked) if after.start_s - before.end_s < FOLLOWS_S}
        samples = []
        for stretch in stretches:
            moments = (moments_within if stretch.kind == "idle" else moments_of)(evidence, stretch)
            if stretch.kind != "placed" and len(moments):
                features = evidence.features[_spread(moments)]
                shares = noun_shares(evidence.nouns[moments]).mean(axis=0)
                samples.append(_Sample(stretch, previous.get(stretch), features, shares, next(self._ages)))
        self._samples[recording] = samples
        kept = set(self._chosen("checked", MAX_CHECKED_MOMENTS) + self._chosen("idle", MAX_IDLE_MOMENTS))
        self._samples = {key: [s for s in samples if s in kept] for key, samples in self._samples.items()}

    def guesser(self, recognizer: Recognizer) -> Guesser:
        """Fit the heads to what is remembered, and return what guesses with them and all that a recognizer knows.

        A segment with a word outside the recognizer's vocabulary teaches nothing.
        """
        vocabulary = recognizer.vocabulary
        checked = self._chosen("checked", MAX_CHECKED_MOMENTS)
        labels = _labels([stretch for s in checked for stretch in (s.stretch, s.previous) if stretch], vocabulary)
        checked = [sample for sample in checked if sample.stretch in labels]
        cases = [Case(s.features, labels[s.stretch], labels.get(s.previous), example=0, row=0) for s in checked]
        if not cases:
            return Guesser(recognizer)
        no_moments = cases[0].features[:0]
        idle = np.concatenate([no_moments, *(sample.features for sample in self._chosen("idle", MAX_IDLE_MOMENTS))])
        learned = learn_from(cases, idle, self._motion_features, vocabulary)
        adapter = blended(Adapter(features={}, arrays={}), cases, learned, BLEND, vocabulary)
        shares, nouns = [sample.noun_shares for sample in checked], [case.labels.noun for case in cases]
        return Guesser(recognizer, adapter, Confusions.of(shares, nouns, len(vocabulary.nouns)))

    def _chosen(self, kind: str, most_moments: int) -> list[_Sample]:
        """Return the newest sample of each label, then the next newest of each, and so on, up to so many moments."""
        samples = [sample for samples in self._samples.values() for sample in samples if sample.stretch.kind == kind]
        samples.sort(key=lambda sample: -sample.age)
        seen: Counter[tuple[str, str]] = Counter()
        turns = {}
        for sample in samples:
            pair = (sample.stretch.label.verb, sample.stretch.label.noun)
            turns[sample] = seen[pair]
            seen[pair] += 1
        samples.sort(key=turns.__getitem__)
        totals = np.cumsum([len(sample.features) for sample in samples])
        return samples[: np.searchsorted(totals, most_moments, "right")]


def _labels(stretches: list[Stretch], vocabulary: Vocabulary) -> dict[Stretch | None, Labels]:
    """Return the labels, as indices, of each stretch whose verb and noun are in a vocabulary."""
    verbs = label_indices([stretch.label.verb for stretch in stretches], vocabulary.verbs).tolist()
    nouns = label_indices([stretch.label.noun for stretch in stretches], vocabulary.nouns).tolist()
    return {
        stretch: Labels(verb, noun)
        for stretch, verb, noun in zip(stretches, verbs, nouns, strict=True)
        if verb < len(vocabulary.verbs) and noun < len(vocabulary.nouns)
    }


def _spread(moments: Ints) -> Ints:
    """Return at most `MOMENTS_PER_STRETCH` of some moments, evenly spread, with the first and the last."""
    return moments[np.unique(np.linspace(0, len(moments) - 1, MOMENTS_PER_STRETCH).round().astype(int))]
