from dataclasses import replace

import numpy as np

from grounding import Vocabulary
from tests.scripted import WORDS, scripted, seen


def test_hands_in_a_fifth_of_the_moments_make_only_that_fifth_active():
    timeline = scripted().timeline([seen(["-"] * 8 + ["take jar"] * 4 + ["-"] * 8)])
    assert [(segment.start_s, segment.end_s) for segment in timeline] == [(8, 12)]


def test_walking_needs_no_hands_but_a_body_that_moves():
    words = Vocabulary((*WORDS.verbs, "walk"), WORDS.nouns)
    stationary = np.repeat([-5.0, 5.0], 6)
    (segment,) = scripted(words).timeline([replace(seen(["-"] * 12, words), stationary=stationary)])
    assert (segment.verb, segment.start_s, segment.end_s) == ("walk", 0, 6)
    assert not scripted().timeline([replace(seen(["-"] * 12), stationary=stationary)])
