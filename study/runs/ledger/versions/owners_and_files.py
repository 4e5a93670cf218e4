"""Who made each run and when it last changed, and where each recording has been seen."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    """Add the columns and the table. Earlier runs have no known owner, and last changed when they were created."""
    op.add_column("runs", sa.Column("user_name", sa.Text()))
    op.add_column("runs", sa.Column("home_id", sa.String(32)))
    op.add_column("runs", sa.Column("changed", sa.String(40)))
    op.execute("UPDATE runs SET changed = created")
    op.create_table(
        "locations",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("sha256", sa.String(64), nullable=False, index=True),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
    )
