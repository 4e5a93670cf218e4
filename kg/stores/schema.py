"""The graph schema, the same in both stores. Types are Ladybug's; a node's first property is its key.

To give runs a new property, node or link, add it here and publish it. Stored graphs gain it when they are next used.
"""

from collections.abc import Collection
from typing import NamedTuple

from kg.relations import RELATIONS

DIMENSIONS = 300
"""The length of a Numberbatch vector."""


class LinkType(NamedTuple):
    """The labels of the nodes that a kind of link joins, and the type of each of its properties."""

    start: str
    end: str
    properties: dict[str, str]


_CODING_PROPERTIES = {
    "recording": "STRING",
    "subject": "STRING",
    "coder": "STRING",
    "checked": "BOOL",
    "inferred": "BOOL",
    "current": "BOOL",
}
"""What both a segment and a fixation say of their place in a recording's coding."""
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
        "second_noun": "STRING",
        **_CODING_PROPERTIES,
    },
    "Fixation": {
        "id": "STRING",
        "name": "STRING",
        "file": "STRING",
        "tracker_id": "INT64",
        "start_s": "DOUBLE",
        "end_s": "DOUBLE",
        "x": "DOUBLE",
        "y": "DOUBLE",
        "noun": "STRING",
        "confidence": "DOUBLE",
        "unsure": "BOOL",
        "run": "STRING",
        **_CODING_PROPERTIES,
    },
    "Configuration": {"id": "STRING", "name": "STRING", "energy": "DOUBLE", "run": "STRING"},
    "Generator": {"id": "STRING", "name": "STRING", "role": "STRING", "energy": "DOUBLE", "run": "STRING"},
    # Which version the graph has of a run, or of a recording's coding. It changes together with what it stands for.
    "KgtoolVersion": {"id": "STRING", "version": "STRING", "run": "STRING"},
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
    "HAS_FIXATION": LinkType("Run", "Fixation", {}),
    "ON": LinkType("Fixation", "Concept", {}),
}
LINKS = KNOWLEDGE_LINKS | RUN_LINKS

CODED_NODES = {"Segment": ("INTERPRETED_AS", "HAS_GENERATOR"), "Fixation": ()}
"""The nodes that make up a coding, each with the chain of links to the nodes that are its parts.

They have the properties `recording`, `subject`, `inferred` and `current`.
"""

RUN_SCHEMA = {label: list(properties) for label, properties in RUN_NODES.items()} | {
    kind: list(link_type.properties) for kind, link_type in RUN_LINKS.items()
}
"""The names of the properties of each kind of node and link in a run. A graph records this, to be upgraded from it."""

FIRST_RUN_SCHEMA = {
    "Run": ["id", "name", "created", "preset"],
    "Segment": ["id", "name", "file", "start_s", "end_s", "verb", "noun", "confidence", "unsure", "run"],
    "Configuration": ["id", "name", "energy", "run"],
    "Generator": ["id", "name", "role", "energy", "run"],
    "HAS_SEGMENT": [],
    "INTERPRETED_AS": ["rank"],
    "HAS_GENERATOR": [],
    "DENOTES": [],
    "BOND": ["relation", "weight", "energy", "source"],
}
"""The `RUN_SCHEMA` of a graph that records none. It never changes."""

OWN_PREFIX = "own_"
"""Goes before the name of a user's property or table when an upgrade needs that name."""


def key_of(label: str) -> str:
    """Return the name of the property that identifies a node with this label."""
    return next(iter(NODES[label]))


def added_properties(table: str, stored: dict[str, list[str]]) -> list[str]:
    """Return the properties that a run's nodes or links of one kind have gained since a `stored` schema."""
    return [name for name in RUN_SCHEMA.get(table, ()) if name not in stored.get(table, ())]


def upgraded(stored: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return a stored schema with all that it lacks of `RUN_SCHEMA`. What a later kgtool added to it is kept."""
    return stored | {table: [*stored.get(table, ()), *added_properties(table, stored)] for table in RUN_SCHEMA}


def own_name(name: str, taken: Collection[str]) -> str:
    """Return a new name for a user's property or table. Like Ladybug, it takes no account of case.

    >>> own_name("checked", ["checked"]), own_name("checked", ["checked", "Own_checked"])
    ('own_checked', 'own_own_checked')
    """
    name = OWN_PREFIX + name
    return own_name(name, taken) if name.lower() in {other.lower() for other in taken} else name
