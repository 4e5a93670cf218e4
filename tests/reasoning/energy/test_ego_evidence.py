import numpy as np
import pytest

from grounding import Evidence
from kg import Edge
from reasoning import EgoEvidence
from reasoning.energy.bonds import Perception
from reasoning.energy.ego_evidence import object_likelihood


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


def test_the_objects_two_bond_types_add_up_to_the_energy_of_eq_1():
    egos = [
        [("sharp", Edge("knife", "HasProperty", "sharp", 3, "x")), ("tool", Edge("knife", "IsA", "tool", 1, "x"))],
        [("tool", Edge("spoon", "IsA", "tool", 2, "x"))],
    ]
    p_objects = np.array([0.3, 0.7])
    p_concepts = np.array([0.9, 0.1])
    evidence = Evidence(np.zeros(1), np.ones(1), np.log([p_objects]), np.zeros((1, 1)), concepts=np.log([p_concepts]))
    energies = Perception(("object",), 1).factor(evidence).table + EgoEvidence(egos, 1).factor(evidence).table
    likelihood = object_likelihood(p_objects, p_concepts, weights=np.array([[0.75, 0.25], [0, 1]]))
    assert likelihood == pytest.approx([0.21, 0.07])
    chance = 0.5 * 0.5
    assert energies[0] == pytest.approx(-np.log(likelihood / chance))
