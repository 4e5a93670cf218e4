"""Keep a store, the user's file, the local copies of the store's layers and their index in step.

The user's file is the truth about their own knowledge. An embedded graph's `user` layer is exactly what the file says.
A shared graph's holds other people's rows too, so it gets only what has changed in the file since it last took it in.
Where there is no file, the graph's layer stands.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kg.edges import Assertion
from kg.index.cache import LayerCache, edge_frame, layer_fingerprint
from kg.sources import household, own
from kg.stores import Store
from kg.stores.base import BULK_LAYERS, State
from kg.stores.schema import upgraded
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import check_writable, digest, flush, is_writable, locked, replacing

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
    user_file: bytes | None = None
    """The content of the user's file that `wanted` takes in, or None if there is no file."""


class Synchroniser:
    """Works out which knowledge a store should hold, and brings the store and the local index into line with it.

    One process at a time does so for each `home`; the others wait.
    """

    def __init__(self, store: Store, home: Path, *, embedded: bool) -> None:
        self._store = store
        self._home = home
        self._cache = LayerCache(home)
        self._embedded = embedded
        self._address = "embedded" if embedded else store.address  # A home that is moved keeps its embedded graph.
        self._user_file = home / "knowledge.json"

    @property
    def unloaded(self) -> bool:
        """Whether the user emptied the store with `clear`, and nothing has filled it since."""
        return self._cache.recorded_layers(self._address) == {} and self._store.state() is None

    def user_changes(self) -> list[own.Change]:
        """Return the last change that the user made to each edge, from the file in kgtool's home."""
        return self._decode(self._read_user_file())

    @contextmanager
    def index_folder(self) -> Iterator[tuple[Path, Mapping[str, str]]]:
        """Yield the folder of the current knowledge's index, built if need be, and its layers' fingerprints by name.

        The store is never written to. Open the index inside the block, where no other process can delete it.
        """
        with self._locked():
            plan = self._plan({}, [])
            folder = self._index(plan)
            if plan.wanted == plan.stored:
                self._mend_cache(plan)
            yield folder, plan.wanted.layers

    def update(
        self, loaded: Mapping[str, pl.DataFrame] | None = None, changes: list[own.Change] | None = None
    ) -> State:
        """Bring the store up to date, with any newly `loaded` layers and the user's new `changes`; return its state.

        A store that is up to date is not written to, and an embedded one in a read-only home is left as it is, with a
        warning. If this raises an error, none of `changes` applies. Raises `KgtoolError` if an earlier load has not
        finished, unless `loaded` is given.
        """
        if loaded or changes:
            check_writable(self._home)
        with self._locked():
            plan = self._plan(loaded or {}, changes or [])
            if plan.wanted != plan.stored and self._embedded and not is_writable(self._home):
                return self._left_behind(plan)
            if changes:
                self._carry_out_and_save(plan)
            else:
                self._carry_out(plan)
            self._mend_cache(plan)
            return plan.wanted

    def clear(self) -> None:
        """Remove kgtool's nodes from the store, and the local copies that no other graph uses."""
        check_writable(self._home)
        with self._locked():
            self._store.clear()
            self._cache.record_layers(self._address, {})

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with locked(self._home / "knowledge.lock"):
            self._cache.sweep()
            yield

    # Planning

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
        wanted = replace(current, layers=layers, loading=[], schema=upgraded(current.schema))
        plan = Plan(stored=stored, wanted=wanted, new_layers=loaded, user_file=self._read_user_file())
        if plan.user_file is None and not changes:
            return plan
        return self._mirroring_file(plan, changes) if self._embedded else self._merging_file(plan, changes)

    def _mirroring_file(self, plan: Plan, changes: list[own.Change]) -> Plan:
        """Make the `user` layer what the file says after `changes`. A lost file starts again from the layer."""
        if not changes and plan.wanted.own_files == [digest(plan.user_file)]:
            return plan
        if plan.user_file is None:
            earlier = [own.as_change(row) for row in self._user_rows(plan)]
        else:
            earlier = self._decode(plan.user_file)
        content = own.encode([*earlier, *changes]) if changes else plan.user_file
        return _with_user_layer(plan, own.apply_changes([*earlier, *changes], []), content, [digest(content)])

    def _merging_file(self, plan: Plan, changes: list[own.Change]) -> Plan:
        """Apply to the `user` layer how the file differs from the version that it last took in, and then `changes`."""
        taken_in = plan.wanted.own_files
        versions = (self._cache.recorded_user_file(self._address), plan.user_file)
        base = next((content for content in versions if digest(content) in taken_in), None)
        if not changes and base == plan.user_file:
            return plan
        rows = self._user_rows(plan)
        earlier = self._decode(plan.user_file)
        if plan.user_file is not None:
            rows = own.merge(self._decode(base), earlier, rows)
        content = own.encode([*earlier, *changes]) if changes else plan.user_file
        return _with_user_layer(plan, own.apply_changes(changes, rows), content, sorted({*taken_in, digest(content)}))

    def _recoverable_layers(self) -> dict[str, str]:
        """Return the bulk layers that an embedded graph held before its file went missing, where copies remain."""
        if not self._embedded:
            return {}
        recorded = self._cache.recorded_layers(self._address) or {}
        layers = {}
        for name in sorted(BULK_LAYERS.intersection(recorded)):
            if self._cache.has(recorded[name]):
                layers[name] = recorded[name]
            else:
                notices.warning("The graph and its copy of %s are both lost: run `kgtool load-conceptnet`.", name)
        return layers

    def _read_user_file(self) -> bytes | None:
        return self._user_file.read_bytes() if self._user_file.exists() else None

    def _decode(self, content: bytes | None) -> list[own.Change]:
        return [] if content is None else own.decode(content, self._user_file)

    def _user_rows(self, plan: Plan) -> list[Assertion]:
        if "user" not in plan.wanted.layers:
            return []
        return [Assertion(*row) for row in self._rows("user", plan).iter_rows()]

    # Acting

    def _carry_out_and_save(self, plan: Plan) -> None:
        """Write both the store and the user's file, or neither. The file is on the disk first, and is renamed last."""
        assert plan.user_file is not None
        with replacing(self._user_file) as draft:
            draft.write_bytes(plan.user_file)
            flush(draft)
            self._carry_out(plan)

    def _carry_out(self, plan: Plan) -> None:
        """Cache the layers that change and build the index; then, last of all, write the store."""
        if plan.wanted == plan.stored:
            return
        replacements: dict[str, pl.DataFrame | None] = {}
        for name in _changed_layers(plan):
            if name in plan.wanted.layers:
                rows = self._rows(name, plan)
                self._cache.put(plan.wanted.layers[name], rows)
                replacements[name] = rows
            else:
                replacements[name] = None
        self._index(plan)
        self._store.replace(replacements, plan.wanted)

    def _left_behind(self, plan: Plan) -> State:
        """Return the state of a graph that is out of date and cannot be written. It is an error if there is none."""
        if plan.stored is None:
            raise KgtoolError(
                f"{self._home} is read-only, and has no graph to query. Copy it, and set KGTOOL_HOME to the copy."
            )
        lacking = "the latest knowledge"
        if plan.stored.schema != plan.wanted.schema:
            lacking = "the latest properties. For those, copy it, and set KGTOOL_HOME to the copy"
        notices.warning("%s is read-only, so its graph stays as it is, without %s.", self._home, lacking)
        return plan.stored

    def _mend_cache(self, plan: Plan) -> None:
        """Make the notes and copies that are missing or out of date, given a plan that the store has reached."""
        if not is_writable(self._home):
            return
        with suppress(OSError, KgtoolError):  # The work is done, so a full disk only puts this off to the next time.
            self._cache.record_layers(self._address, plan.wanted.layers)
            if self._embedded:
                for name in BULK_LAYERS.intersection(plan.wanted.layers):
                    if not self._cache.has(plan.wanted.layers[name]):
                        self._rows(name, replace(plan, stored=plan.wanted, new_layers={}))
            elif plan.user_file is not None:
                self._cache.record_user_file(self._address, plan.user_file)

    def _index(self, plan: Plan) -> Path:
        return self._cache.index(plan.wanted.layers, lambda name: self._rows(name, plan))

    def _rows(self, name: str, plan: Plan) -> pl.DataFrame:
        """Return the rows of a wanted layer. They are read from the store only if there is no whole local copy."""
        if name in plan.new_layers:
            return plan.new_layers[name]
        if name == "household":
            return edge_frame(household.assertions())
        fingerprint = plan.wanted.layers[name]
        rows = self._cache.get(fingerprint)
        if rows is None:
            rows = self._store.read_layer(name)
            if self._store.state() != plan.stored:
                raise KgtoolError(f"{self._store.address}: the knowledge changed while it was read. Try again.")
            self._cache.put(fingerprint, rows)
        return rows


def _with_user_layer(plan: Plan, assertions: list[Assertion], user_file: bytes | None, own_files: list[str]) -> Plan:
    """Return the plan with a new `user` layer, which takes in the files whose digests are `own_files`."""
    rows = edge_frame(assertions)
    wanted = replace(plan.wanted, layers=plan.wanted.layers | {"user": layer_fingerprint(rows)}, own_files=own_files)
    return replace(plan, wanted=wanted, new_layers={**plan.new_layers, "user": rows}, user_file=user_file)


def _changed_layers(plan: Plan) -> set[str]:
    """Return the names of the layers that are added, removed or altered, or that a load left half written."""
    if plan.stored is None:
        return set(plan.wanted.layers)
    stored, wanted = plan.stored.layers, plan.wanted.layers
    differing = {name for name in stored.keys() | wanted.keys() if stored.get(name) != wanted.get(name)}
    return differing.union(plan.stored.loading)
