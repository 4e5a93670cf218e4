"""The labels of a manifest's rows, as verbs and nouns."""

from collections.abc import Sequence
from dataclasses import replace

from grounding.vocabulary import Pair
from kg.terms import label_key
from kgtool_support.errors import KgtoolError
from study.inputs.codebook import split_activity
from study.inputs.manifest import ManifestRow


def with_pairs(rows: Sequence[ManifestRow], activities: dict[str, Pair] | None = None) -> list[ManifestRow]:
    """Rows that have only a `label` get the verb and noun of that activity."""
    pairs = (
        (row.verb, row.noun)
        if row.verb or not row.label
        else (activities or {}).get(row.label) or split_activity(row.label)
        for row in rows
    )
    return [replace(row, verb=verb, noun=noun) for row, (verb, noun) in zip(rows, pairs, strict=True)]


def labels_of(rows: Sequence[ManifestRow]) -> tuple[list[str], list[str]]:
    """The verbs and nouns of the labelled rows, each in its first spelling."""
    labelled = [row for row in with_pairs(rows) if row.verb][::-1]
    if not labelled:
        raise KgtoolError("The manifest has no labelled row: fill its verb and noun columns, or its label column.")
    verbs, nouns = (
        {label_key(label): label for label in labels}
        for labels in zip(*((r.verb, r.noun) for r in labelled), strict=True)
    )
    return sorted(verbs.values()), sorted(nouns.values())
