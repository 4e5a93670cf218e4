import numpy as np

from grounding.actions.mapper import action_scores, fit_mapper


def test_the_mapper_scores_a_verb_that_it_never_saw():
    axes = np.eye(300, dtype=np.float32)
    mapper = fit_mapper(np.tile(axes[:2, :8], (600, 1)), np.tile(axes[:2], (600, 1)), seed=0)
    unseen = np.array([axes[2], 0.8 * axes[1] + 0.6 * axes[3]])
    assert action_scores(mapper, axes[1:2, :8], unseen).argmax() == 1
