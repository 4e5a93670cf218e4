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


def test_kappa_is_one_when_only_one_label_is_ever_given():
    assert metrics.cohens_kappa(np.array([[7]])) == 1


def test_mean_average_precision_by_hand():
    scores = np.array([[0.9, 0.5, 0.3], [0.8, 0.5, 0.3], [0.1, 0.2, 0.3], [1.0, 1.0, 1.0]])
    relevant = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]], bool)
    # The last video has no class, so it ranks last. The last class has no video, so it is left out.
    first_and_third = (1 / 1 + 2 / 3) / 2
    tied_for_first = 1 / 2
    assert metrics.mean_average_precision(scores, relevant) == pytest.approx((first_and_third + tied_for_first) / 2)


def test_segmentation_scores_by_eye():
    true = metrics.runs_of([*"aaaa", None, None, *"bbbb"])
    said = metrics.runs_of([*"aacaa", None, *"b", None, None, None])
    assert [label for *_, label in said] == [*"acab"]
    assert metrics.edit_score(said, true) == 0.5
    assert (metrics.edit_score([], true), metrics.edit_score([], [])) == (0, 1)
    assert [metrics.segment_hits(said, true, overlap) for overlap in (0.25, 0.5, 0.6)] == [2, 1, 0]
    assert metrics.calibration_error(np.array([0.95, 0.95, 0.25, 0.25]), np.array([1, 0, 0, 0])) == pytest.approx(0.35)
