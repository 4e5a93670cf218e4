"""Learning from labels: ridge heads for verbs, nouns and idleness, and counts of pairs and transitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grounding.actions.mapper import Linear
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats
from study.adapter import label_indices
from study.training.examples import Example

RIDGE_PENALTY = 0.2
SMOOTHING = 3.0
"""How many labels it takes for counts to say as much as what is expected without them."""
FEWEST_IDLE_MOMENTS = 10
IDLE_ODDS_SCALE = 6.0
"""Turns the idle head's 0 (active) and 1 (idle) into log-odds of -3 and 3, the range of the zero-shot estimate."""


class Labels(NamedTuple):
    """A verb and a noun, as indices in the vocabulary."""

    verb: int
    noun: int


@dataclass(frozen=True, eq=False)
class Case:
    """One labelled row, which is row number `row` of example number `example`."""

    features: Floats
    labels: Labels
    previous: Labels | None
    """The labels of the row that it follows, if any."""
    example: int
    row: int


@dataclass(frozen=True, eq=False)
class Learned:
    """The parts of an adapter before they are weighed. Each axis of labels ends with one for those never seen."""

    verb_head: Linear
    noun_head: Linear
    verb_given_noun: Floats
    """Log-odds by verb and noun."""
    noun_odds: Floats


def cases_of(examples: Sequence[Example], vocabulary: Vocabulary, memory_s: float) -> list[Case]:
    """Each labelled row. It follows the row before if that is labelled too, and ended less than `memory_s` ago."""
    cases = []
    for number, example in enumerate(examples):
        verbs = label_indices([row.verb for row in example.rows], vocabulary.verbs).tolist()
        nouns = label_indices([row.noun for row in example.rows], vocabulary.nouns).tolist()
        previous: Labels | None = None
        remembered_until_s = 0.0
        for index, row in sorted(enumerate(example.rows), key=lambda numbered: numbered[1].span.start_s or 0):
            labels = Labels(verbs[index], nouns[index]) if row.verb else None
            if labels:
                follows = 0 < (row.span.start_s or 0) < remembered_until_s
                features = example.features[example.moments[index]]
                cases.append(Case(features, labels, previous if follows else None, number, index))
            previous = labels
            remembered_until_s = (row.span.end_s or 0) + memory_s
    return cases


def learn(cases: Sequence[Case], vocabulary: Vocabulary) -> Learned:
    """Fit the heads to `cases`, and count their pairs."""
    verbs, nouns = len(vocabulary.verbs), len(vocabulary.nouns)
    verb_of, noun_of = np.array([case.labels for case in cases]).T
    counts = np.zeros((verbs + 1, nouns + 1))
    np.add.at(counts, (verb_of, noun_of), 1)

    targets = np.zeros((len(cases), verbs + nouns + 2))
    targets[np.arange(len(cases)), [verb_of, verbs + 1 + noun_of]] = 1
    heads = ridge([case.features for case in cases], targets)
    # A head says only how a moment differs from the usual one, so a label that it never saw stays at 0.
    bias = heads.bias - targets.mean(axis=0)

    verb_share = (counts.sum(axis=1, keepdims=True) + SMOOTHING) / (len(cases) + SMOOTHING * verbs)
    given_noun = (counts + SMOOTHING * verb_share) / (counts.sum(axis=0) + SMOOTHING)
    given_noun /= np.sqrt(verb_share * verbs)  # With its whole frequency, the commonest verb crowds out the rare ones.
    return Learned(
        verb_head=Linear(heads.weights[:, : verbs + 1], bias[: verbs + 1]),
        noun_head=Linear(heads.weights[:, verbs + 1 :], bias[verbs + 1 :]),
        verb_given_noun=np.log(given_noun * verbs),
        noun_odds=np.log1p(counts.sum(axis=0)),
    )


def ridge(groups: Sequence[Floats], targets: Floats) -> Linear:
    """Ridge regression from each group's moments to its target. A long group counts little more than a short one."""
    from sklearn.linear_model import Ridge

    sizes = np.array([len(group) for group in groups])
    features = np.concatenate(groups).astype(float)
    fitted = Ridge(RIDGE_PENALTY).fit(features, np.repeat(targets, sizes, axis=0), np.repeat(sizes**-0.5, sizes))
    return Linear(np.atleast_2d(fitted.coef_).T, fitted.intercept_)


def transition_odds(cases: Sequence[Case], verbs: int) -> Floats:
    """How much likelier than usual each verb is after each other: with a change of object, then with the same one."""
    counts = np.zeros((2, verbs + 1, verbs + 1))
    for case in cases:
        if case.previous:
            same_object = int(case.previous.noun == case.labels.noun)
            counts[same_object, case.previous.verb, case.labels.verb] += 1
    usual = (counts.sum(axis=1, keepdims=True) + 0.5) / (counts.sum() + verbs + 1)
    after_each_verb = (counts + SMOOTHING * usual) / (counts.sum(axis=(0, 2), keepdims=True) + SMOOTHING)
    return np.log(after_each_verb / usual)


def idle_head(examples: Sequence[Example]) -> Linear | None:
    """A map to the log-odds of being idle, or None if the coding shows too few idle moments to learn it from."""
    idle = np.concatenate([example.idle_features for example in examples])
    if len(idle) < FEWEST_IDLE_MOMENTS:
        return None
    active = np.concatenate(
        [
            example.features[moments]
            for example in examples
            for row, moments in zip(example.rows, example.moments, strict=True)
            if row.verb
        ]
    )
    each_alone = list(np.concatenate([idle, active])[:, None])
    head = ridge(each_alone, np.repeat([[1.0], [0.0]], [len(idle), len(active)], axis=0))
    return Linear(IDLE_ODDS_SCALE * head.weights, IDLE_ODDS_SCALE * (head.bias - 0.5))
