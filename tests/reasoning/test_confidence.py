from dataclasses import replace

import numpy as np

from grounding import Vocabulary
from tests.reasoning.builders import in_rows
from tests.scripted import scripted


def test_confidence_is_a_share_of_the_whole_vocabulary_and_not_of_a_shortlist():
    words = Vocabulary(("take",), tuple(f"thing {number}" for number in range(400)))
    (segment,) = scripted(words).timeline(in_rows(["take"], words))
    assert segment.confidence < 2 / 400


def test_a_thing_that_the_vocabulary_lacks_and_idle_hands_each_make_a_clear_label_unsure():
    (clear,) = in_rows(["take jar"])
    cases = [clear, replace(clear, other_nouns=np.array([[14.0, 0]])), replace(clear, idle=np.array([3.0]))]
    segments = [scripted().timeline([evidence])[0] for evidence in cases]
    assert [(segment.best.name, segment.unsure) for segment in segments] == [
        ("take jar", False),
        ("take jar", True),
        ("take jar", True),
    ]
