"""What kgtool asks of a graph database. The logic is here once; each store supplies a few primitives."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from kg.stores.schema import CODED_NODES, DIMENSIONS, FIRST_RUN_SCHEMA, RUN_LINKS, RUN_NODES, added_properties

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")
Properties = dict[str, Any]
PYTHON_TYPES = {"STRING": str, "DOUBLE": float, "INT64": int, "BOOL": bool}

VECTORS = "numberbatch"
"""The name of the layer of word vectors. The other layers hold edges, and are named in `kg.relations.SOURCES`."""

BULK_LAYERS = frozenset({"conceptnet", VECTORS})
"""The layers that are loaded from large files."""

FIXATIONS_PER_SEGMENT = 20
"""About how many fixations cost as much to store as one segment with its configurations and generators."""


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
    schema: dict[str, list[str]] = field(default_factory=FIRST_RUN_SCHEMA.copy)
    """The `RUN_SCHEMA` that the graph has been upgraded to."""


@dataclass(frozen=True)
class RunGraph:
    """Some segments with their parts, or some fixations, as nodes by label and links by type.

    Besides its properties, a link has `start` and `end`, which hold the keys of the nodes that it joins.
    """

    nodes: defaultdict[str, list[Properties]] = field(default_factory=lambda: defaultdict(list))
    links: defaultdict[str, list[Properties]] = field(default_factory=lambda: defaultdict(list))

    def extend(self, other: RunGraph) -> None:
        """Add another graph's nodes and links to these."""
        for label, nodes in other.nodes.items():
            self.nodes[label] += nodes
        for kind, links in other.links.items():
            self.links[kind] += links


@dataclass(frozen=True)
class CodingGraph:
    """The coding of the recording whose hash is `recording`. It is withdrawn with `run`, if it has one."""

    recording: str
    version: str
    run: str | None
    inferred: Mapping[str, str | None]
    """The ids of the runs' own nodes that the coding holds unchanged, each with its subject."""
    further: Mapping[str, RunGraph]
    """Each of its other nodes with its parts, by id. The same id must always stand for the same content."""

    def __len__(self) -> int:
        return len(self.inferred) + len(self.further)


