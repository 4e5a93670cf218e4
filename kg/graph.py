"""The knowledge graph as a user meets it: load it, add to it, ask it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kg.index.sync import Synchroniser
from kg.sources import own
from kg.stores import open_store
from kg.stores.base import VECTORS
from kg.stores.schema import DIMENSIONS
from kg.stores.syntax import split_options, tidy
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, home_folder, input_file
from kgtool_support.seals import is_intact

if TYPE_CHECKING:
    import polars as pl

    from kg.knowledge import Knowledge
    from kg.sources.download import Remote


@dataclass(frozen=True)
class Loaded:
    """How many rows of a file went into a layer of knowledge.

    Dropped rows are other languages, links out of ConceptNet, self-loops and repeats.
    """

    layer: str
    rows_read: int
    kept: int
    dropped: int


class KnowledgeGraph:
    """The graph at `address`: a Neo4j URI or `embedded`; by default `KGTOOL_GRAPH`, else embedded.

    Use it in a `with` block, or call `close`.
    """

    def __init__(self, address: str | None = None, *, home: StrPath | None = None) -> None:
        self.address = address or os.environ.get("KGTOOL_GRAPH") or "embedded"
        self.is_embedded = self.address == "embedded"
        self.home = home_folder(home)
        self.store = open_store(self.address, self.home)
        self.synchroniser = Synchroniser(self.store, self.home, embedded=self.is_embedded)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the connection to the store. Any `Knowledge` that was taken from it stays usable."""
        self.store.close()

    def knowledge(self, version: str | None = None) -> Knowledge:
        """Return a snapshot of the knowledge, for `ego`, `path`, `affordances`, `objects`, `similar` and `affinity`.

        Given a `version`, this returns that snapshot, or raises `KgtoolError` if it is neither cached nor current.
        """
        from kg.knowledge import Knowledge

        if version:
            cached = self.home / "cache" / "index" / version
            if is_intact(cached):
                return Knowledge(cached, self.store.address)
        with self.synchroniser.index_folder() as (folder, layers):
            if version is not None and version != folder.name:
                raise KgtoolError(f"{self.store.address}: its knowledge is not the version that this run began with.")
            if "conceptnet" not in layers:
                notices.warning(
                    "ConceptNet is not loaded, so the household graph stands alone: run `kgtool load-conceptnet`."
                )
            return Knowledge(folder, self.store.address)

    def load_conceptnet(self, source: StrPath | None = None, *, numberbatch: StrPath | None = None) -> list[Loaded]:
        """Load ConceptNet's assertions from `source` and its vectors from `numberbatch`, each a path or a URL.

        Each file replaces only its own layer. With neither, both official files are downloaded and loaded. Raises
        `KgtoolError`, before anything is stored, if a file cannot be fetched or read.
        """
        from kg.sources import download

        self.store.state()  # An unreachable store is reported before a long download.
        sources: dict[str, StrPath | Remote | None]
        if source is None and numberbatch is None:
            sources = {"conceptnet": download.ASSERTIONS, VECTORS: download.NUMBERBATCH}
        else:
            sources = {"conceptnet": source, VECTORS: numberbatch}
        files = {name: self._local_file(origin) for name, origin in sources.items() if origin is not None}

        layers = {}
        reports = []
        for name, file in files.items():
            rows, rows_read = self._read_layer(name, file)
            layers[name] = rows
            reports.append(Loaded(layer=name, rows_read=rows_read, kept=len(rows), dropped=rows_read - len(rows)))
        self.synchroniser.update(layers)
        return reports

    def add_knowledge(self, file: StrPath) -> list[own.Change]:
        """Take in a table of `start,relation,end[,weight][,action]`, and return its rows as they were understood.

        The action is `add`, `ban` or `forget`. A ban on an edge that the graph lacks is kept, with a warning. If any
        row is wrong, this raises `KgtoolError` and nothing changes.
        """
        changes = own.read_changes(file)
        bans = [change for change in changes if change.action == "ban"]
        if bans:
            self._warn_of_unmatched_bans(bans)
        self.synchroniser.update(changes=changes)
        return changes

    def unload(self) -> None:
        """Remove kgtool's nodes, and nothing else. The ledger and the user's knowledge file are kept."""
        self.synchroniser.clear()

    def cypher(
        self, query: str, parameters: dict[str, Any] | None = None, *, write: bool = False, timeout_s: float = 30
    ) -> list[dict[str, Any]]:
        """Run a Cypher query, and return its rows as dictionaries by column.

        Unless `write` is set, the query can change nothing and touch no file. Raises `KgtoolError` if it is refused,
        fails, or takes longer than `timeout_s`.
        """
        try:
            query.encode()
        except UnicodeError:
            raise KgtoolError("The query is not valid UTF-8. Check the terminal's encoding.") from None
        query = tidy(query)
        if not split_options(query)[1]:
            raise KgtoolError("The query is empty.")
        # A query never fills a graph that was unloaded, nor a Neo4j database that kgtool has not been loaded into.
        if not self.synchroniser.unloaded and (self.is_embedded or self.store.state()):
            self.synchroniser.update()
        try:
            columns, rows = self.store.query(query, parameters or {}, write=write, timeout_s=timeout_s)
        except TimeoutError:
            raise KgtoolError(f"The query was stopped after {timeout_s:g} s. Narrow it, or raise --timeout.") from None
        return [dict(zip(columns, row, strict=True)) for row in rows]

    @property
    def _downloads(self) -> Path:
        return self.home / "downloads"

    def _local_file(self, source: StrPath | Remote) -> Path:
        """Return the file that a path names, or the downloaded copy of a URL."""
        from kg.sources.download import Remote, fetch

        if isinstance(source, str) and source.startswith(("http://", "https://")):
            source = Remote(source)
        return fetch(source, self._downloads) if isinstance(source, Remote) else input_file(source)

    def _read_layer(self, name: str, file: Path) -> tuple[pl.DataFrame, int]:
        """Return the rows that a file gives its layer, and the number of rows in the file."""
        from kg.sources.conceptnet import read_assertions
        from kg.sources.numberbatch import read_vectors

        read = read_vectors if name == VECTORS else read_assertions
        try:
            rows, rows_read = read(file)
        except KgtoolError:
            if file.parent == self._downloads:
                file.unlink()  # Or the same bad download would be found again.
            raise
        if name == VECTORS:
            size = len(rows["embedding"][0])
            if size != DIMENSIONS:
                raise KgtoolError(f"{file}: its vectors have {size} numbers, and Numberbatch's have {DIMENSIONS}.")
        return rows, rows_read

    def _warn_of_unmatched_bans(self, bans: list[own.Change]) -> None:
        """Warn of each new ban that names no edge, since it may be a mistake."""
        index = self.knowledge().index
        earlier_changes = self.synchroniser.user_changes()
        for ban in bans:
            edge = (ban.start, ban.relation, ban.end)
            if not index.states(*edge) and ban not in earlier_changes:
                notices.warning(
                    "No edge %s %s %s is in the graph; the ban waits for one. To stop an inherited action, add a "
                    "NotReceivesAction edge.",
                    *edge,
                )
