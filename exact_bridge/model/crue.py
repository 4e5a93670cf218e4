"""Conceptual Reasoning-based Uncertainty Estimation (ExACT section 3.3), and the losses of section 3.4."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from exact_bridge.model.card import Recipe

TIME_WAVES = 3
SAMPLES = 5
TEMPERATURE = 0.07


@dataclass(frozen=True)
class Gaussian:
    """`fused` is the embedding that `mean` and `deviation` were estimated from."""

    fused: Tensor
    mean: Tensor
    deviation: Tensor

    def samples(self) -> Tensor:
        """Reparameterised, on a new first axis."""
        return self.mean + self.deviation * torch.randn(SAMPLES, *self.mean.shape, device=self.mean.device)

    def __getitem__(self, index: tuple) -> "Gaussian":
        return Gaussian(self.fused[index], self.mean[index], self.deviation[index])


class Projection(nn.Module):
    """The two-layer MLP, beside a direct path so that it starts as the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
        nn.init.zeros_(self.get_parameter("layers.2.weight"))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


class GaussianHead(nn.Module):
    """Eq. 2 and 3: half of the channels give the mean and half the deviation, each by attending over the tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.ModuleList(nn.MultiheadAttention(width // 2, 4, batch_first=True) for _ in range(2))
        self.out = nn.ModuleList(nn.Linear(width // 2, width) for _ in range(2))

    def forward(self, fused: Tensor, tokens: Tensor, padding: Tensor | None) -> Gaussian:
        halves = zip(self.attention, self.out, fused.chunk(2, dim=-1), tokens.chunk(2, dim=-1), strict=True)
        shift, log_deviation = (
            out(attend(query, keys, keys, padding, need_weights=False)[0]) for attend, out, query, keys in halves
        )
        return Gaussian(fused, standardised(fused) + shift, (log_deviation - 1).clamp(-6, 2).exp())


class Crue(nn.Module):
    """Scores clips against texts. Every clip is fused anew for every text, so no label is needed to guide it."""

    def __init__(self, frame_features: int, text_features: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, width = recipe, recipe.width
        self.frame_in, self.text_in = nn.Linear(frame_features, TIME_WAVES * width), nn.Linear(text_features, width)
        self.frame_projection, self.text_projection = Projection(width), Projection(width)
        self.event_head, self.text_head = GaussianHead(width), GaussianHead(width)

    def frames(self, features: Tensor, padding: Tensor) -> Tensor:
        """Each frame's embedding depends on its place in the clip, so that a clip differs from its reverse."""
        place = (torch.arange(padding.shape[1], device=padding.device) + 0.5) / (~padding).sum(dim=1, keepdim=True)
        waves = torch.cos(torch.pi * place[..., None] * torch.arange(TIME_WAVES, device=padding.device))
        mixed = self.frame_in(functional.dropout(features, 0.3, self.training)).unflatten(-1, (TIME_WAVES, -1))
        return self.frame_projection((mixed * waves[..., None]).sum(dim=2))

    def forward(
        self, features: Tensor, padding: Tensor, prompts: Tensor, *, pooled: bool = False
    ) -> tuple[Gaussian, Gaussian]:
        """From clips by frames by features and texts by prompts by features: clips by texts, and texts by 1."""
        frames, tokens = self.frames(features, padding), self.text_projection(self.text_in(prompts))
        texts = tokens.mean(dim=1, keepdim=True)
        fused = self.fusion_weights(frames, texts[:, 0], padding, pooled=pooled) @ frames
        if self.recipe.uncertainty and not pooled:
            return self.event_head(fused, frames, padding), self.text_head(texts, tokens, None)
        return Gaussian(fused, fused, torch.zeros_like(fused)), Gaussian(texts, texts, torch.zeros_like(texts))

    def fusion_weights(self, frames: Tensor, texts: Tensor, padding: Tensor, *, pooled: bool = False) -> Tensor:
        """Clips by texts by frames. Conceptual reasoning is a softmax of each frame's likeness to the text."""
        likeness = functional.normalize(texts, dim=-1) @ functional.normalize(frames, dim=-1).mT
        guided = self.recipe.fusion == "reasoning" and not pooled
        weights = (2 * likeness * guided).masked_fill(padding[:, None], -torch.inf).softmax(dim=-1)
        return weights * (~padding).sum(dim=1)[:, None, None] if self.recipe.fusion == "sum" else weights


def logits(events: Tensor, texts: Tensor) -> Tensor:
    """Clips by texts, under any leading axis of samples."""
    return functional.cosine_similarity(events, texts.transpose(-2, -3), dim=-1) / TEMPERATURE


def objective(events: Gaussian, texts: Gaussian, labels: Tensor, recipe: Recipe) -> Tensor:
    """Eq. 7. In eq. 6 a clip's negatives are the other classes' texts, so clips of one class are not pushed apart."""
    loss = functional.cross_entropy(
        logits(events.samples(), texts.samples()).flatten(0, 1), labels.repeat(SAMPLES), label_smoothing=0.05
    )
    if not recipe.uncertainty:
        return loss
    own = events[torch.arange(len(labels)), labels]
    # Ours: every term of eq. 7 drives the variance to zero, so it is also asked to predict how far the text is.
    loss += functional.gaussian_nll_loss(
        standardised(own.mean).detach(), standardised(texts.mean[labels, 0]).detach(), own.deviation.square()
    )
    for side in (own, texts):
        samples, fused = side.samples(), standardised(side.fused)
        loss += recipe.smooth_l1 * functional.smooth_l1_loss(samples, fused.expand_as(samples))  # Eq. 4
        loss += recipe.regularisation * side.deviation.square().mean()  # Eq. 5
    return loss


def standardised(embeddings: Tensor) -> Tensor:
    return functional.layer_norm(embeddings, embeddings.shape[-1:])
