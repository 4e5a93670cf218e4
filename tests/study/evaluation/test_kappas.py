"""Confidence intervals and the figures of each code, against cases worked out by hand."""

from pathlib import Path

import pytest

from study import agreement
from study.coding.coding import Coding, Entry
from study.evaluation.confusion import Confusion
from study.evaluation.kappas import code_figures, kappa_of

TABLE = Confusion({("cut", "cut"): 80, ("cut", "put"): 20, ("put", "cut"): 40, ("put", "put"): 60})


def test_the_interval_is_near_that_of_the_large_sample_formula():
    # The standard error of Fleiss, Cohen and Everitt (1969), for this table of 200 cases.
    error = ((0.4 * 0.34**2 + 0.3 * 0.46**2 + 0.36 * (0.1 * 1.1**2 + 0.2 * 0.9**2) - 0.1**2) / 50) ** 0.5
    cases = [Confusion([pair]) for pair in TABLE.elements()]
    assert kappa_of(cases) == pytest.approx((0.4, 0.4 - 1.96 * error, 0.4 + 1.96 * error), abs=0.015)
    assert kappa_of(cases) == kappa_of(cases)
    assert kappa_of([TABLE]) == (pytest.approx(0.4), None, None)


def test_each_code_is_scored_against_the_rest():
    confusion = Confusion({("cut", "cut"): 3, ("cut", None): 1, ("put", "cut"): 2, (None, "tap"): 4})
    cut, put, tap = code_figures(confusion, reference="a")
    assert cut == {
        "code": "cut",
        "a": 4,
        "b": 5,
        "agreed": 3,
        "precision": 0.6,
        "recall": 0.75,
        "kappa": pytest.approx(0.4),
    }
    assert (put["precision"], put["recall"], tap["recall"]) == (None, 0, None)
    assert code_figures(confusion, reference="b")[0]["precision"] == 0.75


def test_recordings_are_drawn_whole_where_there_are_enough():
    def side(recordings, *verbs):
        entries = tuple(Entry(start_s, start_s + 1, verb) for start_s, verb in enumerate(verbs))
        return [Coding(Path(f"/study/{number}.mp4"), entries) for number in range(recordings)]

    few, many = (agreement(side(count, "cut", "put", "put"), side(count, "cut", "put", "cut")) for count in (9, 10))
    assert (few.resampled, many.resampled) == ("segments", "recordings")
    assert few.event_kappa_low < few.event_kappa < few.event_kappa_high
    assert few.time_kappa_low < few.time_kappa < few.time_kappa_high
    assert (many.event_kappa_low, many.time_kappa_high) == pytest.approx((0.4, 0.4)), "the recordings are all alike"
