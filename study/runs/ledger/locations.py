"""Where files have been seen. The ledger knows a recording by its content, and a path is only a way to reach it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from study.runs.ledger.database import Database
from study.runs.ledger.tables import locations

HASHES_PER_QUERY = 10_000
"""Databases limit the number of a query's parameters."""


class Location(NamedTuple):
    """A path, with the size and the time of modification that the file there had."""

    path: Path
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> "Location":
        """Return the location of a file as it is now. Raises `OSError` if there is no such file."""
        status = path.stat()
        return cls(path.absolute(), status.st_size, status.st_mtime_ns)

    @property
    def is_unchanged(self) -> bool:
        """Whether the file is still there, with the same size and time."""
        try:
            return self == Location.of(self.path)
        except OSError:
            return False


class Locations:
    """The places where recordings and gaze files have been seen, by the SHA-256 of their content."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, hashes: Collection[str]) -> defaultdict[str, list[Location]]:
        """Return the locations of each content, newest first. One that was never seen has an empty list."""
        found = defaultdict(list)
        distinct = sorted(set(hashes))
        for start in range(0, len(distinct), HASHES_PER_QUERY):
            wanted = locations.c.sha256.in_(distinct[start : start + HASHES_PER_QUERY])
            for row in self._database.rows(sa.select(locations).where(wanted).order_by(locations.c.id.desc())):
                found[row.sha256].append(Location(Path(row.path), row.size, row.modified_ns))
        return found

    def remember(self, hashes: Mapping[Path, str]) -> None:
        """Record that each of some existing files has this content now."""
        known = self.of(hashes.values())
        rows = []
        for path, sha256 in hashes.items():
            location = Location.of(path)
            if location not in known[sha256]:
                rows.append(location._asdict() | {"sha256": sha256, "path": str(location.path)})
        if rows:
            with self._database.transaction() as connection:
                connection.execute(locations.insert(), rows)
