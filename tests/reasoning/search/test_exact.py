import numpy as np
import pytest

from kg import KgtoolError
from reasoning import Factor, Landscape
from reasoning.search.exact import solve_exactly


def test_each_of_the_best_objects_comes_with_its_best_action():
    energies = np.array([[[5.0, 1, 3], [2, 4, 0]]])
    landscape = Landscape(1, (2, 3), [Factor(("action", "object"), energies)])
    assert solve_exactly(landscape, 2).tolist() == [[[1, 2], [0, 1]]]
    assert solve_exactly(landscape, 9).tolist() == [[[1, 2], [0, 1], [1, 0]]]


def test_a_space_that_is_too_large_is_refused():
    with pytest.raises(KgtoolError, match="1,000,000,000 configurations"):
        solve_exactly(Landscape(1, (1000, 1000, 1000), []), 1)
