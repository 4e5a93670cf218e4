from dataclasses import replace

import numpy as np

from grounding import Vocabulary
from tests.reasoning.builders import in_rows
from tests.scripted import WORDS, scripted, seen


def test_the_graph_chooses_the_verb_that_the_object_affords():
    words = Vocabulary(("cut", "pour", "turn on"), ("bread", "milk", "lamp"))
    assert [scripted(words).timeline([seen([noun], words)])[0].verb for noun in words.nouns] == [
        "cut",
        "pour",
        "turn on",
    ]


def test_banned_and_allowed_pairs_are_obeyed_in_every_alternative():
    (segment,) = scripted(replace(WORDS, banned=(("take", "jar"),))).timeline(in_rows(["take jar"]))
    assert ("take", "jar") not in [pair[:2] for pair in segment.ranking]
    (segment,) = scripted(replace(WORDS, allowed=(("cut", "cup"), ("pour", "bread")))).timeline(in_rows(["take jar"]))
    assert {pair[:2] for pair in segment.ranking} == {("cut", "cup"), ("pour", "bread")}


def test_a_label_that_the_graph_lacks_is_named_and_can_still_win(caplog):
    words = Vocabulary(("take", "wave"), ("jar", "zorb", ""))
    recognizer = scripted(words)
    assert "lacks 'wave', 'zorb'" in caplog.text
    evidence = replace(in_rows(["take zorb", "wave"], words)[0], nouns=np.array([[0, 6.0, 0], [0, 0, 6]]))
    assert [(s.verb, s.noun) for s in recognizer.timeline([evidence])] == [("take", "zorb"), ("wave", None)]
