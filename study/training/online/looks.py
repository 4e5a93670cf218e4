"""Learning what is looked at while a person checks fixations: each checked one becomes an example."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from grounding.looks.evidence import LookEvidence
from grounding.looks.examples import Examples, columns_of
from reasoning.look_reasoning import looks_of
from reasoning.looks import Look
from study.coding.corrections import Stretch
from study.coding.corrections.looks import matched
from study.training.looks import sampled


class LookLearner:
    """Learns from the checked fixations of any number of recordings."""

    def __init__(self) -> None:
        self._examples: dict[Hashable, Examples] = {}

    def remember(self, recording: Hashable, evidence: LookEvidence, checked: Sequence[Stretch]) -> None:
        """Take a recording's checked fixations as they now stand, in place of any that were taken before."""
        answers = _answers(evidence, checked)
        others = {key: examples for key, examples in self._examples.items() if key != recording}
        own = sampled(Examples(evidence.features[list(answers)], list(answers.values())))
        self._examples = others | {recording: own} if answers else others

    def guesses(
        self, evidence: LookEvidence, checked: Sequence[Stretch], nouns: Sequence[str], *, file: str = ""
    ) -> list[Look]:
        """Return a look for each of a recording's fixations, with its `checked` ones fixed."""
        remembered = list(self._examples.values())
        if remembered:
            features = np.concatenate([examples.features for examples in remembered])
            examples = sampled(Examples(features, [answer for own in remembered for answer in own.answers]))
            evidence = replace(evidence, scores=evidence.scores + examples.odds(evidence.features, nouns))
        answers = _answers(evidence, checked)
        columns = columns_of(list(answers.values()), nouns)
        return looks_of(evidence, nouns, file=file, checked=dict(zip(answers, columns, strict=True)))


def _answers(evidence: LookEvidence, checked: Sequence[Stretch]) -> dict[int, str]:
    """Return a person's answer for each fixation that has one, by its index."""
    return {index: stretch.label.noun for index, stretch in enumerate(matched(evidence.fixations, checked)) if stretch}
