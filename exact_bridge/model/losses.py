"""ExACT's losses, eq. 4 to 7. `events` and `texts` are what `Crue` returns; `labels` indexes each clip's true text."""

import torch
from torch import Tensor
from torch.nn import functional

from exact_bridge.model.card import Recipe
from exact_bridge.model.crue import SAMPLES, Gaussian, logits, standardised

LABEL_SMOOTHING = 0.05


def smooth_l1_loss(embeddings: Gaussian) -> Tensor:
    """Eq. 4: return how far samples lie from the standardised embedding that their Gaussian was estimated from."""
    samples = embeddings.samples()
    return functional.smooth_l1_loss(samples, standardised(embeddings.fused).expand_as(samples))


def regularisation_loss(embeddings: Gaussian) -> Tensor:
    """Eq. 5, for events or for texts: return the mean variance. The paper takes the sum."""
    return embeddings.deviation.square().mean()


def contrastive_loss(events: Gaussian, texts: Gaussian, labels: Tensor) -> Tensor:
    """Eq. 6: return the cross-entropy of the true texts, over samples of both sides.

    A clip's negatives are the other classes' texts and not the rest of the batch, so clips of one class are not pushed
    apart.
    """
    scores = logits(events.samples(), texts.samples()).flatten(0, 1)
    return functional.cross_entropy(scores, labels.repeat(SAMPLES), label_smoothing=LABEL_SMOOTHING)


def calibration_loss(matched_events: Gaussian, true_texts: Tensor) -> Tensor:
    """Return how badly each clip's variance predicts its distance from its true text. Only the variance is trained.

    This term is not in the paper, where every term drives the variance to zero.
    """
    return functional.gaussian_nll_loss(
        standardised(matched_events.mean).detach(), standardised(true_texts).detach(), matched_events.deviation.square()
    )


def objective(events: Gaussian, texts: Gaussian, labels: Tensor, recipe: Recipe) -> Tensor:
    """Eq. 7: return the weighted sum of the losses, or the contrastive loss alone if the recipe has no uncertainty."""
    loss = contrastive_loss(events, texts, labels)
    if not recipe.uncertainty:
        return loss
    matched_events = events[torch.arange(len(labels)), labels]  # Each clip as it was fused for its true text.
    loss += calibration_loss(matched_events, texts.mean[labels, 0])
    for embeddings in (matched_events, texts):
        loss += recipe.smooth_l1 * smooth_l1_loss(embeddings)
        loss += recipe.regularisation * regularisation_loss(embeddings)
    return loss
