"""Conceptual Reasoning-based Uncertainty Estimation (CRUE), from ExACT's section 3.3.

CRUE fuses a clip's frames into one embedding under the guidance of a text, and turns both into Gaussians. The names of
the modules' attributes are the keys of stored weights, so renaming one breaks stored models.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from exact_bridge.model.card import Recipe

SAMPLES = 5
"""The paper's N: the number of draws from each Gaussian in a training step."""
TEMPERATURE = 0.07
"""The paper's τ, which divides every cosine."""
ATTENTION_HEADS = 4
FEATURE_DROPOUT = 0.3
TIME_WAVES = 3
"""A frame's position in its clip is encoded by this many cosines, the first of which is constant."""
FUSION_SHARPNESS = 2
"""This multiplies the cosines of frames and texts before the softmax that weights the frames."""
LOG_DEVIATION_OFFSET = -1
"""An untrained head gives a deviation near 1/e, so that its noise does not drown the standardised mean."""
LOG_DEVIATION_RANGE = (-6, 2)


@dataclass(frozen=True)
class Gaussian:
    """Eq. 3: embeddings as normal distributions, with the `fused` embeddings that they were estimated from."""

    fused: Tensor
    mean: Tensor
    deviation: Tensor

    @classmethod
    def certain(cls, embeddings: Tensor) -> "Gaussian":
        """Return distributions with no spread, whose every sample is `embeddings`."""
        return cls(fused=embeddings, mean=embeddings, deviation=torch.zeros_like(embeddings))

    def samples(self) -> Tensor:
        """Draw `SAMPLES` embeddings on a new first axis, reparameterised so that gradients pass through them."""
        return self.mean + self.deviation * torch.randn(SAMPLES, *self.mean.shape, device=self.mean.device)

    def __getitem__(self, index: tuple) -> "Gaussian":
        return Gaussian(self.fused[index], self.mean[index], self.deviation[index])


class Projection(nn.Module):
    """The paper's two-layer perceptron, with a residual connection so that it starts close to the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
        nn.init.zeros_(self.get_parameter("layers.2.weight"))

    def forward(self, embeddings: Tensor) -> Tensor:
        """Project the last axis, which keeps its size."""
        return embeddings + self.layers(embeddings)


class GaussianHead(nn.Module):
    """Estimates a Gaussian for an embedding: one half of its channels gives the mean, and the other the deviation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.ModuleList(
            nn.MultiheadAttention(width // 2, ATTENTION_HEADS, batch_first=True) for _ in range(2)
        )
        self.out = nn.ModuleList(nn.Linear(width // 2, width) for _ in range(2))

    def forward(self, fused: Tensor, tokens: Tensor, padding: Tensor | None) -> Gaussian:
        """Eq. 2: estimate the Gaussian by attending over the `tokens` that were fused, apart from any `padding`."""
        queries, keys = fused.chunk(2, dim=-1), tokens.chunk(2, dim=-1)
        shift = self._attend(0, queries[0], keys[0], padding)
        log_deviation = self._attend(1, queries[1], keys[1], padding)
        return Gaussian(
            fused=fused,
            mean=standardised(fused) + shift,
            deviation=(log_deviation + LOG_DEVIATION_OFFSET).clamp(*LOG_DEVIATION_RANGE).exp(),
        )

    def _attend(self, half: int, query: Tensor, keys: Tensor, padding: Tensor | None) -> Tensor:
        attended, _ = self.attention[half](query, keys, keys, key_padding_mask=padding, need_weights=False)
        return self.out[half](attended)


class Crue(nn.Module):
    """Embeds clips and texts in one space. Every clip is fused anew for every text, so no label has to guide it."""

    def __init__(self, frame_features: int, text_features: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.frame_in = nn.Linear(frame_features, TIME_WAVES * recipe.width)
        self.text_in = nn.Linear(text_features, recipe.width)
        self.frame_projection = Projection(recipe.width)
        self.text_projection = Projection(recipe.width)
        self.event_head = GaussianHead(recipe.width)
        self.text_head = GaussianHead(recipe.width)

    def forward(
        self, features: Tensor, padding: Tensor, prompts: Tensor, *, pooled: bool = False
    ) -> tuple[Gaussian, Gaussian]:
        """Return the clips' embeddings, as clips by texts by width, and the texts', as texts by 1 by width.

        `features` is clips by frames by features, and `padding` is true for the frames past each clip's end. `prompts`
        is texts by prompts by features. If `pooled`, frames are averaged and there is no uncertainty, whatever the
        recipe says.
        """
        frames = self.frames(features, padding)
        prompt_embeddings = self.text_projection(self.text_in(prompts))
        texts = prompt_embeddings.mean(dim=1, keepdim=True)
        fused = self.fusion_weights(frames, texts[:, 0], padding, pooled=pooled) @ frames
        if pooled or not self.recipe.uncertainty:
            return Gaussian.certain(fused), Gaussian.certain(texts)
        return self.event_head(fused, frames, padding), self.text_head(texts, prompt_embeddings, None)

    def frames(self, features: Tensor, padding: Tensor) -> Tensor:
        """Embed each frame together with its position in the clip, so that a clip differs from its reverse."""
        lengths = (~padding).sum(dim=1, keepdim=True)
        position = (torch.arange(padding.shape[1], device=padding.device) + 0.5) / lengths
        waves = torch.cos(torch.pi * position[..., None] * torch.arange(TIME_WAVES, device=padding.device))
        features = functional.dropout(features, FEATURE_DROPOUT, self.training)
        amplitudes = self.frame_in(features).unflatten(-1, (TIME_WAVES, -1))
        return self.frame_projection((amplitudes * waves[..., None]).sum(dim=2))

    def fusion_weights(self, frames: Tensor, texts: Tensor, padding: Tensor, *, pooled: bool = False) -> Tensor:
        """Return weights that sum to 1 over each clip's frames, as clips by texts by frames.

        Conceptual reasoning is a softmax of each frame's likeness to the text. Without it, the weights are equal.
        """
        if self.recipe.fusion == "reasoning" and not pooled:
            likeness = functional.normalize(texts, dim=-1) @ functional.normalize(frames, dim=-1).mT
        else:
            likeness = frames.new_zeros(len(frames), len(texts), frames.shape[1])
        return (FUSION_SHARPNESS * likeness).masked_fill(padding[:, None], -torch.inf).softmax(dim=-1)


def logits(events: Tensor, texts: Tensor) -> Tensor:
    """Score `Crue`'s means or samples, as clips by texts. A leading axis of samples is kept."""
    return functional.cosine_similarity(events, texts.transpose(-2, -3), dim=-1) / TEMPERATURE


def standardised(embeddings: Tensor) -> Tensor:
    """Give each embedding a mean of 0 and a variance of 1 over its channels."""
    return functional.layer_norm(embeddings, embeddings.shape[-1:])
