"""Cohen's kappa with its confidence interval, and the figures of each code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kgtool_support.arrays import Ints
from study.evaluation import metrics
from study.evaluation.confusion import Confusion, confusion_matrix

MIN_RECORDINGS = 10
"""With fewer to draw from, a bootstrap over recordings gives intervals that are far too narrow."""


class Kappa(NamedTuple):
    """Cohen's kappa, with the ends of its 95% confidence interval if there are two cases or more."""

    value: float
    low: float | None = None
    high: float | None = None


def total(parts: Sequence[Confusion]) -> Confusion:
    """Return the sum of some counts."""
    summed = Confusion()
    for part in parts:
        summed.update(part)
    return summed


def kappa_of(cases: Sequence[Confusion]) -> Kappa:
    """Return kappa over the counts of all cases. Its interval is from a seeded bootstrap that draws whole cases."""
    labels, matrix = confusion_matrix(total(cases))
    value = metrics.cohens_kappa(matrix)
    if len(cases) < 2:
        return Kappa(value)
    numbers = {label: number for number, label in enumerate(labels)}
    cells = [
        (case, numbers[first], numbers[second], count)
        for case, confusion in enumerate(cases)
        for (first, second), count in confusion.items()
    ]
    case_of, firsts, seconds, counts = np.array(cells).T
    agrees = firsts == seconds

    def resampled(drawn: Ints) -> float:
        weights = counts * np.bincount(drawn, minlength=len(cases))[case_of]
        first_totals, second_totals = (np.bincount(side, weights, len(labels)) for side in (firsts, seconds))
        return metrics.kappa_from_totals(weights[agrees].sum(), first_totals, second_totals)

    return Kappa(value, *metrics.bootstrap(resampled, len(cases)))


def code_figures(confusion: Confusion, *, reference: str) -> list[dict[str, Any]]:
    """Return a row for each code: its count on sides `a` and `b`, how many are `agreed`, and three scores.

    `recall` is the share of the `reference` side's that are agreed, and `precision` that of the other side's; either is
    None if that side never gives the code. `kappa` is that of the code against all the rest.
    """
    labels, matrix = confusion_matrix(confusion)
    in_first, in_second, everything = matrix.sum(axis=1).tolist(), matrix.sum(axis=0).tolist(), matrix.sum()
    rows = []
    for code, a, b, agreed in zip(labels, in_first, in_second, matrix.diagonal().tolist(), strict=True):
        if code is None:
            continue
        true, given = (a, b) if reference == "a" else (b, a)
        against_rest = np.array([[agreed, a - agreed], [b - agreed, everything - a - b + agreed]])
        scores = {
            "precision": agreed / given if given else None,
            "recall": agreed / true if true else None,
            "kappa": metrics.cohens_kappa(against_rest),
        }
        rows.append({"code": code, "a": a, "b": b, "agreed": agreed, **scores})
    return rows
