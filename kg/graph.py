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
from kg.stores.guard import check_read_only
from kg.stores.schema import DIMENSIONS
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, home_folder, input_file

if TYPE_CHECKING:
    from kg.knowledge import Knowledge
    from kg.sources.download import Remote


@dataclass(frozen=True)
class Loaded:
    """Dropped rows are other languages, links out of ConceptNet, self-loops and repeats."""

    layer: str
    rows_read: int
    kept: int
    dropped: int


class KnowledgeGraph:
    """The graph at `address`: a Neo4j URI or `embedded`; by default `KGTOOL_GRAPH`, else embedded.

    Use it in a `with` block, or call `close`.
    """

    def __init__(self, address: str | None = None, *, home: StrPath | None = None) -> None:
        address = address or os.environ.get("KGTOOL_GRAPH") or "embedded"
        self.address = address
        self.home, self.is_embedded = home_folder(home), address == "embedded"
        self.store = open_store(address, self.home)
        self.synchroniser = Synchroniser(self.store, self.home, embedded=self.is_embedded)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def knowledge(self, version: str | None = None) -> Knowledge:
        """The knowledge as it stands, for `ego`, `path`, `affordances`, `objects`, `similar` and `affinity`.

        Given a `version`, it is that one or an error.
        """
        from kg.knowledge import Knowledge

        if version and (kept := self.home / "cache" / "index" / version).exists():
            return Knowledge(kept, self.store.address)
        with self.synchroniser.index_folder() as (folder, layers):
            if version not in (None, folder.name):
                raise KgtoolError(f"{self.store.address}: its knowledge is not the version that this run began with.")
            if "conceptnet" not in layers:
                notices.warning(
                    "ConceptNet is not loaded, so the household graph stands alone: run `kgtool load-conceptnet`."
                )
            return Knowledge(folder, self.store.address)

    def load_conceptnet(self, source: StrPath | None = None, *, numberbatch: StrPath | None = None) -> list[Loaded]:
        """Load the files or URLs named; with neither, download and load both official files."""
        from kg.sources import download
        from kg.sources.conceptnet import read_assertions
        from kg.sources.numberbatch import read_vectors

        self.store.state()  # An unreachable store is reported before a long download.
        given = {"conceptnet": source, VECTORS: numberbatch}
        sources = {name: path for name, path in given.items() if path is not None}
        official = {"conceptnet": download.ASSERTIONS, VECTORS: download.NUMBERBATCH}
        files = {name: self._local(place) for name, place in (sources or official).items()}
        layers, reports = {}, []
        for name, file in files.items():
            try:
                rows, read = (read_vectors if name == VECTORS else read_assertions)(file)
            except KgtoolError:
                if file.parent == self.home / "downloads":
                    file.unlink()  # Or the same bad download would be found again.
                raise
            if name == VECTORS and (size := len(rows["embedding"][0])) != DIMENSIONS:
                raise KgtoolError(f"{file}: its vectors have {size} numbers, and Numberbatch's have {DIMENSIONS}.")
            layers[name] = rows
            reports.append(Loaded(name, read, len(rows), read - len(rows)))
        self.synchroniser.update(layers)
        return reports

    def add_knowledge(self, file: StrPath) -> list[own.Change]:
        """Take in a table of `start,relation,end[,weight][,action]`, where action is `add`, `ban` or `forget`."""
        changes = own.read_changes(file)
        if bans := [change for change in changes if change.action == "ban"]:
            index = self.knowledge().index
            for ban in bans:
                if not index.states(*ban[:3]) and ban not in self.synchroniser.own_changes():
                    notices.warning("No edge %s %s %s is in the graph; the ban waits for one. To stop an inherited "
                                    "action, add a NotReceivesAction edge.", *ban[:3])  # fmt: skip
        self.synchroniser.update(changes=changes)
        return changes

    def unload(self) -> None:
        """Remove kgtool's nodes, and nothing else. The ledger and the user's knowledge file are kept."""
        self.synchroniser.clear()

    def cypher(
        self, query: str, parameters: dict[str, Any] | None = None, *, write: bool = False, timeout_s: float = 30
    ) -> list[dict[str, Any]]:
        """The rows of a query. Unless `write` is set, it can change nothing and touch no file."""
        if not write:
            check_read_only(query)
        if not self.synchroniser.unloaded and (self.is_embedded or self.store.state()):
            self.synchroniser.update()
        try:
            columns, rows = self.store.query(query, parameters or {}, write=write, timeout_s=timeout_s)
        except TimeoutError:
            raise KgtoolError(f"The query was stopped after {timeout_s:g} s. Narrow it, or raise --timeout.") from None
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _local(self, source: StrPath | Remote) -> Path:
        from kg.sources.download import Remote, fetch

        if isinstance(source, str) and source.startswith(("http://", "https://")):
            source = Remote(source)
        return fetch(source, self.home / "downloads") if isinstance(source, Remote) else input_file(source)
