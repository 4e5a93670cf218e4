"""The best path through a chain of candidate sets, and each candidate's probability."""

from collections.abc import Callable, Sequence

import numpy as np

from kgtool_support.arrays import Floats

Transitions = Callable[[int], Floats]
"""For step t, the energies from each candidate of step t - 1 to each of step t."""
MIN_LOG_WEIGHT = -200
"""Keeps every probability above zero, so that the products of a few of them can still be normalised."""


def best_path(energies: Sequence[Floats], transitions: Transitions) -> list[int]:
    """Return the index of each step's candidate on the path of least energy, by Viterbi's algorithm.

    `energies` has an array for each step, and there must be at least one. Ties go to the earlier candidate.

    >>> best_path([np.array([0.0, 1.0]), np.array([3.0, 0.0])], lambda step: 5 - 5 * np.eye(2))
    [1, 1]
    """
    reached = energies[0].astype(float)
    came_from = []
    for step in range(1, len(energies)):
        arrivals = reached[:, None] + transitions(step)
        came_from.append(arrivals.argmin(axis=0).astype(np.int16))
        reached = arrivals.min(axis=0) + energies[step]
    path = [int(reached.argmin())]
    for choices in reversed(came_from):
        path.append(int(choices[path[-1]]))
    return path[::-1]


def marginals(energies: Sequence[Floats], transitions: Transitions, temperature: float) -> list[Floats]:
    """Return each candidate's probability under the Boltzmann distribution over paths, by forward-backward."""
    local = [boltzmann(step, temperature) for step in energies]
    forward = [local[0]]
    for step in range(1, len(local)):
        forward.append(_normalised(local[step] * (forward[-1] @ boltzmann(transitions(step), temperature))))
    posteriors = [forward[-1]]
    backward = np.ones(len(local[-1]))
    for step in range(len(local) - 1, 0, -1):
        backward = _normalised(boltzmann(transitions(step), temperature) @ (local[step] * backward))
        posteriors.append(_normalised(forward[step - 1] * backward))
    return posteriors[::-1]


def boltzmann(energies: Floats, temperature: float) -> Floats:
    """Return probabilities in proportion to exp(-energy / temperature), which add up to 1 over the whole array."""
    log_weights = (energies.min() - energies.astype(float)) / temperature
    return _normalised(np.exp(np.maximum(log_weights, MIN_LOG_WEIGHT)))


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum()
