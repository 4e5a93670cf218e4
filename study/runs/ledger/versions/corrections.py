"""People's edits, the recordings that they are of, and the guesses that were revised after them."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    """Add the three tables."""
    op.create_table(
        "edits",
        sa.Column("sha256", sa.String(64), primary_key=True),
        sa.Column("coder", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("created", sa.String(40), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
    )
    op.create_table(
        "corrected_recordings",
        sa.Column("sha256", sa.String(64), primary_key=True),
        sa.Column("source", sa.JSON(), nullable=False),
    )
    op.create_table(
        "revisions",
        sa.Column("run_id", sa.String(32), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("recording", sa.Integer(), primary_key=True),
        sa.Column("coder", sa.Text(), primary_key=True),
        sa.Column("created", sa.String(40), nullable=False),
        sa.Column("guesses", sa.LargeBinary(), nullable=False),
    )
