"""Learning how readily to start a new segment, from where the coder put the boundaries."""

from collections.abc import Sequence
from dataclasses import replace

from reasoning.reasoner import Reasoner
from reasoning.timeline import Timeline
from study.adapter import Adapter
from study.evaluation.scores import untrimmed_scores
from study.recognizer import Recognizer
from study.training.examples import Example
from study.training.validation import Fold

SWITCH_COSTS = (3.0, 4.5, 7.0, 10.0, 15.0)
NOISE_OF_ONE_ROW = 50.0
"""The standard error of F1 is about this over the root of the number of rows. A new cost must gain more than that."""
FEWEST_BOUNDARIES = 8
MOMENTS_PER_FOLD = 600
"""A fold is given no more recordings once it has this many moments, which is enough to choose one number."""


def best_switch_cost(
    recognizer: Recognizer, examples: Sequence[Example], folds: Sequence[Fold], adapters: Sequence[Adapter]
) -> float | None:
    """The cost of a boundary at which each fold's adapter best segments the recordings left out of it, by F1@25.

    It is None if too few labelled rows follow one another to tell.
    """
    if sum(case.previous is not None for fold in folds for case in fold.unseen) < FEWEST_BOUNDARIES:
        return None
    settings = recognizer.settings.changed(alternatives=0)
    usual = settings.reasoning.switch_cost
    timelines: dict[float, list[Timeline]] = {cost: [] for cost in (usual, *SWITCH_COSTS)}
    codings = []
    for fold, adapter in zip(folds, adapters, strict=True):
        interpreter = recognizer.interpreter_with(settings, adapter)
        model, fitted = interpreter.reasoner.model, interpreter.reasoner.settings
        for example in _left_out(fold, examples):
            evidence = interpreter.adapted(example.untrimmed)
            codings.append(example.rows)
            for cost, found in timelines.items():
                found.append(Reasoner(model, replace(fitted, switch_cost=cost)).timeline([evidence]))
    if not codings:
        return None

    quality = {cost: untrimmed_scores(found, codings, recognizer)["verb_f1_25"] for cost, found in timelines.items()}
    quality[usual] += NOISE_OF_ONE_ROW / sum(map(len, codings)) ** 0.5
    return max(quality, key=quality.__getitem__)


def _left_out(fold: Fold, examples: Sequence[Example]) -> list[Example]:
    """The first of a fold's unseen recordings that have boundaries, and times for all their rows."""
    chosen: list[Example] = []
    for number in sorted({case.example for case in fold.unseen if case.previous}):
        is_timed = all(row.span.end_s is not None for row in examples[number].rows)
        if is_timed and sum(len(example.untrimmed) for example in chosen) < MOMENTS_PER_FOLD:
            chosen.append(examples[number])
    return chosen
