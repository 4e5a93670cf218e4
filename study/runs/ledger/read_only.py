"""Read the SQLite ledger of a home that cannot be written to."""

import shutil
import tempfile
from pathlib import Path

import sqlalchemy as sa

from kgtool_support.errors import KgtoolError
from kgtool_support.files import temporary_folder
from study.runs.ledger.database import Database


def open_read_only(file: Path) -> Database:
    """Return the ledger in `file`, which refuses every write.

    A ledger that would first have to be made, upgraded or recovered from its journal is read from a temporary copy.
    """
    database = _read_only(file)
    try:
        database.migrate()
    except KgtoolError:
        database = _read_only(_upgraded_copy(file))
    database.address = f"sqlite:///{file}"
    return database


def _read_only(file: Path) -> Database:
    return Database(sa.URL.create("sqlite", database=file.as_uri(), query={"mode": "ro", "uri": "true"}))


def _upgraded_copy(file: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=temporary_folder()))
    for part in (file, file.with_name(f"{file.name}-journal")):
        if part.exists():
            shutil.copyfile(part, folder / part.name)
    copy = Database(sa.URL.create("sqlite", database=str(folder / file.name)))
    copy.address = f"sqlite:///{file}"  # An error names the user's file.
    copy.migrate()
    return folder / file.name
