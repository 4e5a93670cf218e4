"""An open_clip model with its real weights, on the device and in the precision that suit the machine."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image
from torch.nn.functional import normalize

from grounding.objects import int8
from grounding.objects.weights import load_model, weights_folder
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "int8": torch.int8}


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise KgtoolError(f"The device {name!r} cannot be used here. Pass --device auto or --device cpu.") from None


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is many times slower than fp32."""
    if name == "int8" and not int8.is_supported(device):
        raise KgtoolError('The precision "int8" needs --device cpu, on an x86 processor with AVX2.')
    if name in PRECISIONS:
        return PRECISIONS[name]
    if device.type != "cpu":
        return torch.float16
    if torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.int8 if name == "auto" and int8.is_supported(device) else torch.float32


class ImageTextModel:
    def __init__(self, model: str, pretrained: str, *, device: str = "auto", precision: str = "auto") -> None:
        self.device = choose_device(device)
        self.dtype = choose_precision(precision, self.device)
        self._folder = weights_folder(model, pretrained)
        self.network = load_model(self._folder).to(self.device).eval().requires_grad_(False)
        config = self.network.visual.preprocess_cfg
        self.side_px = int(np.max(config["size"]))
        self._mean, self._std = (
            255 * torch.tensor(config[key], device=self.device).view(3, 1, 1) for key in ("mean", "std")
        )
        self._pool = getattr(getattr(self.network.visual, "trunk", None), "attn_pool", None)
        # Rounding SigLIP's first block now and then changes a whole embedding.
        self._int8 = int8.Int8(
            exact=(own for name, own in self.network.named_parameters() if "trunk.blocks.0." in name)
        )
        stem = next((layer for layer in self.network.visual.modules() if isinstance(layer, torch.nn.Conv2d)), None)
        self._picture_tokens = (self.side_px // stem.stride[0]) ** 2 if stem else int8.TOKENS_AT_ONCE

    @property
    def has_patches(self) -> bool:
        """Whether `patches` and `pooled` can be used: the image tower must end in attention pooling, as in SigLIP."""
        trunk = getattr(self.network.visual, "trunk", None)
        return hasattr(self._pool, "latent") and trunk.num_prefix_tokens == 0 and not len(self.network.visual.head)  # type: ignore[union-attr]

    @cached_property
    def tokenizer(self) -> Any:
        return open_clip.get_tokenizer(f"local-dir:{self._folder}")

    def autocast(self) -> AbstractContextManager:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype.itemsize == 2)

    def _run(self, tower: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor, tokens: int) -> torch.Tensor:
        """`tower` in the chosen precision. Each of `inputs` makes so many `tokens`."""
        if self.dtype != torch.int8:
            with self.autocast():
                return tower(inputs).float()
        with self._int8:
            return torch.cat([tower(part) for part in inputs.split(max(1, int8.TOKENS_AT_ONCE // tokens))])

    def pixels(self, pictures: Sequence[Image.Image]) -> torch.Tensor:
        sized = [np.asarray(picture.resize((self.side_px,) * 2, Image.Resampling.BICUBIC)) for picture in pictures]
        return (torch.from_numpy(np.stack(sized)).to(self.device).permute(0, 3, 1, 2) - self._mean) / self._std

    @torch.inference_mode()
    def images(self, pictures: Sequence[Image.Image]) -> Floats:
        return _unit(self._run(self.network.encode_image, self.pixels(pictures), self._picture_tokens))

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> Floats:
        tokens = self.tokenizer(list(texts)).to(self.device)
        if not self.is_causal:
            return _unit(self._run(self.network.encode_text, tokens, tokens.shape[1]))
        with self.autocast():  # Cut to the batch's longest prompt, in int8 a prompt would depend on the others.
            return _unit(self.encode_tokens(tokens))

    def encode_tokens(self, tokens: torch.Tensor, embedded: torch.Tensor | None = None) -> torch.Tensor:
        """CLIP's own, causal text tower. `embedded` may stand in for the tokens' word vectors."""
        model, ends = self.network, tokens.argmax(dim=1)
        # No token attends to a later one, so the padding, five sixths of a prompt, can be left out.
        length = int(ends.max()) + 1
        words = model.token_embedding(tokens) if embedded is None else embedded
        x = words[:, :length] + model.positional_embedding[:length]
        x = model.ln_final(model.transformer(x, attn_mask=model.attn_mask[:length, :length]))
        return x[torch.arange(len(x)), ends] @ model.text_projection

    @property
    def is_causal(self) -> bool:
        plain = type(self.network) is open_clip.CLIP and isinstance(self.network.text_projection, torch.Tensor)
        return plain and self.network.attn_mask is not None and self.network.text_pool_type == "argmax"

    @torch.inference_mode()
    def patches(self, pictures: Sequence[Image.Image]) -> torch.Tensor:
        """Pictures by patches by width."""
        return self._run(self.network.visual.trunk.forward_features, self.pixels(pictures), self._picture_tokens)

    @torch.inference_mode()
    def pooled(self, patches: torch.Tensor, bias: Floats) -> Floats:
        """The model's own pooling, with `bias` added to each patch's attention logit. A bias of 0 gives `images`."""
        pool: Any = self._pool
        heads, width = pool.num_heads, patches.shape[-1]
        keys, values = pool.kv.weight.view(2, heads, -1, width)
        # With a single query, the projections can be applied once, not to every patch.
        query = torch.einsum("hd,hdw->wh", pool.q(pool.latent).view(heads, -1), keys) * pool.scale
        attention = (patches @ query + patches.new_tensor(bias)[..., None]).softmax(dim=1)
        x = pool.proj(torch.einsum("bhw,hdw->bhd", attention.mT @ patches, values).flatten(1) + pool.kv.bias[width:])
        return _unit(x + pool.mlp(pool.norm(x)))

    @torch.inference_mode()
    def patch_scores(self, patches: torch.Tensor, direction: Floats) -> Floats:
        """How far each patch, were it attended to alone, would move the embedding along `direction`."""
        pool: Any = self._pool
        values = pool.kv.weight[patches.shape[-1] :]
        return (patches @ (patches.new_tensor(direction) @ pool.proj.weight @ values)).cpu().numpy()


def _unit(embeddings: torch.Tensor) -> Floats:
    return normalize(embeddings.float(), dim=-1).cpu().numpy()
