from itertools import product

import numpy as np
import pytest

from reasoning.search.decoding import best_path, marginals


def test_decoding_equals_enumeration():
    rng = np.random.default_rng(0)
    sizes = [2, 3, 4, 2]
    energies, steps = (
        [rng.normal(size=size) for size in sizes],
        {t: rng.normal(size=sizes[t - 1 : t + 1]) for t in (1, 2, 3)},
    )
    totals = {
        path: sum(e[i] for e, i in zip(energies, path, strict=True))
        + sum(steps[t][path[t - 1], path[t]] for t in steps)
        for path in product(*map(range, sizes))
    }
    assert tuple(best_path(energies, steps.get)) == min(totals, key=totals.get)
    third = np.bincount([path[2] for path in totals], np.exp(-np.array(list(totals.values())) / 0.5))
    assert marginals(energies, steps.get, 0.5)[2] == pytest.approx(third / third.sum())
