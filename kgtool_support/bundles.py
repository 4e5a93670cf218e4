"""A folder of learned numbers: JSON and safetensors, with a format version and no pickle."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, file_digest, replacing


def check_vacant(folder: Path, kind: str, *, force: bool) -> None:
    if folder.is_file() or ((folder / f"{kind}.json").exists() and not force):
        raise KgtoolError(f"{folder} exists already. Choose another --out, or pass --force to replace the {kind}.")


def save_bundle(folder: Path, kind: str, version: int, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """The JSON is written last and names its arrays' file, so a kill leaves the old bundle or the new one."""
    with replacing(folder / f"{kind}.partial") as draft:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, draft)
        draft.chmod(0o644)
    partial = folder / f"{kind}.partial"
    weights = partial.replace(folder / f"{kind}-{file_digest(partial)[:12]}.safetensors")
    with replacing(folder / f"{kind}.json") as draft:
        draft.write_text(json.dumps({"format": version, "arrays": weights.name, **facts}, indent=1), "utf-8")
    for old in set(folder.glob(f"{kind}-{'?' * 12}.safetensors")) - {weights}:
        old.unlink()


def load_bundle(folder: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        facts = json.loads((folder / f"{kind}.json").read_text("utf-8"))
        if facts.pop("format") > version:
            raise KgtoolError(f"{folder}: a later kgtool wrote this {kind}. Upgrade kgtool.")
        return facts, load_file(folder / Path(facts.pop("arrays")).name)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise KgtoolError(f"{folder}: this is not a kgtool {kind}, or it is damaged ({error}).") from None


def bundle_digest(folder: Path, kind: str) -> str:
    return digest(file_digest(folder / f"{kind}.json"))
