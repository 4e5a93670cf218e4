"""Fixations as part of a run."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    """Add the tables, and say of every earlier run that it has actions and no looks."""
    op.add_column("runs", sa.Column("has_actions", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("runs", sa.Column("has_looks", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("recordings", sa.Column("fixations", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "fixations",
        sa.Column("run_id", sa.String(32), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("recording", sa.Integer(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("start_s", sa.Float(), nullable=False),
        sa.Column("end_s", sa.Float(), nullable=False),
        sa.Column("noun", sa.Text()),
        sa.Column("detail", sa.JSON(), nullable=False),
    )
    op.create_table(
        "look_revisions",
        sa.Column("run_id", sa.String(32), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("recording", sa.Integer(), primary_key=True),
        sa.Column("coder", sa.Text(), primary_key=True),
        sa.Column("created", sa.String(40), nullable=False),
        sa.Column("guesses", sa.LargeBinary(), nullable=False),
    )
