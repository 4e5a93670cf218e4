import numpy as np
import pytest

from reasoning import Annealer, Factor, Landscape
from reasoning.search.annealing import global_move, local_move
from reasoning.search.exact import solve_exactly
from tests.reasoning.builders import random_landscape


@pytest.mark.parametrize("sizes", [(3, 4), (2, 3, 4)])
@pytest.mark.parametrize("move", [local_move, global_move])
@pytest.mark.parametrize("temperature", [0.7, 2.0])
def test_at_a_fixed_temperature_samples_follow_the_boltzmann_distribution(sizes, move, temperature):
    land = random_landscape(sizes, 1000, alike=True)
    samples = Annealer(8, 60, temperature, temperature, (move,)).walk(land, np.random.default_rng(1))[-1]
    counts = np.bincount(np.ravel_multi_index(samples.reshape(-1, len(sizes)).T, sizes), minlength=np.prod(sizes))
    exact = np.exp(-land.whole(0).ravel().astype(float) / temperature)
    assert np.abs(counts / counts.sum() - exact / exact.sum()).sum() / 2 < 0.025


@pytest.mark.parametrize("sizes", [(19, 51), (12, 30, 31)])
def test_the_annealer_is_seeded_and_finds_the_optimum(sizes):
    land = random_landscape(sizes, 200)
    first, again = (Annealer().solve(land, 3, np.random.default_rng(5)) for _ in range(2))
    assert (first == again).all()
    assert (first[:, 0] == solve_exactly(land, 1)[:, 0]).all(axis=1).mean() >= 0.9


# On random landscapes the chains' start is nearly always the optimum already. On those below it never is: the chains
# start on the 16 best-seen objects, the best object is another, and only its bond to one verb reveals it.
MOMENTS, VERBS, NOUNS = 200, 19, 300
WELL_SEEN = Annealer().chains
BEST_VERB, BEST_NOUN = 7, 123


def noisy_landscape(verb_energies, noun_energies, pair_energies):
    rng = np.random.default_rng(0)
    factors = [
        Factor(("action",), verb_energies + rng.uniform(0, 0.3, (MOMENTS, VERBS))),
        Factor(("object",), noun_energies + rng.uniform(0, 0.3, (MOMENTS, NOUNS))),
        Factor(("action", "object"), pair_energies[None]),
    ]
    return Landscape(MOMENTS, (VERBS, NOUNS), factors)


def hidden_object():
    """The verb is seen, and its object is seen too badly to be proposed. Only redrawing it given the verb finds it."""
    verb_energies = np.zeros(VERBS)
    verb_energies[BEST_VERB] = -2
    noun_energies = np.zeros(NOUNS)
    noun_energies[BEST_NOUN] = 10
    pair_energies = np.zeros((VERBS, NOUNS))
    pair_energies[BEST_VERB, BEST_NOUN] = -20
    return noisy_landscape(verb_energies, noun_energies, pair_energies)


def distant_valley():
    """The well-seen objects go with every verb but one. All other objects go with that verb alone, and one best.

    Changing one label at a time cannot reach that verb. A jump reaches it, but seldom on the best of its 284 objects.
    """
    noun_energies = np.zeros(NOUNS)
    noun_energies[WELL_SEEN:] = 0.5
    pair_energies = np.zeros((VERBS, NOUNS))
    pair_energies[:, WELL_SEEN:] = 20
    pair_energies[BEST_VERB, :WELL_SEEN] = 20
    pair_energies[BEST_VERB, WELL_SEEN:] = -5
    pair_energies[BEST_VERB, BEST_NOUN] = -8
    return noisy_landscape(np.zeros(VERBS), noun_energies, pair_energies)


def success_rate(annealer, landscape):
    best = annealer.solve(landscape, 1, np.random.default_rng(1))[:, 0]
    return (best == [BEST_VERB, BEST_NOUN]).all(axis=1).mean()


@pytest.mark.parametrize("build", [hidden_object, distant_valley])
def test_annealing_finds_an_optimum_that_its_start_misses(build):
    landscape = build()
    assert (solve_exactly(landscape, 1) == [BEST_VERB, BEST_NOUN]).all()
    assert success_rate(Annealer(steps=0), landscape) < 0.05
    assert success_rate(Annealer(), landscape) > 0.95


def test_the_local_move_finds_an_object_that_only_its_verb_reveals():
    assert success_rate(Annealer(moves=(local_move,)), hidden_object()) > 0.95
    assert success_rate(Annealer(moves=(global_move,)), hidden_object()) < 0.05


def test_a_distant_valley_takes_the_global_move_to_reach_and_the_local_move_to_descend():
    assert success_rate(Annealer(moves=(local_move,)), distant_valley()) < 0.05
    assert success_rate(Annealer(moves=(global_move,)), distant_valley()) < 0.35
    assert success_rate(Annealer(moves=(global_move, local_move)), distant_valley()) > 0.95
