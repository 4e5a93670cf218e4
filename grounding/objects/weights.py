"""Find an open_clip model's real weights, download them once, and load them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import open_clip
import torch
from safetensors.torch import load_file

from grounding.hub import has_files, model_files
from kgtool_support.errors import KgtoolError

CONFIG_FILE = "open_clip_config.json"
WEIGHT_FILES = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
MIN_TOKENS = 100
"""From a folder with no vocabulary, transformers can build a tokenizer that has only its few special tokens."""


def weights_folder(model: str, pretrained: str) -> Path:
    """The folder with a model's configuration and weights, which are downloaded unless they are there already."""
    if model.startswith("local-dir:"):
        folder = Path(model.removeprefix("local-dir:"))
        if not has_files(folder, CONFIG_FILE, WEIGHT_FILES):
            raise KgtoolError(f"{folder}: it needs {CONFIG_FILE} and {WEIGHT_FILES[0]}.")
        return folder
    repository = (open_clip.get_pretrained_cfg(model, pretrained) or {}).get("hf_hub", "").rstrip("/")
    if not repository:
        tags = ", ".join(open_clip.list_pretrained_tags_by_model(model)) or "none: check the model's name"
        raise KgtoolError(f"open_clip has no weights {pretrained!r} for {model!r}. Its weights for that model: {tags}.")
    remedy = 'copy that repository here and set model = "local-dir:FOLDER" in a --config file'
    return model_files(model, repository, CONFIG_FILE, WEIGHT_FILES, remedy=remedy)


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


def load_model(folder: Path) -> Any:
    """The open_clip model in a folder, in fp32. Weights that are damaged or incomplete raise `KgtoolError`."""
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


def load_tokenizer(folder: Path) -> Any:
    """The tokenizer of the model in a folder. If its files are missing or damaged, that raises `KgtoolError`."""
    fault = KgtoolError(
        f"{folder}: the tokenizer's files are missing or damaged. Copy tokenizer.json, tokenizer_config.json and "
        "special_tokens_map.json there from the model's repository."
    )
    try:
        tokenizer = open_clip.get_tokenizer(f"local-dir:{folder}")
    except Exception as error:  # transformers and tokenizers raise many kinds, the plain one too.
        raise fault from error
    if isinstance(tokenizer, open_clip.tokenizer.HFTokenizer) and len(tokenizer.tokenizer) < MIN_TOKENS:
        raise fault
    return tokenizer
