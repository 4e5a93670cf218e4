from itertools import product

import numpy as np
import pytest

from reasoning.search.exact import solve_exactly
from tests.reasoning.builders import random_landscape


def test_the_three_views_of_a_landscape_agree():
    land = random_landscape((3, 4, 5), 2)
    for moment in range(2):
        whole, states = land.whole(moment), np.array(list(product(range(3), range(4), range(5))))
        assert land.energy(np.array(moment), states) == pytest.approx(whole.ravel(), rel=1e-5, abs=1e-5)
        for axis in range(3):
            along = land.along(axis, np.array(moment), np.array([[1, 2, 3]]))[0]
            expected = whole[tuple(slice(None) if role == axis else label for role, label in enumerate((1, 2, 3)))]
            assert along - along[0] == pytest.approx(expected - expected[0], abs=1e-3)
        assert tuple(solve_exactly(land, 2)[moment, 0]) == np.unravel_index(whole.argmin(), whole.shape)
