import numpy as np

from grounding import Vocabulary
from grounding.gaze import Fixation
from grounding.looks.evidence import LookEvidence
from kg import KnowledgeGraph
from reasoning.look_reasoning import kinds_of_nouns, looks_of

JAR, FAINTLY_CUP, NOTHING = [4, 0, 0], [0, 1, 0], [0, 0, 4]


def answers(scores, *, things, step_s=0.3, length_s=0.2, checked=None):
    fixations = tuple(Fixation(number * step_s, number * step_s + length_s, 0.5, 0.5) for number in range(len(scores)))
    evidence = LookEvidence(fixations, np.array(scores, float), np.eye(3)[things])
    return [look.noun for look in looks_of(evidence, ("jar", "cup"), checked=checked)]


def test_a_neighbour_counts_only_if_it_looks_alike_and_follows_at_once():
    scores = [JAR, FAINTLY_CUP, NOTHING]
    assert answers(scores, things=[0, 0, 1]) == ["jar", "jar", None]
    assert answers(scores, things=[0, 2, 1]) == ["jar", "cup", None]
    assert answers(scores, things=[0, 0, 1], step_s=2) == ["jar", "cup", None]
    assert answers(scores, things=[0, 0, 1], step_s=0, length_s=0) == ["jar", "cup", None]


def test_a_checked_fixation_speaks_for_its_neighbour():
    assert answers([JAR, JAR], things=[0, 0], checked={0: 1}) == ["cup", "cup"]


def test_no_fixations_give_no_looks():
    assert looks_of(LookEvidence((), np.zeros((0, 3)), np.zeros((0, 0))), ("jar", "cup")) == []


def test_a_class_word_is_widened_to_the_kinds_that_are_not_nouns_themselves():
    words = Vocabulary(("take",), ("fruit", "apple", "odd fruit"))
    fruit, _, odd_fruit = kinds_of_nouns(KnowledgeGraph().knowledge().index, words)
    assert "banana" in fruit
    assert "apple" not in fruit
    assert odd_fruit == []
