"""Neo4j as a full store, shared with other people's data: each of our nodes also has a `Kgtool...` label."""

from __future__ import annotations

import os
import time
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from kg.stores.base import BULK_LAYERS, VECTORS, Properties, State, Store
from kg.stores.guard import refusal
from kg.stores.schema import DIMENSIONS, LINKS, NODES, RUN_NODES, key_of
from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    import polars as pl

BATCH_ROWS = 4_000
BATCH_VECTORS = 2_000


class Neo4jStore(Store):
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
                uri, auth=auth, connection_timeout=10, notifications_min_severity="OFF", telemetry_disabled=True
            )
        except (ValueError, DriverError):
            raise KgtoolError("The Neo4j URI is malformed. It should look like bolt://localhost:7687.") from None
        self.address = f"{parts.scheme}://{parts.netloc}/{self._database or ''}".rstrip("/")
        self._writer: neo4j.Session | neo4j.Transaction
        self._ids: dict[str, dict[str, str]] = {}

    def close(self) -> None:
        self._driver.close()

    def query(
        self, text: str, parameters: Properties, *, write: bool, timeout_s: float
    ) -> tuple[list[str], list[list[Any]]]:
        deadline = time.monotonic() + timeout_s
        with self._session(write=write) as session:
            try:
                result, rows = session.run(neo4j.Query(text, timeout=timeout_s), parameters), []
                for record in result:
                    rows.append([_plain(value) for value in record])
                    if time.monotonic() > deadline:
                        raise TimeoutError
                return list(result.keys()), rows
            except AuthError:
                raise
            except Neo4jError as error:
                if "AccessMode" in str(error.code):
                    raise refusal("writes") from None
                if "TransactionTimedOut" in str(error.code):
                    raise TimeoutError from None
                raise KgtoolError(f"The query failed: {error.message}") from None

    def replace(self, layers: Mapping[str, pl.DataFrame | None], state: State) -> None:
        self._create_schema()
        bulk = {name: rows for name, rows in layers.items() if name in BULK_LAYERS}
        if bulk:
            # Too much for one transaction, so readers are told that a load is under way until the last one.
            before = self.state() or State(state.id)
            with self._session(write=True) as self._writer:
                self._save(replace(before, loading=sorted(bulk)))
                self._replace_layers(bulk, before.layers.keys() | before.loading, batched=True)
        with self._transaction():
            small = {name: rows for name, rows in layers.items() if name not in bulk}
            self._replace_layers(small, (self.state() or State(state.id)).layers.keys(), batched=False)
            self._save(state)

    def clear(self) -> None:
        with self._session(write=True) as self._writer:
            if state := self.state():
                self._save(State(state.id, loading=sorted(BULK_LAYERS)))
            # Links first: deleting a hub together with its links would overrun a batch.
            self._change("MATCH (:KgtoolConcept)-[x]->(:KgtoolConcept)", "DELETE x", {}, batched=True)
            for label in [*RUN_NODES, "Concept", "KgtoolState"]:
                self._change(f"MATCH (x:{self._ours(label)})", "DETACH DELETE x", {}, batched=True)
            for kind, listing in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")):
                for (name,) in self._write(f"SHOW {listing} YIELD name", {}):
                    if name in self._schema():
                        self._write(f"DROP {kind} {name}", {})

    def _ours(self, label: str) -> str:
        return f"Kgtool{label.removeprefix('Kgtool')}"

    def _schema(self) -> dict[str, str]:
        """Our constraints and indexes, by name."""
        options = f"{{indexConfig: {{`vector.dimensions`: {DIMENSIONS}, `vector.similarity_function`: 'cosine'}}}}"
        statements = {"kgtool_embedding": f"VECTOR INDEX % FOR (n:KgtoolConcept) ON n.embedding OPTIONS {options}"}
        for label, properties in NODES.items():
            name, nodes = f"kgtool_{label.lower()}", f"FOR (n:{self._ours(label)})"
            statements[name] = f"CONSTRAINT % {nodes} REQUIRE n.{key_of(label)} IS UNIQUE"
            if "run" in properties:
                statements[f"{name}_run"] = f"INDEX % {nodes} ON n.run"
        return {name: "CREATE " + text.replace("%", f"{name} IF NOT EXISTS") for name, text in statements.items()}

    def _create_schema(self) -> None:
        with self._transaction():
            for name, statement in self._schema().items():
                if name != "kgtool_embedding":
                    self._write(statement, {})

    @contextmanager
    def _session(self, *, write: bool) -> Iterator[neo4j.Session]:
        self._ids.clear()  # An id may be given to another node once its own is deleted.
        mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        try:
            with self._driver.session(database=self._database, default_access_mode=mode, fetch_size=5000) as session:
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
    def _transaction(self) -> Iterator[None]:
        with self._session(write=True) as session, session.begin_transaction() as self._writer:
            yield

    def _read(self, text: str, parameters: Properties) -> Iterator[list[Any]]:
        with self._session(write=False) as session:
            yield from map(list, session.run(text, parameters))

    def _write(self, text: str, parameters: Properties) -> list[list[Any]]:
        return self._writer.run(text, parameters).values()

    def _change(self, match: str, change: str, parameters: Properties, *, batched: bool) -> None:
        """Apply `change` to each `x` that `match` finds."""
        body = f"CALL (x) {{ {change} }} IN TRANSACTIONS OF {BATCH_ROWS} ROWS" if batched else change
        self._write(f"{match} {body}", parameters)

    def _replace_layers(self, layers: Mapping[str, pl.DataFrame | None], stored: Any, *, batched: bool) -> None:
        stale = sorted(layers.keys() & stored)
        if sources := [name for name in stale if name != VECTORS]:
            match = "MATCH (:KgtoolConcept)-[x]->() WHERE x.kgtool AND x.source IN $sources"
            self._change(match, "DELETE x", {"sources": sources}, batched=batched)
        if VECTORS in stale:
            self._write("DROP INDEX kgtool_embedding IF EXISTS", {})
            self._change(
                "MATCH (x:KgtoolConcept) WHERE x.embedding IS NOT NULL", "REMOVE x.embedding", {}, batched=True
            )
        self._add_edges({name: rows for name, rows in layers.items() if name != VECTORS and rows is not None})
        if (vectors := layers.get(VECTORS)) is not None:
            self._add_vectors(vectors)
        if stale:
            unused = "NOT (x)--() AND size(keys(x)) = 2 AND size(labels(x)) = 2"  # Only `name` and `kgtool` are left.
            self._change(f"MATCH (x:KgtoolConcept) WHERE {unused}", "DELETE x", {}, batched=batched)

    def _send(self, text: str, rows: pl.DataFrame) -> list[Any]:
        """Run `text` for each row `i`. Columns travel as parallel lists, which cost far less than a map a row."""
        parts = (part.to_dict(as_series=False) for part in rows.iter_slices(BATCH_ROWS))
        unwind = f"UNWIND range(0, size(${rows.columns[0]}) - 1) AS i"
        return [row for part in parts for row in self._write(f"{unwind} {text}", part)]

    def _ids_of(self, label: str, keys: pl.Series) -> dict[str, str]:
        """Element ids by key, for those of `keys` that exist. Finding a node by its id skips the index."""
        known = self._ids.setdefault(label, {})
        find = f"MATCH (n:{self._ours(label)} {{{key_of(label)}: $key[i]}}) RETURN $key[i], elementId(n)"
        known.update(self._send(find, _without(keys, known).unique().to_frame("key")))
        return known

    def _add_nodes(self, label: str, rows: pl.DataFrame) -> None:
        text = f"CREATE (n:{label}:{self._ours(label)} {_properties(rows.columns)}) RETURN elementId(n)"
        ids = [found for (found,) in self._send(text, rows)]
        self._ids.setdefault(label, {}).update(zip(rows[key_of(label)], ids, strict=True))

    def _add_links(self, kind: str, rows: pl.DataFrame) -> None:
        import polars as pl

        labels, properties = LINKS[kind][:2], LINKS[kind][2]
        ends = {
            end: pl.Series(map(self._ids_of(label, rows[end]).get, rows[end]))
            for end, label in zip(("start", "end"), labels, strict=True)
        }
        self._send(
            "MATCH (a) WHERE elementId(a) = $start[i] MATCH (b) WHERE elementId(b) = $end[i] "
            f"CREATE (a)-[:`{kind}` {_properties(list(properties))}]->(b)",
            rows.with_columns(**ends),
        )

    def _add_concepts(self, names: pl.Series) -> None:
        existing = self._ids_of("Concept", names) if self._write("MATCH (c:KgtoolConcept) RETURN 1 LIMIT 1", {}) else {}
        self._add_nodes("Concept", _without(names, existing).to_frame("name"))

    def _add_vectors(self, vectors: pl.DataFrame) -> None:
        from kgtool_support.progress import progress

        self._add_concepts(vectors["name"])
        text = (
            "MATCH (c:KgtoolConcept {name: $name[i]}) "
            "CALL db.create.setNodeVectorProperty(c, 'embedding', $embedding[i])"
        )
        with progress(desc="Storing vectors", total=len(vectors), unit_scale=True) as bar:
            for part in vectors.iter_slices(BATCH_VECTORS):
                self._send(text, part)
                bar.update(len(part))
        self._write(self._schema()["kgtool_embedding"], {})  # Last: Neo4j then fills it in the background.


def _without(keys: pl.Series, known: Container[str]) -> pl.Series:
    import polars as pl

    return keys.filter(pl.Series([key not in known for key in keys], dtype=pl.Boolean))


def _properties(names: list[str]) -> str:
    return "{" + "".join(f"{name}: ${name}[i], " for name in names) + "kgtool: true}"


def _plain(value: Any) -> Any:
    if isinstance(value, neo4j.graph.Path):
        return {"nodes": _plain(list(value.nodes)), "relationships": _plain(list(value.relationships))}
    if isinstance(value, neo4j.graph.Relationship):
        return {"type": value.type, **value}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
