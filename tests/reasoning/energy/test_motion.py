from dataclasses import replace

import numpy as np
import pytest

from grounding import Vocabulary
from grounding.actions.motion_classes import motion_of
from study import explain
from tests.reasoning.builders import in_rows
from tests.scripted import scripted

NAMES = ("Picking [something] up", "Opening [something]", "Closing [something]", "[Something] falling like a rock")
MOTIONS = tuple(map(motion_of, NAMES))


def segment_for(motion, line, verbs):
    words = Vocabulary(verbs, ("jar", "tomato"))
    (evidence,) = in_rows([line], words)
    scores = 8.0 * (np.arange(len(MOTIONS)) == motion)[None]
    (segment,) = scripted(words).timeline([replace(evidence, motions=MOTIONS, motion_scores=scores)])
    return segment


@pytest.mark.parametrize(("motion", "verb"), [(0, "grab"), (1, "unscrew"), (2, "shut")])
def test_a_motion_reaches_the_users_own_word_through_the_household_graph(motion, verb):
    assert segment_for(motion, "jar", ("grab", "unscrew", "shut")).verb == verb


def test_a_verb_that_no_motion_matches_still_wins_on_the_picture():
    assert segment_for(0, "cut tomato", ("take", "open", "cut")).verb == "cut"


def test_the_explanation_names_the_motion():
    segment = segment_for(0, "jar", ("take", "open", "close"))
    assert 'looks like "picking something up", which supports "take"' in " ".join(explain(segment).seen)


def test_a_motion_outside_the_vocabulary_lowers_the_confidence():
    verbs = ("take", "open")
    assert segment_for(2, "open jar", verbs).confidence < 0.8 * segment_for(1, "open jar", verbs).confidence
