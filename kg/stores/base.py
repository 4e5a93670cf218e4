"""What kgtool asks of a graph database. The logic is here once; each store supplies a few primitives."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from kg.stores.schema import DIMENSIONS, RUN_LINKS, RUN_NODES

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")
Properties = dict[str, Any]
PYTHON_TYPES = {"STRING": str, "DOUBLE": float, "INT64": int, "BOOL": bool}

VECTORS = "numberbatch"
"""The name of the layer of word vectors. The other layers hold edges, and are named in `kg.relations.SOURCES`."""

BULK_LAYERS = frozenset({"conceptnet", VECTORS})
"""The layers that are loaded from large files."""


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
    """Some of a run's segments, as nodes by label and links by type.

    Besides its properties, a link has `start` and `end`, which hold the keys of the nodes that it joins.
    """

    nodes: Mapping[str, list[Properties]]
    links: Mapping[str, list[Properties]]


class Store(ABC):
    """A graph database that holds kgtool's knowledge and runs, perhaps beside other people's data.

    Everything that kgtool writes carries `kgtool: true`, and nothing without it is changed or read as knowledge.
    """

    address: str
    """Names the graph in messages. Never holds a password."""
    segments_at_once: int
    """How many segments of a run to publish in one transaction."""

    @abstractmethod
    def query(
        self, text: str, parameters: Properties, *, write: bool, timeout_s: float
    ) -> tuple[list[str], list[list[Any]]]:
        """Run a user's query, and return its column names and rows. Nodes, links and paths come as dictionaries.

        Raises `TimeoutError` after `timeout_s`, and `KgtoolError` if the query fails. Without `write`, it also does if
        the query would change anything or reach a file.
        """

    @abstractmethod
    def replace(self, layers: Mapping[str, pl.DataFrame | None], state: State) -> None:
        """Store each of `layers` in place of the layer of that name, and record `state` last. None removes a layer."""

    @abstractmethod
    def clear(self) -> None:
        """Remove kgtool's nodes, with every link to them."""

    @abstractmethod
    def close(self) -> None:
        """Release any connection to the database."""

    @abstractmethod
    def _read(self, text: str, parameters: Properties, collect: Callable[[Iterator[list[Any]]], T]) -> T:
        """Return what `collect` makes of a query's rows, read on a connection of its own. It may be called again."""

    @abstractmethod
    def _transact(self, work: Callable[[], None]) -> None:
        """Call `work` in a transaction for `_write` and the `_add` methods, which commits unless `work` raises.

        If the server fails for a moment, the transaction is rolled back and `work` is called again.
        """

    @abstractmethod
    def _write(self, text: str, parameters: Properties) -> list[list[Any]]:
        """Run a statement on the connection that is open for writing, and return its rows."""

    @abstractmethod
    def _add_nodes(self, label: str, rows: pl.DataFrame) -> None:
        """Create a node for each row. None of them may exist yet."""

    @abstractmethod
    def _add_links(self, kind: str, rows: pl.DataFrame) -> None:
        """Create a link for each row, between the existing nodes whose keys are its `start` and `end`."""

    @abstractmethod
    def _add_concepts(self, names: pl.Series) -> None:
        """Create a concept for each of `names` that has none. The names must be distinct."""

    def _kgtool_label(self, label: str) -> str:
        """Return the label under which to look for kgtool's nodes of a kind."""
        return label

    def state(self) -> State | None:
        """Return what the graph holds of kgtool's, or None if it was never loaded or has been cleared."""
        rows = self._read("MATCH (s:KgtoolState) RETURN s.json", {}, list)
        return State(**json.loads(rows[0][0])) if rows else None

    def read_layer(self, layer: str) -> pl.DataFrame:
        """Return a layer's rows, in no particular order. A layer that is not stored has none.

        Vectors have the columns `name` and `embedding`. Edges have `start`, `relation`, `end` and `weight`.
        """
        return self._read_vectors() if layer == VECTORS else self._read_edges(layer)

    def publish(self, run: RunGraph) -> None:
        """Add part of a run, whole or not at all. What is there already is left alone, with any links made to it."""
        self._transact(lambda: self._add_run(run))

    def withdraw(self, run_id: str) -> None:
        """Remove a run's nodes, with every link to them. A run that is not in the graph is no error."""
        self._transact(lambda: self._delete_run(run_id))

    def _add_run(self, run: RunGraph) -> None:
        import polars as pl

        if self._is_published(run, "Segment"):
            return
        nodes = dict(run.nodes)
        if self._is_published(run, "Run"):
            nodes["Run"] = []
        concepts = [link["end"] for link in run.links["DENOTES"]]
        self._add_concepts(pl.Series(concepts, dtype=pl.String).unique())
        for label, properties in RUN_NODES.items():
            if nodes.get(label):
                self._add_nodes(label, _typed_frame(nodes[label], properties))
        for kind, link_type in RUN_LINKS.items():
            if run.links.get(kind):
                columns = {"start": "STRING", "end": "STRING", **link_type.properties}
                self._add_links(kind, _typed_frame(run.links[kind], columns))

    def _delete_run(self, run_id: str) -> None:
        for label in RUN_NODES:
            run_property = "id" if label == "Run" else "run"
            text = f"MATCH (n:{self._kgtool_label(label)} {{{run_property}: $id}}) WHERE n.kgtool DETACH DELETE n"
            self._write(text, {"id": run_id})

    def _read_vectors(self) -> pl.DataFrame:
        import numpy as np
        import polars as pl

        concept = self._kgtool_label("Concept")
        text = f"MATCH (c:{concept}) WHERE c.kgtool AND c.embedding IS NOT NULL RETURN c.name, c.embedding"
        vectors = self._read(text, {}, lambda rows: {name: np.array(values, np.float32) for name, values in rows})
        matrix = np.array(list(vectors.values())).reshape(-1, DIMENSIONS)
        return pl.DataFrame({"name": list(vectors), "embedding": matrix})

    def _read_edges(self, source: str) -> pl.DataFrame:
        import polars as pl

        concept = self._kgtool_label("Concept")
        text = (
            f"MATCH (a:{concept})-[r]->(b:{concept}) WHERE r.kgtool AND r.source = $source "
            "RETURN a.name, coalesce(r.relation, type(r)), b.name, r.weight"  # A ban has its relation as a property.
        )
        schema = {"start": pl.String, "relation": pl.String, "end": pl.String, "weight": pl.Float64}
        return self._read(text, {"source": source}, lambda rows: pl.DataFrame(map(tuple, rows), schema, orient="row"))

    def _is_published(self, run: RunGraph, label: str) -> bool:
        """Return whether `run`'s nodes with a label are in the graph. They are added together, so the first tells."""
        nodes = run.nodes[label]
        if not nodes:
            return False
        text = f"MATCH (n:{self._kgtool_label(label)} {{id: $id}}) RETURN 1"
        return bool(self._write(text, {"id": nodes[0]["id"]}))

    def _add_edges(self, layers: Mapping[str, pl.DataFrame | None]) -> None:
        """Store the edges among `layers`, and any concepts that they need. An edge of weight zero is a `BANS` link."""
        import polars as pl

        from kgtool_support.progress import progress

        columns = ("start", "end", "weight", pl.col("relation").cast(pl.Categorical))
        frames = [
            rows.select(*columns, source=pl.lit(name))
            for name, rows in layers.items()
            if name != VECTORS and rows is not None
        ]
        if not frames:
            return
        edges = pl.concat(frames)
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


def _typed_frame(rows: list[Properties], columns: Mapping[str, str]) -> pl.DataFrame:
    """Return rows as a frame of `columns`, whose types are given as in the schema."""
    import polars as pl

    return pl.DataFrame(rows, schema={name: PYTHON_TYPES[type_name] for name, type_name in columns.items()})
