"""An open_clip model with its real weights, on the device and in the precision that suit the machine."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import open_clip
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.nn.functional import normalize

from kg.errors import KgtoolError, notices
from kg.index import Floats

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
WEIGHT_FILES = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise KgtoolError(f"The device {name!r} cannot be used here. Pass --device auto or --device cpu.") from None


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is many times slower than fp32."""
    if name != "auto":
        return PRECISIONS[name]
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Clip:
    def __init__(self, model: str, pretrained: str, *, device: str = "auto", precision: str = "auto") -> None:
        self.device = choose_device(device)
        self.dtype = choose_precision(precision, self.device)
        self._folder = _weights_folder(model, pretrained)
        self.model = _load(self._folder).to(self.device).eval().requires_grad_(False)
        config = self.model.visual.preprocess_cfg
        self.side_px = int(np.max(config["size"]))
        self._mean, self._std = (
            255 * torch.tensor(config[key], device=self.device).view(3, 1, 1) for key in ("mean", "std")
        )
        self._pool = getattr(getattr(self.model.visual, "trunk", None), "attn_pool", None)

    @property
    def has_patches(self) -> bool:
        """Whether `patches` and `pooled` can be used: the image tower must end in attention pooling, as in SigLIP."""
        trunk = getattr(self.model.visual, "trunk", None)
        return hasattr(self._pool, "latent") and trunk.num_prefix_tokens == 0 and not len(self.model.visual.head)  # type: ignore[union-attr]

    @cached_property
    def tokenizer(self) -> Any:
        return open_clip.get_tokenizer(f"local-dir:{self._folder}")

    def autocast(self) -> AbstractContextManager:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def pixels(self, pictures: Sequence[Image.Image]) -> torch.Tensor:
        sized = [np.asarray(picture.resize((self.side_px,) * 2, Image.Resampling.BICUBIC)) for picture in pictures]
        return (torch.from_numpy(np.stack(sized)).to(self.device).permute(0, 3, 1, 2) - self._mean) / self._std

    @torch.inference_mode()
    def images(self, pictures: Sequence[Image.Image]) -> Floats:
        with self.autocast():
            return _unit(self.model.encode_image(self.pixels(pictures)))

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> Floats:
        with self.autocast():
            return _unit(self.encode_tokens(self.tokenizer(list(texts)).to(self.device)))

    def encode_tokens(self, tokens: torch.Tensor, embedded: torch.Tensor | None = None) -> torch.Tensor:
        """Text embeddings. For CLIP's own text tower, `embedded` may stand in for the tokens' word vectors."""
        model = self.model
        if not self.is_causal:
            return model.encode_text(tokens)
        # No token attends to a later one, so the padding, five sixths of a prompt, can be left out.
        ends = tokens.argmax(dim=1)
        length = int(ends.max()) + 1
        x = (model.token_embedding(tokens) if embedded is None else embedded)[:, :length] + model.positional_embedding[
            :length
        ]
        x = model.ln_final(model.transformer(x, attn_mask=model.attn_mask[:length, :length]))
        return x[torch.arange(len(x)), ends] @ model.text_projection

    @property
    def is_causal(self) -> bool:
        plain = type(self.model) is open_clip.CLIP and isinstance(self.model.text_projection, torch.Tensor)
        return plain and self.model.attn_mask is not None and self.model.text_pool_type == "argmax"

    @torch.inference_mode()
    def patches(self, pictures: Sequence[Image.Image]) -> torch.Tensor:
        """Pictures by patches by width."""
        with self.autocast():
            return self.model.visual.trunk.forward_features(self.pixels(pictures)).float()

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


def _weights_folder(model: str, pretrained: str) -> Path:
    if model.startswith("local-dir:"):
        folder = Path(model.removeprefix("local-dir:"))
        if not _complete(folder):
            raise KgtoolError(f"{folder}: it needs open_clip_config.json and {WEIGHT_FILES[0]}.")
        return folder
    repository = (open_clip.get_pretrained_cfg(model, pretrained) or {}).get("hf_hub", "").rstrip("/")
    if not repository:
        tags = ", ".join(open_clip.list_pretrained_tags_by_model(model)) or "none: check the model's name"
        raise KgtoolError(f"open_clip has no weights {pretrained!r} for {model!r}. Its weights for that model: {tags}.")
    config = huggingface_hub.try_to_load_from_cache(repository, "open_clip_config.json")
    if isinstance(config, str) and _complete(folder := Path(config).parent):
        return folder
    notices.info("Downloading the weights of %s, once.", model)
    try:
        # The weights come last, so that their presence means that the tokenizer's files are there too.
        for patterns in (["*.json", "*.txt", "*.model"], *([name] for name in WEIGHT_FILES)):
            if _complete(folder := Path(huggingface_hub.snapshot_download(repository, allow_patterns=patterns))):
                return folder
        cause = "it holds no open_clip weights"
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        cause = type(error).__name__
    raise KgtoolError(
        f"The weights of {model} cannot be downloaded from huggingface.co/{repository} ({cause}). Check the network, "
        'or copy that repository here and set model = "local-dir:FOLDER" in a --config file.'
    )


def _complete(folder: Path) -> bool:
    return (folder / "open_clip_config.json").exists() and any((folder / name).exists() for name in WEIGHT_FILES)


class _SkippingRandomInit(torch.overrides.TorchFunctionMode):
    """Drawing weights that are about to be replaced takes longer than loading the real ones."""

    def __torch_function__(self, func: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if getattr(func, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_", "trunc_normal_", "erfinv_"):
            return args[0] if args else (kwargs or {})["tensor"]
        return func(*args, **kwargs or {})


@contextmanager
def _quiet() -> Iterator[None]:
    """open_clip warns that the model is random, a moment before it gets its weights."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)


def _load(folder: Path) -> Any:
    weights = folder / WEIGHT_FILES[0]
    try:
        if not weights.exists():
            return open_clip.create_model(f"local-dir:{folder}", require_pretrained=True)
        with _SkippingRandomInit(), _quiet():
            model = open_clip.create_model(f"local-dir:{folder}", load_weights=False)
        # Strict, so no parameter stays undrawn; assigned, so the file is mapped and only what is used is read.
        model.load_state_dict(load_file(weights), assign=True)
        return model.float()
    except Exception as error:  # safetensors, torch and open_clip each have their own.
        raise KgtoolError(
            f"{folder}: the weights cannot be loaded ({str(error)[:200]}). Download them again."
        ) from None
