"""The household graph that ships with kgtool, from the classes in `household.toml`."""

import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import Any

from kg.edges import Assertion
from kg.terms import to_term
from kgtool_support.files import digest

FILE = Path(__file__).with_name("household.toml")
STRONG = 2.0
WEAK = 1.0
CLASS_FIELDS = {
    "is_a": ("IsA", STRONG),
    "often": ("ReceivesAction", STRONG),
    "sometimes": ("ReceivesAction", WEAK),
    "never": ("NotReceivesAction", STRONG),
    "used_for": ("UsedFor", STRONG),
    "looks": ("HasProperty", WEAK),
    "at": ("AtLocation", WEAK),
}
"""The relation and the weight of the edges that each field of a class gives."""

EPISODE = "handling_something"
"""The term for one spell of work with an object. Its edges say which actions start and end such a spell."""

BODY_MOVEMENT = "move_oneself"
"""The term for what is done with the whole body. Its manners need no hands."""

NAMEABLE_CLASSES = frozenset({"cable", "paper"})
"""Classes whose names are also everyday names for an object."""


@cache
def fingerprint() -> str:
    """Return a digest that changes whenever the file or `CLASS_FIELDS` does."""
    return digest(FILE.read_text("utf-8"), CLASS_FIELDS)


@cache
def assertions() -> tuple[Assertion, ...]:
    """Return the household graph's edges, sorted. An edge that the file states twice keeps the larger weight."""
    document = tomllib.loads(FILE.read_text("utf-8"))
    stated = [*_class_edges(document), *_word_edges(document), *_routine_edges(document), *_episode_edges(document)]
    weights = {}
    for edge in sorted(stated):  # Sorted, so that the larger weight is assigned last.
        weights[to_term(edge.start), edge.relation, to_term(edge.end)] = edge.weight
    return tuple(Assertion(*key, weight) for key, weight in sorted(weights.items()))


@cache
def verbs() -> frozenset[str]:
    """Return every action that is done to a household object, or that one is used for."""
    return frozenset(edge.end for edge in assertions() if edge.relation in ("ReceivesAction", "UsedFor"))


@cache
def classes() -> frozenset[str]:
    """Return the terms that only group objects, such as `lidded_container`, and so make poor labels."""
    return frozenset(edge.end for edge in assertions() if edge.relation == "IsA") - NAMEABLE_CLASSES


def _class_edges(document: dict[str, Any]) -> Iterator[Assertion]:
    for name, fields in document["classes"].items():
        for field, words in fields.items():
            if field == "members":
                yield from (Assertion(word, "IsA", name, STRONG) for word in words)
            else:
                relation, weight = CLASS_FIELDS[field]
                yield from (Assertion(name, relation, word, weight) for word in words)


def _word_edges(document: dict[str, Any]) -> Iterator[Assertion]:
    """Link narrower verbs and synonyms to the words that the classes use."""
    for table, relation in (("manners", "MannerOf"), ("synonyms", "Synonym")):
        for main_word, words in document[table].items():
            yield from (Assertion(word, relation, main_word, STRONG) for word in words)


def _routine_edges(document: dict[str, Any]) -> Iterator[Assertion]:
    """Link each action of a routine to those of every earlier step, most strongly to the step just before."""
    for steps in document["routines"].values():
        for earlier, later in combinations(range(len(steps)), 2):
            weight = STRONG if later == earlier + 1 else WEAK
            for prerequisite, action in product(steps[earlier], steps[later]):
                yield Assertion(action, "HasPrerequisite", prerequisite, weight)


def _episode_edges(document: dict[str, Any]) -> Iterator[Assertion]:
    """Say how work with one object starts and ends, and what that does to the hands."""
    for relation, actions in document["episode"].items():
        yield from (Assertion(EPISODE, relation, action, STRONG) for action in actions)
    for effect, actions in document["effects"].items():
        yield from (Assertion(action, "Causes", effect, STRONG) for action in actions)