class Store(ABC):
    """A graph database that holds kgtool's knowledge and runs, perhaps beside other people's data.

    Everything that kgtool writes carries `kgtool: true`, and nothing without it is changed or read as knowledge.
    """

    address: str
    """Names the graph in messages. Never holds a password."""
    segments_at_once: int
    """How many segments of a run to publish in one transaction."""

    @property
    def fixations_at_once(self) -> int:
        """The same for fixations, which have no parts."""
        return FIXATIONS_PER_SEGMENT * self.segments_at_once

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
        """Store each of `layers` in place of the layer of that name, and record `state` last. None removes a layer.

        The schema is upgraded first. A user's property with a name that it needs is renamed, with a notice.
        """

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
    def _set_properties(self, label: str, rows: pl.DataFrame, *, overwrite: bool) -> None:
        """Give the node with each row's `id` the row's other values. Without `overwrite`, only those that it lacks."""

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

    def versions(self) -> dict[str, str]:
        """Return the version that the graph has of each run by its id, and of each coding by its recording."""
        text = f"MATCH (n:{self._kgtool_label('KgtoolVersion')}) RETURN n.id, n.version"
        return self._read(text, {}, lambda rows: {row[0]: row[1] for row in rows})

    def publish(self, part: RunGraph, version: str | None = None) -> None:
        """Add part of a run, whole or not at all. Give the run's `version` with the last part.

        Nodes that are there already keep their links and values, and gain the properties that they lack.
        """

        def work() -> None:
            self._add_part(part)
            if version:
                run_id = part.nodes["Run"][0]["id"]
                self._save_versions([{"id": run_id, "version": version, "run": run_id}])

        self._transact(work)

    def publish_codings(self, codings: Collection[CodingGraph]) -> None:
        """Put some recordings' codings in place of their earlier ones, all or none. Their runs must be published.

        Only what differs is written, and no inferred node is deleted.
        """

        def work() -> None:
            # First, so that in Neo4j another writer of the same codings waits until these are committed.
            self._save_versions([vars(coding) | {"id": coding.recording} for coding in codings])
            stored = {key for label in CODED_NODES for key in self._revise_stored(label, codings)}
            new = RunGraph()
            for coding in codings:
                for key, graph in coding.further.items():
                    if key not in stored:
                        new.extend(graph)
            self._add_graph(new)

        self._transact(work)

    def withdraw(self, run_id: str) -> None:
        """Remove a run's nodes, with every link to them. A run that is not in the graph is no error."""
        self._transact(lambda: self._delete_run(run_id))

    def _add_part(self, part: RunGraph) -> None:
        # A part's nodes are added together, so the first of any kind tells, even if the user has deleted another.
        is_published = any(self._stored_ids(label, part.nodes[label][:1]) for label in RUN_NODES if label != "Run")
        if is_published:
            self._fill_in(part)
        elif self._stored_ids("Run", part.nodes["Run"]):
            self._fill_in(RunGraph(defaultdict(list, Run=part.nodes["Run"])))
            self._add_graph(RunGraph(part.nodes | {"Run": []}, part.links))
        else:
            self._add_graph(part)

    def _add_graph(self, graph: RunGraph) -> None:
        import polars as pl

        kinds = [kind for kind, link_type in RUN_LINKS.items() if link_type.end == "Concept"]
        if concepts := [link["end"] for kind in kinds for link in graph.links[kind]]:
            self._add_concepts(pl.Series(concepts, dtype=pl.String).unique())
        for label, properties in RUN_NODES.items():
            if graph.nodes[label]:
                self._add_nodes(label, _typed_frame(graph.nodes[label], properties))
        for kind, link_type in RUN_LINKS.items():
            if graph.links[kind]:
                columns = {"start": "STRING", "end": "STRING", **link_type.properties}
                self._add_links(kind, _typed_frame(graph.links[kind], columns))

    def _fill_in(self, graph: RunGraph) -> None:
        """Give nodes that were published under an earlier schema the properties that came later."""
        for label in RUN_NODES:
            later = [name for name in added_properties(label, FIRST_RUN_SCHEMA) if name != "id"]
            self._update(label, graph.nodes[label], later, overwrite=False)

    def _update(self, label: str, nodes: list[Properties], names: list[str], *, overwrite: bool = True) -> None:
        if nodes and names:
            columns = {name: RUN_NODES[label][name] for name in ("id", *names)}
            self._set_properties(label, _typed_frame(nodes, columns), overwrite=overwrite)

    def _save_versions(self, versions: list[Properties]) -> None:
        stored = self._stored_ids("KgtoolVersion", versions)
        self._update("KgtoolVersion", [row for row in versions if row["id"] in stored], ["version", "run"])
        self._add_graph(RunGraph(defaultdict(list, KgtoolVersion=[row for row in versions if row["id"] not in stored])))

    def _revise_stored(self, label: str, codings: Collection[CodingGraph]) -> set[str]:
        """Make current the inferred nodes that the codings hold, and no others. Delete further nodes that they lack.

        Returns the ids of the further nodes that remain.
        """
        subjects = {key: subject for coding in codings for key, subject in coding.inferred.items()}
        further = {key for coding in codings for key in coding.further}
        text = (
            f"MATCH (n:{self._kgtool_label(label)}) WHERE n.recording IN $recordings AND n.kgtool "
            "RETURN n.id, n.inferred, n.current, n.subject"
        )
        stored_further = set()
        changed = []
        for key, is_inferred, is_current, subject in self._write(text, {"recordings": [c.recording for c in codings]}):
            if not is_inferred:
                stored_further.add(key)
            elif (is_current, subject) != (key in subjects, subjects.get(key, subject)):
                changed.append({"id": key, "current": key in subjects, "subject": subjects.get(key, subject)})
        self._update(label, changed, ["current", "subject"])
        if stale := sorted(stored_further - further):
            self._delete_with_parts(label, stale)
        return stored_further & further

    def _delete_with_parts(self, label: str, ids: list[str]) -> None:
        path = f"(n0:{self._kgtool_label(label)})"
        paths = [path]
        for depth, kind in enumerate(CODED_NODES[label], 1):
            path += f"-[:`{kind}`]->(n{depth}:{self._kgtool_label(RUN_LINKS[kind].end)})"
            paths.append(path)
        for depth, path in reversed(list(enumerate(paths))):
            # A user may have linked a segment to other nodes too, but only the ids of its own parts start with its id.
            is_part = f"n{depth}.id STARTS WITH n0.id"
            self._write(f"MATCH {path} WHERE n0.id IN $ids AND {is_part} DETACH DELETE n{depth}", {"ids": ids})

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

    def _stored_ids(self, label: str, nodes: list[Properties]) -> set[str]:
        """Return the ids of those of some nodes that are in the graph."""
        if not nodes:
            return set()
        text = f"MATCH (n:{self._kgtool_label(label)}) WHERE n.id IN $ids RETURN n.id"
        return {key for (key,) in self._write(text, {"ids": [node["id"] for node in nodes]})}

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


def assignments(columns: list[str], value: str, *, overwrite: bool) -> str:
    """Return what follows `SET` to give node `n` each column but `id`. `value` is the template of a column's value.

    >>> assignments(["id", "coder"], "row.{}", overwrite=False)
    'n.coder = coalesce(n.coder, row.coder)'
    """
    values = {name: value.format(name) for name in columns if name != "id"}
    if not overwrite:
        values = {name: f"coalesce(n.{name}, {new})" for name, new in values.items()}
    return ", ".join(f"n.{name} = {new}" for name, new in values.items())


def _typed_frame(rows: list[Properties], columns: Mapping[str, str]) -> pl.DataFrame:
    """Return rows as a frame of `columns`, whose types are given as in the schema."""
    import polars as pl

    return pl.DataFrame(rows, schema={name: PYTHON_TYPES[type_name] for name, type_name in columns.items()})
