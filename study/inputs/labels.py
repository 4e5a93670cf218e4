"""The labels of a manifest's rows, as verbs and nouns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from grounding.vocabulary import Pair
from kg.terms import label_key
from kgtool_support.errors import KgtoolError
from study.inputs.manifest import ManifestRow
from study.inputs.pairs import split_activity


def with_pairs(rows: Sequence[ManifestRow], activities: dict[str, Pair] | None = None) -> list[ManifestRow]:
    """Give each row that has a `label` but no verb the verb and noun of that activity. Other rows are unchanged.

    The pair comes from `activities`. A label that is not listed there is split into words, verb first.
    """
    return [_with_pair(row, activities or {}) for row in rows]


def labels_of(rows: Sequence[ManifestRow], *, nouns_alone: bool = False) -> tuple[list[str], list[str]]:
    """The distinct verbs and the distinct nouns of the labelled rows, sorted, and each in its first spelling.

    The nouns include the empty one if some activity has no object. With `nouns_alone`, a row with a noun and no verb
    counts as labelled too, so there may be no verb. Raises `KgtoolError` if no row is labelled.
    """
    labelled = [row for row in with_pairs(rows) if row.verb or (nouns_alone and row.noun)]
    if not labelled:
        raise KgtoolError("The manifest has no labelled row: fill its verb and noun columns, or its label column.")
    verbs = _first_spellings(row.verb for row in labelled if row.verb)
    return verbs, _first_spellings(row.noun for row in labelled)


def _with_pair(row: ManifestRow, activities: dict[str, Pair]) -> ManifestRow:
    if row.verb or not row.label:
        return row
    verb, noun = activities.get(row.label) or split_activity(row.label)
    return replace(row, verb=verb, noun=noun)


def _first_spellings(labels: Iterable[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(label_key(label), label)
    return sorted(spellings.values())
