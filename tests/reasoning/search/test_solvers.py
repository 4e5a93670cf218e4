from itertools import product

import numpy as np
import pytest

from reasoning import Annealer, Factor, Landscape
from reasoning.energy.bonds import Distinct
from reasoning.search.annealing import global_move, local_move, solve_exactly
from reasoning.search.decoding import best_path, marginals


def landscape(sizes, moments, *, alike=False, seed=0):
    """Random energies of every kind of factor."""
    rng, (verbs, nouns, *second) = np.random.default_rng(seed), sizes

    def table(*shape):
        return rng.normal(size=(1 if alike else moments, *shape)).astype(np.float32)

    factors = [
        Factor(("action",), table(verbs)),
        Factor(("object",), 2 * table(nouns)),
        Factor(("action", "object"), table(verbs, nouns)[:1]),
        Factor(("action", "object"), table(4), rng.integers(4, size=(verbs, nouns))),
    ]
    if second:
        factors += [
            Factor(("second_object",), table(*second)),
            Factor(("second_object", "action"), table(*second, verbs)[:1]),
        ]
        factors.append(Distinct(nouns).factor(None))
    return Landscape(moments, sizes, factors)


def test_the_three_views_of_a_landscape_agree():
    land = landscape((3, 4, 5), 2)
    for moment in range(2):
        whole, states = land.whole(moment), np.array(list(product(range(3), range(4), range(5))))
        assert land.energy(np.array(moment), states) == pytest.approx(whole.ravel(), rel=1e-5, abs=1e-5)
        for axis in range(3):
            along = land.along(axis, np.array(moment), np.array([[1, 2, 3]]))[0]
            expected = whole[tuple(slice(None) if role == axis else label for role, label in enumerate((1, 2, 3)))]
            assert along - along[0] == pytest.approx(expected - expected[0], abs=1e-3)
        assert tuple(solve_exactly(land, 2)[moment, 0]) == np.unravel_index(whole.argmin(), whole.shape)


@pytest.mark.parametrize("sizes", [(3, 4), (2, 3, 4)])
@pytest.mark.parametrize("move", [local_move, global_move])
@pytest.mark.parametrize("temperature", [0.7, 2.0])
def test_at_a_fixed_temperature_samples_follow_the_boltzmann_distribution(sizes, move, temperature):
    land = landscape(sizes, 1000, alike=True)
    samples = Annealer(8, 60, temperature, temperature, (move,)).walk(land, np.random.default_rng(1))[-1]
    counts = np.bincount(np.ravel_multi_index(samples.reshape(-1, len(sizes)).T, sizes), minlength=np.prod(sizes))
    exact = np.exp(-land.whole(0).ravel().astype(float) / temperature)
    assert np.abs(counts / counts.sum() - exact / exact.sum()).sum() / 2 < 0.025


@pytest.mark.parametrize("sizes", [(19, 51), (12, 30, 31)])
def test_the_annealer_is_seeded_and_finds_the_optimum(sizes):
    land = landscape(sizes, 200)
    first, again = (Annealer().solve(land, 3, np.random.default_rng(5)) for _ in range(2))
    assert (first == again).all()
    assert (first[:, 0] == solve_exactly(land, 1)[:, 0]).all(axis=1).mean() >= 0.9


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
