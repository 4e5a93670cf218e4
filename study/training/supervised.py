"""Learning from labels: ridge heads, pair and transition statistics, and their blend with the zero-shot energy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from grounding.actions.mapper import Linear
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats
from study.adapter import Adapter, linear_arrays, places
from study.recognizer import Recognizer
from study.training.examples import Example

RIDGE = 0.2
USUAL_BLEND = np.array([0.5, 8.0, 8.0, 0.5, 0.5])
"""Weights of the zero-shot score, the verb head, the noun head, a verb's odds given its noun, and a noun's odds."""
BLEND_CELLS = 5_000_000
SMOOTHING = 3.0
"""How many labels it takes for counts to say as much as what is expected without them."""


@dataclass(frozen=True, eq=False)
class Case:
    """A labelled row. Labels are places in the vocabulary; `previous` has those of the row just before it."""

    features: Floats
    verb: int
    noun: int
    previous: tuple[int, int] | None
    example: int
    row: int


@dataclass(frozen=True, eq=False)
class Learned:
    """The parts of an adapter before they are weighed. Each label axis ends with a place for labels it never saw."""

    verb: Linear
    noun: Linear
    verb_given_noun: Floats
    noun_odds: Floats


def cases_of(examples: Sequence[Example], vocabulary: Vocabulary, memory_s: float) -> list[Case]:
    """Each labelled row. It follows the row before if that is labelled too, and ended less than `memory_s` ago."""
    cases = []
    for number, example in enumerate(examples):
        previous: tuple[int, int] | None = None
        rows, remembered_until_s = example.rows, 0.0
        verbs = places([row.verb for row in rows], vocabulary.verbs).tolist()
        nouns = places([row.noun for row in rows], vocabulary.nouns).tolist()
        for place, row in sorted(enumerate(rows), key=lambda pair: pair[1].span.start_s or 0):
            labels = (verbs[place], nouns[place]) if row.verb else None
            if labels:
                before = previous if 0 < (row.span.start_s or 0) < remembered_until_s else None
                cases.append(Case(example.features[example.moments[place]], *labels, before, number, place))
            previous, remembered_until_s = labels, (row.span.end_s or 0) + memory_s
    return cases


def learn(cases: Sequence[Case], vocabulary: Vocabulary) -> Learned:
    verbs, nouns = len(vocabulary.verbs), len(vocabulary.nouns)
    counts = np.zeros((verbs + 1, nouns + 1))
    np.add.at(counts, ([case.verb for case in cases], [case.noun for case in cases]), 1)
    heads = ridge(
        [case.features for case in cases],
        np.hstack([np.eye(verbs + 1)[[c.verb for c in cases]], np.eye(nouns + 1)[[c.noun for c in cases]]]),
    )
    verb_share = (counts.sum(axis=1, keepdims=True) + SMOOTHING) / (len(cases) + SMOOTHING * verbs)
    given_noun = (counts + SMOOTHING * verb_share) / (counts.sum(axis=0) + SMOOTHING)
    given_noun /= np.sqrt(verb_share * verbs)  # With its whole frequency, the commonest verb crowds out the rare ones.
    weights = np.hsplit(heads.weights, [verbs + 1])
    # A head says only how a moment differs from the usual one, so a label that it never saw stays at 0.
    biases = np.split(heads.bias - np.concatenate([counts.sum(axis=1), counts.sum(axis=0)]) / len(cases), [verbs + 1])
    verb, noun = map(Linear, weights, biases)
    return Learned(verb, noun, np.log(given_noun * verbs), np.log1p(counts.sum(axis=0)))


def ridge(groups: Sequence[Floats], targets: Floats) -> Linear:
    """Ridge regression from each group's moments to its target. A long group counts little more than a short one."""
    sizes = np.array([len(group) for group in groups])
    x, y, weight = (
        np.concatenate(groups).astype(float),
        np.repeat(targets, sizes, axis=0),
        np.repeat(sizes**-0.5, sizes),
    )
    centre, usual = np.average(x, axis=0, weights=weight), np.average(y, axis=0, weights=weight)
    x, y = (x - centre) * np.sqrt(weight)[:, None], (y - usual) * np.sqrt(weight)[:, None]
    if len(x) < x.shape[1]:
        weights = x.T @ np.linalg.solve(x @ x.T + RIDGE * np.eye(len(x)), y)
    else:
        weights = np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y)
    return Linear(weights, usual - centre @ weights)


