from dataclasses import replace

import numpy as np
import pytest

from grounding import Evidence, Vocabulary
from kg import Edge
from reasoning import Bond, BondType, Configuration, Factor, Generator, Segment
from reasoning.energy.bonds import EgoEvidence
from study import PRESETS
from tests.scripted import WORDS, scripted, seen


def in_rows(lines, vocabulary=WORDS, **changes):
    return [replace(seen(lines, vocabulary), span=np.arange(len(lines)), **changes)]


def names(timeline):
    return [f"{segment.verb} {segment.noun}" for segment in timeline]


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


def test_the_graph_chooses_the_verb_that_the_object_affords():
    words = Vocabulary(("cut", "pour", "turn on"), ("bread", "milk", "lamp"))
    assert [scripted(words).timeline([seen([noun], words)])[0].verb for noun in words.nouns] == [
        "cut",
        "pour",
        "turn on",
    ]


def test_order_and_persistence_fill_in_what_is_not_seen():
    lines = ["milk", "milk", "pour milk", "", "milk"]
    assert names(scripted().timeline(in_rows(lines))) == [
        f"{verb} milk" for verb in ("take", "open", "pour", "close", "put")
    ]
    apart = 100.0 * np.arange(5)
    assert names(scripted().timeline(in_rows(lines, start_s=apart, end_s=apart + 1)))[1] == "pour milk"


def test_rows_keep_their_order_and_are_neighbours_in_time():
    evidence = in_rows(["milk", "pour milk", "milk"], start_s=np.array([2.0, 1, 0]), end_s=np.array([3.0, 2, 1]))
    timeline = scripted().timeline(evidence)
    assert [segment.start_s for segment in timeline] == [2, 1, 0]
    assert (timeline[2].verb, timeline[0].verb) == ("open", "close")


@pytest.mark.parametrize("solver", ["exact", "anneal"])
def test_a_configuration_holds_exactly_the_energy_that_was_minimised(solver):
    recognizer = scripted(settings=PRESETS["best"].changed(solver=solver, second_object_cost=0.5))
    (evidence,) = in_rows(
        ["take knife", "cut bread knife", "put bread"], pairs=np.array([[5, 2]]), pair_scores=np.ones((3, 1))
    )
    timeline, reasoner = recognizer.timeline([evidence]), recognizer.reasoner
    assert (timeline[1].noun, timeline[1].second_noun) == ("bread", "knife")
    assert {"action", "object", "second_object", "context"} == {
        generator.role for generator in timeline[1].best.generators
    }

    def state(one):
        return np.array(
            [[WORDS.verbs.index(one.verb), WORDS.nouns.index(one.noun), [*WORDS.nouns, None].index(one.second_noun)]]
        )

    for row, segment in enumerate(timeline):
        for configuration in segment.configurations:
            own = reasoner.landscape(evidence, 3).energy(np.array(row), state(configuration))[0]
            before = (
                reasoner.model.succession.energies(state(timeline[row - 1].best), state(configuration))[0, 0]
                if row
                else 0
            )
            assert configuration.energy == pytest.approx(own + before, abs=1e-4)
        assert Segment.from_dict(segment.to_dict()) == segment


def test_eq_1_is_the_weighted_sum_of_the_concepts_probabilities():
    egos = [
        [("sharp", Edge("knife", "HasProperty", "sharp", 3, "x")), ("tool", Edge("knife", "IsA", "tool", 1, "x"))],
        [],
    ]
    evidence = Evidence(np.zeros(1), np.ones(1), np.zeros((1, 2)), np.zeros((1, 1)), concepts=np.log([[0.9, 0.1]]))
    chance = 0.5
    assert EgoEvidence(egos, 1).factor(evidence).table[0] == pytest.approx(
        [-np.log((0.75 * 0.9 + 0.25 * 0.1) / chance), 0], abs=1e-6
    )


def test_a_user_adds_a_bond_type_and_a_move():
    class Lefty(BondType):
        relation, roles, source = "Dislikes", ("action", "object"), "me"

        def factor(self, evidence):
            return Factor(self.roles, np.where(np.arange(6)[:, None] == 0, 30.0, 0.5 * np.ones(5))[None])

    temperatures = []

    def stand_still(landscape, states, temperature, rng):
        temperatures.append(temperature)
        return states

    recognizer = scripted(settings=PRESETS["best"].changed(solver="anneal"), bond_types=[Lefty()], moves=[stand_still])
    (segment,) = recognizer.timeline(in_rows(["take jar"]))
    assert segment.verb != "take"
    assert Bond(0, 1, "Dislikes", "me", 1.0, 0.5) in segment.best.bonds
    assert temperatures


def test_arity_is_enforced():
    with pytest.raises(ValueError, match="arity is 1"):
        Configuration(
            (Generator("a", "action", 2), Generator("b", "object", 1)), (Bond(0, 1, "r", "s", 1, 0),) * 2, 1.0
        )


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


def test_unreliable_evidence_counts_for_less_and_is_unsure():
    sure, doubtful = (
        scripted().timeline(in_rows(["cut bread"], reliability=np.array([share])))[0] for share in (1, 0.05)
    )
    assert (sure.unsure, doubtful.unsure) == (False, True)
    assert sure.confidence > 0.9


def test_evidence_checks_its_shapes():
    with pytest.raises(ValueError, match="nouns has 3 rows for 2 moments"):
        Evidence(np.zeros(2), np.ones(2), np.zeros((3, 5)), np.zeros((2, 6)))


def test_a_timeline_is_a_data_frame_and_shows_itself():
    timeline = scripted().timeline(in_rows(["take jar", "open jar"]), "<b>.mp4")
    assert timeline.to_frame()["verb"].to_list() == ["take", "open"]
    assert "&lt;b&gt;.mp4" in timeline._repr_html_()
