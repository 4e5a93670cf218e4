"""The only home of a user's results: SQLite by default, PostgreSQL for a team."""

from study.runs.ledger.ledger import Ledger, Run, Source

__all__ = ["Ledger", "Run", "Source"]
