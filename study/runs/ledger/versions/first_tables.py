"""Runs, their recordings and segments, and what each graph has received."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def required(**types: sa.types.TypeEngine) -> list[sa.Column]:
    """Return a column that cannot be null for each name and type."""
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    """Create the tables in an empty database."""
    short, text, number, real = sa.String(32), sa.Text(), sa.Integer(), sa.Float()
    op.create_table(
        "runs",
        *required(id=short, created=sa.String(40), name=text, preset=short, fingerprint=sa.String(64)),
        *required(finished=sa.Boolean(), provenance=sa.JSON()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runs_fingerprint", "runs", ["fingerprint"])
    op.create_table(
        "recordings",
        *required(run_id=short, position=number, segments=number, source=sa.JSON()),
        sa.Column("error", text),
        sa.PrimaryKeyConstraint("run_id", "position"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
    )
    op.create_table(
        "segments",
        *required(run_id=short, position=number, number=number, recording=number, start_s=real, end_s=real),
        *required(verb=text, detail=sa.JSON()),
        sa.Column("noun", text),
        sa.PrimaryKeyConstraint("run_id", "position", "number"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
    )
    op.create_table(
        "publications", *required(graph_id=short, run_id=short), sa.PrimaryKeyConstraint("graph_id", "run_id")
    )
