"""Writing a user's files: never over an input or a store, never over anything without `force`, and never half."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from fnmatch import fnmatch
from pathlib import Path

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, home_folder, replacing

OWN_IN_HOME = (
    "ledger.sqlite*",
    "knowledge.json",
    "home.id",
    "*.lock",
    "locks",
    "graph",
    "layers",
    "downloads",
    "cache",
)
BUNDLE_FILES = ("adapter.json", "adapter-*.safetensors", "event-model.json", "event-model-*.safetensors")
SQLITE_HEADER = b"SQLite format 3\0"


def check_output(path: Path, *, force: bool, inputs: Iterable[StrPath | None] = ()) -> None:
    """Raise `KgtoolError` unless `path` may be written.

    A file of kgtool's own never may. Otherwise a new path may, and an existing one must be a regular file that is
    none of `inputs`, under any name, and needs `force`. Inputs that are None or do not exist are ignored.
    """
    if _is_kgtools_own(path):
        raise KgtoolError(f"{path} is where kgtool stores your work, and is never overwritten. Choose another --out.")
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


def _is_kgtools_own(path: Path) -> bool:
    """Whether a path belongs to the stores in the home folder, or is a trained model's file or a ledger anywhere."""
    path, home = path.resolve(), home_folder()
    if home in path.parents and _matches(path.relative_to(home).parts[0], OWN_IN_HOME):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _matches(path.name, BUNDLE_FILES) or file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name.lower(), pattern) for pattern in patterns)
