import numpy as np
import pytest

from grounding import Evidence
from reasoning import Bond, BondType, Factor
from tests.reasoning.builders import in_rows
from tests.scripted import scripted


def test_rows_keep_their_order_and_are_neighbours_in_time():
    evidence = in_rows(
        ["open close milk", "pour milk", "open close milk"], start_s=np.array([2.0, 1, 0]), end_s=np.array([3.0, 2, 1])
    )
    timeline = scripted().timeline(evidence)
    assert [segment.start_s for segment in timeline] == [2, 1, 0]
    assert (timeline[2].verb, timeline[0].verb) == ("open", "close")


def test_a_user_adds_a_bond_type_and_a_move():
    class Lefty(BondType):
        relation, roles, source = "Dislikes", ("action", "object"), "me"

        def factor(self, evidence):
            return Factor(self.roles, np.where(np.arange(6)[:, None] == 0, 30.0, 0.5 * np.ones(5))[None])

    temperatures = []

    def stand_still(landscape, states, temperature, rng):
        temperatures.append(temperature)
        return states

    recognizer = scripted(bond_types=[Lefty()], moves=[stand_still])
    (segment,) = recognizer.timeline(in_rows(["take jar"]))
    assert segment.verb != "take"
    assert Bond(0, 1, "Dislikes", "me", 1.0, 0.5) in segment.best.bonds
    assert temperatures


def test_evidence_checks_its_shapes():
    with pytest.raises(ValueError, match="nouns has 3 rows for 2 moments"):
        Evidence(np.zeros(2), np.ones(2), np.zeros((3, 5)), np.zeros((2, 6)))
