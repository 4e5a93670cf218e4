"""How an adapter does on labels that it never saw, and the temperature at which its confidence means that."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, groupby
from typing import Any, NamedTuple

import numpy as np

from grounding.vocabulary import Vocabulary
from kg.index.index import Index
from kg.terms import label_key
from reasoning.search.chain import Chain
from study.adapter import Adapter
from study.evaluation import metrics
from study.evaluation.scores import Guess, Metrics, percent, trimmed_scores
from study.inputs.manifest import ManifestRow
from study.interpreter import Interpreter
from study.recognizer import Recognizer
from study.training.examples import Example
from study.training.supervised import Case, Learned, learn, with_verbs

MAX_FOLDS = 8
PARTS_OF_ONE_RECORDING = 4
TEMPERATURES = (0.7, 0.85, 1.0, 1.3, 1.7)
FEWEST_FOLDS_TO_CALIBRATE = 6
CAUTIOUS_TEMPERATURE = 1.3
"""Accuracy differs so much between recordings that a temperature fitted to a few does worse than this one."""


class Fold(NamedTuple):
    """What was `learned` from the `seen` cases, to be tried on the `unseen` ones."""

    seen: list[Case]
    unseen: list[Case]
    learned: Learned


class _Trial(NamedTuple):
    """A recording as decoded with an adapter that never saw these `cases` of it."""

    interpreter: Interpreter
    chain: Chain
    cases: list[Case]


def make_folds(cases: Sequence[Case], examples: Sequence[Example], vocabulary: Vocabulary) -> tuple[str, list[Fold]]:
    """What is left out, and the folds: people if there are several, else recordings, else parts of the one."""
    name, groups = _grouping(cases, examples)
    fold_of = np.unique(groups, return_inverse=True)[1] % MAX_FOLDS
    folds = []
    for fold in np.unique(fold_of):
        seen = list(compress(cases, fold_of != fold))
        unseen = list(compress(cases, fold_of == fold))
        folds.append(Fold(seen, unseen, learn(seen, examples, vocabulary)))
    return name, folds


def left_out_scores(
    recognizer: Recognizer, examples: Sequence[Example], folds: Sequence[Fold], adapters: Sequence[Adapter]
) -> tuple[float, Metrics]:
    """The best calibrated temperature, and the scores at it, of each fold's adapter on the cases left out of it."""
    settings = recognizer.settings.changed(alternatives=0)
    trials = []
    for fold, adapter in zip(folds, adapters, strict=True):
        interpreter = recognizer.interpreter_with(settings, adapter)
        for number, cases in groupby(fold.unseen, lambda case: case.example):
            evidence = replace(interpreter.adapted(examples[number].evidence), features=None)
            trials.append(_Trial(interpreter, interpreter.reasoner.chain(evidence, examples[number].moments), [*cases]))
    temperature = CAUTIOUS_TEMPERATURE
    if sum(bool(with_verbs(fold.unseen)) for fold in folds) >= FEWEST_FOLDS_TO_CALIBRATE:
        temperature = min(TEMPERATURES, key=lambda temperature: _calibration_error(trials, temperature))

    guesses, rows = [], []
    for trial in trials:
        timeline = trial.interpreter.reasoner.interpret(trial.chain, temperature=temperature)
        for case in trial.cases:
            guesses.append(Guess.of(trial.interpreter.named(timeline[case.row]), recognizer.vocabulary))
            rows.append(examples[case.example].rows[case.row])
    return temperature, _scores(guesses, rows, recognizer.knowledge.index)


def _scores(guesses: Sequence[Guess], rows: Sequence[ManifestRow], index: Index) -> Metrics:
    """Every row counts towards the accuracy of nouns. The other scores are of the rows with verbs, if there are any."""
    scores = trimmed_scores(guesses, rows, index) if any(row.verb for row in rows) else {}
    is_right = [guess.noun == label_key(row.noun) for guess, row in zip(guesses, rows, strict=True)]
    return scores | {"noun": percent(np.mean(is_right))}


def _grouping(cases: Sequence[Case], examples: Sequence[Example]) -> tuple[str, list[Any]]:
    people = [examples[case.example].rows[case.row].subject for case in cases]
    if len(set(people)) > 1 and all(people):
        return "people", people
    recordings = [case.example for case in cases]
    if len(set(recordings)) > 1:
        return "recordings", recordings
    return "parts of one recording", [PARTS_OF_ONE_RECORDING * index // len(cases) for index in range(len(cases))]


def _calibration_error(trials: Sequence[_Trial], temperature: float) -> float:
    confidence, is_right = [], []
    for interpreter, chain, cases in trials:
        probabilities = interpreter.reasoner.confidences(chain, temperature)
        for case in with_verbs(cases):
            step = chain.places[case.row]
            confidence.append(probabilities[step][chain.best[step]])
            is_right.append(tuple(chain.state(step)[:2].tolist()) == case.labels)
    return metrics.calibration_error(np.array(confidence), np.array(is_right))
