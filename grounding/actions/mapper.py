"""ALGO section 3.3: a linear map from clip features to Numberbatch, which scores any verb that has a vector."""

from dataclasses import dataclass

import numpy as np

from kgtool_support.arrays import Floats, unit_rows

EPOCHS, BATCH, LEARNING_RATE = 100, 256, 1e-3
SHARPNESS = 10.0
"""Turns cosines into log-likelihoods. The paper gives no value."""


@dataclass(frozen=True, eq=False)
class Linear:
    """`weights` is features by outputs."""

    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def fit_mapper(features: Floats, targets: Floats, *, seed: int) -> Linear:
    """The paper's recipe: one layer, mean squared error, Adam."""
    import torch

    x, y = (torch.tensor(array, dtype=torch.float32) for array in (features, targets))
    centre, order = x.mean(dim=0), torch.Generator().manual_seed(seed)
    weights, bias = torch.zeros(x.shape[1], y.shape[1], requires_grad=True), y.mean(dim=0).requires_grad_()
    optimiser = torch.optim.Adam([weights, bias], lr=LEARNING_RATE)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(x), generator=order).split(BATCH):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss((x[batch] - centre) @ weights + bias, y[batch]).backward()
            optimiser.step()
    return Linear(weights.detach().numpy(), (bias - centre @ weights).detach().numpy())


def action_scores(mapper: Linear, features: Floats, verb_vectors: Floats) -> Floats:
    """Eq. 3's third term, as log p(action | clip). A verb with no vector gets the others' mean."""
    cosines, known = unit_rows(mapper(features)) @ verb_vectors.T, verb_vectors.any(axis=1)
    return SHARPNESS * np.where(known, cosines, cosines[:, known].mean(axis=1, keepdims=True) if known.any() else 0)
