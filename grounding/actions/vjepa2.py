"""V-JEPA 2 (Assran et al., arXiv 2506.09985), as its authors trained it on Something-Something v2.

The network is written out here because it must run on a chosen part of a clip's patches, which transformers' classifier
cannot do. On a whole clip it gives what transformers gives, and a test checks that.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional

from grounding.actions.moving_patches import PATCH_PX
from grounding.devices import choose_device, choose_precision
from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import KgtoolError

ENCODER_LAYERS = 24
POOLER_LAYERS = 3
WIDTH = 1024
HEADS = 16
HEAD_WIDTH = WIDTH // HEADS
FRAMES_PER_TOKEN = 2
NORM_EPSILON = 1e-6
PIXEL_MEAN = (0.485, 0.456, 0.406)
PIXEL_STD = (0.229, 0.224, 0.225)
ROTARY_FREQUENCIES = 10
"""For each of time, row and column. Each turns two of a head's channels, and the last four channels are not turned."""
ROTARY_BASE = 10_000
EVEN_THEN_ODD = torch.cat([torch.arange(0, HEAD_WIDTH, 2), torch.arange(1, HEAD_WIDTH, 2)])
"""Rotation mixes neighbouring channels. With queries and keys in this order, it mixes two halves, which is quicker."""


class Affine(NamedTuple):
    """The weights of a linear layer or of a layer norm."""

    weight: Tensor
    bias: Tensor


class Block(NamedTuple):
    """The weights of one transformer block."""

    attention_norm: Affine
    query_key_value: Affine
    attention_out: Affine
    mlp_norm: Affine
    mlp_in: Affine
    mlp_out: Affine


class Rotation(NamedTuple):
    """Rotary position embeddings: a row for each token, and a column for each of a head's channels."""

    cos: Tensor
    sin: Tensor


