"""Save and load a bundle: a folder that holds a trained model, with a format version and no pickle.

A bundle of the kind `adapter` is two files. `adapter.json` holds the facts, and names `adapter-<digest>.safetensors`,
which holds the arrays.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, file_digest, replacing

DIGEST_CHARS = 12
ARRAYS_MODE = 0o644  # safetensors makes files that only their owner can read, and bundles are shared.


def check_vacant(folder: Path, kind: str, *, force: bool) -> None:
    """Raise `KgtoolError` if `folder` is a file, or if it holds a bundle of this kind and `force` is not set."""
    has_bundle = (folder / f"{kind}.json").exists()
    if folder.is_file() or (has_bundle and not force):
        raise KgtoolError(f"{folder} exists already. Choose another --out, or pass --force to replace the {kind}.")


def save_bundle(folder: Path, kind: str, version: int, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Write a bundle in place of any of the same kind. `facts` must fit JSON, and have no key `format` or `arrays`.

    The JSON is written last, so a process that is killed leaves either the old bundle or the new one.
    """
    arrays_file = _save_arrays(folder, kind, arrays)
    document = {"format": version, "arrays": arrays_file.name, **facts}
    with replacing(folder / f"{kind}.json") as draft:
        draft.write_text(json.dumps(document, indent=1), "utf-8")
    for file in list(folder.glob(f"{kind}-{'?' * DIGEST_CHARS}.safetensors")):
        if file != arrays_file:
            file.unlink()


def load_bundle(folder: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return a bundle's facts and its arrays.

    Raises `KgtoolError` if the bundle is missing or damaged, or if its format is later than `version`.
    """
    try:
        facts = json.loads((folder / f"{kind}.json").read_text("utf-8"))
        if facts.pop("format") > version:
            raise KgtoolError(f"{folder}: a later kgtool wrote this {kind}. Upgrade kgtool.")
        arrays_name = Path(facts.pop("arrays")).name  # The name alone, so that no file outside the folder is read.
        return facts, load_file(folder / arrays_name)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise KgtoolError(f"{folder}: this is not a kgtool {kind}, or it is damaged ({error}).") from None


def bundle_digest(folder: Path, kind: str) -> str:
    """Return a digest of a bundle's content. It covers the arrays too, since the JSON holds their digest."""
    return digest(file_digest(folder / f"{kind}.json"))


def _save_arrays(folder: Path, kind: str, arrays: dict[str, np.ndarray]) -> Path:
    """Write the arrays to a file that is named for its content, and return its path."""
    partial = folder / f"{kind}.partial"
    with replacing(partial) as draft:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, draft)
        draft.chmod(ARRAYS_MODE)
    return partial.replace(folder / f"{kind}-{file_digest(partial)[:DIGEST_CHARS]}.safetensors")
