"""Create the embedded graph's tables, or add to them what the schema has gained."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from kg.stores.schema import LINKS, NODES, RUN_SCHEMA, added_properties, key_of, own_name
from kgtool_support.errors import notices

Execute = Callable[[str], list[list[Any]]]
"""Runs a statement on a connection that is open for writing, and returns its rows."""


def update_tables(execute: Execute, stored: dict[str, list[str]]) -> None:
    """Add the tables and columns that a graph lacks. No row is changed or lost.

    `stored` is the graph's `RUN_SCHEMA`. A table or column that is not in it is the user's, and is renamed if the
    schema now needs its name.
    """
    tables = [name for (name,) in execute("CALL show_tables() RETURN name")]
    execute("BEGIN TRANSACTION")
    for table in (*NODES, *LINKS):
        if not _has(tables, table):
            execute(_creation(table))
        elif table in RUN_SCHEMA and table not in stored:
            new_name = own_name(table, tables)
            execute(f"ALTER TABLE `{table}` RENAME TO `{new_name}`")
            notices.warning("kgtool now uses the table %s, so yours is renamed %s.", table, new_name)
            execute(_creation(table))
        elif table in RUN_SCHEMA:
            _add_columns(execute, table, stored)
    if not tables:
        execute("CREATE MACRO type(r) AS label(r)")  # Neo4j's name for it, so that one query serves both.
    execute("COMMIT")


def property_types(execute: Execute, table: str) -> dict[str, str]:
    """Return the type of each of a table's properties, including any that the user added."""
    return {name: type_name for _, name, type_name, *_ in execute(f"CALL table_info('{table}') RETURN *")}


def _add_columns(execute: Execute, table: str, stored: dict[str, list[str]]) -> None:
    columns = property_types(execute, table)
    for name, type_name in _properties(table).items():
        is_users = _has(columns, name) and name in added_properties(table, stored)
        if is_users:
            new_name = own_name(name, columns)
            execute(f"ALTER TABLE `{table}` RENAME `{name}` TO `{new_name}`")
            notices.warning("kgtool now uses the property %s.%s, so yours is renamed %s.", table, name, new_name)
        if is_users or not _has(columns, name):
            execute(f"ALTER TABLE `{table}` ADD `{name}` {type_name}")


def _creation(table: str) -> str:
    """Return the statement that creates a table of nodes or links."""
    declared = ", ".join(f"{name} {type_name}" for name, type_name in {**_properties(table), "kgtool": "BOOL"}.items())
    if table in NODES:
        return f"CREATE NODE TABLE {table}({declared}, PRIMARY KEY({key_of(table)}))"
    return f"CREATE REL TABLE `{table}`(FROM {LINKS[table].start} TO {LINKS[table].end}, {declared})"


def _properties(table: str) -> Mapping[str, str]:
    return NODES[table] if table in NODES else LINKS[table].properties


def _has(names: Collection[str], name: str) -> bool:
    """Ladybug takes no account of case in the names of tables and columns."""
    return name.lower() in {other.lower() for other in names}
