"""Connect to the ledger's database, and bring its tables up to date."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from kgtool_support.errors import KgtoolError
from study.runs.ledger.tables import REVISION

SQLITE_LOCK_TIMEOUT_S = 300
"""How long to wait for another process to finish writing. SQLite allows one writer at a time."""


class Database:
    """A database at a SQLAlchemy URL, whose failures are raised as `KgtoolError`.

    No connection stays open between transactions, so there is nothing to close. `address` is the URL without its
    password and query, and is safe to show.
    """

    def __init__(self, url: str | sa.URL) -> None:
        try:
            url = sa.make_url(url)
            connect_args = {"timeout": SQLITE_LOCK_TIMEOUT_S} if url.get_backend_name() == "sqlite" else {}
            self._engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=connect_args)
        except (sa.exc.ArgumentError, ValueError):
            raise KgtoolError("KGTOOL_DB is not a SQLAlchemy URL, such as postgresql://user@host/kgtool.") from None
        except ImportError as error:
            raise KgtoolError(f"The ledger's driver is missing ({error.name}). Install the `postgres` extra.") from None
        self.address = url.set(query={}).render_as_string(hide_password=True)

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Yield a connection whose work is committed when the block ends, or rolled back if it raises."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            raise KgtoolError(
                f"{self.address}: the ledger cannot be used ({cause}). Check KGTOOL_DB and the disk."
            ) from None

    def rows(self, query: sa.Executable) -> Sequence[sa.Row]:
        """Return every row of a query."""
        with self.transaction() as connection:
            return connection.execute(query).all()

    def execute(self, statement: sa.Executable) -> None:
        """Run one statement, and commit it."""
        with self.transaction() as connection:
            connection.execute(statement)

    def migrate(self) -> None:
        """Create or upgrade the tables if they need it. Raises `KgtoolError` if a later kgtool wrote them."""
        with self.transaction() as connection:
            if _revision(connection) == REVISION:
                return
            from alembic import command, config, util  # It is slow to import, and seldom needed.

            if connection.dialect.name == "sqlite":
                # Otherwise each CREATE commits by itself, and an interruption leaves only some of the tables.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            settings = config.Config(attributes={"connection": connection})
            folder = str(Path(__file__).parent).replace("%", "%%")  # Alembic's options use % for interpolation.
            settings.set_main_option("script_location", folder)
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise KgtoolError(f"{self.address}: a later kgtool wrote this ledger. Upgrade kgtool.") from None


def timestamp() -> str:
    """Return the time in ISO 8601, in UTC, which sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _revision(connection: sa.Connection) -> str | None:
    """Return the revision of the last migration that was applied, or None for a new database."""
    if not sa.inspect(connection).has_table("kgtool_version"):
        return None
    return connection.scalar(sa.text("SELECT version_num FROM kgtool_version"))
