"""An open_clip model, such as CLIP or SigLIP, which embeds pictures and texts in one space."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image
from torch.nn.functional import linear, normalize

from grounding.devices import choose_device, choose_precision
from grounding.objects.weights import load_model, load_tokenizer, weights_folder
from kgtool_support.arrays import Floats


class ImageTextModel:
    """The open_clip `model` with its `pretrained` weights, which are downloaded if need be.

    Embeddings have length 1, and do not depend on the rest of their batch.
    """

    def __init__(self, model: str, pretrained: str, *, device: str = "auto", precision: str = "auto") -> None:
        self.device = choose_device(device)
        self.dtype = choose_precision(precision, self.device)
        self._folder = weights_folder(model, pretrained)
        self.network = load_model(self._folder).to(self.device).eval().requires_grad_(False)
        preprocessing = self.network.visual.preprocess_cfg
        self.side_px = int(np.max(preprocessing["size"]))
        self._mean = 255 * torch.tensor(preprocessing["mean"], device=self.device).view(3, 1, 1)
        self._std = 255 * torch.tensor(preprocessing["std"], device=self.device).view(3, 1, 1)
        self._trunk: Any = getattr(self.network.visual, "trunk", None)
        self._pool: Any = getattr(self._trunk, "attn_pool", None)

    @property
    def has_patches(self) -> bool:
        """Whether `patches` and `pooled` can be used: the image tower must end in attention pooling, as in SigLIP."""
        if not hasattr(self._pool, "latent"):
            return False
        return self._trunk.num_prefix_tokens == 0 and len(self.network.visual.head) == 0

    @property
    def has_patch_embeddings(self) -> bool:
        """Whether `patch_embeddings` can be used."""
        return isinstance(self.network.visual, open_clip.transformer.VisionTransformer)

    @property
    def is_causal(self) -> bool:
        """Whether the text tower is CLIP's own, in which no token attends to a later one."""
        network = self.network
        is_plain_clip = type(network) is open_clip.CLIP and isinstance(network.text_projection, torch.Tensor)
        return is_plain_clip and network.attn_mask is not None and network.text_pool_type == "argmax"

    @cached_property
    def tokenizer(self) -> Any:
        """The model's own tokenizer, which takes a list of texts to a padded tensor."""
        return load_tokenizer(self._folder)

    def autocast(self) -> AbstractContextManager:
        """A scope in which the network runs in the chosen precision."""
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def pixels(self, pictures: Sequence[Image.Image]) -> torch.Tensor:
        """RGB pictures as the network's input. Each is squeezed to a square, so none of it is cut off."""
        size = (self.side_px, self.side_px)
        resized = np.stack([np.asarray(picture.resize(size, Image.Resampling.BICUBIC)) for picture in pictures])
        return (torch.from_numpy(resized).to(self.device).permute(0, 3, 1, 2) - self._mean) / self._std

    @torch.inference_mode()
    def images(self, pictures: Sequence[Image.Image]) -> Floats:
        """The embedding of each picture."""
        with self.autocast():
            return _unit(self.network.encode_image(self.pixels(pictures)))

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> Floats:
        """The embedding of each text. A text that is too long for the model is cut short."""
        tokens = self.tokenizer(list(texts)).to(self.device)
        with self.autocast():
            return _unit(self.encode_tokens(tokens) if self.is_causal else self.network.encode_text(tokens))

    def encode_tokens(self, tokens: torch.Tensor, embedded: torch.Tensor | None = None) -> torch.Tensor:
        """Run a causal text tower. `embedded` may stand in for the tokens' word vectors."""
        network = self.network
        ends = tokens.argmax(dim=1)
        # No token attends to a later one, so the padding, five sixths of a prompt, can be left out.
        length = int(ends.max()) + 1
        words = network.token_embedding(tokens) if embedded is None else embedded
        x = words[:, :length] + network.positional_embedding[:length]
        x = network.ln_final(network.transformer(x, attn_mask=network.attn_mask[:length, :length]))
        return x[torch.arange(len(x)), ends] @ network.text_projection

    @torch.inference_mode()
    def patches(self, pictures: Sequence[Image.Image]) -> torch.Tensor:
        """The image tower's output before pooling, as pictures by patches by channels."""
        with self.autocast():
            return self._trunk.forward_features(self.pixels(pictures)).float()

    @torch.inference_mode()
    def pooled(self, patches: torch.Tensor, bias: Floats) -> Floats:
        """The model's own pooling, with `bias` added to each patch's attention logit. A bias of 0 gives `images`."""
        pool = self._pool
        heads, width = pool.num_heads, patches.shape[-1]
        key_weights, value_weights = pool.kv.weight.view(2, heads, -1, width)
        # With a single query, the projections can be applied once, and not to every patch.
        query = torch.einsum("hd,hdw->wh", pool.q(pool.latent).view(heads, -1), key_weights) * pool.scale
        attention = (patches @ query + patches.new_tensor(bias)[..., None]).softmax(dim=1)
        values = torch.einsum("bhw,hdw->bhd", attention.mT @ patches, value_weights).flatten(1)
        x = pool.proj(values + pool.kv.bias[width:])
        return _unit(x + pool.mlp(pool.norm(x)))

    @torch.inference_mode()
    def patch_scores(self, patches: torch.Tensor, direction: Floats) -> Floats:
        """How far each patch, were it attended to alone, would move the embedding along `direction`."""
        value_weights = self._pool.kv.weight[patches.shape[-1] :]
        return (patches @ (patches.new_tensor(direction) @ self._pool.proj.weight @ value_weights)).cpu().numpy()

    @torch.inference_mode()
    def patch_embeddings(self, pictures: Sequence[Image.Image]) -> Floats:
        """For CLIP's own vision transformer, an embedding of each patch, as pictures by patches by channels.

        It is what the last block would give if it attended to that patch alone (MaskCLIP, by Zhou, Loy and Dai).
        """
        visual = self.network.visual
        blocks = visual.transformer.resblocks
        last = blocks[-1]
        with self.autocast():
            taken = visual.forward_intermediates(
                self.pixels(pictures), [len(blocks) - 2], stop_early=True, intermediates_only=True, output_fmt="NLC"
            )
            (patches,) = taken["image_intermediates"]
            width = patches.shape[-1]
            values = linear(last.ln_1(patches), last.attn.in_proj_weight[-width:], last.attn.in_proj_bias[-width:])
            return _unit(visual.ln_post(last.attn.out_proj(values)) @ visual.proj)


def _unit(embeddings: torch.Tensor) -> Floats:
    return normalize(embeddings.float(), dim=-1).cpu().numpy()
