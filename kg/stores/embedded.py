"""The default store: one Ladybug file. Knowledge is changed in a copy, which then takes the file's place."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import ladybug

from kg.relations import SOURCES
from kg.stores.base import BULK_LAYERS, VECTORS, Properties, State, Store, T, assignments
from kg.stores.embedded_file import BUFFER_POOL_BYTES, GraphFile, UnreadableFileError
from kg.stores.embedded_queries import check_read_only, run_query
from kg.stores.embedded_schema import property_types, update_tables
from kg.stores.guard import failure, refusal
from kg.stores.schema import KNOWLEDGE_LINKS, LINKS, NODES, RUN_SCHEMA
from kg.stores.syntax import with_on_quoted
from kgtool_support.files import locked

if TYPE_CHECKING:
    import polars as pl

VECTOR_POOL_BYTES = 3 << 30  # The larger pool for storing vectors.
END_COLUMNS = ["a.name", "b.name"]
IS_FROM_SOURCES = "coalesce(r.kgtool, false) AND list_contains(CAST($sources AS STRING[]), r.source)"


class _SavedTable(NamedTuple):
    """A table of edges that is held in memory. Its rows have `END_COLUMNS` and then the properties."""

    property_types: dict[str, str]
    rows: pl.DataFrame


class EmbeddedStore(Store):
    """The graph in a Ladybug file in `folder`. Each call opens the file under a lock, so processes may share it."""

    segments_at_once = 2500  # Each commit rewrites part of the file, however little it adds.

    def __init__(self, folder: Path) -> None:
        self._file = GraphFile(folder)
        self.file = self._file.path
        self.address = str(self.file)
        self._connection: ladybug.Connection

    def close(self) -> None:
        """Do nothing, since the file is open only during each call."""

    def state(self) -> State | None:
        """As `Store.state`. A file that cannot tell is damaged, and is set aside for a new one to be built."""
        with locked(self._file.lock):
            try:
                return super().state()
            except UnreadableFileError:
                self._file.set_aside()
                return None

    def query(
        self, text: str, parameters: Properties, *, write: bool, timeout_s: float
    ) -> tuple[list[str], list[list[Any]]]:
        if not self.file.exists():
            self.clear()  # This makes the empty tables.
        text = with_on_quoted(text)  # Before the check, which must see the very text that is run.
        with self._file.opened(write=write) as connection:
            connection.set_query_timeout(max(1, round(timeout_s * 1000)))
            if not write:
                check_read_only(connection, text)
            try:
                return run_query(connection, text, parameters, write=write)
            except RuntimeError as error:
                if "read-only" in str(error):
                    raise refusal("writes") from None
                if "Interrupted" in str(error):
                    raise TimeoutError from None
                raise failure(text, error, write=write) from None

    def replace(self, layers: Mapping[str, pl.DataFrame | None], state: State) -> None:
        sources = [name for name in layers if name != VECTORS]
        pool_bytes = VECTOR_POOL_BYTES if VECTORS in layers else BUFFER_POOL_BYTES
        with self._draft(pool_bytes) as is_new:
            if is_new:
                self._replace_concepts(layers)
            elif BULK_LAYERS.isdisjoint(layers):
                self._delete_edges(sources)
                self._replace_concepts(layers)
            else:
                # Deleting this many edges one by one, or nodes while the tables of edges exist, takes minutes.
                tables = self._drop_edge_tables(discarded_sources=sources)
                self._replace_concepts(layers)
                self._add_concepts(_concept_names(tables))
                self._restore_edge_tables(tables)
            self._add_edges(layers)
            self._save(state)

    def clear(self) -> None:
        with self._draft(BUFFER_POOL_BYTES):
            tables = self._drop_edge_tables(discarded_sources=list(SOURCES))
            for label in NODES:
                self._write(f"MATCH (n:{label}) WHERE n.kgtool DETACH DELETE n", {})
            self._restore_edge_tables(tables)

    @contextmanager
    def _draft(self, pool_bytes: int) -> Iterator[bool]:
        """Connect to a copy of the file, which replaces it unless the block raises an error.

        Its tables are brought up to date. If there is no file yet, it is a new database. Yields whether that is so.
        """
        state = self.state()  # A damaged file is set aside, and not copied.
        with self._file.draft(pool_bytes) as self._connection:
            is_new = not self.file.exists()
            # A graph that was cleared records no schema, so what it has under kgtool's names is taken to be kgtool's.
            update_tables(self._alter, state.schema if state else RUN_SCHEMA)
            yield is_new

    def _transact(self, work: Callable[[], None]) -> None:
        with self._file.opened(write=True) as self._connection:
            self._write("BEGIN TRANSACTION", {})
            work()
            self._write("COMMIT", {})

    def _read(self, text: str, parameters: Properties, collect: Callable[[Iterator[list[Any]]], T]) -> T:
        if not self.file.exists():
            return collect(iter([]))
        with self._file.opened(write=False) as self._connection:
            return collect(map(list, self._execute(text, parameters)))

    def _write(self, text: str, parameters: Properties) -> list[list[Any]]:
        return [list(row) for row in self._execute(text, parameters)]

    def _execute(self, text: str, parameters: Properties) -> ladybug.QueryResult:
        """Run Cypher on the open connection, and return the result of its last statement."""
        result = self._connection.execute(text, parameters)
        return result[-1] if isinstance(result, list) else result

    def _alter(self, text: str) -> list[list[Any]]:
        """As `_write`, for a statement about tables, which takes no parameters."""
        return self._write(text, {})

    def _add_nodes(self, label: str, rows: pl.DataFrame) -> None:
        self._copy(label, rows.columns, rows)

    def _set_properties(self, label: str, rows: pl.DataFrame, *, overwrite: bool) -> None:
        # The values travel as a table, since the driver would parse a parameter's text if it looked like JSON.
        changes = assignments(rows.columns, "`{}`", overwrite=overwrite)
        by_index = f"LOAD FROM $rows MATCH (n:{label} {{id: id}}) SET {changes} RETURN id"
        found = self._execute(by_index, {"rows": rows.to_arrow()}).get_as_pl()["id"]
        # As a large table grows, Ladybug 0.22 can lose a key from its index. A scan still finds the node.
        missed = rows.filter(~rows["id"].is_in(found.implode()))
        if not missed.is_empty():
            by_scan = f"LOAD FROM $rows MATCH (n:{label}) WHERE n.id + '' = id SET {changes}"
            self._write(by_scan, {"rows": missed.to_arrow()})

    def _add_links(self, kind: str, rows: pl.DataFrame) -> None:
        properties = list(LINKS[kind].properties)
        self._copy(kind, properties, rows.select("start", "end", *properties))

    def _copy(self, table: str, properties: list[str], rows: pl.DataFrame) -> None:
        """Load `rows` into a table in bulk, marked as kgtool's."""
        if not rows.is_empty():
            columns = ", ".join([*properties, "kgtool"])
            self._write(f"COPY `{table}`({columns}) FROM $rows", {"rows": rows.with_columns(kgtool=True).to_arrow()})

    def _is_concept(self, names: pl.Series) -> pl.Series:
        """Return, for each of `names`, whether the graph has that concept."""
        return names.is_in(self._stored_names().implode())

    def _stored_names(self) -> pl.Series:
        return self._execute("MATCH (c:Concept) RETURN c.name AS name", {}).get_as_pl()["name"]

    def _add_concepts(self, names: pl.Series) -> None:
        self._add_nodes("Concept", names.filter(~self._is_concept(names)).to_frame("name"))

    def _replace_concepts(self, layers: Mapping[str, pl.DataFrame | None]) -> None:
        """Delete the concepts that nothing needs, and replace the vectors if they are among `layers`.

        Ladybug is quick to create a node with its vector and slow to add one, so all that can go are made anew.
        """
        if VECTORS not in layers:
            self._delete_unused_concepts(ignored_properties={"name", "kgtool"})
            return
        self._delete_unused_concepts(ignored_properties={"name", "kgtool", "embedding"})
        self._write("MATCH (c:Concept) WHERE c.kgtool AND c.embedding IS NOT NULL SET c.embedding = NULL", {})
        vectors = layers[VECTORS]
        if vectors is not None:
            self._add_vectors(vectors)

    def _delete_unused_concepts(self, *, ignored_properties: set[str]) -> None:
        """Delete kgtool's concepts that have no link, and no value for any property but those ignored."""
        others = [name for name in property_types(self._alter, "Concept") if name not in ignored_properties]
        conditions = ["c.kgtool", *(f"c.`{name}` IS NULL" for name in others), "NOT EXISTS {MATCH (c)--()}"]
        self._write(f"MATCH (c:Concept) WHERE {' AND '.join(conditions)} DELETE c", {})

    def _add_vectors(self, vectors: pl.DataFrame) -> None:
        exists = self._is_concept(vectors["name"])
        if exists.any():
            for row in vectors.filter(exists).iter_rows(named=True):
                self._write("MATCH (c:Concept {name: $name}) SET c.embedding = $embedding", row)
            vectors = vectors.filter(~exists)
        self._add_nodes("Concept", vectors)

    def _delete_edges(self, sources: list[str]) -> None:
        for kind in KNOWLEDGE_LINKS:
            self._write(f"MATCH (:Concept)-[r:`{kind}`]->() WHERE {IS_FROM_SOURCES} DELETE r", {"sources": sources})

    def _drop_edge_tables(self, *, discarded_sources: list[str]) -> dict[str, _SavedTable]:
        """Drop the tables of knowledge edges, and return them by name, less kgtool's edges from some sources."""
        tables = {}
        for kind in KNOWLEDGE_LINKS:
            types = property_types(self._alter, kind)
            properties = [f"r.`{name}` AS `{name}`" for name in types]
            text = (
                f"MATCH (a)-[r:`{kind}`]->(b) WHERE NOT coalesce({IS_FROM_SOURCES}, false) "
                f"RETURN {', '.join(END_COLUMNS + properties)}"
            )
            rows = self._execute(text, {"sources": discarded_sources}).get_as_pl()
            tables[kind] = _SavedTable(types, rows)
            self._write(f"DROP TABLE `{kind}`", {})
        return tables

    def _restore_edge_tables(self, tables: Mapping[str, _SavedTable]) -> None:
        """Create the dropped tables again, with those of their edges whose ends both still exist."""
        import polars as pl

        ends_exist = pl.all_horizontal(pl.col(END_COLUMNS).is_in(self._stored_names().implode()))
        for kind, table in tables.items():
            declared = ", ".join(f"`{name}` {type_name}" for name, type_name in table.property_types.items())
            self._write(f"CREATE REL TABLE `{kind}`(FROM Concept TO Concept, {declared})", {})
            if table.rows.is_empty():
                continue
            rows = table.rows.filter(ends_exist)
            if not rows.is_empty():
                self._write(f"COPY `{kind}` FROM $rows", {"rows": rows.to_arrow()})


def _concept_names(tables: Mapping[str, _SavedTable]) -> pl.Series:
    """Return the distinct names at either end of the edges in `tables`."""
    import polars as pl

    return pl.concat([table.rows[end] for table in tables.values() for end in END_COLUMNS]).unique()
