"""The default store: one Ladybug file. Knowledge is changed in a copy, which then takes the file's place."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ladybug

from kg.relations import SOURCES
from kg.stores.base import BULK_LAYERS, VECTORS, Properties, State, Store
from kg.stores.guard import refusal
from kg.stores.schema import KNOWLEDGE_LINKS, LINKS, NODES
from kgtool_support.errors import KgtoolError
from kgtool_support.files import locked, replacing

if TYPE_CHECKING:
    import polars as pl

BUFFER_POOL_BYTES = 1 << 30  # Ladybug would take 80% of the machine's memory.
MAX_FILE_BYTES = 1 << 38  # Ladybug reserves this much address space; its default is 8 TB.
VECTOR_POOL_BYTES = 3 << 30
ENDS = ["a.name", "b.name"]
STATED_BY = "coalesce(r.kgtool, false) AND list_contains(CAST($sources AS STRING[]), r.source)"


class EmbeddedStore(Store):
    segments_at_once = 2500  # Each commit rewrites part of the file, however little it adds.

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # Named for its format: a Ladybug that cannot read it finds no file, and kgtool rebuilds one.
        self.file = folder / "ladybug-0.22.db"
        self.address = str(self.file)
        self._lock = folder / "lock"
        self._connection: ladybug.Connection

    def close(self) -> None:
        """The file is open only during each call."""

    def query(
        self, text: str, parameters: Properties, *, write: bool, timeout_s: float
    ) -> tuple[list[str], list[list[Any]]]:
        with self._opened(write=write):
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
        sources = [name for name in layers if name != VECTORS]
        with self._draft(VECTOR_POOL_BYTES if VECTORS in layers else BUFFER_POOL_BYTES) as is_new:
            if is_new or BULK_LAYERS.isdisjoint(layers):
                for kind in () if is_new else KNOWLEDGE_LINKS:
                    self._write(f"MATCH (:Concept)-[r:`{kind}`]->() WHERE {STATED_BY} DELETE r", {"sources": sources})
                self._replace_concepts(layers)
            else:
                with self._edges_set_aside(sources):
                    self._replace_concepts(layers)
            self._add_edges({source: rows for source in sources if (rows := layers[source]) is not None})
            self._save(state)

    def clear(self) -> None:
        with self._draft(BUFFER_POOL_BYTES), self._edges_set_aside(list(SOURCES), needing_concepts=False):
            for label in NODES:
                self._write(f"MATCH (n:{label}) WHERE n.kgtool DETACH DELETE n", {})

    @contextmanager
    def _connected(self, file: Path, *, write: bool, pool_bytes: int = BUFFER_POOL_BYTES) -> Iterator[None]:
        try:
            with (
                ladybug.Database(
                    file, read_only=not write, buffer_pool_size=pool_bytes, max_db_size=MAX_FILE_BYTES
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
    def _draft(self, pool_bytes: int) -> Iterator[bool]:
        """Work on a copy of the file; or, and then it yields True, on a new one."""
        with locked(self._lock):
            for abandoned in self.file.parent.glob(".partial-*"):
                shutil.rmtree(abandoned)
            self._recover()
            with replacing(self.file) as draft:
                if self.file.exists():
                    shutil.copyfile(self.file, draft)
                with self._connected(draft, write=True, pool_bytes=pool_bytes):
                    if not self.file.exists():
                        self._create_schema()
                    yield not self.file.exists()

    def _recover(self) -> None:
        """Fold a killed writer's logs into the file. A reader would fail on them, and a copy would miss them."""
        logs = list(self.file.parent.glob(f"{self.file.name}.*"))
        if logs and self.file.exists():
            with self._connected(self.file, write=True):
                pass
        for log in logs:
            log.unlink(missing_ok=True)

    @contextmanager
    def _opened(self, *, write: bool) -> Iterator[None]:
        with locked(self._lock):
            self._recover()
            with self._connected(self.file, write=write):
                yield

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._opened(write=True):
            self._write("BEGIN TRANSACTION", {})
            yield
            self._write("COMMIT", {})

    def _read(self, text: str, parameters: Properties) -> Iterator[list[Any]]:
        if self.file.exists():
            with self._opened(write=False):
                yield from self._connection.execute(text, parameters)  # type: ignore[misc]

    def _write(self, text: str, parameters: Properties) -> list[list[Any]]:
        return self._connection.execute(text, parameters).get_all()  # type: ignore[union-attr,return-value]

    def _frame(self, text: str, parameters: Properties) -> pl.DataFrame:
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

    def _replace_concepts(self, layers: Mapping[str, pl.DataFrame | None]) -> None:
        """Delete our concepts that have no link and no property of the user's, then store any new vectors.

        Ladybug is quick to create a node with its vector and slow to add one, so all that can go are made anew.
        """
        held = [
            name
            for name in self._columns("Concept")
            if name not in ("name", "kgtool", "embedding" * (VECTORS in layers))
        ]
        empty = "".join(f" AND c.`{name}` IS NULL" for name in held)
        self._write(f"MATCH (c:Concept) WHERE c.kgtool{empty} AND NOT EXISTS {{MATCH (c)--()}} DELETE c", {})
        if VECTORS in layers:
            self._write("MATCH (c:Concept) WHERE c.kgtool AND c.embedding IS NOT NULL SET c.embedding = NULL", {})
        if (vectors := layers.get(VECTORS)) is not None:
            stayed = vectors["name"].is_in(self._names().implode())
            for row in vectors.filter(stayed).iter_rows(named=True):
                self._write("MATCH (c:Concept {name: $name}) SET c.embedding = $embedding", row)
            self._add_nodes("Concept", vectors.filter(~stayed) if stayed.any() else vectors)

    @contextmanager
    def _edges_set_aside(self, dropped_sources: list[str], *, needing_concepts: bool = True) -> Iterator[None]:
        """Drop the tables of knowledge edges, and make them again without some sources' edges.

        Deleting edges one by one, and nodes while these tables exist, takes minutes.
        """
        import polars as pl

        kept = {}
        for kind in KNOWLEDGE_LINKS:
            columns = self._columns(kind)
            returned = ", ".join(f"r.`{name}` AS `{name}`" for name in columns)
            text = (
                f"MATCH (a)-[r:`{kind}`]->(b) WHERE NOT coalesce({STATED_BY}, false) RETURN a.name, b.name, {returned}"
            )
            kept[kind] = columns, self._frame(text, {"sources": dropped_sources})
            self._write(f"DROP TABLE `{kind}`", {})
        yield
        if needing_concepts:
            self._add_concepts(pl.concat([rows[end] for _, rows in kept.values() for end in ENDS]).unique())
        names = self._names().implode()
        for kind, (columns, rows) in kept.items():
            declared = ", ".join(f"`{name}` {declaration}" for name, declaration in columns.items())
            self._write(f"CREATE REL TABLE `{kind}`(FROM Concept TO Concept, {declared})", {})
            if len(rows) and len(rows := rows.filter(pl.all_horizontal(pl.col(ENDS).is_in(names)))):
                self._write(f"COPY `{kind}` FROM $rows", {"rows": rows.to_arrow()})

    def _columns(self, table: str) -> dict[str, str]:
        """Each with its type, those that the user added too."""
        return {name: kind for _, name, kind, *_ in self._write(f"CALL table_info('{table}') RETURN *", {})}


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
