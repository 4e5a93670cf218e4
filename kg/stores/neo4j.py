"""Neo4j as a full store, shared with other people's data: each of our nodes also has a `Kgtool...` label."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from kg.stores.base import BULK_LAYERS, VECTORS, Properties, State, Store, T, assignments
from kg.stores.guard import failure, refusal
from kg.stores.neo4j_queries import run_query
from kg.stores.schema import DIMENSIONS, LINKS, NODES, RUN_NODES, added_properties, key_of, own_name
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    import polars as pl

# A batch is one transaction, so it must fit the server's heap.
BATCH_ROWS = 4_000
BATCH_VECTORS = 2_000
FETCH_ROWS = 5_000
CONNECTION_TIMEOUT_S = 10
RETRY_S = 30  # Long enough for a cluster to elect a new leader.
VECTOR_INDEX = "kgtool_embedding"
INDEXED_PROPERTIES = ("run", "recording")  # What runs are withdrawn by, and codings replaced by.


class Neo4jStore(Store):
    """The graph in the Neo4j database at `uri`.

    The login and the database's name come from NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE. A URI that is
    malformed or holds credentials raises `KgtoolError` at once; a server that cannot be reached, at the first use.
    """

    segments_at_once = 250  # A transaction must fit the server's heap.

    def __init__(self, uri: str) -> None:
        if "@" in uri:
            raise KgtoolError("The Neo4j URI holds credentials. Put them in NEO4J_USERNAME and NEO4J_PASSWORD.")
        self._database = os.environ.get("NEO4J_DATABASE") or None
        password = os.environ.get("NEO4J_PASSWORD")
        auth = (os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None
        try:
            parts = urlsplit(uri)
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=auth,
                connection_timeout=CONNECTION_TIMEOUT_S,
                max_transaction_retry_time=RETRY_S,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, DriverError):
            raise KgtoolError("The Neo4j URI is malformed. It should look like bolt://localhost:7687.") from None
        self.address = f"{parts.scheme}://{parts.netloc}/{self._database or ''}".rstrip("/")
        self._writer: neo4j.Session | neo4j.ManagedTransaction

    def close(self) -> None:
        self._driver.close()

    def query(
        self, text: str, parameters: Properties, *, write: bool, timeout_s: float
    ) -> tuple[list[str], list[list[Any]]]:
        with self._session(write=write) as session:
            try:
                return run_query(session, text, parameters, write=write, timeout_s=timeout_s)
            except AuthError:
                raise  # `_session` explains it.
            except Neo4jError as error:
                if "AccessMode" in str(error.code):
                    raise refusal("writes") from None
                if "TransactionTimedOut" in str(error.code):
                    raise TimeoutError from None
                raise failure(text, error.message, write=write) from None

    def replace(self, layers: Mapping[str, pl.DataFrame | None], state: State) -> None:
        if earlier := self.state():
            self._rename_users_properties(earlier.schema)
        self._transact(self._create_schema)
        bulk = {name: rows for name, rows in layers.items() if name in BULK_LAYERS}
        small = {name: rows for name, rows in layers.items() if name not in BULK_LAYERS}
        if bulk:
            # Too much for one transaction, so readers are told that a load is under way until the last one.
            before = earlier or State(state.id)
            with self._autocommit():
                self._save(replace(before, loading=sorted(bulk)))
                self._replace_layers(bulk, stored={*before.layers, *before.loading}, batched=True)
        stored = (self.state() or State(state.id)).layers

        def finish() -> None:
            self._replace_layers(small, stored=stored, batched=False)
            self._save(state)

        self._transact(finish)

    def clear(self) -> None:
        with self._autocommit():
            if state := self.state():
                # Readers refuse a half-cleared graph.
                self._save(State(state.id, loading=sorted(BULK_LAYERS), schema=state.schema))
            # Links first: deleting a hub together with its links would overrun a batch.
            self._change("MATCH (:KgtoolConcept)-[x]->(:KgtoolConcept)", "DELETE x", {}, batched=True)
            for label in [*RUN_NODES, "Concept", "KgtoolState"]:
                self._change(f"MATCH (x:{self._kgtool_label(label)})", "DETACH DELETE x", {}, batched=True)
            self._drop_schema()

    def _kgtool_label(self, label: str) -> str:
        return f"Kgtool{label.removeprefix('Kgtool')}"

    def _schema_statements(self) -> dict[str, str]:
        """Return the statement that creates each of kgtool's constraints and indexes by name, but the vector index."""
        statements = {}
        for label, properties in NODES.items():
            name = f"kgtool_{label.lower()}"
            scope = f"IF NOT EXISTS FOR (n:{self._kgtool_label(label)})"
            statements[name] = f"CREATE CONSTRAINT {name} {scope} REQUIRE n.{key_of(label)} IS UNIQUE"
            for indexed in INDEXED_PROPERTIES:
                if indexed in properties:
                    statements[f"{name}_{indexed}"] = f"CREATE INDEX {name}_{indexed} {scope} ON n.{indexed}"
        return statements

    def _create_schema(self) -> None:
        for statement in self._schema_statements().values():
            self._write(statement, {})

    def _rename_users_properties(self, stored: dict[str, list[str]]) -> None:
        """Rename what users have set on kgtool's nodes, where the schema has gained the same name since `stored`."""
        for label in RUN_NODES:
            if not (added := added_properties(label, stored)):
                continue
            nodes = f"MATCH (x:{self._kgtool_label(label)})"
            taken = [name for (name,) in self._read(f"{nodes} UNWIND keys(x) AS name RETURN DISTINCT name", {}, list)]
            for name in sorted(set(added).intersection(taken)):
                new_name = own_name(name, taken)
                renaming = f"{nodes} WHERE x.{name} IS NOT NULL SET x.{new_name} = x.{name} REMOVE x.{name}"
                with self._autocommit():
                    self._write(renaming, {})
                notices.warning("kgtool now uses the property %s.%s, so yours is renamed %s.", label, name, new_name)

    def _create_vector_index(self) -> None:
        self._write(
            f"CREATE VECTOR INDEX {VECTOR_INDEX} IF NOT EXISTS FOR (n:KgtoolConcept) ON n.embedding "
            f"OPTIONS {{indexConfig: {{`vector.dimensions`: {DIMENSIONS}, `vector.similarity_function`: 'cosine'}}}}",
            {},
        )

    def _drop_schema(self) -> None:
        kgtool_names = {*self._schema_statements(), VECTOR_INDEX}
        for kind, plural in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")):
            for (name,) in self._write(f"SHOW {plural} YIELD name", {}):
                if name in kgtool_names:
                    self._write(f"DROP {kind} {name}", {})

    @contextmanager
    def _session(self, *, write: bool) -> Iterator[neo4j.Session]:
        """Open a session, and turn the driver's errors into messages for the user.

        Sessions share their bookmarks, so that in a cluster each sees what the earlier ones wrote.
        """
        try:
            self._driver.verify_connectivity()  # A server that is down is reported now, and not after every retry.
            with self._driver.session(
                database=self._database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
                fetch_size=FETCH_ROWS,
            ) as session:
                yield session
        except AuthError:
            raise KgtoolError(
                f"{self.address}: the login was refused. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except Neo4jError as error:
            raise KgtoolError(f"{self.address}: {error.message}") from None
        except DriverError:
            raise KgtoolError(f"{self.address}: Neo4j cannot be reached. Start it, or correct --graph.") from None

    @contextmanager
    def _autocommit(self) -> Iterator[None]:
        """Open a scope for `_write` in which each statement commits by itself, as batched statements must."""
        with self._session(write=True) as self._writer:
            yield

    def _transact(self, work: Callable[[], None]) -> None:
        def attempt(transaction: neo4j.ManagedTransaction) -> None:
            self._writer = transaction
            work()

        with self._session(write=True) as session:
            session.execute_write(attempt)

    def _read(self, text: str, parameters: Properties, collect: Callable[[Iterator[list[Any]]], T]) -> T:
        with self._session(write=False) as session:
            return session.execute_read(lambda transaction: collect(map(list, transaction.run(text, parameters))))

    def _write(self, text: str, parameters: Properties) -> list[list[Any]]:
        if isinstance(self._writer, neo4j.Session):
            return self._writer.execute_write(lambda transaction: transaction.run(text, parameters).values())
        return self._writer.run(text, parameters).values()

    def _change(self, match: str, change: str, parameters: Properties, *, batched: bool) -> None:
        """Apply `change` to each `x` that `match` finds.

        If `batched`, this needs `_autocommit`. The server then opens the transactions, so the driver cannot retry them.
        """
        body = f"CALL (x) {{ {change} }} IN TRANSACTIONS OF {BATCH_ROWS} ROWS" if batched else change
        self._writer.run(f"{match} {body}", parameters).consume()

    def _replace_layers(
        self, layers: Mapping[str, pl.DataFrame | None], *, stored: Collection[str], batched: bool
    ) -> None:
        """Write `layers`, after deleting the older rows of those whose names are in `stored`."""
        stale = sorted(name for name in layers if name in stored)
        self._delete_layers(stale, batched=batched)
        self._add_edges(layers)
        vectors = layers.get(VECTORS)
        if vectors is not None:
            self._add_vectors(vectors)
        if stale:
            # No link, no property but `name` and `kgtool`, and no label but kgtool's two.
            unused = "NOT (x)--() AND size(keys(x)) = 2 AND size(labels(x)) = 2"
            self._change(f"MATCH (x:KgtoolConcept) WHERE {unused}", "DELETE x", {}, batched=batched)

    def _delete_layers(self, names: list[str], *, batched: bool) -> None:
        sources = [name for name in names if name != VECTORS]
        if sources:
            match = "MATCH (:KgtoolConcept)-[x]->() WHERE x.kgtool AND x.source IN $sources"
            self._change(match, "DELETE x", {"sources": sources}, batched=batched)
        if VECTORS in names:
            self._write(f"DROP INDEX {VECTOR_INDEX} IF EXISTS", {})
            match = "MATCH (x:KgtoolConcept) WHERE x.embedding IS NOT NULL"
            self._change(match, "REMOVE x.embedding", {}, batched=True)

    def _write_each(self, text: str, rows: pl.DataFrame) -> list[Any]:
        """Run `text` for each of `rows`, whose cells it reads as `$column[i]`, and return all the results.

        Columns travel as parallel lists, which cost far less than a map for each row.
        """
        statement = f"UNWIND range(0, size(${rows.columns[0]}) - 1) AS i {text}"
        results = []
        for batch in rows.iter_slices(BATCH_ROWS):
            results += self._write(statement, batch.to_dict(as_series=False))
        return results

    def _node_pattern(self, variable: str, label: str, column: str) -> str:
        """Return the pattern of the node whose key is in `column` of row `i`.

        An element id would not do: once its transaction has ended, it may name another node.
        """
        return f"({variable}:{self._kgtool_label(label)} {{{key_of(label)}: ${column}[i]}})"

    def _add_nodes(self, label: str, rows: pl.DataFrame) -> None:
        self._write_each(f"CREATE (:{label}:{self._kgtool_label(label)} {_property_map(rows.columns)})", rows)

    def _set_properties(self, label: str, rows: pl.DataFrame, *, overwrite: bool) -> None:
        changes = assignments(rows.columns, "${}[i]", overwrite=overwrite)
        self._write_each(f"MATCH {self._node_pattern('n', label, 'id')} SET {changes}", rows)

    def _add_links(self, kind: str, rows: pl.DataFrame) -> None:
        start, end, properties = LINKS[kind]
        self._write_each(
            f"MATCH {self._node_pattern('a', start, 'start')} MATCH {self._node_pattern('b', end, 'end')} "
            f"CREATE (a)-[:`{kind}` {_property_map(properties)}]->(b)",
            rows.sort("start"),  # A batch then touches fewer nodes, which saves about a quarter of the time.
        )

    def _add_concepts(self, names: pl.Series) -> None:
        has_concepts = self._write("MATCH (c:KgtoolConcept) RETURN 1 LIMIT 1", {})
        if has_concepts:  # A first load is spared looking up every name.
            text = f"MATCH {self._node_pattern('c', 'Concept', 'name')} RETURN $name[i]"
            stored = [name for (name,) in self._write_each(text, names.to_frame("name"))]
            names = names.filter(~names.is_in(stored))
        self._add_nodes("Concept", names.to_frame("name"))

    def _add_vectors(self, vectors: pl.DataFrame) -> None:
        from kgtool_support.progress import progress

        self._add_concepts(vectors["name"])
        text = (
            "MATCH (c:KgtoolConcept {name: $name[i]}) "
            "CALL db.create.setNodeVectorProperty(c, 'embedding', $embedding[i])"
        )
        with progress(desc="Storing vectors", total=len(vectors), unit_scale=True) as bar:
            for batch in vectors.iter_slices(BATCH_VECTORS):
                self._write_each(text, batch)
                bar.update(len(batch))
        self._create_vector_index()  # Last: Neo4j then fills it in the background.


def _property_map(names: Collection[str]) -> str:
    """Return the Cypher map that takes each property from row `i`, and marks the node or link as kgtool's.

    >>> _property_map(["weight"])
    '{weight: $weight[i], kgtool: true}'
    """
    entries = [f"{name}: ${name}[i]" for name in names]
    return "{" + ", ".join([*entries, "kgtool: true"]) + "}"
