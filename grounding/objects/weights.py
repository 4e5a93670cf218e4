"""Find an open_clip model's real weights, download them once, and load them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import open_clip
import torch
from safetensors.torch import load_file

from kgtool_support.errors import KgtoolError, notices

WEIGHT_FILES = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")


def weights_folder(model: str, pretrained: str) -> Path:
    """The folder with a model's configuration and weights, which are downloaded unless they are there already."""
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
    if isinstance(config, str) and _complete(Path(config).parent):
        return Path(config).parent
    return _download(model, repository)


def _download(model: str, repository: str) -> Path:
    notices.info("Downloading the weights of %s, once.", model)
    try:
        # The weights come last, so that their presence means that the tokenizer's files are there too.
        for patterns in (["*.json", "*.txt", "*.model"], *([name] for name in WEIGHT_FILES)):
            folder = Path(huggingface_hub.snapshot_download(repository, allow_patterns=patterns))
            if _complete(folder):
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
