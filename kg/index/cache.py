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
INDEXES_KEPT = 3


def edge_frame(assertions: Iterable[Assertion]) -> pl.DataFrame:
    import polars as pl

    schema = {"start": pl.String, "relation": pl.String, "end": pl.String, "weight": pl.Float64}
    return pl.DataFrame([tuple(row) for row in assertions], schema=schema, orient="row")


def fingerprint(rows: pl.DataFrame) -> str:
    hasher = hashlib.sha256()
    for part in rows.iter_slices(100_000):
        hasher.update(part.drop("embedding", strict=False).write_csv().encode())
        if "embedding" in part.columns:
            hasher.update(part["embedding"].to_numpy().tobytes())
    return hasher.hexdigest()[:20]


class LayerCache:
    """Callers hold the knowledge lock while they change anything here."""

    def __init__(self, home: Path) -> None:
        self._layers, self._indexes = home / "layers", home / "cache" / "index"

    def has(self, mark: str) -> bool:
        return self._file(mark).exists()

    def get(self, mark: str) -> pl.DataFrame:
        import polars as pl

        return pl.read_parquet(self._file(mark), glob=False)

    def put(self, mark: str, rows: pl.DataFrame) -> None:
        if not self.has(mark):
            with replacing(self._file(mark)) as draft:
                rows.write_parquet(draft, compression="lz4", statistics=False, row_group_size=50_000)

    def remembered(self, address: str) -> dict[str, str] | None:
        """The layers last stored in a graph: empty once it has been unloaded, None if it is new to this home."""
        file = self._note(address)
        return json.loads(file.read_text()) if file.exists() else None

    def remember(self, address: str, layers: Mapping[str, str]) -> None:
        """Note a graph's layers, and delete the copies that no graph has."""
        with replacing(self._note(address)) as draft:
            draft.write_text(json.dumps(dict(layers)))
        wanted = {mark for note in self._layers.glob("*.json") for mark in json.loads(note.read_text()).values()}
        for file in self._layers.glob("*.parquet"):
            if file.stem not in wanted:
                file.unlink()

    def index_folder(self, layers: Mapping[str, str]) -> Path:
        return self._indexes / digest(INDEX_FORMAT, sorted(layers.items()))

    def build_index(self, layers: Mapping[str, str], rows_of: Callable[[str], pl.DataFrame]) -> None:
        from kg.index.building import write_index

        if not (folder := self.index_folder(layers)).exists():
            with replacing(folder) as draft:
                write_index(draft, {name: rows_of(name) for name in layers})
            for old in sorted(self._indexes.iterdir(), key=lambda path: path.stat().st_mtime)[:-INDEXES_KEPT]:
                shutil.rmtree(old, ignore_errors=True)  # A run that has it open keeps reading it.

    def _file(self, mark: str) -> Path:
        return self._layers / f"{mark}.parquet"

    def _note(self, address: str) -> Path:
        return self._layers / f"{digest(address)}.json"
