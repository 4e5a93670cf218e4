"""What the graph states about actions and things: the actions for a noun, and the objects for a verb."""

from typing import Literal, NamedTuple

import numpy as np

from kg.index.index import Index, step_table
from kg.queries.half_paths import HalfPaths
from kg.queries.inheritance import STEP_RATES, Reach, trust
from kgtool_support.arrays import Floats, Ints

Support = Literal["done_to", "used_for", "phrase", "related", "denied"]
"""The kinds of thing that the graph can say about a verb and a noun.

- `done_to`: the noun undergoes the action, as in `bread ReceivesAction cut`.
- `used_for`: the noun is a tool for the action, as in `knife UsedFor cut`.
- `phrase`: the two make up a term, such as `cutting_bread`.
- `related`: the two are a step or two apart, over any positive relations.
- `denied`: the action is said not to apply, as in `stone NotUsedFor cut`.
"""

STATING_RELATIONS: dict[Support, tuple[str, ...]] = {
    "done_to": ("ReceivesAction",),
    "used_for": ("UsedFor", "CapableOf"),
    "denied": ("NotReceivesAction", "NotUsedFor", "NotCapableOf"),
}
"""The relations, from a thing to an action, that state each kind of support outright."""
FIRST_WORD_RATE = 0.8
"""An edge that ends at `cutting_bread` counts as an edge to `cutting`, at this share of its strength."""
MIN_DENIAL_STRENGTH = 0.35
"""A denial sets the affinity to 0, so one that is inherited through doubtful edges is ignored."""
HALF_FAMILIAR_DEGREE = 2
"""A phrase with this many edges counts half. One in common use has many, and one with a single edge may be a slip."""
MAX_SUBCLASS_DEPTH = 3
"""What is done to a class of things is also done to its members, down to this many `IsA` edges below it."""


class Objects(NamedTuple):
    """A table, held as columns, of the things that go with some verbs. A pair may have several rows."""

    label: Ints
    """The position of the verb among the labels."""
    term: Ints
    strength: Floats


def statements_about(index: Index, nouns: Reach) -> dict[Support, HalfPaths]:
    """Return the paths from each noun to the actions that are stated of it, or of a term that it inherits from.

    There is a table, sorted by action, for every kind of support except `related`.
    """
    paths = {support: _stated_actions(index, nouns, support).sorted_by_end() for support in STATING_RELATIONS}
    paths["phrase"] = _actions_in_phrases(index, nouns).sorted_by_end()
    return paths


def objects_of(index: Index, verbs: Reach, support: Support = "done_to") -> Objects:
    """Return the things that each verb is said to be done to, or with `used_for`, to be done with.

    The members of a curated class are included. For `done_to`, so are the objects in phrases such as `cutting_bread`.
    """
    steps = step_table(f"<{relation}" for relation in STATING_RELATIONS[support])
    row, slot = index.slots(verbs.term, steps)
    tables = [Objects(verbs.label[row], index.neighbour[slot], verbs.strength[row] * trust(index, slot))]
    for _ in range(MAX_SUBCLASS_DEPTH):
        tables.append(_subclasses(index, tables[-1]))
    if support == "done_to":
        tables.append(_objects_in_phrases(index, verbs))
    return Objects._make(np.concatenate(columns) for columns in zip(*tables, strict=True))


def _stated_actions(index: Index, nouns: Reach, support: Support) -> HalfPaths:
    steps = step_table(f"{relation}>" for relation in STATING_RELATIONS[support])
    row, slot = index.slots(nouns.term, steps)
    action = index.neighbour[slot]
    strength = nouns.strength[row] * trust(index, slot)
    direct = HalfPaths.of(row=row, slot=slot, end=action, strength=strength)
    if support == "denied":  # To deny `cutting_bread` is not to deny all cutting.
        return direct.select(strength >= MIN_DENIAL_STRENGTH)
    # Only ConceptNet's phrases are split: the household's `turn_on` is one verb, and not a phrase about turning.
    first_word_strength = np.where(index.is_crowd(slot), FIRST_WORD_RATE * strength, 0)
    by_first_word = HalfPaths.of(
        row=row, slot=slot, phrase=action, end=index.first_word[action], strength=first_word_strength
    )
    return HalfPaths.concatenate(direct, by_first_word)


def _actions_in_phrases(index: Index, nouns: Reach) -> HalfPaths:
    row, phrase = index.phrases(nouns.term, "last")
    strength = nouns.strength[row] * _familiarity(index, phrase)
    return HalfPaths.of(row=row, phrase=phrase, end=index.first_word[phrase], strength=strength)


def _objects_in_phrases(index: Index, verbs: Reach) -> Objects:
    row, phrase = index.phrases(verbs.term, "first")
    thing = index.last_word[phrase]
    strength = verbs.strength[row] * _familiarity(index, phrase)
    has_object = thing >= 0
    return Objects(verbs.label[row[has_object]], thing[has_object], strength[has_object])


def _subclasses(index: Index, classes: Objects) -> Objects:
    row, slot = index.slots(classes.term, step_table(["<IsA"]), crowd=False)
    return Objects(classes.label[row], index.neighbour[slot], STEP_RATES["noun"]["IsA>"] * classes.strength[row])


def _familiarity(index: Index, phrases: Ints) -> Floats:
    degree = index.degree(phrases)
    return degree / (degree + HALF_FAMILIAR_DEGREE)
