"""ALGO section 3.3: a linear map from clip features to Numberbatch, which scores any verb that has a vector."""

from dataclasses import dataclass

import numpy as np

from kgtool_support.arrays import Floats, unit_rows

EPOCHS = 100
BATCH = 256
LEARNING_RATE = 1e-3
SHARPNESS = 10.0
"""Turns cosines into log-likelihoods. The paper gives no value."""


@dataclass(frozen=True, eq=False)
class Linear:
    """An affine map. `weights` is features by outputs."""

    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def fit_mapper(features: Floats, targets: Floats, *, seed: int) -> Linear:
    """A map from each row of `features` to its target, by the paper's recipe: one layer, mean squared error, Adam."""
    import torch

    x = torch.tensor(features, dtype=torch.float32)
    y = torch.tensor(targets, dtype=torch.float32)
    centre = x.mean(dim=0)
    weights = torch.zeros(x.shape[1], y.shape[1], requires_grad=True)
    bias = y.mean(dim=0).requires_grad_()
    order = torch.Generator().manual_seed(seed)
    optimiser = torch.optim.Adam([weights, bias], lr=LEARNING_RATE)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(x), generator=order).split(BATCH):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss((x[batch] - centre) @ weights + bias, y[batch]).backward()
            optimiser.step()
    return Linear(weights.detach().numpy(), (bias - centre @ weights).detach().numpy())


def action_scores(mapper: Linear, features: Floats, verb_vectors: Floats) -> Floats:
    """Eq. 3's third term, as log p(action | clip). A verb with no vector gets the others' mean."""
    cosines = unit_rows(mapper(features)) @ verb_vectors.T
    has_vector = verb_vectors.any(axis=1)
    usual = cosines[:, has_vector].mean(axis=1, keepdims=True) if has_vector.any() else 0
    return SHARPNESS * np.where(has_vector, cosines, usual)
