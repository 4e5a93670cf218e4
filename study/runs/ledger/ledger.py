"""Runs, stored recording by recording."""

import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from grounding.evidence import Recording
from grounding.gaze import GazeOptions
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, home_folder, locked
from reasoning.timeline import Segment, Timeline
from study.runs.ledger.tables import REVISION, publications, recordings, runs, segments


@dataclass(frozen=True)
class Run:
    id: str
    created: str
    name: str
    preset: str
    finished: bool
    recordings: int
    failed: int
    segments: int


@dataclass(frozen=True)
class StoredRecording:
    """Where a stored recording came from. Paths are absolute; `sha256` is None for an unreadable file."""

    name: str
    path: str
    sha256: str | None
    gaze: str | None = None
    gaze_sha256: str | None = None
    gaze_options: dict[str, Any] = field(default_factory=dict)

    def recording(self) -> Recording:
        return Recording(
            Path(self.path), self.name, Path(self.gaze) if self.gaze else None, GazeOptions(**self.gaze_options)
        )


class Ledger:
    """At `url`, a SQLAlchemy URL; by default `KGTOOL_DB`, else a SQLite file in the home folder."""

    def __init__(self, url: str | None = None, *, home: StrPath | None = None) -> None:
        home = home_folder(home)
        try:
            given = url or os.environ.get("KGTOOL_DB")
            parsed = sa.make_url(given) if given else sa.URL.create("sqlite", database=str(home / "ledger.sqlite"))
            is_sqlite = parsed.get_backend_name() == "sqlite"
            self._engine = sa.create_engine(
                parsed, poolclass=sa.NullPool, connect_args={"timeout": 300} if is_sqlite else {}
            )
        except (sa.exc.ArgumentError, ValueError):
            raise KgtoolError("KGTOOL_DB is not a SQLAlchemy URL, such as postgresql://user@host/kgtool.") from None
        except ImportError as error:
            raise KgtoolError(f"The ledger's driver is missing ({error.name}). Install the `postgres` extra.") from None
        self.address = parsed.set(query={}).render_as_string(hide_password=True)
        with locked(home / "ledger.lock"):
            self._migrate()

    def start(self, name: str, preset: str, fingerprint: str, provenance: dict[str, Any]) -> str:
        run_id, created = uuid.uuid4().hex[:12], datetime.now(UTC).isoformat(timespec="microseconds")
        values = {"name": name, "preset": preset, "fingerprint": fingerprint, "provenance": provenance}
        self._execute(runs.insert().values(id=run_id, created=created, finished=False, **values))
        return run_id

    def unfinished(self, fingerprint: str) -> tuple[str | None, set[int]]:
        """An interrupted run of the same job, if any, and the positions of the recordings that it has done."""
        found = self._rows(sa.select(runs.c.id).where(runs.c.fingerprint == fingerprint, ~runs.c.finished))
        if not found:
            return None, set()
        done = sa.select(recordings.c.position).where(recordings.c.run_id == found[0].id, recordings.c.error.is_(None))
        return found[0].id, {row.position for row in self._rows(done)}

    def add(
        self, run_id: str, position: int, source: StoredRecording, outcome: Timeline | str, places: Sequence[int] = ()
    ) -> None:
        """Commit a recording's timeline or its error. `places` are its segments' rows in a manifest, if any."""
        timeline, error = (Timeline(()), outcome) if isinstance(outcome, str) else (outcome, None)
        rows = [
            {"run_id": run_id, "position": places[number] if places else position, "number": number,
             "recording": position,
             "start_s": segment.start_s, "end_s": segment.end_s, "verb": segment.verb, "noun": segment.noun,
             "detail": segment.to_dict()}
            for number, segment in enumerate(timeline)
        ]  # fmt: skip
        this = (recordings.c.run_id == run_id) & (recordings.c.position == position)
        with self._transaction() as connection:
            connection.execute(recordings.delete().where(this, recordings.c.error.is_not(None)))
            if connection.scalar(sa.select(recordings.c.position).where(this)) is None:
                values = {"segments": len(rows), "error": error, "source": asdict(source)}
                connection.execute(recordings.insert().values(run_id=run_id, position=position, **values))
                if rows:
                    connection.execute(segments.insert(), rows)

    def finish(self, run_id: str) -> None:
        self._execute(runs.update().where(runs.c.id == run_id).values(finished=True))

    def delete(self, run_id: str) -> None:
        with self._transaction() as connection:
            for column in (segments.c.run_id, recordings.c.run_id, runs.c.id):
                connection.execute(column.table.delete().where(column == run_id))

    def runs(self) -> list[Run]:
        """Newest first."""
        return [Run(*row) for row in self._rows(self._summaries())]

    def run(self, name: str) -> Run:
        """By its id, the start of its id, or `last`."""
        query = self._summaries()
        found = self._rows(
            query.limit(1) if name == "last" else query.where(runs.c.id.startswith(name, autoescape=True))
        )
        if len(found) != 1:
            raise KgtoolError(
                f"{'Several runs match' if found else 'There is no run'} {name!r}. `kgtool runs` lists them."
            )
        return Run(*found[0])

    def provenance(self, run_id: str) -> dict[str, Any]:
        return self._rows(sa.select(runs.c.provenance).where(runs.c.id == run_id))[0].provenance

    def sources(self, run_id: str) -> dict[int, tuple[StoredRecording, str | None]]:
        """By position: each recording's source, and its error if it failed."""
        rows = self._rows(sa.select(recordings).where(recordings.c.run_id == run_id).order_by(recordings.c.position))
        return {row.position: (StoredRecording(**row.source), row.error) for row in rows}

    def timeline(self, run_id: str, *, start: int = 0, count: int | None = None) -> Timeline:
        query = (
            sa.select(segments.c.detail)
            .where(segments.c.run_id == run_id)
            .order_by(segments.c.position, segments.c.number)
        )
        return Timeline(tuple(Segment.from_dict(row.detail) for row in self._rows(query.offset(start).limit(count))))

    def timelines(self, run_id: str) -> list[tuple[StoredRecording, Timeline]]:
        """Each recording that did not fail, with its own segments."""
        query = sa.select(segments.c.recording, segments.c.detail).where(segments.c.run_id == run_id)
        own: dict[int, list[Segment]] = {}
        for position, detail in self._rows(query.order_by(segments.c.position, segments.c.number)):
            own.setdefault(position, []).append(Segment.from_dict(detail))
        sources = self.sources(run_id).items()
        return [
            (source, Timeline(tuple(own.get(position, ())))) for position, (source, error) in sources if error is None
        ]

    def backlog(self, graph_id: str) -> tuple[list[str], list[str]]:
        """The finished runs that a graph lacks, and the deleted ones that it still has."""
        received = sa.select(publications.c.run_id).where(publications.c.graph_id == graph_id)
        pending = sa.select(runs.c.id).where(runs.c.finished, runs.c.id.not_in(received)).order_by(runs.c.created)
        deleted = received.where(publications.c.run_id.not_in(sa.select(runs.c.id)))
        return [row[0] for row in self._rows(pending)], [row[0] for row in self._rows(deleted)]

    def note(self, graph_id: str, run_id: str, *, published: bool) -> None:
        with self._transaction() as connection:
            connection.execute(publications.delete().filter_by(graph_id=graph_id, run_id=run_id))
            if published:
                connection.execute(publications.insert().values(graph_id=graph_id, run_id=run_id))

    def _summaries(self) -> sa.Select:
        counts = (
            sa.func.count(recordings.c.position),
            sa.func.count(recordings.c.error),
            sa.func.coalesce(sa.func.sum(recordings.c.segments), 0),
        )
        query = sa.select(runs.c.id, runs.c.created, runs.c.name, runs.c.preset, runs.c.finished, *counts)
        return query.outerjoin(recordings).group_by(runs.c.id).order_by(runs.c.created.desc())

    def _migrate(self) -> None:
        with self._transaction() as connection:
            exists = sa.inspect(connection).has_table("kgtool_version")
            if exists and connection.scalar(sa.text("SELECT version_num FROM kgtool_version")) == REVISION:
                return
            from alembic import command, config, util

            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # Or each CREATE would commit, and a kill leave half.
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise KgtoolError(f"{self.address}: a later kgtool wrote this ledger. Upgrade kgtool.") from None

    def _rows(self, query: sa.Executable) -> Sequence[sa.Row]:
        with self._transaction() as connection:
            return connection.execute(query).all()

    def _execute(self, statement: sa.Executable) -> None:
        with self._transaction() as connection:
            connection.execute(statement)

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            raise KgtoolError(
                f"{self.address}: the ledger cannot be used ({cause}). Check KGTOOL_DB and the disk."
            ) from None
