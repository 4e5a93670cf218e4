import numpy as np
import pytest
from sklearn import metrics as sklearn

from study.evaluation import metrics

RNG = np.random.default_rng(0)


def test_metrics_agree_with_scikit_learn():
    true, said = RNG.integers(5, size=(2, 200))
    assert metrics.macro(true == said, true) == pytest.approx(sklearn.balanced_accuracy_score(true, said))
    assert metrics.cohens_kappa(sklearn.confusion_matrix(true, said)) == pytest.approx(
        sklearn.cohen_kappa_score(true, said)
    )
    scores, relevant = RNG.integers(9, size=(50, 6)) / 9, RNG.random((50, 6)) < 0.3
    relevant[:, 0] |= ~relevant.any(axis=1)
    assert metrics.mean_average_precision(scores, relevant) == pytest.approx(
        sklearn.average_precision_score(relevant, scores)
    )


def test_segmentation_scores_by_eye():
    true, said = (
        metrics.runs_of([*"aaaa", None, None, *"bbbb"]),
        metrics.runs_of([*"aacaa", None, *"b", None, None, None]),
    )
    assert [label for *_, label in said] == [*"acab"]
    assert metrics.edit_score(said, true) == 0.5
    assert [metrics.segment_hits(said, true, overlap) for overlap in (0.25, 0.5, 0.6)] == [2, 1, 0]
    assert metrics.calibration_error(np.array([0.95, 0.95, 0.25, 0.25]), np.array([1, 0, 0, 0])) == pytest.approx(0.35)
