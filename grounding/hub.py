"""Downloading a model's files from Hugging Face, once."""

from collections.abc import Sequence
from pathlib import Path

from kgtool_support.errors import KgtoolError, notices

SMALL_FILES = ["*.json", "*.txt", "*.model"]
"""Configurations and tokenizers."""


def model_files(model: str, repository: str, config: str, weights: Sequence[str], *, remedy: str) -> Path:
    """The folder that holds a repository's `config` file and the first of the `weights` files that it has.

    The network is used only if they are not here yet. If that fails, the error offers `remedy` as another way.
    """
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(repository, config)
    if isinstance(cached, str) and has_files(Path(cached).parent, config, weights):
        return Path(cached).parent
    notices.info("Downloading the weights of %s, once.", model)
    try:
        # The weights come last, so that their presence means that the small files are there too.
        for patterns in (SMALL_FILES, *([name] for name in weights)):
            folder = Path(huggingface_hub.snapshot_download(repository, allow_patterns=patterns))
            if has_files(folder, config, weights):
                return folder
        cause = "it holds no weights that kgtool can read"
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        cause = type(error).__name__
    raise KgtoolError(
        f"The weights of {model} cannot be downloaded from huggingface.co/{repository} ({cause}). Check the network, "
        f"or {remedy}."
    )


def has_files(folder: Path, config: str, weights: Sequence[str]) -> bool:
    """Whether a folder holds `config` and any of `weights`."""
    return (folder / config).exists() and any((folder / name).exists() for name in weights)
