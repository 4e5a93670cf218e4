import numpy as np
import pytest

from reasoning import Segment
from study import PRESETS
from tests.reasoning.builders import in_rows
from tests.scripted import WORDS, scripted


@pytest.mark.parametrize("solver", ["exact", "anneal"])
def test_a_configuration_holds_exactly_the_energy_that_was_minimised(solver):
    recognizer = scripted(settings=PRESETS["best"].changed(solver=solver, second_object_cost=0.5))
    (evidence,) = in_rows(
        ["take knife", "cut bread knife", "put bread"], pairs=np.array([[5, 2]]), pair_scores=np.ones((3, 1))
    )
    timeline, reasoner = recognizer.timeline([evidence]), recognizer.interpreter.reasoner
    assert (timeline[1].noun, timeline[1].second_noun) == ("bread", "knife")
    assert {"action", "object", "second_object", "context"} == {
        generator.role for generator in timeline[1].best.generators
    }

    def state(one):
        return np.array(
            [[WORDS.verbs.index(one.verb), WORDS.nouns.index(one.noun), [*WORDS.nouns, None].index(one.second_noun)]]
        )

    def seen(row, one):
        step = reasoner.lattice(evidence, roles=3, objects=5, actions=6, reach=0)[row]
        (candidate,) = np.flatnonzero((step.states[:, :2] == state(one)[:, :2]).all(axis=1))
        return step.seen(candidate)

    for row, segment in enumerate(timeline):
        for configuration in segment.configurations:
            own = reasoner.landscape(evidence, 3).energy(np.array(row), state(configuration))[0]
            before = 0
            if row:
                pair = seen(row - 1, timeline[row - 1].best), seen(row, configuration)
                before = reasoner.model.succession.energies(*pair).item()
            assert configuration.energy == pytest.approx(own + before, abs=1e-4)
        assert Segment.from_dict(segment.to_dict()) == segment
