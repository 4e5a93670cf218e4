"""Search for the configurations of least energy: by MCMC annealing (ALGO section 3.2), or exhaustively."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod

import numpy as np

from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import KgtoolError
from reasoning.energy.landscape import ACTION, OBJECT, Landscape

Move = Callable[[Landscape, Ints, float, np.random.Generator], Ints]
"""Takes every chain's state (moments by chains by roles) and a temperature; returns the next states.

A move that leaves the Boltzmann distribution at that temperature unchanged keeps the sampler exact.
"""
MAX_EXACT_CELLS = 300_000_000
PROPOSAL_TEMPERATURE = 1.0
"""The global move never draws objects more narrowly than this, so that a cold chain can still jump."""


def local_move(landscape: Landscape, states: Ints, temperature: float, rng: np.random.Generator) -> Ints:
    """Swap each generator in turn for one drawn given the others (heat bath)."""
    states = states.copy()
    for axis in range(len(landscape.sizes)):
        states[..., axis] = _draw(_weights(landscape.along(axis, _rows(states), states), temperature), rng)
    return states


def global_move(landscape: Landscape, states: Ints, temperature: float, rng: np.random.Generator) -> Ints:
    """Propose a whole new configuration, and accept it by the Metropolis-Hastings rule."""
    proposed, forth = _propose(landscape, states.copy(), temperature, rng)
    _, back = _propose(landscape, states, temperature, None)
    fall = landscape.energy(_rows(states), states) - landscape.energy(_rows(states), proposed)
    accepted = -rng.exponential(size=fall.shape) < fall / temperature + back - forth
    return np.where(accepted[..., None], proposed, states)


@dataclass(frozen=True)
class Annealer:
    """All chains of all moments run together. Each step makes the next of `moves`, and cooling is linear."""

    chains: int = 16
    steps: int = 4
    hot: float = 1.0
    cold: float = 0.02
    moves: tuple[Move, ...] = (local_move, global_move, local_move, local_move)

    def walk(self, landscape: Landscape, rng: np.random.Generator) -> Ints:
        """Every state visited: steps by moments by chains by roles."""
        states = np.zeros((landscape.moments, self.chains, len(landscape.sizes)), int)
        # The chains start on different objects, the best seen first; the other labels are drawn to suit.
        ranked = np.argsort(landscape.own[OBJECT], axis=1, kind="stable")
        states[..., OBJECT] = ranked[:, np.arange(self.chains) % ranked.shape[1]]
        visited = [_propose(landscape, states, self.cold, rng, keep_object=True)[0]]
        for step, temperature in enumerate(np.linspace(self.hot, self.cold, self.steps)):
            visited.append(self.moves[step % len(self.moves)](landscape, visited[-1], float(temperature), rng))
        return np.stack(visited)

    def solve(self, landscape: Landscape, count: int, rng: np.random.Generator) -> Ints:
        """For each moment, the best state found for each of the `count` best objects found, best first."""
        states = np.concatenate(list(self.walk(landscape, rng)), axis=1)
        order = np.argsort(landscape.energy(_rows(states), states), axis=1, kind="stable")
        states = np.take_along_axis(states, order[..., None], axis=1)
        objects = states[..., OBJECT]
        repeats = np.tril(objects[:, :, None] == objects[:, None, :], -1).any(axis=2)
        return np.take_along_axis(states, np.argsort(repeats, axis=1, kind="stable")[:, :count, None], axis=1)


def solve_exactly(landscape: Landscape, count: int) -> Ints:
    """What `Annealer.solve` approximates, by adding up the whole space."""
    if prod(landscape.sizes) > MAX_EXACT_CELLS:
        raise KgtoolError(f"There are {prod(landscape.sizes):,} configurations, too many to add up. Use --solver auto.")
    found = []
    for moment in range(landscape.moments):
        energies = landscape.whole(moment)
        by_pair = energies.reshape(*landscape.sizes[:2], -1).min(axis=2)
        objects = np.argsort(by_pair.min(axis=0), kind="stable")[:count]
        actions = by_pair[:, objects].argmin(axis=0)
        seconds = [energies[actions, objects].argmin(axis=1)] if energies.ndim == 3 else []
        found.append(np.column_stack([actions, objects, *seconds]))
    return np.stack(found)


def _propose(
    landscape: Landscape,
    states: Ints,
    temperature: float,
    rng: np.random.Generator | None,
    *,
    keep_object: bool = False,
) -> tuple[Ints, Floats]:
    """Draw the object, then each other label given those before it; with no `rng`, keep the labels as they are.

    Also returns the log-probability of drawing those labels.
    """
    order, log_probability = [OBJECT, ACTION, *range(2, len(landscape.sizes))], np.zeros(states.shape[:-1])
    for place, axis in list(enumerate(order))[keep_object:]:
        energies = landscape.along(axis, _rows(states), states, given=order[:place])
        weights = _weights(energies, max(temperature, PROPOSAL_TEMPERATURE) if axis == OBJECT else temperature)
        if rng is not None:
            states[..., axis] = _draw(weights, rng)
        log_probability += np.log(
            np.take_along_axis(weights, states[..., axis, None], -1)[..., 0] / weights.sum(axis=-1)
        )
    return states, log_probability


def _weights(energies: Floats, temperature: float) -> Floats:
    """Boltzmann weights, in place. They are kept clear of zero, where floats are slow and logs fail."""
    energies -= energies.min(axis=-1, keepdims=True)
    energies *= -1 / temperature
    return np.exp(np.maximum(energies, -60, out=energies), out=energies)


def _draw(weights: Floats, rng: np.random.Generator) -> Ints:
    running = weights.cumsum(axis=-1)
    return (running >= running[..., -1:] * (1 - rng.random((*weights.shape[:-1], 1), np.float32))).argmax(axis=-1)


def _rows(states: Ints) -> Ints:
    return np.arange(len(states))[:, None]