class VJepa2:
    """The classifier whose weights are in `file`. Matrix products run in `precision`, and sums and norms in fp32."""

    def __init__(self, file: Path, *, device: str = "auto", precision: str = "auto") -> None:
        self._file = file
        self.device = choose_device(device)
        self.dtype = choose_precision(precision, self.device)
        self._patches = self._linear("vjepa2.encoder.embeddings.patch_embeddings.proj")
        self._encoder = [self._encoder_block(layer) for layer in range(ENCODER_LAYERS)]
        self._encoder_norm = self._affine("vjepa2.encoder.layernorm")
        self._pooler = [self._pooler_block(layer) for layer in range(POOLER_LAYERS)]

        pooling = "pooler.cross_attention_layer"
        self._query = self._tensor("pooler.query_tokens").flatten()
        self._pooling_norm = self._affine(f"{pooling}.layer_norm1")
        # There is one query, so the keys' projection is applied to it once, and not to every token.
        query = functional.linear(self._query, *self._affine(f"{pooling}.cross_attn.q_proj")).view(HEADS, HEAD_WIDTH)
        keys = self._tensor(f"{pooling}.cross_attn.k_proj.weight").view(HEADS, HEAD_WIDTH, WIDTH)
        self._head_queries = torch.einsum("hd,hdw->hw", query, keys) * HEAD_WIDTH**-0.5
        self._values = self._affine(f"{pooling}.cross_attn.v_proj")
        self._last_norm = self._affine(f"{pooling}.layer_norm2")
        self._last_in = self._linear(f"{pooling}.mlp.fc1")
        self._last_out = self._linear(f"{pooling}.mlp.fc2")
        self._classifier = self._affine("classifier")

    @torch.inference_mode()
    def __call__(self, frames: np.ndarray, patches: Ints | None = None) -> tuple[Floats, Floats]:
        """A clip's pooled features, and its logit for each class.

        `frames` is an even number of RGB frames whose sides are multiples of 16. `patches` numbers the patches to look
        at in every frame, row by row; by default it is all of them.
        """
        x, positions = self._tokens(frames, patches)
        rotation = self._rotation(positions)
        for block in self._encoder:
            x = self._transform(x, block, rotation)
        x = _normalised(x, self._encoder_norm)
        for block in self._pooler:
            x = self._transform(x, block, None)
        features = self._pooled(x)
        return features.cpu().numpy(), functional.linear(features, *self._classifier).cpu().numpy()

    def _tokens(self, frames: np.ndarray, patches: Ints | None) -> tuple[Tensor, Tensor]:
        """The embedding of each chosen patch of each two frames, and its time, row and column."""
        count, height, width, _ = frames.shape
        steps, rows, columns = count // FRAMES_PER_TOKEN, height // PATCH_PX, width // PATCH_PX
        chosen = slice(None) if patches is None else torch.from_numpy(patches)
        pixels = torch.from_numpy(frames).view(steps, FRAMES_PER_TOKEN, rows, PATCH_PX, columns, PATCH_PX, 3)
        pixels = pixels.permute(0, 2, 4, 1, 3, 5, 6).flatten(1, 2)[:, chosen].flatten(0, 1).to(self.device) / 255
        pixels = (pixels - pixels.new_tensor(PIXEL_MEAN)) / pixels.new_tensor(PIXEL_STD)
        tokens = functional.linear(pixels.movedim(-1, 1).flatten(1).to(self.dtype), *self._patches)
        positions = torch.cartesian_prod(torch.arange(steps), torch.arange(rows), torch.arange(columns))
        return tokens.float(), positions.view(steps, -1, 3)[:, chosen].flatten(0, 1)

    def _rotation(self, positions: Tensor) -> Rotation:
        frequencies = ROTARY_BASE ** -(torch.arange(ROTARY_FREQUENCIES) / ROTARY_FREQUENCIES)
        # The weights were trained with the list of frequencies repeated, and not with each frequency repeated.
        angles = (positions[:, :, None] * frequencies).repeat(1, 1, 2).flatten(1)
        angles = functional.pad(angles, (0, HEAD_WIDTH - angles.shape[1]))[:, EVEN_THEN_ODD]
        signs = torch.tensor([-1.0, 1.0]).repeat_interleave(HEAD_WIDTH // 2)
        return Rotation(angles.cos().to(self.device, self.dtype), (signs * angles.sin()).to(self.device, self.dtype))

    def _transform(self, x: Tensor, block: Block, rotation: Rotation | None) -> Tensor:
        projected = functional.linear(_normalised(x, block.attention_norm).to(self.dtype), *block.query_key_value)
        queries_keys, (values,) = projected.view(-1, 3, HEADS, HEAD_WIDTH).permute(1, 2, 0, 3).split([2, 1])
        if rotation:
            partners = queries_keys.roll(HEAD_WIDTH // 2, dims=-1)
            queries_keys = torch.addcmul(queries_keys * rotation.cos, partners, rotation.sin)
        queries, keys = queries_keys
        # For a few hundred tokens on a processor, this is twice as quick as torch's fused attention.
        attended = (queries @ keys.mT).softmax(dim=-1) @ values
        x = x + functional.linear(attended.transpose(0, 1).flatten(1), *block.attention_out)
        return x + self._mlp(_normalised(x, block.mlp_norm), block.mlp_in, block.mlp_out)

    def _mlp(self, x: Tensor, first: Affine, second: Affine) -> Tensor:
        return functional.linear(functional.gelu(functional.linear(x.to(self.dtype), *first)), *second)

    def _pooled(self, x: Tensor) -> Tensor:
        tokens = _normalised(x, self._pooling_norm)
        attended = (self._head_queries @ tokens.T).softmax(dim=-1) @ tokens
        values = torch.einsum("hw,hdw->hd", attended, self._values.weight.view(HEADS, HEAD_WIDTH, WIDTH))
        pooled = self._query + values.flatten() + self._values.bias
        return pooled + self._mlp(_normalised(pooled, self._last_norm), self._last_in, self._last_out)

    def _encoder_block(self, layer: int) -> Block:
        name = f"vjepa2.encoder.layer.{layer}"
        return Block(
            attention_norm=self._affine(f"{name}.norm1"),
            query_key_value=self._joined(*(f"{name}.attention.{part}" for part in ("query", "key", "value"))),
            attention_out=self._linear(f"{name}.attention.proj"),
            mlp_norm=self._affine(f"{name}.norm2"),
            mlp_in=self._linear(f"{name}.mlp.fc1"),
            mlp_out=self._linear(f"{name}.mlp.fc2"),
        )

    def _pooler_block(self, layer: int) -> Block:
        name = f"pooler.self_attention_layers.{layer}"
        return Block(
            attention_norm=self._affine(f"{name}.layer_norm1"),
            query_key_value=self._joined(*(f"{name}.self_attn.{part}_proj" for part in "qkv")),
            attention_out=self._linear(f"{name}.self_attn.out_proj"),
            mlp_norm=self._affine(f"{name}.layer_norm2"),
            mlp_in=self._linear(f"{name}.mlp.fc1"),
            mlp_out=self._linear(f"{name}.mlp.fc2"),
        )

    def _joined(self, query: str, key: str, value: str) -> Affine:
        """The three projections as one layer, with the queries scaled, and the channels in the order of rotation."""
        order = (HEAD_WIDTH * torch.arange(HEADS)[:, None] + EVEN_THEN_ODD).flatten()
        parts = zip(self._affine(query), self._affine(key), self._affine(value), strict=True)
        return Affine(*(torch.cat([q[order] * HEAD_WIDTH**-0.5, k[order], v]).to(self.dtype) for q, k, v in parts))

    def _linear(self, name: str) -> Affine:
        weight, bias = self._affine(name)
        return Affine(weight.flatten(1).to(self.dtype), bias.to(self.dtype))

    def _affine(self, name: str) -> Affine:
        return Affine(self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias"))

    def _tensor(self, name: str) -> Tensor:
        """The file is mapped anew for each tensor, so that its 1.5 GB are never in memory beside their copies."""
        try:
            with safe_open(self._file, "pt") as stored:
                return stored.get_tensor(name).to(self.device, copy=True)
        except (SafetensorError, OSError) as error:
            raise KgtoolError(
                f"{self._file}: V-JEPA 2's weights cannot be loaded ({error}). Download them again."
            ) from None


def _normalised(x: Tensor, norm: Affine) -> Tensor:
    return functional.layer_norm(x, (WIDTH,), norm.weight, norm.bias, NORM_EPSILON)
