"""Keeps a store, the local copies of its layers and their index in step."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kg.edges import Assertion
from kg.index.cache import LayerCache, edge_frame, fingerprint
from kg.sources import household, own
from kg.stores import Store
from kg.stores.base import BULK_LAYERS, State
from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, locked

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Plan:
    """What the store holds, and what it should hold given this kgtool's household graph and this user's file."""

    stored: State | None
    wanted: State
    fresh: Mapping[str, pl.DataFrame]
    """Layers that are in neither the store nor the shelf."""


class Synchroniser:
    def __init__(self, store: Store, home: Path, *, embedded: bool) -> None:
        self._store, self._shelf, self._embedded = store, LayerCache(home), embedded
        self._key = "embedded" if embedded else store.address  # A home that is moved keeps its embedded graph.
        self._own_file, self._lock = home / "knowledge.json", home / "knowledge.lock"

    @property
    def unloaded(self) -> bool:
        return self._shelf.remembered(self._key) == {} and self._store.state() is None

    def own_changes(self) -> list[own.Change]:
        return own.load(self._own_file)

    @contextmanager
    def index_folder(self) -> Iterator[tuple[Path, Mapping[str, str]]]:
        """The index of the current knowledge, and its layers. Reading never writes to the store."""
        with locked(self._lock):
            plan = self._plan({}, [])
            self._shelf.build_index(plan.wanted.layers, lambda name: self._rows(name, plan))
            yield self._shelf.index_folder(plan.wanted.layers), plan.wanted.layers

    def update(
        self, loaded: Mapping[str, pl.DataFrame] | None = None, changes: list[own.Change] | None = None
    ) -> State:
        """Bring the store up to date, with newly `loaded` layers and the user's new `changes`."""
        with locked(self._lock):
            plan = self._plan(loaded or {}, changes or [])
            if changes:
                own.save(self._own_file, [*self.own_changes(), *changes])
                plan = replace(plan, wanted=self._having_own_file(plan.wanted))
            stored, wanted = plan.stored or State(""), plan.wanted
            if wanted != stored:
                changed = {name for name, _ in wanted.layers.items() ^ stored.layers.items()} | {*stored.loading}
                rows = {name: self._rows(name, plan) if name in wanted.layers else None for name in changed}
                for name in changed & wanted.layers.keys():
                    self._shelf.put(wanted.layers[name], rows[name])  # type: ignore[arg-type]
                self._shelf.build_index(wanted.layers, lambda name: self._rows(name, plan))
                self._store.replace(rows, wanted)
            if self._shelf.remembered(self._key) != wanted.layers:
                self._shelf.remember(self._key, wanted.layers)
            return wanted

    def clear(self) -> None:
        with locked(self._lock):
            self._store.clear()
            self._shelf.remember(self._key, {})

    def _plan(self, loaded: Mapping[str, pl.DataFrame], changes: list[own.Change]) -> Plan:
        stored = self._store.state()
        if stored and stored.loading and not loaded:
            raise KgtoolError(
                f"{self._store.address}: a load of {' and '.join(stored.loading)} has not finished. Wait for it, or "
                "run the same `kgtool load-conceptnet` again to complete it."
            )
        state = stored or State(uuid.uuid4().hex, self._kept_layers())
        layers = {name: mark for name, mark in state.layers.items() if name not in state.loading}
        layers |= {"household": household.fingerprint()} | {name: fingerprint(rows) for name, rows in loaded.items()}
        plan = Plan(stored, self._having_own_file(replace(state, layers=layers, loading=[])), loaded)
        if plan.wanted.own_files != state.own_files:
            changes = [*self.own_changes(), *changes]
        if not changes:
            return plan
        # The graph may hold other people's assertions too, so ours are applied on top of it.
        theirs = map(Assertion._make, self._rows("user", plan).iter_rows()) if "user" in layers else ()
        rows = edge_frame(own.applied(changes, theirs))
        return Plan(stored, replace(plan.wanted, layers=layers | {"user": fingerprint(rows)}), {**loaded, "user": rows})

    def _having_own_file(self, state: State) -> State:
        if not self._own_file.exists():
            return state
        return replace(state, own_files=sorted({*state.own_files, digest(self._own_file.read_bytes())}))

    def _kept_layers(self) -> dict[str, str]:
        """What an embedded graph held before its file went missing."""
        kept = self._shelf.remembered(self._key) if self._embedded else None
        return {name: mark for name, mark in (kept or {}).items() if name in BULK_LAYERS and self._shelf.has(mark)}

    def _rows(self, name: str, plan: Plan) -> pl.DataFrame:
        if name in plan.fresh:
            return plan.fresh[name]
        if name == "household":
            return edge_frame(household.assertions())
        if not self._shelf.has(mark := plan.wanted.layers[name]):
            rows = self._store.read_layer(name)
            if self._store.state() != plan.stored:
                raise KgtoolError(f"{self._store.address}: the knowledge changed while it was read. Try again.")
            self._shelf.put(mark, rows)
        return self._shelf.get(mark)
