"""Local copies of knowledge layers, named by content, and the indexes built from them.

The copies let an embedded graph be rebuilt with no download, and save reading a Neo4j graph more than once. Every file
here is sealed, and one that is damaged counts as missing.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kg.edges import Assertion
from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, is_writable, sweep_drafts, temporary_folder
from kgtool_support.seals import discard, is_intact, sealing

if TYPE_CHECKING:
    import polars as pl

INDEX_FORMAT = 1
INDEXES_KEPT = 3  # The newest few, so that a run can go on with the version that it began with.
FINGERPRINT_ROWS = 100_000  # Hashed at a time. Stored fingerprints depend on this number.
PARQUET_GROUP_ROWS = 50_000
LAYERS = Path("layers")
INDEXES = Path("cache", "index")
ANY_DIGEST = "[0-9a-f]" * 20
"""A glob for the names that kgtool gives here, so that a user's own files are never deleted."""


def edge_frame(assertions: Iterable[Assertion]) -> pl.DataFrame:
    """Return assertions as the rows of a layer: `start`, `relation`, `end` and `weight`. There may be none."""
    import polars as pl

    schema = {"start": pl.String, "relation": pl.String, "end": pl.String, "weight": pl.Float64}
    return pl.DataFrame([tuple(row) for row in assertions], schema=schema, orient="row")


def layer_fingerprint(rows: pl.DataFrame) -> str:
    """Return a digest of a layer's edges or vectors. The order of the rows counts."""
    hasher = hashlib.sha256()
    for part in rows.iter_slices(FINGERPRINT_ROWS):
        hasher.update(part.drop("embedding", strict=False).write_csv().encode())
        if "embedding" in part.columns:
            hasher.update(part["embedding"].to_numpy().tobytes())
    return hasher.hexdigest()[:20]


class LayerCache:
    """The copies of layers in kgtool's home, notes of what each graph holds, and the indexes.

    What a read-only home lacks is made in a temporary folder. Wherever a method takes `layers`, that maps each layer's
    name to its fingerprint. Callers hold the knowledge lock while they change anything here.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._writable_root = home if is_writable(home) else temporary_folder() / digest(home)

    def has(self, fingerprint: str) -> bool:
        """Return whether there is a whole copy of a layer."""
        return self._find(_layer_file(fingerprint)) is not None

    def get(self, fingerprint: str) -> pl.DataFrame | None:
        """Return a layer's rows, or None if there is no whole copy of it."""
        import polars as pl

        file = self._find(_layer_file(fingerprint))
        return pl.read_parquet(file, glob=False) if file else None

    def put(self, fingerprint: str, rows: pl.DataFrame) -> None:
        """Keep a copy of a layer, unless there is one already."""
        import polars as pl

        if self.has(fingerprint):
            return
        with _storing(self._writable_root / _layer_file(fingerprint)) as draft:
            try:
                rows.write_parquet(draft, compression="lz4", statistics=False, row_group_size=PARQUET_GROUP_ROWS)
            except pl.exceptions.PolarsError as error:  # This is how Polars reports a full disk.
                raise OSError(error) from None

    def recorded_layers(self, address: str) -> dict[str, str] | None:
        """Return the layers last stored in a graph: none once it is unloaded, and None if there is no note of it."""
        file = self._find(_layers_note(address))
        return json.loads(file.read_bytes()) if file else None

    def record_layers(self, address: str, layers: Mapping[str, str]) -> None:
        """Note the layers that a graph now holds and, if that is news, delete the copies that no graph holds."""
        if self.recorded_layers(address) == layers:
            return
        self._write(_layers_note(address), json.dumps(dict(layers)).encode())
        folder = self._writable_root / LAYERS
        notes = [json.loads(note.read_bytes()) for note in folder.glob(f"{ANY_DIGEST}.json") if is_intact(note)]
        in_use = {fingerprint for note in notes for fingerprint in note.values()}
        for file in list(folder.glob(f"{ANY_DIGEST}.parquet")):
            if file.stem not in in_use:
                discard(file)

    def recorded_user_file(self, address: str) -> bytes | None:
        """Return the content of the user's file as a shared graph last took it in, or None if there is no note."""
        file = self._find(_user_file_note(address))
        return file.read_bytes() if file else None

    def record_user_file(self, address: str, content: bytes) -> None:
        """Note the content of the user's file that a shared graph has now taken in."""
        if self.recorded_user_file(address) != content:
            self._write(_user_file_note(address), content)

    def index(self, layers: Mapping[str, str], rows_of: Callable[[str], pl.DataFrame]) -> Path:
        """Return the folder of the index of `layers`, whose name is the knowledge's version.

        Unless there is a whole one, it is built from `rows_of`, which gives a layer's rows by name, and all but the
        newest `INDEXES_KEPT` are deleted.
        """
        name = INDEXES / digest(INDEX_FORMAT, sorted(layers.items()))
        if found := self._find(name):
            return found
        from kg.index.building import write_index

        folder = self._writable_root / name
        with _storing(folder) as draft:
            write_index(draft, {layer: rows_of(layer) for layer in layers})
        others = [other for other in folder.parent.glob(ANY_DIGEST) if other != folder]
        newest_first = sorted(others, key=lambda path: path.stat().st_mtime, reverse=True)
        for old in newest_first[INDEXES_KEPT - 1 :]:
            discard(old)
        return folder

    def sweep(self) -> None:
        """Delete what killed processes were writing here."""
        sweep_drafts(self._writable_root)
        for folder in (LAYERS, INDEXES):
            sweep_drafts(self._writable_root / folder, exclusive=True)

    def _find(self, name: Path) -> Path | None:
        """Return where a file or folder is whole, given its path within the home, or None."""
        roots = dict.fromkeys([self._writable_root, self._home])
        return next((root / name for root in roots if is_intact(root / name)), None)

    def _write(self, name: Path, content: bytes) -> None:
        with _storing(self._writable_root / name) as draft:
            draft.write_bytes(content)


@contextmanager
def _storing(target: Path) -> Iterator[Path]:
    """As `sealing`, but a failure to write is raised as a `KgtoolError` that names the file."""
    try:
        with sealing(target) as draft:
            yield draft
    except OSError as error:
        cause = error.strerror or error
        raise KgtoolError(f"{target} cannot be written ({cause}). If the disk is full, free some space.") from None


def _layer_file(fingerprint: str) -> Path:
    return LAYERS / f"{fingerprint}.parquet"


def _layers_note(address: str) -> Path:
    return LAYERS / f"{digest(address)}.json"


def _user_file_note(address: str) -> Path:
    return LAYERS / f"{digest(address)}.knowledge.json"
