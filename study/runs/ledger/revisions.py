"""Guesses as they were revised after a coder's corrections. The run itself stays as it was inferred."""

import json
import zlib
from collections.abc import Iterable

import sqlalchemy as sa

from reasoning.timeline import Segment, Timeline
from study.runs.ledger.database import Database, timestamp
from study.runs.ledger.tables import revisions


class Revisions:
    """The latest revision of each run's recordings, for each coder. A recording is named by its position in the run."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, run_id: str, recording: int, coder: str, guesses: Iterable[Segment]) -> None:
        """Store a recording's revised guesses, in place of any earlier ones."""
        lines = "".join(f"{json.dumps(guess.to_dict())}\n" for guess in guesses)
        packed = zlib.compress(lines.encode(), level=1)
        key = {"run_id": run_id, "recording": recording, "coder": coder}
        with self._database.transaction() as connection:
            connection.execute(revisions.delete().filter_by(**key))
            connection.execute(revisions.insert().values(**key, created=timestamp(), segments=packed))

    def get(self, run_id: str, recording: int, coder: str) -> Timeline | None:
        """Return a recording's revised guesses, or None if they were never revised for this coder."""
        query = sa.select(revisions.c.segments).filter_by(run_id=run_id, recording=recording, coder=coder)
        rows = self._database.rows(query)
        if not rows:
            return None
        lines = zlib.decompress(rows[0].segments).splitlines()
        return Timeline(tuple(Segment.from_dict(json.loads(line)) for line in lines))

    def times(self, run_id: str) -> dict[tuple[int, str], str]:
        """Return when each of a run's revisions was stored, by recording and coder, oldest first."""
        query = sa.select(revisions.c.recording, revisions.c.coder, revisions.c.created).filter_by(run_id=run_id)
        return {(row.recording, row.coder): row.created for row in self._database.rows(query.order_by("created"))}

    def latest_times(self) -> dict[tuple[str, int], str]:
        """Return when each recording's guesses were last revised for anyone, by run and recording."""
        key = (revisions.c.run_id, revisions.c.recording)
        rows = self._database.rows(sa.select(*key, sa.func.max(revisions.c.created)).group_by(*key))
        return {(run_id, recording): created for run_id, recording, created in rows}
