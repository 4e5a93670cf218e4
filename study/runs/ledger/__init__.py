"""The only home of a user's results: SQLite by default, PostgreSQL for a team."""

from study.runs.ledger.ledger import Ledger, Run, StoredRecording

__all__ = ["Ledger", "Run", "StoredRecording"]
