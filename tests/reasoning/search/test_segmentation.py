from dataclasses import replace

import numpy as np

from grounding import Evidence
from tests.reasoning.builders import names
from tests.scripted import WORDS, scripted, seen


def test_untrimmed_evidence_is_cut_into_segments_and_idle_time_is_left_out():
    timeline = scripted().timeline(
        [seen(["take jar"] * 3 + ["-"] * 3 + ["cut bread", "cut knife", "cut bread", "cut bread"])]
    )
    assert (timeline[0].start_s, timeline[0].end_s, timeline[0].verb) == (0, 3, "take")
    assert (timeline[1].start_s, timeline[-1].end_s, timeline[-1].noun) == (6, 10, "bread")


def test_one_weak_odd_moment_starts_no_segment():
    evidence = Evidence.joined([seen(["take jar"] * 3), seen(["take cup"], strength=2), seen(["take jar"] * 3)])
    evidence = replace(evidence, start_s=np.arange(7.0), end_s=np.arange(7.0) + 1)
    assert names(scripted().timeline([evidence])) == ["take jar"]


def test_a_live_belief_outlasts_a_weak_odd_moment_and_yields_to_a_clear_one():
    reasoner = scripted().interpreter.reasoner
    belief = None
    nouns = []
    for moment in (seen(["take jar"]), seen(["take cup"], strength=1), seen(["cut bread"], strength=12)):
        belief = reasoner.filtered(moment, belief)
        candidates, energies = belief
        _, noun = candidates.states[energies.argmin()]
        nouns.append(WORDS.nouns[noun])
    assert nouns == ["jar", "jar", "bread"]