def fit_blend(left_out: Sequence[tuple[Case, Learned]], examples: Sequence[Example], recognizer: Recognizer) -> Floats:
    """The weights that make left-out labels likeliest, pulled towards the usual ones where there are few."""
    shape = len(recognizer.vocabulary.verbs), len(recognizer.vocabulary.nouns)
    chosen = left_out[:: 1 + len(left_out) * shape[0] * shape[1] // BLEND_CELLS]
    terms = np.zeros((len(USUAL_BLEND), len(chosen), *shape), np.float32)
    for place, (case, learned) in enumerate(chosen):
        example, features = examples[case.example], case.features.mean(axis=0)
        zero_shot = -recognizer.reasoner.landscape(example.evidence.averaged([example.moments[case.row]]), 2).whole(0)
        terms[0, place] = np.maximum(zero_shot, zero_shot.max() - 30)
        terms[1, place], terms[2, place] = learned.verb(features)[:-1, None], learned.noun(features)[:-1]
        terms[3, place], terms[4, place] = learned.verb_given_noun[:-1, :-1], learned.noun_odds[:-1]
    flat = terms.reshape(len(terms), len(chosen), -1)
    truth = np.arange(len(chosen)), [case.verb * shape[1] + case.noun for case, _ in chosen]

    def loss(ratios: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.tensordot((ratios * USUAL_BLEND).astype(np.float32), flat, 1), axis=1)
        expected = np.tensordot(flat, np.exp(logs), 2) - flat[:, *truth].sum(axis=1)
        return float(-logs[truth].sum() + 2 * ((ratios - 1) ** 2).sum()), expected * USUAL_BLEND + 4 * (ratios - 1)

    bounds = [(0.2, 3)] + [(0, 4)] * (len(USUAL_BLEND) - 1)
    return USUAL_BLEND * minimize(loss, np.ones(len(USUAL_BLEND)), jac=True, bounds=bounds, tol=1e-4).x


def transitions(cases: Sequence[Case], verbs: int) -> Floats:
    """How much likelier than usual each verb is after each other: with a change of object, then with the same one."""
    counts = np.zeros((2, verbs + 1, verbs + 1))
    for case in cases:
        if case.previous:
            counts[int(case.previous[1] == case.noun), case.previous[0], case.verb] += 1
    usual = (counts.sum(axis=1, keepdims=True) + 0.5) / (counts.sum() + verbs + 1)
    return np.log((counts + SMOOTHING * usual) / (counts.sum(axis=(0, 2), keepdims=True) + SMOOTHING) / usual)


def assembled(base: Adapter, cases: Sequence[Case], learned: Learned, blend: Floats, recognizer: Recognizer) -> Adapter:
    """An adapter over just the labels that `cases` have."""
    vocabulary = recognizer.vocabulary
    verbs, nouns = (
        [*sorted(set(labels)), -1] for labels in zip(*((case.verb, case.noun) for case in cases), strict=True)
    )
    arrays = {"pairs": (blend[3] * learned.verb_given_noun + blend[4] * learned.noun_odds)[np.ix_(verbs, nouns)]}
    for name, head, weight, seen in (("verb", learned.verb, blend[1], verbs), ("noun", learned.noun, blend[2], nouns)):
        arrays |= linear_arrays(name, Linear(weight * head.weights[:, seen], weight * head.bias[seen]))
    if any(case.previous for case in cases):
        arrays["transitions"] = transitions(cases, len(vocabulary.verbs))[np.ix_([0, 1], verbs, verbs)]
    labels = [vocabulary.verbs[verb] for verb in verbs[:-1]], [vocabulary.nouns[noun] for noun in nouns[:-1]]
    return replace(base, arrays=base.arrays | arrays, verbs=labels[0], nouns=labels[1], trust=float(blend[0]))


def idle_head(examples: Sequence[Example]) -> dict[str, Floats]:
    """The log-odds of being idle, if the coding shows enough idle moments to learn them from."""
    idle = np.concatenate([example.idle_features for example in examples])
    active = np.concatenate(
        [e.features[rows] for e in examples for row, rows in zip(e.rows, e.moments, strict=True) if row.verb]
    )
    if len(idle) < 10:
        return {}
    head = ridge(
        list(np.concatenate([idle, active])[:, None]), np.repeat([[1.0], [0.0]], [len(idle), len(active)], axis=0)
    )
    return linear_arrays("idle", Linear(6 * head.weights, 6 * (head.bias - 0.5)))
