"""Graph databases behind one interface."""

from pathlib import Path

from kg.stores.base import Store
from kgtool_support.errors import KgtoolError

NEO4J_SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")


def open_store(address: str | None, home: Path) -> Store:
    """Return the Neo4j database at `address`, or the embedded graph in `home` if that is `embedded`, empty or None.

    Raises `KgtoolError` for any other address. Nothing is connected to until the store is first used.
    """
    if not address or address == "embedded":
        from kg.stores.embedded import EmbeddedStore

        return EmbeddedStore(home / "graph")
    if address.partition("://")[0].lower() not in NEO4J_SCHEMES:
        raise KgtoolError("--graph (KGTOOL_GRAPH) must be `embedded` or a Neo4j URI such as bolt://localhost:7687.")
    from kg.stores.neo4j import Neo4jStore

    return Neo4jStore(address)
