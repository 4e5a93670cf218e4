"""The graph schema, the same in both stores. Types are Ladybug's; a node's first property is its key."""

from typing import NamedTuple

from kg.relations import RELATIONS

DIMENSIONS = 300
"""The length of a Numberbatch vector."""


class LinkType(NamedTuple):
    """The labels of the nodes that a kind of link joins, and the type of each of its properties."""

    start: str
    end: str
    properties: dict[str, str]


RUN_NODES = {
    "Run": {"id": "STRING", "name": "STRING", "created": "STRING", "preset": "STRING"},
    "Segment": {
        "id": "STRING",
        "name": "STRING",
        "file": "STRING",
        "start_s": "DOUBLE",
        "end_s": "DOUBLE",
        "verb": "STRING",
        "noun": "STRING",
        "confidence": "DOUBLE",
        "unsure": "BOOL",
        "run": "STRING",
    },
    "Configuration": {"id": "STRING", "name": "STRING", "energy": "DOUBLE", "run": "STRING"},
    "Generator": {"id": "STRING", "name": "STRING", "role": "STRING", "energy": "DOUBLE", "run": "STRING"},
}
NODES = {
    "Concept": {"name": "STRING", "embedding": f"FLOAT[{DIMENSIONS}]"},
    "KgtoolState": {"name": "STRING", "json": "STRING"},
    **RUN_NODES,
}

_ASSERTION_PROPERTIES = {"weight": "DOUBLE", "source": "STRING"}
_BOND_PROPERTIES = {"relation": "STRING", "weight": "DOUBLE", "energy": "DOUBLE", "source": "STRING"}
KNOWLEDGE_LINKS = {
    **dict.fromkeys(RELATIONS, LinkType("Concept", "Concept", _ASSERTION_PROPERTIES)),
    "BANS": LinkType("Concept", "Concept", {**_ASSERTION_PROPERTIES, "relation": "STRING"}),
}
RUN_LINKS = {
    "HAS_SEGMENT": LinkType("Run", "Segment", {}),
    "INTERPRETED_AS": LinkType("Segment", "Configuration", {"rank": "INT64"}),
    "HAS_GENERATOR": LinkType("Configuration", "Generator", {}),
    "DENOTES": LinkType("Generator", "Concept", {}),
    "BOND": LinkType("Generator", "Generator", _BOND_PROPERTIES),
}
LINKS = KNOWLEDGE_LINKS | RUN_LINKS


def key_of(label: str) -> str:
    """Return the name of the property that identifies a node with this label."""
    return next(iter(NODES[label]))
