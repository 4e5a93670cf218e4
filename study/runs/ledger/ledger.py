"""Store runs recording by recording, and read them back."""

import os
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, home_folder, is_writable, locked
from reasoning.looks import Look
from reasoning.timeline import Segment, Timeline
from study.runs.ledger.database import Database, timestamp
from study.runs.ledger.edits import Edits
from study.runs.ledger.locations import Locations
from study.runs.ledger.owner import ensure_home_id, home_id, user_name
from study.runs.ledger.read_only import open_read_only
from study.runs.ledger.records import Backlog, Run, RunRecording, StoredRecording, Track
from study.runs.ledger.revisions import Revisions
from study.runs.ledger.tables import fixations, look_revisions, publications, recordings, revisions, runs, segments

RUN_ID_LENGTH = 12
"""In hexadecimal digits: few enough to read, and too many to clash."""


class Ledger:
    """The stored runs in a database, which is created or upgraded as needed.

    `url` is a SQLAlchemy URL. By default it is `KGTOOL_DB`, or else a SQLite file in the home folder. Every method
    raises `KgtoolError` if the database cannot be used. A `run_id` is always a whole id; `run` resolves short names.
    """

    def __init__(self, url: str | None = None, *, home: StrPath | None = None) -> None:
        home = home_folder(home)
        url, file = url or os.environ.get("KGTOOL_DB"), home / "ledger.sqlite"
        if url or is_writable(home):
            self._database = Database(url or sa.URL.create("sqlite", database=str(file)))
            with locked(home / "ledger.lock"):
                self._database.migrate()
        else:
            self._database = open_read_only(file)
        self.home = home
        self.locations = Locations(self._database)
        self.edits = Edits(self._database)
        self.revisions = Revisions(self._database, revisions, Segment.to_dict, Segment.from_dict)
        self.look_revisions = Revisions(self._database, look_revisions, Look.to_row, Look.from_row)

    @property
    def address(self) -> str:
        """The database's URL without its password, for showing to the user."""
        return self._database.address

    def start(
        self,
        name: str,
        preset: str,
        fingerprint: str,
        provenance: dict[str, Any],
        *,
        tracks: tuple[Track, ...] = ("actions",),
    ) -> str:
        """Store a new, unfinished run, and return its id.

        `fingerprint` identifies the job, so that it can be resumed. `provenance` records what made the run, as JSON.
        `tracks` are what it looks for.
        """
        run_id = uuid.uuid4().hex[:RUN_ID_LENGTH]
        now = timestamp()
        self._database.execute(
            runs.insert().values(
                id=run_id,
                created=now,
                changed=now,
                user_name=user_name(),
                home_id=ensure_home_id(self.home),
                name=name,
                preset=preset,
                fingerprint=fingerprint,
                finished=False,
                has_actions="actions" in tracks,
                has_looks="looks" in tracks,
                provenance=provenance,
            )
        )
        return run_id

    def resume(self, fingerprint: str) -> tuple[str | None, set[int]]:
        """Return the id of this user's interrupted run of a job, and the positions of the recordings that it has done.

        That run becomes `last`. Recordings that failed do not count as done. If there is no such run, the result is
        None and an empty set.
        """
        query = sa.select(runs.c.id).filter_by(fingerprint=fingerprint, finished=False, user_name=user_name())
        interrupted = self._database.rows(query)
        if not interrupted:
            return None, set()
        run_id = interrupted[0].id
        takeover = {"changed": timestamp(), "home_id": ensure_home_id(self.home)}
        self._database.execute(runs.update().where(runs.c.id == run_id).values(takeover))
        done = sa.select(recordings.c.position).where(recordings.c.run_id == run_id, recordings.c.error.is_(None))
        return run_id, {row.position for row in self._database.rows(done)}

    def add(
        self,
        run_id: str,
        position: int,
        source: StoredRecording,
        outcome: Timeline | str,
        manifest_rows: Sequence[int] = (),
        *,
        looks: Sequence[Look] = (),
        look_rows: Sequence[int] = (),
    ) -> None:
        """Store the timeline of the recording at `position` in a run, or the message of its error, all or nothing.

        A stored error is replaced, and a stored timeline is kept. `manifest_rows` gives each segment's row in a
        manifest, so that the run's timeline keeps the manifest's order even where that alternates between recordings.
        `look_rows` does the same for its `looks`.
        """
        if isinstance(outcome, str):
            error, rows = outcome, []
        else:
            error, rows = None, _segment_rows(run_id, position, outcome, manifest_rows)
        this_recording = (recordings.c.run_id == run_id) & (recordings.c.position == position)
        with self._database.transaction() as connection:
            connection.execute(recordings.delete().where(this_recording, recordings.c.error.is_not(None)))
            already_stored = connection.scalar(sa.select(recordings.c.position).where(this_recording)) is not None
            if already_stored:
                return
            connection.execute(
                recordings.insert().values(
                    run_id=run_id,
                    position=position,
                    segments=len(rows),
                    fixations=len(looks),
                    error=error,
                    source=asdict(source),
                )
            )
            if rows:
                connection.execute(segments.insert(), rows)
            if looks:
                connection.execute(fixations.insert(), _fixation_rows(run_id, position, looks, look_rows))

    def finish(self, run_id: str) -> None:
        """Mark a run as complete, so that it is published and no longer resumed."""
        self._database.execute(runs.update().where(runs.c.id == run_id).values(finished=True, changed=timestamp()))

    def delete(self, run_id: str) -> None:
        """Delete a run if it exists, and no correction. A graph that has a copy finds the run in its next `backlog`."""
        with self._database.transaction() as connection:
            for table in (revisions, look_revisions, segments, fixations, recordings):
                connection.execute(table.delete().where(table.c.run_id == run_id))
            connection.execute(runs.delete().where(runs.c.id == run_id))

    def runs(self) -> list[Run]:
        """Return every run, finished or not, newest first."""
        return [Run(**row._asdict()) for row in self._database.rows(_run_summaries())]

    def run(self, name: str, *, any_state: bool = False) -> Run:
        """Return the run whose id is or starts with `name`. `last` is the one that this user last worked on.

        Raises `KgtoolError` unless exactly one run matches. Unless `any_state` is set, it also does so if `last` is
        unfinished, and a notice says what any other incomplete run lacks.
        """
        prefix = self._last_id() if name == "last" else name
        matches = self._database.rows(_run_summaries().where(runs.c.id.startswith(prefix, autoescape=True)))
        if not matches:
            raise KgtoolError(f"There is no run {name!r}. `kgtool runs` lists them.")
        if len(matches) > 1:
            raise KgtoolError(f"Several runs match {name!r}. `kgtool runs` lists them.")
        run = Run(**matches[0]._asdict())
        if any_state:
            return run
        if not run.finished:
            state = f"Run {run.id} is unfinished, with {run.recordings - run.failed} of its recordings done."
            if name == "last":
                raise KgtoolError(
                    f"{state} Repeat its `kgtool infer` command to resume it, or give {run.id} in place of `last` "
                    "to use that part."
                )
            notices.warning("%s", state)
        elif run.failed:
            notices.warning("Run %s lacks %d of its %d recordings, which failed.", run.id, run.failed, run.recordings)
        return run

    def provenance(self, run_id: str) -> dict[str, Any]:
        """Return what made a run, as it was given to `start`. The run must exist."""
        return self._database.rows(sa.select(runs.c.provenance).where(runs.c.id == run_id))[0].provenance

    def sources(self, run_id: str) -> dict[int, tuple[StoredRecording, str | None]]:
        """Return a run's recordings by position, in order, each with its error or None if it did not fail."""
        query = sa.select(recordings).where(recordings.c.run_id == run_id).order_by(recordings.c.position)
        return {row.position: (StoredRecording(**row.source), row.error) for row in self._database.rows(query)}

    def timeline(self, run_id: str, *, start: int = 0, count: int | None = None) -> Timeline:
        """Return the segments of all of a run's recordings, in the order of its manifest or of its inputs.

        The first `start` segments are skipped, and at most `count` are returned.
        """
        query = _segments_in_order(run_id).offset(start).limit(count)
        return Timeline(tuple(Segment.from_dict(row.detail) for row in self._database.rows(query)))

    def timelines(self, run_id: str) -> list[tuple[StoredRecording, Timeline]]:
        """Return each recording that did not fail, in order, with its segments, of which there may be none."""
        segments_by_recording = defaultdict(list)
        for row in self._database.rows(_segments_in_order(run_id)):
            segments_by_recording[row.recording].append(Segment.from_dict(row.detail))
        return [
            (source, Timeline(tuple(segments_by_recording[position])))
            for position, (source, error) in self.sources(run_id).items()
            if error is None
        ]

    def guesses(self, run_id: str, recording: int) -> Timeline:
        """Return the segments of the recording at one position in a run."""
        query = _segments_in_order(run_id).where(segments.c.recording == recording)
        return Timeline(tuple(Segment.from_dict(row.detail) for row in self._database.rows(query)))

    def looks(self, run_id: str, recording: int | None = None) -> list[Look]:
        """Return the looks of the recording at one position in a run, or of all, in the run's order."""
        query = sa.select(fixations.c.detail).filter_by(run_id=run_id)
        if recording is not None:
            query = query.filter_by(recording=recording)
        rows = self._database.rows(query.order_by(fixations.c.position, fixations.c.number))
        return [Look.from_row(row.detail) for row in rows]

    def fixation_counts(self, run_id: str) -> dict[int, int]:
        """Return how many fixations a run has in each recording, by its position. It is quick."""
        query = sa.select(recordings.c.position, recordings.c.fixations).filter_by(run_id=run_id)
        return {row.position: row.fixations for row in self._database.rows(query)}

    def segment_times(self, run_id: str) -> defaultdict[int, list[tuple[float, float]]]:
        """Return the start and end of each of a run's segments, by the position of its recording. It is quick."""
        times = defaultdict(list)
        for recording, start_s, end_s in self.segment_order(run_id):
            times[recording].append((start_s, end_s))
        return times

    def segment_labels(self, run_id: str) -> list[tuple[int, float, float, str, str | None]]:
        """Return the recording's position, the start, the end, the verb and the noun of each segment. It is quick."""
        columns = segments.c["recording", "start_s", "end_s", "verb", "noun"]
        return [tuple(row) for row in self._database.rows(_segments_in_order(run_id).with_only_columns(*columns))]

    def segment_order(self, run_id: str) -> list[tuple[int, float, float]]:
        """Return the recording's position, the start and the end of each of a run's segments, in `timeline`'s order."""
        return [(recording, start_s, end_s) for recording, start_s, end_s, _, _ in self.segment_labels(run_id)]

    def newest_runs(self) -> dict[str, tuple[str, StoredRecording]]:
        """Return, by the hash of each recording's content, the newest finished run that has it, and its source."""
        return {key: (run_id, source) for key, (run_id, _, source) in self.newest_recordings(None).items()}

    def newest_recordings(self, track: Track | None = "actions") -> dict[str, RunRecording]:
        """Return each recording's first place in the newest finished run that has it, by its `identity`.

        Only runs that looked for `track` count, or any run if that is None. For `looks`, they must have found some,
        since a run may have had the recording without its gaze.
        """
        has_track = {"actions": runs.c.has_actions, "looks": recordings.c.fixations > 0, None: sa.true()}[track]
        query = (
            sa.select(runs.c.id, recordings.c.position, recordings.c.source)
            .join(recordings)
            .where(runs.c.finished, has_track, recordings.c.error.is_(None))
            .order_by(runs.c.changed, recordings.c.position.desc())
        )
        places = (
            RunRecording(row.id, row.position, StoredRecording(**row.source)) for row in self._database.rows(query)
        )
        return {place.source.identity: place for place in places}

    def backlog(self, graph_id: str) -> Backlog:
        """Return the runs that must be published to a graph, and withdrawn from it, for it to match the ledger."""
        published = sa.select(publications.c.run_id).where(publications.c.graph_id == graph_id)
        unpublished = sa.select(runs.c.id).where(runs.c.finished, runs.c.id.not_in(published)).order_by(runs.c.created)
        deleted = published.where(publications.c.run_id.not_in(sa.select(runs.c.id)))
        return Backlog(
            unpublished=[row.id for row in self._database.rows(unpublished)],
            deleted=[row.run_id for row in self._database.rows(deleted)],
        )

    def set_published(self, graph_id: str, run_id: str, *, published: bool) -> None:
        """Record whether a graph holds a copy of a run. Repeating it changes nothing."""
        with self._database.transaction() as connection:
            connection.execute(publications.delete().filter_by(graph_id=graph_id, run_id=run_id))
            if published:
                connection.execute(publications.insert().values(graph_id=graph_id, run_id=run_id))

    def _last_id(self) -> str:
        """Return the run last worked on from this home by this user, or else by this user, or else by nobody known."""
        is_mine = runs.c.user_name == user_name()
        is_from_here = is_mine & (runs.c.home_id == home_id(self.home))
        preference = sa.case((is_from_here, 0), (is_mine, 1), (runs.c.user_name.is_(None), 2), else_=3)
        query = sa.select(runs.c.id, runs.c.name, runs.c.user_name, is_from_here.label("is_from_here"))
        latest = self._database.rows(query.order_by(preference, runs.c.changed.desc()).limit(1))
        if not latest:
            raise KgtoolError("There is no run 'last' yet. `kgtool infer` makes one.")
        run = latest[0]
        if run.user_name not in (None, user_name()):
            raise KgtoolError(
                f"You have no run in this ledger. The newest is {run.id}, by {run.user_name}: give its id in place of "
                "`last`. `kgtool runs` lists them."
            )
        if not run.is_from_here:
            notices.info("`last` is run %s (%s), which may have been made elsewhere.", run.id, run.name)
        return run.id


