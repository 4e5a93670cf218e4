"""Learning from labels: ridge heads for verbs, nouns and idleness, and counts of pairs and transitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grounding.actions.mapper import Linear
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats, Ints
from study.adapter import label_indices
from study.training.examples import Example

RIDGE_PENALTY = 0.2
SMOOTHING = 3.0
"""How many labels it takes for counts to say as much as what is expected without them."""
APPEARANCE_BESIDE_MOTION = 0.45
MOTION_SCALE = 0.65
"""Where there is motion, these scale the two kinds of feature for verbs and idleness. Nouns use appearance alone."""
BALANCE = 0.75
"""A verb's moments are weighed by their number to minus this power, or long actions would swallow short ones."""
FEWEST_IDLE_MOMENTS = 10
IDLE_ODDS_SCALE = 6.0
"""Turns the idle head's 0 (active) and 1 (idle) into log-odds of -3 and 3."""


class Labels(NamedTuple):
    """A verb and a noun, as indices in the vocabulary. The verb is None where only the noun was labelled."""

    verb: int | None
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
    idle_head: Linear | None
    """Gives the log-odds of being idle. It is None if the coding shows too few idle moments to learn from."""
    verb_given_noun: Floats
    """Log-odds by verb and noun."""
    noun_odds: Floats


def with_verbs(cases: Sequence[Case]) -> list[Case]:
    """The cases that have a verb as well as a noun."""
    return [case for case in cases if case.labels.verb is not None]


def cases_of(examples: Sequence[Example], vocabulary: Vocabulary, memory_s: float) -> list[Case]:
    """Each labelled row. It follows the row before if both have verbs, and that ended less than `memory_s` ago."""
    cases = []
    for number, example in enumerate(examples):
        verbs = label_indices([row.verb for row in example.rows], vocabulary.verbs).tolist()
        nouns = label_indices([row.noun for row in example.rows], vocabulary.nouns).tolist()
        previous: Labels | None = None
        remembered_until_s = 0.0
        for index, row in sorted(enumerate(example.rows), key=lambda numbered: numbered[1].span.start_s or 0):
            labels = Labels(verbs[index] if row.verb else None, nouns[index])
            if row.verb or row.noun:
                follows = bool(row.verb) and 0 < (row.span.start_s or 0) < remembered_until_s
                features = example.features[example.moments[index]]
                cases.append(Case(features, labels, previous if follows else None, number, index))
            previous = labels if row.verb else None
            remembered_until_s = (row.span.end_s or 0) + memory_s
    return cases


def learn(cases: Sequence[Case], examples: Sequence[Example], vocabulary: Vocabulary) -> Learned:
    """Fit the heads to `cases` and to the idle moments of their recordings, and count their pairs."""
    idle = np.concatenate([examples[number].idle_features for number in sorted({case.example for case in cases})])
    return learn_from(cases, idle, examples[0].motion_features, vocabulary)


def learn_from(cases: Sequence[Case], idle: Floats, motion_features: int, vocabulary: Vocabulary) -> Learned:
    """As `learn`, given the features of idle moments. The last `motion_features` features are a video model's."""
    verbs, nouns = len(vocabulary.verbs), len(vocabulary.nouns)
    features = np.concatenate([case.features for case in cases])
    sizes = np.array([len(case.features) for case in cases])
    noun_of = np.array([case.labels.noun for case in cases])
    is_motion = np.arange(features.shape[1]) >= features.shape[1] - motion_features
    has_motion = features[:, is_motion].any()
    verb_scales = np.where(is_motion, MOTION_SCALE, APPEARANCE_BESIDE_MOTION) if has_motion else ~is_motion
    return Learned(
        verb_head=_verb_head(with_verbs(cases), verb_scales, verbs, balanced=bool(has_motion)),
        noun_head=_label_head(features, ~is_motion, np.repeat(noun_of, sizes), nouns, _by_row(sizes)),
        idle_head=_idle_head(features, idle, verb_scales),
        verb_given_noun=_verb_given_noun(with_verbs(cases), verbs, nouns),
        noun_odds=np.log1p(np.bincount(noun_of, minlength=nouns + 1)),
    )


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


def _verb_given_noun(cases: Sequence[Case], verbs: int, nouns: int) -> Floats:
    counts = np.zeros((verbs + 1, nouns + 1))
    for case in cases:
        counts[case.labels.verb, case.labels.noun] += 1
    verb_share = (counts.sum(axis=1, keepdims=True) + SMOOTHING) / (len(cases) + SMOOTHING * verbs)
    given_noun = (counts + SMOOTHING * verb_share) / (counts.sum(axis=0) + SMOOTHING)
    given_noun /= np.sqrt(verb_share * verbs)  # With its whole frequency, the commonest verb crowds out the rare ones.
    return np.log(given_noun * verbs)


def _verb_head(cases: Sequence[Case], scales: Floats, verbs: int, *, balanced: bool) -> Linear:
    """With no case, it gives 0 for every verb."""
    if not cases:
        return Linear(np.zeros((len(scales), verbs + 1)), np.zeros(verbs + 1))
    features = np.concatenate([case.features for case in cases])
    sizes = np.array([len(case.features) for case in cases])
    labels = np.repeat(np.array([case.labels.verb for case in cases]), sizes)
    return _label_head(features, scales, labels, verbs, _balanced(labels) if balanced else _by_row(sizes))


def _label_head(features: Floats, scales: Floats, labels: Ints, count: int, weights: Floats) -> Linear:
    """A head for `count` labels, and last for those never seen."""
    targets = labels[:, None] == np.arange(count + 1)
    head = _ridge(features, scales, targets, weights)
    # It says only how a moment differs from the usual one, so a label that it never saw stays at 0.
    return Linear(head.weights, head.bias - np.average(targets, axis=0, weights=weights))


def _idle_head(active: Floats, idle: Floats, scales: Floats) -> Linear | None:
    if len(idle) < FEWEST_IDLE_MOMENTS:
        return None
    is_idle = np.repeat([0, 1], [len(active), len(idle)])
    head = _ridge(np.concatenate([active, idle]), scales, is_idle[:, None], np.ones(len(is_idle)))
    return Linear(IDLE_ODDS_SCALE * head.weights, IDLE_ODDS_SCALE * (head.bias - 0.5))


def _by_row(sizes: Ints) -> Floats:
    """A weight for each moment of rows of these lengths. A long row counts little more than a short one."""
    return np.repeat(sizes**-0.5, sizes)


def _balanced(labels: Ints) -> Floats:
    weights = np.bincount(labels)[labels] ** -BALANCE
    return weights / weights.mean()


def _ridge(features: Floats, scales: Floats, targets: Floats, weights: Floats) -> Linear:
    """Weighted ridge regression. A feature with a smaller scale is penalised more, and one with 0 is not used."""
    from sklearn.linear_model import Ridge

    used = np.flatnonzero(scales)
    fitted = Ridge(RIDGE_PENALTY).fit(features[:, used].astype(float) * scales[used], targets.astype(float), weights)
    coefficients = np.zeros((features.shape[1], targets.shape[1]))
    coefficients[used] = np.atleast_2d(fitted.coef_).T * scales[used, None]
    return Linear(coefficients, fitted.intercept_)
