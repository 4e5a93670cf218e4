"""Alembic's entry point. `Database` passes in an open connection."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], transactional_ddl=True, version_table="kgtool_version"
)
with context.begin_transaction():
    context.run_migrations()
