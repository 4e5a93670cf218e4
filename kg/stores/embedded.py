"""The default store: one Ladybug file. Knowledge is changed in a copy, which then takes the file's place."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ladybug

from kg.errors import KgtoolError
from kg.files import locked, replacing
from kg.relations import SOURCES
from kg.stores.base import VECTORS, Row, State, Store
from kg.stores.guard import refusal
from kg.stores.schema import KNOWLEDGE_LINKS, LINKS, NODES

if TYPE_CHECKING:
    import polars as pl

BUFFER_POOL_BYTES = 1 << 30  # Ladybug would take 80% of the machine's memory.
MAX_FILE_BYTES = 1 << 38  # Ladybug reserves this much address space; its default is 8 TB.
VECTORS_PER_COPY = 1 << 17


class EmbeddedStore(Store):
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # Named for its format: a Ladybug that cannot read it finds no file, and kgtool rebuilds one.
        self.file = folder / "ladybug-0.22.db"
        self.address = str(self.file)
        self._lock = folder / "lock"
        self._connection: ladybug.Connection

    def close(self) -> None:
        """The file is open only during each call."""

    def query(self, text: str, parameters: Row, *, write: bool, timeout_s: float) -> tuple[list[str], list[list[Any]]]:
        with locked(self._lock), self._connected(self.file, write=write):
            self._connection.set_query_timeout(max(1, round(timeout_s * 1000)))
            try:
                result = self._connection.execute(text, parameters)
            except RuntimeError as error:
                if "read-only" in str(error):
                    raise refusal("writes") from None
                if "Interrupted" in str(error):
                    raise TimeoutError from None
                raise KgtoolError(f"The query failed: {error}") from None
            last = result[-1] if isinstance(result, list) else result
            return last.get_column_names(), [[_plain(value) for value in row] for row in last]

    def replace(self, layers: Mapping[str, pl.DataFrame | None], state: State) -> None:
        with self._draft():
            layers, stored = dict(layers), self._sources()
            if VECTORS in layers:
                # Ladybug is quick to create a node with its vector and slow to add one, so the nodes are made anew.
                layers = {source: self._edges_of(source) for source in stored - layers.keys()} | layers
            if stored & layers.keys():
                self._drop_edges(sorted(stored & layers.keys()))
            if VECTORS in layers:
                self._write("MATCH (c:Concept) WHERE c.kgtool AND c.embedding IS NOT NULL AND EXISTS {MATCH (c)--()} "
                            "SET c.embedding = NULL", {})  # fmt: skip
            self._prune(keep_vectors=VECTORS not in layers)
            if (vectors := layers.pop(VECTORS, None)) is not None:
                self._add_vectors(vectors)
            self._add_edges({source: rows for source, rows in layers.items() if rows is not None})
            self._save(state)

    def clear(self) -> None:
        with self._draft():
            self._drop_edges(list(SOURCES))
            for label in NODES:
                self._write(f"MATCH (n:{label}) WHERE n.kgtool DETACH DELETE n", {})

    @contextmanager
    def _connected(self, file: Path, *, write: bool) -> Iterator[None]:
        try:
            with (
                ladybug.Database(
                    file, read_only=not write, buffer_pool_size=BUFFER_POOL_BYTES, max_db_size=MAX_FILE_BYTES
                ) as database,
                ladybug.Connection(database) as self._connection,
            ):
                yield
                if write:
                    self._write("CHECKPOINT", {})
        except RuntimeError as error:
            raise KgtoolError(
                f"{self.file}: {error} If the disk is full, free some space. If the file is damaged, move it away: "
                "kgtool rebuilds the knowledge and the runs."
            ) from None

    @contextmanager
    def _draft(self) -> Iterator[None]:
        with locked(self._lock):
            for abandoned in self.file.parent.glob(".partial-*"):
                shutil.rmtree(abandoned)
            log = self.file.with_name(self.file.name + ".wal")
            if self.file.exists() and log.exists():
                with self._connected(self.file, write=True):
                    pass  # A killed writer's log is folded into the file, or the copy would miss it.
            log.unlink(missing_ok=True)
            with replacing(self.file) as draft:
                if self.file.exists():
                    shutil.copyfile(self.file, draft)
                with self._connected(draft, write=True):
                    if not self.file.exists():
                        self._create_schema()
                    yield

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with locked(self._lock), self._connected(self.file, write=True):
            self._write("BEGIN TRANSACTION", {})
            yield
            self._write("COMMIT", {})

    def _read(self, text: str, parameters: Row) -> Iterator[list[Any]]:
        with locked(self._lock):
            if self.file.exists():
                with self._connected(self.file, write=False):
                    yield from self._connection.execute(text, parameters)  # type: ignore[misc]

    def _write(self, text: str, parameters: Row) -> list[list[Any]]:
        return self._connection.execute(text, parameters).get_all()  # type: ignore[union-attr,return-value]

    def _frame(self, text: str, parameters: Row) -> pl.DataFrame:
        return self._connection.execute(text, parameters).get_as_pl()  # type: ignore[union-attr]

    def _create_schema(self) -> None:
        def columns(properties: Mapping[str, str]) -> str:
            return ", ".join(f"{name} {kind}" for name, kind in {**properties, "kgtool": "BOOL"}.items())

        self._write("BEGIN TRANSACTION", {})
        for label, properties in NODES.items():
            self._write(f"CREATE NODE TABLE {label}({columns(properties)}, PRIMARY KEY({next(iter(properties))}))", {})
        for kind, (start, end, properties) in LINKS.items():
            self._write(f"CREATE REL TABLE `{kind}`(FROM {start} TO {end}, {columns(properties)})", {})
        self._write("CREATE MACRO type(r) AS label(r)", {})  # Neo4j's name for it, so that one query serves both.
        self._write("COMMIT", {})

    def _add_nodes(self, label: str, rows: pl.DataFrame) -> None:
        self._copy(label, rows.columns, rows)

    def _add_links(self, kind: str, rows: pl.DataFrame) -> None:
        properties = list(LINKS[kind][2])
        self._copy(kind, properties, rows.select("start", "end", *properties))

    def _copy(self, table: str, properties: list[str], rows: pl.DataFrame) -> None:
        if len(rows):
            columns = ", ".join([*properties, "kgtool"])
            self._write(f"COPY `{table}`({columns}) FROM $rows", {"rows": rows.with_columns(kgtool=True).to_arrow()})

    def _names(self) -> pl.Series:
        return self._frame("MATCH (c:Concept) RETURN c.name AS name", {})["name"]

    def _add_concepts(self, names: pl.Series) -> None:
        self._add_nodes("Concept", names.filter(~names.is_in(self._names().implode())).to_frame("name"))

    def _add_vectors(self, vectors: pl.DataFrame) -> None:
        linked = vectors["name"].is_in(self._names().implode())
        for name, embedding in vectors.filter(linked).iter_rows():
            self._write(
                "MATCH (c:Concept {name: $name}) SET c.embedding = $embedding", {"name": name, "embedding": embedding}
            )
        for start in range(0, len(vectors), VECTORS_PER_COPY):
            part = slice(start, start + VECTORS_PER_COPY)
            self._add_nodes("Concept", vectors[part].filter(~linked[part]))

    def _sources(self) -> set[str]:
        rows = self._write("MATCH (:Concept)-[r]->(:Concept) WHERE r.kgtool RETURN DISTINCT r.source", {})
        return {source for (source,) in rows}

    def _edges_of(self, source: str) -> pl.DataFrame:
        return self._frame(
            "MATCH (a:Concept)-[r]->(b:Concept) WHERE r.kgtool AND r.source = $source RETURN a.name AS start, "
            "coalesce(r.relation, type(r)) AS relation, b.name AS `end`, r.weight AS weight",
            {"source": source},
        )

    def _drop_edges(self, sources: list[str]) -> None:
        for kind in KNOWLEDGE_LINKS:
            text = f"MATCH (:Concept)-[r:`{kind}`]->(:Concept) WHERE r.kgtool AND r.source IN $sources DELETE r"
            self._write(text, {"sources": sources})

    def _prune(self, *, keep_vectors: bool) -> None:
        """Delete our concepts that nothing links to and that hold no property of the user's."""
        columns = [name for _, name, *_ in self._write("CALL table_info('Concept') RETURN *", {})]
        held = [name for name in columns if name not in ("name", "kgtool") and (keep_vectors or name != "embedding")]
        empty = "".join(f" AND c.`{name}` IS NULL" for name in held)
        self._write(f"MATCH (c:Concept) WHERE c.kgtool{empty} AND NOT EXISTS {{MATCH (c)--()}} DELETE c", {})


def _plain(value: Any) -> Any:
    """Nodes and relationships as their properties, and a path as a list of those, as from Neo4j."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
    if "_LABEL" in value:
        kind = {"type": value["_LABEL"]} if "_SRC" in value else {}
        return kind | {key: _plain(item) for key, item in value.items() if key[0] != "_" and item is not None}
    return {key: _plain(item) for key, item in value.items()}
