"""What kgtool asks of a graph database. The logic is here once; each store supplies a few primitives."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from kg.stores.schema import DIMENSIONS, RUN_LINKS, RUN_NODES

if TYPE_CHECKING:
    import polars as pl

Properties = dict[str, Any]
VECTORS = "numberbatch"
BULK_LAYERS = frozenset({"conceptnet", VECTORS})


@dataclass(frozen=True)
class State:
    """What a graph holds of kgtool's. Knowledge comes in layers: the three edge sources, and the vectors."""

    id: str
    """New whenever the graph starts from nothing, so that the ledger knows to publish its runs again."""
    layers: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each layer's content."""
    own_files: list[str] = field(default_factory=list)
    """Digests of the users' knowledge files that the `user` layer has taken in."""
    loading: list[str] = field(default_factory=list)
    """Layers whose load has begun and not finished."""


@dataclass(frozen=True)
class RunGraph:
    """Some of a run's segments, as nodes by label, and links by type. A link has `start` and `end` keys."""

    nodes: Mapping[str, list[Properties]]
    links: Mapping[str, list[Properties]]


class Store(ABC):
    """Everything that kgtool writes carries `kgtool: true`, and nothing without it is changed or read as knowledge."""

    address: str
    """Names the graph in messages. Never holds a password."""
    segments_at_once: int
    """How much of a run to publish in one transaction."""

    @abstractmethod
    def query(
        self, text: str, parameters: Properties, *, write: bool, timeout_s: float
    ) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a user's query."""

    @abstractmethod
    def replace(self, layers: Mapping[str, pl.DataFrame | None], state: State) -> None:
        """Put each layer in place of its older self (None removes it), and record `state` last."""

    @abstractmethod
    def clear(self) -> None:
        """Remove kgtool's nodes."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _read(self, text: str, parameters: Properties) -> Iterator[list[Any]]: ...

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[None]:
        """The scope of `_write`, `_add_nodes` and `_add_links`."""

    @abstractmethod
    def _write(self, text: str, parameters: Properties) -> list[list[Any]]: ...

    @abstractmethod
    def _add_nodes(self, label: str, rows: pl.DataFrame) -> None: ...

    @abstractmethod
    def _add_links(self, kind: str, rows: pl.DataFrame) -> None: ...

    @abstractmethod
    def _add_concepts(self, names: pl.Series) -> None:
        """Create those of `names` that are missing."""

    def _ours(self, label: str) -> str:
        """The label that finds our nodes of a kind."""
        return label

    def state(self) -> State | None:
        rows = list(self._read("MATCH (s:KgtoolState) RETURN s.json", {}))
        return State(**json.loads(rows[0][0])) if rows else None

    def read_layer(self, layer: str) -> pl.DataFrame:
        import numpy as np
        import polars as pl

        concept = self._ours("Concept")
        if layer == VECTORS:
            text = f"MATCH (c:{concept}) WHERE c.kgtool AND c.embedding IS NOT NULL RETURN c.name, c.embedding"
            vectors = {name: np.array(values, np.float32) for name, values in self._read(text, {})}
            matrix = np.array(list(vectors.values())).reshape(-1, DIMENSIONS)
            return pl.DataFrame({"name": list(vectors), "embedding": matrix})
        text = (
            f"MATCH (a:{concept})-[r]->(b:{concept}) WHERE r.kgtool AND r.source = $source "
            "RETURN a.name, coalesce(r.relation, type(r)), b.name, r.weight"
        )
        schema = {"start": pl.String, "relation": pl.String, "end": pl.String, "weight": pl.Float64}
        return pl.DataFrame(map(tuple, self._read(text, {"source": layer})), schema=schema, orient="row")

    def publish(self, run: RunGraph) -> None:
        """Add part of a run, whole or not at all. What is there already is left alone, with any links made to it."""
        import polars as pl

        def is_there(label: str) -> bool:
            text = f"MATCH (n:{self._ours(label)} {{id: $id}}) RETURN 1"
            return any(self._write(text, {"id": node["id"]}) for node in run.nodes[label][:1])

        with self._transaction():
            if is_there("Segment"):
                return
            nodes = {**run.nodes, "Run": []} if is_there("Run") else run.nodes
            self._add_concepts(pl.Series([link["end"] for link in run.links["DENOTES"]], dtype=pl.String).unique())
            for label in filter(nodes.get, RUN_NODES):
                self._add_nodes(label, pl.DataFrame(nodes[label], schema=_dtypes(RUN_NODES[label])))
            for kind in filter(run.links.get, RUN_LINKS):
                columns = {"start": "STRING", "end": "STRING", **RUN_LINKS[kind][2]}
                self._add_links(kind, pl.DataFrame(run.links[kind], schema=_dtypes(columns)))

    def withdraw(self, run_id: str) -> None:
        with self._transaction():
            for label in RUN_NODES:
                match = f"(n:{self._ours(label)} {{{'id' if label == 'Run' else 'run'}: $id}})"
                self._write(f"MATCH {match} WHERE n.kgtool DETACH DELETE n", {"id": run_id})

    def _add_edges(self, layers: Mapping[str, pl.DataFrame]) -> None:
        import polars as pl

        from kgtool_support.progress import progress

        if not layers:
            return
        columns = ("start", "end", "weight", pl.col("relation").cast(pl.Categorical))
        edges = pl.concat([rows.select(*columns, source=pl.lit(source)) for source, rows in layers.items()])
        self._add_concepts(pl.concat([edges["start"], edges["end"]]).unique().sort())
        with progress(desc="Storing edges", total=len(edges), unit_scale=True) as bar:
            for (relation, is_ban), rows in edges.group_by("relation", pl.col("weight") == 0):
                if is_ban:
                    self._add_links("BANS", rows.with_columns(pl.col("relation").cast(pl.String)))
                else:
                    self._add_links(str(relation), rows.drop("relation"))
                bar.update(len(rows))

    def _save(self, state: State) -> None:
        text = "MERGE (s:KgtoolState {name: 'kgtool'}) SET s.json = $json, s.kgtool = true"
        self._write(text, {"json": " " + json.dumps(asdict(state))})  # The space keeps a driver from parsing it.


def _dtypes(properties: Mapping[str, str]) -> dict[str, type]:
    types = {"STRING": str, "DOUBLE": float, "INT64": int, "BOOL": bool}
    return {name: types[kind] for name, kind in properties.items()}
