"""Search for the configurations of least energy by MCMC simulated annealing (ALGO section 3.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kgtool_support.arrays import Floats, Ints
from reasoning.energy.landscape import ACTION, OBJECT, SECOND_OBJECT, Landscape

Move = Callable[[Landscape, Ints, float, np.random.Generator], Ints]
"""Takes every chain's state (moments by chains by roles) and a temperature, and returns the next states.

A move that leaves the Boltzmann distribution at that temperature unchanged keeps the sampler exact.
"""
PROPOSAL_ORDER = (OBJECT, ACTION, SECOND_OBJECT)
"""A new configuration's labels are drawn in this order, each given those before it."""
MIN_PROPOSAL_TEMPERATURE = 1.0
"""The global move never draws objects more narrowly than this, so that a cold chain can still jump."""
MIN_LOG_WEIGHT = -60
"""Keeps Boltzmann weights clear of zero, where float32 arithmetic is slow and logarithms fail."""


def local_move(landscape: Landscape, states: Ints, temperature: float, rng: np.random.Generator) -> Ints:
    """Redraw each role's label in turn, given the others (Gibbs sampling). `states` is left as it was."""
    states = states.copy()
    for axis in range(len(landscape.sizes)):
        energies = landscape.along(axis, _moments(states), states)
        states[..., axis] = _draw(_boltzmann_weights(energies, temperature), rng)
    return states


def global_move(landscape: Landscape, states: Ints, temperature: float, rng: np.random.Generator) -> Ints:
    """Propose a whole new configuration, and accept it by the Metropolis-Hastings rule. `states` is left as it was."""
    proposed = states.copy()
    log_forward = np.zeros(states.shape[:-1])  # The log-probability of proposing the new state,
    log_backward = np.zeros(states.shape[:-1])  # and that of proposing the present one.
    for axis in PROPOSAL_ORDER[: len(landscape.sizes)]:
        forward_weights = _proposal_weights(landscape, proposed, axis, temperature)
        proposed[..., axis] = _draw(forward_weights, rng)
        log_forward += _log_probability(forward_weights, proposed[..., axis])
        backward_weights = _proposal_weights(landscape, states, axis, temperature)
        log_backward += _log_probability(backward_weights, states[..., axis])

    moments = _moments(states)
    energy_drop = landscape.energy(moments, states) - landscape.energy(moments, proposed)
    log_acceptance = energy_drop / temperature + log_backward - log_forward
    log_uniform = -rng.exponential(size=log_acceptance.shape)
    accepted = log_uniform < log_acceptance
    return np.where(accepted[..., None], proposed, states)


@dataclass(frozen=True)
class Annealer:
    """Runs `chains` Markov chains for each moment, all at once.

    Each step makes the next of `moves`, and starts again at the first when they run out. The temperature falls
    linearly from `hot` at the first step to `cold` at the last.
    """

    chains: int = 16
    steps: int = 4
    hot: float = 1.0
    cold: float = 0.02
    moves: tuple[Move, ...] = (local_move, global_move, local_move, local_move)

    def walk(self, landscape: Landscape, rng: np.random.Generator) -> Ints:
        """Return the chains' starting states and those after each step: `steps + 1` by moments by chains by roles."""
        visited = [self._starting_states(landscape, rng)]
        for step, temperature in enumerate(np.linspace(self.hot, self.cold, self.steps)):
            move = self.moves[step % len(self.moves)]
            visited.append(move(landscape, visited[-1], float(temperature), rng))
        return np.stack(visited)

    def solve(self, landscape: Landscape, count: int, rng: np.random.Generator) -> Ints:
        """Return the best state visited for each of the `count` best objects: moments by states by roles, best first.

        Where fewer than `count` objects were visited, further states of the same objects fill the list, as far as
        there are any.
        """
        visited = np.concatenate(list(self.walk(landscape, rng)), axis=1)
        by_energy = np.argsort(landscape.energy(_moments(visited), visited), axis=1, kind="stable")
        visited = np.take_along_axis(visited, by_energy[..., None], axis=1)
        repeats_last = np.argsort(_is_repeat(visited[..., OBJECT]), axis=1, kind="stable")
        return np.take_along_axis(visited, repeats_last[:, :count, None], axis=1)

    def _starting_states(self, landscape: Landscape, rng: np.random.Generator) -> Ints:
        """Start each chain on another of the best-seen objects, with the other labels drawn cold to suit it."""
        states = np.zeros((landscape.moments, self.chains, len(landscape.sizes)), int)
        best_seen = np.argsort(landscape.unary[OBJECT], axis=1, kind="stable")
        states[..., OBJECT] = best_seen[:, np.arange(self.chains) % landscape.sizes[OBJECT]]
        for axis in PROPOSAL_ORDER[1 : len(landscape.sizes)]:
            states[..., axis] = _draw(_proposal_weights(landscape, states, axis, self.cold), rng)
        return states


def _proposal_weights(landscape: Landscape, states: Ints, axis: int, temperature: float) -> Floats:
    """Return the weight of each label of one role, given the labels of the roles that are proposed before it."""
    earlier_axes = PROPOSAL_ORDER[: PROPOSAL_ORDER.index(axis)]
    if axis == OBJECT:
        temperature = max(temperature, MIN_PROPOSAL_TEMPERATURE)
    return _boltzmann_weights(landscape.along(axis, _moments(states), states, given=earlier_axes), temperature)


def _boltzmann_weights(energies: Floats, temperature: float) -> Floats:
    """Overwrite `energies` with weights in proportion to exp(-energy / temperature), and return them."""
    energies -= energies.min(axis=-1, keepdims=True)
    energies *= -1 / temperature
    np.maximum(energies, MIN_LOG_WEIGHT, out=energies)
    return np.exp(energies, out=energies)


def _draw(weights: Floats, rng: np.random.Generator) -> Ints:
    """Draw an index along the last axis, with a probability in proportion to its weight."""
    cumulative = weights.cumsum(axis=-1)
    uniform = 1 - rng.random((*weights.shape[:-1], 1), np.float32)
    return (cumulative >= cumulative[..., -1:] * uniform).argmax(axis=-1)


def _log_probability(weights: Floats, labels: Ints) -> Floats:
    """Return the log-probability that `_draw` gives these labels."""
    chosen = np.take_along_axis(weights, labels[..., None], axis=-1)[..., 0]
    return np.log(chosen / weights.sum(axis=-1))


def _is_repeat(rows: Ints) -> np.ndarray:
    """Say for each value whether it also stands earlier in its row."""
    equal = rows[:, :, None] == rows[:, None, :]
    return np.tril(equal, k=-1).any(axis=2)


def _moments(states: Ints) -> Ints:
    """Return each moment's index, shaped to broadcast over its chains."""
    return np.arange(len(states))[:, None]