def _segment_rows(
    run_id: str, recording: int, timeline: Timeline, manifest_rows: Sequence[int]
) -> list[dict[str, Any]]:
    return [
        {
            "run_id": run_id,
            "position": manifest_rows[number] if manifest_rows else recording,
            "number": number,
            "recording": recording,
            "start_s": segment.start_s,
            "end_s": segment.end_s,
            "verb": segment.verb,
            "noun": segment.noun,
            "detail": segment.to_dict(),
        }
        for number, segment in enumerate(timeline)
    ]


def _fixation_rows(
    run_id: str, recording: int, looks: Sequence[Look], manifest_rows: Sequence[int]
) -> list[dict[str, Any]]:
    return [
        {
            "run_id": run_id,
            "recording": recording,
            "number": number,
            "position": manifest_rows[number] if manifest_rows else recording,
            "start_s": look.start_s,
            "end_s": look.end_s,
            "noun": look.noun,
            "detail": look.to_row(),
        }
        for number, look in enumerate(looks)
    ]


def _segments_in_order(run_id: str) -> sa.Select:
    return (
        sa.select(segments.c.recording, segments.c.detail)
        .where(segments.c.run_id == run_id)
        .order_by(segments.c.position, segments.c.number)
    )


def _run_summaries() -> sa.Select:
    """Return a query for the fields of `Run`, newest first."""
    return (
        sa.select(
            runs.c.id,
            runs.c.created,
            runs.c.name,
            runs.c.preset,
            runs.c.finished,
            runs.c.user_name.label("user"),
            sa.func.count(recordings.c.position).label("recordings"),
            sa.func.count(recordings.c.error).label("failed"),
            sa.func.coalesce(sa.func.sum(recordings.c.segments), 0).label("segments"),
            sa.func.coalesce(sa.func.sum(recordings.c.fixations), 0).label("fixations"),
            runs.c.has_actions,
            runs.c.has_looks,
        )
        .outerjoin(recordings)
        .group_by(runs.c.id)
        .order_by(runs.c.created.desc())
    )
