"""How an adapter does on labels that it never saw, and the temperature at which its confidence means that."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, groupby
from typing import Any, NamedTuple

import numpy as np

from grounding.vocabulary import Vocabulary
from reasoning.search.chain import Chain
from study.adapter import Adapter
from study.evaluation import metrics
from study.evaluation.evaluation import Guess, Metrics, trimmed_scores
from study.recognizer import Recognizer
from study.training import supervised
from study.training.examples import Example
from study.training.supervised import Case

MAX_FOLDS = 8
TEMPERATURES = (0.7, 0.85, 1.0, 1.3)


class Fold(NamedTuple):
    seen: list[Case]
    unseen: list[Case]
    learned: supervised.Learned


class Trial(NamedTuple):
    """A recording as decoded by a `judge` that never saw these `cases` of it."""

    judge: Recognizer
    chain: Chain
    cases: list[Case]


def make_folds(cases: Sequence[Case], examples: Sequence[Example], vocabulary: Vocabulary) -> tuple[str, list[Fold]]:
    """What is left out, and the folds: people if there are several, else recordings, else parts of the one."""
    groupings: dict[str, list[Any]] = {
        "people": [examples[case.example].rows[case.row].subject for case in cases],
        "recordings": [case.example for case in cases],
        "parts of one recording": [4 * place // len(cases) for place in range(len(cases))],
    }
    name, groups = next(
        (name, groups) for name, groups in groupings.items() if len(set(groups)) > 1 and "" not in groups
    )
    fold_of, folds = np.unique(groups, return_inverse=True)[1] % MAX_FOLDS, []
    for fold in np.unique(fold_of):
        seen, unseen = (list(compress(cases, members)) for members in (fold_of != fold, fold_of == fold))
        folds.append(Fold(seen, unseen, supervised.learn(seen, vocabulary)))
    return name, folds


def left_out_scores(
    recognizer: Recognizer, examples: Sequence[Example], folds: Sequence[Fold], adapters: Sequence[Adapter]
) -> tuple[float, Metrics]:
    """The best calibrated temperature, and the scores at it, of each fold's adapter on the cases left out of it."""
    plain, trials = recognizer.settings.changed(alternatives=0), []
    for fold, adapter in zip(folds, adapters, strict=True):
        judge = recognizer.but(adapter=adapter, settings=plain)
        for number, cases in groupby(fold.unseen, lambda case: case.example):
            evidence = replace(judge.adapted(examples[number].evidence), features=None)
            trials.append(Trial(judge, judge.reasoner.chain(evidence, examples[number].moments), list(cases)))
    temperature = min(TEMPERATURES, key=lambda temperature: _calibration_error(trials, temperature))
    guesses, rows = [], []
    for judge, chain, own in trials:
        timeline = judge.named(judge.reasoner.interpret(chain, temperature=temperature))
        guesses += [Guess.of(timeline[case.row], judge) for case in own]
        rows += [examples[case.example].rows[case.row] for case in own]
    return temperature, trimmed_scores(guesses, rows, recognizer.knowledge.index)


def _calibration_error(trials: Sequence[Trial], temperature: float) -> float:
    confidence, right = [], []
    for _, chain, cases in trials:
        probabilities = chain.probabilities(temperature)
        for case in cases:
            place = chain.places[case.row]
            confidence.append(probabilities[place][chain.best[place]])
            right.append(chain.state(place)[:2].tolist() == [case.verb, case.noun])
    return metrics.calibration_error(np.array(confidence), np.array(right))
