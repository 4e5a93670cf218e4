import numpy as np

from grounding import Vocabulary
from tests.reasoning.builders import in_rows, names
from tests.scripted import WORDS, scripted

LAB = Vocabulary((*WORDS.verbs, "shake"), (*WORDS.nouns, "test tube"))


def test_a_clear_action_can_be_repeated():
    assert names(scripted(LAB).timeline(in_rows(["shake test tube"] * 5, LAB))) == ["shake test tube"] * 5


def test_order_supplies_no_verb_that_was_not_seen():
    assert len(set(names(scripted().timeline(in_rows(["milk"] * 5))))) == 1


def test_order_breaks_a_tie_between_neighbours_in_time():
    lines = ["open close jar", "open close jar"]
    assert names(scripted().timeline(in_rows(lines))) == ["open jar", "close jar"]
    apart = np.array([0.0, 500])
    assert len(set(names(scripted().timeline(in_rows(lines, start_s=apart, end_s=apart + 1))))) == 1


def test_a_routine_holds_only_for_its_class_of_object():
    assert len(set(names(scripted().timeline(in_rows(["open close bread", "open close bread"]))))) == 1


def test_the_object_persists_where_it_is_not_seen():
    assert [segment.noun for segment in scripted().timeline(in_rows(["take cup", "put"]))] == ["cup", "cup"]
