"""Guesses as they were revised after a coder's corrections. The run itself stays as it was inferred."""

import json
import zlib
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from study.runs.ledger.database import Database, timestamp

Guess = TypeVar("Guess")


class Revisions(Generic[Guess]):
    """The latest revision of each run's recordings, for each coder. A recording is named by its position in the run."""

    def __init__(
        self,
        database: Database,
        table: sa.Table,
        to_json: Callable[[Guess], dict[str, Any]],
        from_json: Callable[[dict[str, Any]], Guess],
    ) -> None:
        self._table = table
        self._to_json = to_json
        self._from_json = from_json
        self._database = database

    def put(self, run_id: str, recording: int, coder: str, guesses: Iterable[Guess]) -> None:
        """Store a recording's revised guesses, in place of any earlier ones."""
        lines = "".join(f"{json.dumps(self._to_json(guess))}\n" for guess in guesses)
        packed = zlib.compress(lines.encode(), level=1)
        key = {"run_id": run_id, "recording": recording, "coder": coder}
        with self._database.transaction() as connection:
            connection.execute(self._table.delete().filter_by(**key))
            connection.execute(self._table.insert().values(**key, created=timestamp(), guesses=packed))

    def get(self, run_id: str, recording: int, coder: str) -> list[Guess] | None:
        """Return a recording's revised guesses, or None if they were never revised for this coder."""
        query = sa.select(self._table.c.guesses).filter_by(run_id=run_id, recording=recording, coder=coder)
        rows = self._database.rows(query)
        if not rows:
            return None
        lines = zlib.decompress(rows[0].guesses).splitlines()
        return [self._from_json(json.loads(line)) for line in lines]

    def times(self, run_id: str) -> dict[tuple[int, str], str]:
        """Return when each of a run's revisions was stored, by recording and coder, oldest first."""
        query = sa.select(self._table.c.recording, self._table.c.coder, self._table.c.created).filter_by(run_id=run_id)
        return {(row.recording, row.coder): row.created for row in self._database.rows(query.order_by("created"))}

    def latest_times(self) -> dict[tuple[str, int], str]:
        """Return when each recording's guesses were last revised for anyone, by run and recording."""
        key = (self._table.c.run_id, self._table.c.recording)
        rows = self._database.rows(sa.select(*key, sa.func.max(self._table.c.created)).group_by(*key))
        return {(run_id, recording): created for run_id, recording, created in rows}
