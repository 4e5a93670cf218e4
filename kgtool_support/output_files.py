"""Writing a user's files: never over an input, never over anything without `force`, and never half."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, replacing


def check_output(path: Path, *, force: bool, inputs: Iterable[StrPath | None] = ()) -> None:
    """Raise `KgtoolError` unless `path` may be written.

    A new path always may. An existing one must be a regular file that is none of `inputs`, under any name, and needs
    `force`. Inputs that are None or do not exist are ignored.
    """
    if not path.exists():
        return
    if any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise KgtoolError(f"{path} is an input, and is never overwritten. Choose another --out.")
    if not path.is_file():
        raise KgtoolError(f"{path} is not a file. Choose another --out.")
    if not force:
        raise KgtoolError(f"{path} exists already. Choose another --out, or pass --force.")


def output_file(path: StrPath, *, force: bool, inputs: Iterable[StrPath | None] = ()) -> AbstractContextManager[Path]:
    """Check `path` with `check_output`, then give a `with` block a scratch path of the same name to write to.

    The scratch file takes the place of `path` when the block ends, unless the block raises an error.
    """
    check_output(Path(path), force=force, inputs=inputs)
    return replacing(Path(path))
