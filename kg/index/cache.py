"""Local copies of knowledge layers, named by content, and the indexes built from them.

The copies let an embedded graph be rebuilt with no download, and save reading a Neo4j graph more than once.
"""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kg.edges import Assertion
from kgtool_support.files import digest, replacing

if TYPE_CHECKING:
    import polars as pl

INDEX_FORMAT = 1
INDEXES_KEPT = 3  # The newest few, so that a run can go on with the version that it began with.
FINGERPRINT_ROWS = 100_000  # Hashed at a time. Stored fingerprints depend on this number.
PARQUET_GROUP_ROWS = 50_000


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
    """The copies of layers in kgtool's home, a record of which graph holds which, and the indexes.

    Wherever a method takes `layers`, that maps each layer's name to its fingerprint. Callers hold the knowledge lock
    while they change anything here.
    """

    def __init__(self, home: Path) -> None:
        self._layers = home / "layers"
        self._indexes = home / "cache" / "index"

    def has(self, fingerprint: str) -> bool:
        """Return whether there is a copy of a layer."""
        return self._layer_file(fingerprint).exists()

    def get(self, fingerprint: str) -> pl.DataFrame:
        """Return a layer's rows. Raises `FileNotFoundError` if there is no copy of it."""
        import polars as pl

        return pl.read_parquet(self._layer_file(fingerprint), glob=False)

    def put(self, fingerprint: str, rows: pl.DataFrame) -> None:
        """Keep a copy of a layer, unless there is one already."""
        if not self.has(fingerprint):
            with replacing(self._layer_file(fingerprint)) as draft:
                rows.write_parquet(draft, compression="lz4", statistics=False, row_group_size=PARQUET_GROUP_ROWS)

    def recorded_layers(self, address: str) -> dict[str, str] | None:
        """Return the layers last stored in a graph: none once it is unloaded, and None if it is new to this home."""
        file = self._record_file(address)
        return json.loads(file.read_text()) if file.exists() else None

    def record_layers(self, address: str, layers: Mapping[str, str]) -> None:
        """Record the layers that a graph now holds, and delete the copies that no graph holds."""
        with replacing(self._record_file(address)) as draft:
            draft.write_text(json.dumps(dict(layers)))
        in_use = set()
        for record in self._layers.glob("*.json"):
            in_use.update(json.loads(record.read_text()).values())
        for file in self._layers.glob("*.parquet"):
            if file.stem not in in_use:
                file.unlink()

    def index_folder(self, layers: Mapping[str, str]) -> Path:
        """Return where the index of `layers` belongs, built or not. The folder's name is the knowledge's version."""
        return self._indexes / digest(INDEX_FORMAT, sorted(layers.items()))

    def build_index(self, layers: Mapping[str, str], rows_of: Callable[[str], pl.DataFrame]) -> None:
        """Build the index of `layers` unless it exists, and then delete all but the newest `INDEXES_KEPT`.

        `rows_of` gives a layer's rows by name. It is called only if there is something to build.
        """
        from kg.index.building import write_index

        folder = self.index_folder(layers)
        if folder.exists():
            return
        with replacing(folder) as draft:
            write_index(draft, {name: rows_of(name) for name in layers})
        oldest_first = sorted(self._indexes.iterdir(), key=lambda path: path.stat().st_mtime)
        for old in oldest_first[:-INDEXES_KEPT]:
            shutil.rmtree(old, ignore_errors=True)  # A run that has it open keeps reading it.

    def _layer_file(self, fingerprint: str) -> Path:
        return self._layers / f"{fingerprint}.parquet"

    def _record_file(self, address: str) -> Path:
        return self._layers / f"{digest(address)}.json"
