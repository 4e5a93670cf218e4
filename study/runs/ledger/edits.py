"""The stored log of people's edits, by recording and coder."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import NamedTuple

import sqlalchemy as sa

from kgtool_support.errors import KgtoolError
from study.coding.corrections import Edit, History
from study.runs.ledger.database import Database, timestamp
from study.runs.ledger.records import StoredRecording
from study.runs.ledger.tables import corrected_recordings, edits


class StaleError(KgtoolError):
    """An edit was made to corrections that had changed meanwhile, in another tab or process. It was not stored."""


class NewEdit(NamedTuple):
    """An edit to store, which follows the first `version` edits that `coder` made to a recording."""

    source: StoredRecording
    coder: str
    version: int
    edit: Edit


class Edits:
    """Every edit that anyone has made. A recording is named by the SHA-256 of its content."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, new_edits: Iterable[NewEdit]) -> None:
        """Store some edits durably, all or none. Raises `StaleError` if another edit has taken the place of one.

        A recording's gaze and subject are noted with its first edit.
        """
        with self._database.transaction() as connection:
            for source, coder, version, edit in new_edits:
                row = {"coder": coder, "number": version, "created": timestamp(), "detail": edit.to_dict()}
                try:
                    connection.execute(edits.insert().values(sha256=source.sha256, **row))
                    _note_source(connection, source, replace=False)
                except sa.exc.IntegrityError:
                    raise StaleError(f"{source.name} was edited elsewhere at the same time. Try again.") from None

    def note_source(self, source: StoredRecording) -> None:
        """Replace what is noted of a corrected recording's gaze and subject."""
        with self._database.transaction() as connection:
            _note_source(connection, source, replace=True)

    def catch_up(self, history: History, sha256: str, coder: str) -> None:
        """Add to a history the edits that were stored after its last one."""
        query = sa.select(edits.c.detail).filter_by(sha256=sha256, coder=coder).where(edits.c.number >= history.version)
        for row in self._database.rows(query.order_by(edits.c.number)):
            history.add(Edit.from_dict(row.detail))

    def histories(self, coder: str | None = None) -> defaultdict[str, dict[str, History]]:
        """Return each recording's histories by coder, or only one coder's. The coder who began first comes first."""
        query = sa.select(edits).order_by(edits.c.number, edits.c.created)
        histories: defaultdict[str, dict[str, History]] = defaultdict(dict)
        for row in self._database.rows(query if coder is None else query.filter_by(coder=coder)):
            histories[row.sha256].setdefault(row.coder, History()).add(Edit.from_dict(row.detail))
        return histories

    def log(self, coder: str | None = None) -> list[tuple[str, str, str, Edit]]:
        """Return the time, the coder, the recording's hash and the edit, for all edits or one coder's, oldest first."""
        query = sa.select(edits).order_by(edits.c.created, edits.c.number)
        rows = self._database.rows(query if coder is None else query.filter_by(coder=coder))
        return [(row.created, row.coder, row.sha256, Edit.from_dict(row.detail)) for row in rows]

    def counts(self) -> dict[tuple[str, str], int]:
        """Return the number of edits by recording and coder. It grows with every change, and is quick to get."""
        query = sa.select(edits.c.sha256, edits.c.coder, sa.func.count()).group_by(edits.c.sha256, edits.c.coder)
        return {(sha256, coder): count for sha256, coder, count in self._database.rows(query)}

    def sources(self) -> dict[str, StoredRecording]:
        """Return every recording that has been edited, with its gaze and subject, by its hash."""
        rows = self._database.rows(sa.select(corrected_recordings))
        return {row.sha256: StoredRecording(**row.source) for row in rows}


def _note_source(connection: sa.Connection, source: StoredRecording, *, replace: bool) -> None:
    is_this = corrected_recordings.c.sha256 == source.sha256
    if connection.scalar(sa.select(corrected_recordings.c.sha256).where(is_this)) is None:
        connection.execute(corrected_recordings.insert().values(sha256=source.sha256, source=asdict(source)))
    elif replace:
        connection.execute(corrected_recordings.update().where(is_this).values(source=asdict(source)))
