"""The household graph that ships with kgtool, from the classes in `household.toml`."""

import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from pathlib import Path

from kg.edges import Assertion
from kg.terms import to_term
from kgtool_support.files import digest

FILE = Path(__file__).with_name("household.toml")
CLASS_FIELDS = {
    "is_a": ("IsA", 2.0),
    "often": ("ReceivesAction", 2.0),
    "sometimes": ("ReceivesAction", 1.0),
    "never": ("NotReceivesAction", 2.0),
    "used_for": ("UsedFor", 2.0),
    "looks": ("HasProperty", 1.0),
    "at": ("AtLocation", 1.0),
}
EPISODE = "handling_something"
NAMEABLE_CLASSES = frozenset({"cable", "paper"})


@cache
def fingerprint() -> str:
    return digest(FILE.read_text("utf-8"), CLASS_FIELDS)


@cache
def assertions() -> tuple[Assertion, ...]:
    stated = sorted(_stated(tomllib.loads(FILE.read_text("utf-8"))))  # Of two weights for an edge, the larger stays.
    weights = {(to_term(start), relation, to_term(end)): weight for start, relation, end, weight in stated}
    return tuple(Assertion(*key, weight) for key, weight in sorted(weights.items()))


@cache
def verbs() -> frozenset[str]:
    return frozenset(edge.end for edge in assertions() if edge.relation in ("ReceivesAction", "UsedFor"))


@cache
def classes() -> frozenset[str]:
    """Names that group things, and that nobody would call a thing by."""
    return frozenset(edge.end for edge in assertions() if edge.relation == "IsA") - NAMEABLE_CLASSES


def _stated(document: dict) -> Iterator[tuple[str, str, str, float]]:
    for name, fields in document["classes"].items():
        for field, ends in fields.items():
            if field == "members":
                yield from ((member, "IsA", name, 2.0) for member in ends)
            else:
                relation, weight = CLASS_FIELDS[field]
                yield from ((name, relation, end, weight) for end in ends)
    for table, relation in (("manners", "MannerOf"), ("synonyms", "Synonym")):
        yield from ((word, relation, key, 2.0) for key, words in document[table].items() for word in words)
    for steps in document["routines"].values():
        for (early, before), (late, after) in combinations(enumerate(steps), 2):
            yield from ((b, "HasPrerequisite", a, 1.0 + (late == early + 1)) for a, b in product(before, after))
    for relation, actions in document["episode"].items():
        yield from ((EPISODE, relation, action, 2.0) for action in actions)
    for effect, actions in document["effects"].items():
        yield from ((action, "Causes", effect, 2.0) for action in actions)
