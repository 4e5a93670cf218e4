"""Keep a store, the local copies of its layers and their index in step."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kg.edges import Assertion
from kg.index.cache import LayerCache, edge_frame, layer_fingerprint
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
    """None if the store holds nothing of kgtool's."""
    wanted: State
    new_layers: Mapping[str, pl.DataFrame]
    """The rows of layers that were just loaded or changed, and so may be in neither the store nor the cache."""


class Synchroniser:
    """Works out which knowledge a store should hold, and brings the store and the local index into line with it.

    One process at a time does so for each `home`; the others wait.
    """

    def __init__(self, store: Store, home: Path, *, embedded: bool) -> None:
        self._store = store
        self._cache = LayerCache(home)
        self._embedded = embedded
        self._address = "embedded" if embedded else store.address  # A home that is moved keeps its embedded graph.
        self._user_file = home / "knowledge.json"
        self._lock = home / "knowledge.lock"

    @property
    def unloaded(self) -> bool:
        """Whether the user emptied the store with `clear`, and nothing has filled it since."""
        return self._cache.recorded_layers(self._address) == {} and self._store.state() is None

    def user_changes(self) -> list[own.Change]:
        """Return the last change that the user made to each edge, from the file in kgtool's home."""
        return own.load(self._user_file)

    @contextmanager
    def index_folder(self) -> Iterator[tuple[Path, Mapping[str, str]]]:
        """Yield the folder of the current knowledge's index, built if need be, and its layers' fingerprints by name.

        The store is never written to. Open the index inside the block, where no other process can delete it.
        """
        with locked(self._lock):
            plan = self._plan({}, [])
            self._build_index(plan)
            yield self._cache.index_folder(plan.wanted.layers), plan.wanted.layers

    def update(
        self, loaded: Mapping[str, pl.DataFrame] | None = None, changes: list[own.Change] | None = None
    ) -> State:
        """Bring the store up to date, with any newly `loaded` layers and the user's new `changes`; return its state.

        A store that is up to date is not written to. Raises `KgtoolError` if an earlier load has not finished,
        unless `loaded` is given.
        """
        with locked(self._lock):
            plan = self._plan(loaded or {}, changes or [])
            if changes:
                own.save(self._user_file, [*self.user_changes(), *changes])
                plan = replace(plan, wanted=self._with_user_file(plan.wanted))
            if plan.wanted != plan.stored:
                self._carry_out(plan)
            if self._cache.recorded_layers(self._address) != plan.wanted.layers:
                self._cache.record_layers(self._address, plan.wanted.layers)
            return plan.wanted

    def clear(self) -> None:
        """Remove kgtool's nodes from the store, and the local copies that no other graph uses."""
        with locked(self._lock):
            self._store.clear()
            self._cache.record_layers(self._address, {})

    def _plan(self, loaded: Mapping[str, pl.DataFrame], changes: list[own.Change]) -> Plan:
        stored = self._store.state()
        if stored and stored.loading and not loaded:
            raise KgtoolError(
                f"{self._store.address}: a load of {' and '.join(stored.loading)} has not finished. Wait for it, or "
                "run the same `kgtool load-conceptnet` again to complete it."
            )
        current = stored or State(id=uuid.uuid4().hex, layers=self._recoverable_layers())
        layers = {name: fingerprint for name, fingerprint in current.layers.items() if name not in current.loading}
        layers["household"] = household.fingerprint()
        layers |= {name: layer_fingerprint(rows) for name, rows in loaded.items()}
        wanted = self._with_user_file(replace(current, layers=layers, loading=[]))
        plan = Plan(stored=stored, wanted=wanted, new_layers=loaded)

        user_file_is_new = wanted.own_files != current.own_files
        if user_file_is_new:
            changes = [*self.user_changes(), *changes]
        return self._with_changes(plan, changes) if changes else plan

    def _with_changes(self, plan: Plan, changes: list[own.Change]) -> Plan:
        """Apply changes on top of the plan's `user` layer, which in a shared graph holds other people's edges too."""
        existing = []
        if "user" in plan.wanted.layers:
            existing = [Assertion(*row) for row in self._rows("user", plan).iter_rows()]
        rows = edge_frame(own.apply_changes(changes, existing))
        wanted = replace(plan.wanted, layers=plan.wanted.layers | {"user": layer_fingerprint(rows)})
        return replace(plan, wanted=wanted, new_layers={**plan.new_layers, "user": rows})

    def _with_user_file(self, state: State) -> State:
        """Return `state` with the user's file, as it is now, listed among those that it has taken in."""
        if not self._user_file.exists():
            return state
        return replace(state, own_files=sorted({*state.own_files, digest(self._user_file.read_bytes())}))

    def _recoverable_layers(self) -> dict[str, str]:
        """Return the bulk layers that an embedded graph held before its file went missing, where copies remain."""
        if not self._embedded:
            return {}
        recorded = self._cache.recorded_layers(self._address) or {}
        return {
            name: fingerprint
            for name, fingerprint in recorded.items()
            if name in BULK_LAYERS and self._cache.has(fingerprint)
        }

    def _carry_out(self, plan: Plan) -> None:
        """Cache the layers that change and build the index; then, last of all, write the store."""
        replacements: dict[str, pl.DataFrame | None] = {}
        for name in _changed_layers(plan):
            if name in plan.wanted.layers:
                rows = self._rows(name, plan)
                self._cache.put(plan.wanted.layers[name], rows)
                replacements[name] = rows
            else:
                replacements[name] = None
        self._build_index(plan)
        self._store.replace(replacements, plan.wanted)

    def _build_index(self, plan: Plan) -> None:
        self._cache.build_index(plan.wanted.layers, lambda name: self._rows(name, plan))

    def _rows(self, name: str, plan: Plan) -> pl.DataFrame:
        """Return the rows of a wanted layer. They are read from the store only if there is no local copy."""
        if name in plan.new_layers:
            return plan.new_layers[name]
        if name == "household":
            return edge_frame(household.assertions())
        fingerprint = plan.wanted.layers[name]
        if not self._cache.has(fingerprint):
            rows = self._store.read_layer(name)
            if self._store.state() != plan.stored:
                raise KgtoolError(f"{self._store.address}: the knowledge changed while it was read. Try again.")
            self._cache.put(fingerprint, rows)
        return self._cache.get(fingerprint)


def _changed_layers(plan: Plan) -> set[str]:
    """Return the names of the layers that are added, removed or altered, or that a load left half written."""
    if plan.stored is None:
        return set(plan.wanted.layers)
    stored, wanted = plan.stored.layers, plan.wanted.layers
    differing = {name for name in stored.keys() | wanted.keys() if stored.get(name) != wanted.get(name)}
    return differing.union(plan.stored.loading)
