"""What fixations were said to be on, scored against a manifest's nouns. Accuracies are in percent."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kg.terms import label_key
from reasoning.looks import Look
from study.evaluation import metrics
from study.evaluation.scores import Metrics, percent
from study.inputs.manifest import ManifestRow


def are_fixations(rows: Sequence[ManifestRow]) -> bool:
    """Whether a manifest labels fixations alone: each row has a gaze point and no action, and some have an answer."""
    has_only_points = all(row.span.point and not row.verb and not row.label for row in rows)
    return has_only_points and any(row.is_look for row in rows)


def look_scores(looks: Sequence[Look], rows: Sequence[ManifestRow]) -> Metrics:
    """The scores of one look for each row, beside those of always giving the commonest answer.

    An empty noun means none of the nouns, which is an answer like any other. Rows that are kgtool's own guesses are
    left out, and there must be another.
    """
    cases = [(look, row) for look, row in zip(looks, rows, strict=True) if row.checked is not False]
    truths = [label_key(row.noun) for _, row in cases]
    is_right = np.array([label_key(look.noun or "") == truth for (look, _), truth in zip(cases, truths, strict=True)])
    confidence = np.array([look.confidence for look, _ in cases])
    interval = metrics.bootstrap(lambda some: float(is_right[some].mean()), len(cases))
    return {
        "fixations": len(cases),
        "accuracy": percent(is_right.mean()),
        "calibration_error": round(metrics.calibration_error(confidence, is_right), 3),
        "intervals": {"accuracy": [percent(end) for end in interval]},
        "baselines": {"majority": {"accuracy": percent(max(Counter(truths).values()) / len(cases))}},
    }
