"""How much each learned part counts beside the zero-shot energy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from grounding.actions.mapper import Linear
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats
from reasoning.reasoner import Reasoner
from study.adapter import Adapter
from study.training.examples import Example
from study.training.supervised import Case, Labels, Learned, transition_odds

MAX_CELLS = 5_000_000
"""Cases times verbs times nouns. Past this, the blend is fitted to a sample of the cases."""
LOWEST_SCORE = -30.0
"""How far below the best a pair's zero-shot score may be, so that one banned pair cannot decide the blend."""
PULL = 2.0
"""The penalty on a weight's squared relative distance from its usual value."""
ZERO_SHOT_RATIOS = (0.2, 3.0)
LEARNED_RATIOS = (0.0, 4.0)
"""The least and most that a weight can be, as multiples of its usual value."""


class Blend(NamedTuple):
    """The weight of each term of a pair's score. The defaults are used where there are too few labels to fit them."""

    zero_shot: float = 0.5
    verb_head: float = 8.0
    noun_head: float = 8.0
    verb_given_noun: float = 0.5
    noun_odds: float = 0.5


NOUNS_ALONE = Blend(zero_shot=1.0, noun_head=16.0, noun_odds=1.0)
"""The usual blend, doubled. With no verb labelled, only the zero-shot terms tell verbs, so they keep their weight."""


def fit_blend(left_out: Sequence[tuple[Case, Learned]], examples: Sequence[Example], reasoner: Reasoner) -> Blend:
    """The blend that makes the labels likeliest, each under parts that were learned without it.

    For a label that is only a noun, any verb is right.
    """
    import torch

    vocabulary = reasoner.model.query.vocabulary
    verbs, nouns = len(vocabulary.verbs), len(vocabulary.nouns)
    sample = left_out[:: 1 + len(left_out) * verbs * nouns // MAX_CELLS]
    terms = torch.from_numpy(np.stack([_terms(case, learned, examples, reasoner) for case, learned in sample]))
    is_wrong = torch.from_numpy(np.stack([_wrong_pairs(case.labels, verbs, nouns) for case, _ in sample]))
    usual = np.array(Blend())

    def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
        ratios = torch.tensor(values, requires_grad=True)
        scores = (ratios * torch.from_numpy(usual)).float() @ terms
        likelihoods = scores.log_softmax(dim=1).masked_fill(is_wrong, -torch.inf).logsumexp(dim=1)
        loss = -likelihoods.sum() + PULL * ((ratios - 1) ** 2).sum()
        (gradient,) = torch.autograd.grad(loss, ratios)
        return loss.item(), gradient.numpy()

    bounds = [ZERO_SHOT_RATIOS if name == "zero_shot" else LEARNED_RATIOS for name in Blend._fields]
    best = minimize(loss_and_gradient, np.ones(len(usual)), jac=True, bounds=bounds, tol=1e-4)
    return Blend(*(usual * best.x).tolist())


def blended(base: Adapter, cases: Sequence[Case], learned: Learned, blend: Blend, vocabulary: Vocabulary) -> Adapter:
    """`base` with the learned parts weighed by `blend`, over just the labels that `cases` have."""
    seen_verbs = sorted({case.labels.verb for case in cases if case.labels.verb is not None})
    seen_nouns = sorted({case.labels.noun for case in cases})
    verbs, nouns = [*seen_verbs, -1], [*seen_nouns, -1]  # The last stands for every label that was not seen.
    pairs = blend.verb_given_noun * learned.verb_given_noun + blend.noun_odds * learned.noun_odds
    adapter = (
        base.with_arrays({"pairs": pairs[np.ix_(verbs, nouns)]})
        .with_head("verb", _weighed(learned.verb_head, blend.verb_head, verbs))
        .with_head("noun", _weighed(learned.noun_head, blend.noun_head, nouns))
    )
    if learned.idle_head:
        adapter = adapter.with_head("idle", learned.idle_head)
    if any(case.previous for case in cases):
        transitions = transition_odds(cases, len(vocabulary.verbs))
        adapter = adapter.with_arrays({"transitions": transitions[np.ix_([0, 1], verbs, verbs)]})
    return replace(
        adapter,
        verbs=[vocabulary.verbs[verb] for verb in seen_verbs],
        nouns=[vocabulary.nouns[noun] for noun in seen_nouns],
        trust=blend.zero_shot,
    )


def _wrong_pairs(labels: Labels, verbs: int, nouns: int) -> NDArray[np.bool_]:
    """For every pair of verb and noun, in the order of `_terms`, whether the labels rule it out."""
    is_wrong = np.ones((verbs, nouns), bool)
    if labels.verb is None:
        is_wrong[:, labels.noun] = False
    else:
        is_wrong[labels.verb, labels.noun] = False
    return is_wrong.ravel()


def _terms(case: Case, learned: Learned, examples: Sequence[Example], reasoner: Reasoner) -> Floats:
    """A row for each field of `Blend`, with that term's score for every pair of verb and noun."""
    example = examples[case.example]
    evidence = example.evidence.averaged([example.moments[case.row]])
    zero_shot = -reasoner.landscape(evidence, 2).whole(0)
    features = case.features.mean(axis=0)
    terms = {
        "zero_shot": np.maximum(zero_shot, zero_shot.max() + LOWEST_SCORE),
        "verb_head": learned.verb_head(features)[:-1, None],
        "noun_head": learned.noun_head(features)[:-1],
        "verb_given_noun": learned.verb_given_noun[:-1, :-1],
        "noun_odds": learned.noun_odds[:-1],
    }
    return np.array([np.broadcast_to(terms[name], zero_shot.shape).ravel() for name in Blend._fields], np.float32)


def _weighed(head: Linear, weight: float, outputs: list[int]) -> Linear:
    return Linear(weight * head.weights[:, outputs], weight * head.bias[outputs])
