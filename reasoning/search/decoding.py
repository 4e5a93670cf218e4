"""The best path through a chain of candidate sets, and each candidate's probability."""

from collections.abc import Callable, Sequence

import numpy as np

from kgtool_support.arrays import Floats

Transitions = Callable[[int], Floats]
"""For step t, the energies from each candidate of step t - 1 to each of step t."""


def best_path(energies: Sequence[Floats], transitions: Transitions) -> list[int]:
    """Viterbi.

    >>> best_path([np.array([0.0, 1.0]), np.array([3.0, 0.0])], lambda step: 5 - 5 * np.eye(2))
    [1, 1]
    """
    reached, came_from = energies[0].astype(float), []
    for step in range(1, len(energies)):
        ways = reached[:, None] + transitions(step)
        came_from.append(ways.argmin(axis=0).astype(np.int16))
        reached = ways.min(axis=0) + energies[step]
    path = [int(reached.argmin())]
    for choices in reversed(came_from):
        path.append(int(choices[path[-1]]))
    return path[::-1]


def marginals(energies: Sequence[Floats], transitions: Transitions, temperature: float) -> list[Floats]:
    """Forward-backward, under the Boltzmann distribution."""
    own = [boltzmann(step, temperature) for step in energies]
    forward = [own[0]]
    for step in range(1, len(own)):
        forward.append(_normalised(own[step] * (forward[-1] @ boltzmann(transitions(step), temperature))))
    found, backward = [forward[-1]], np.ones(len(own[-1]))
    for step in range(len(own) - 1, 0, -1):
        backward = _normalised(boltzmann(transitions(step), temperature) @ (own[step] * backward))
        found.append(_normalised(forward[step - 1] * backward))
    return found[::-1]


def boltzmann(energies: Floats, temperature: float) -> Floats:
    return _normalised(np.exp(np.maximum((energies.min() - energies.astype(float)) / temperature, -200)))


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum()
