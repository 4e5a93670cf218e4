"""The database that is the only home of a user's results: SQLite by default, or PostgreSQL for a team."""

from study.runs.ledger.ledger import Ledger
from study.runs.ledger.records import Run, StoredRecording

__all__ = ["Ledger", "Run", "StoredRecording"]
