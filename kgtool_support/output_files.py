"""Writing a user's files: never over an input, never over anything without `force`, and never half."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, replacing


def check_output(path: Path, *, force: bool, inputs: Iterable[StrPath | None] = ()) -> None:
    if not path.exists():
        return
    if any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise KgtoolError(f"{path} is an input, and is never overwritten. Choose another --out.")
    if not path.is_file():
        raise KgtoolError(f"{path} is not a file. Choose another --out.")
    if not force:
        raise KgtoolError(f"{path} exists already. Choose another --out, or pass --force.")


def output_file(path: StrPath, *, force: bool, inputs: Iterable[StrPath | None] = ()) -> AbstractContextManager[Path]:
    """A scratch path of the same name, which takes the place of `path` once it is written."""
    check_output(Path(path), force=force, inputs=inputs)
    return replacing(Path(path))
