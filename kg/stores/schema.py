"""The graph schema, the same in both stores. Types are Ladybug's; a node's first property is its key."""

from kg.relations import RELATIONS

DIMENSIONS = 300

RUN_NODES = {
    "Run": {"id": "STRING", "name": "STRING", "created": "STRING", "preset": "STRING"},
    "Segment": {
        "id": "STRING", "name": "STRING", "file": "STRING", "start_s": "DOUBLE", "end_s": "DOUBLE", "verb": "STRING",
        "noun": "STRING", "confidence": "DOUBLE", "unsure": "BOOL", "run": "STRING",
    },
    "Configuration": {"id": "STRING", "name": "STRING", "energy": "DOUBLE", "run": "STRING"},
    "Generator": {"id": "STRING", "name": "STRING", "role": "STRING", "energy": "DOUBLE", "run": "STRING"},
}  # fmt: skip
NODES = {
    "Concept": {"name": "STRING", "embedding": f"FLOAT[{DIMENSIONS}]"},
    "KgtoolState": {"name": "STRING", "json": "STRING"},
    **RUN_NODES,
}

_ASSERTED = {"weight": "DOUBLE", "source": "STRING"}
KNOWLEDGE_LINKS = {
    **dict.fromkeys(RELATIONS, ("Concept", "Concept", _ASSERTED)),
    "BANS": ("Concept", "Concept", {**_ASSERTED, "relation": "STRING"}),
}
RUN_LINKS: dict[str, tuple[str, str, dict[str, str]]] = {
    "HAS_SEGMENT": ("Run", "Segment", {}),
    "INTERPRETED_AS": ("Segment", "Configuration", {"rank": "INT64"}),
    "HAS_GENERATOR": ("Configuration", "Generator", {}),
    "DENOTES": ("Generator", "Concept", {}),
    "BOND": (
        "Generator",
        "Generator",
        {"relation": "STRING", "weight": "DOUBLE", "energy": "DOUBLE", "source": "STRING"},
    ),
}
LINKS = KNOWLEDGE_LINKS | RUN_LINKS


def key_of(label: str) -> str:
    return next(iter(NODES[label]))
