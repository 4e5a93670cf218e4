"""Vocabularies from the user's words: lists of labels, and codebooks with descriptions."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

from grounding.vocabulary import MAX_LABELS, Meaning, Pair, Vocabulary
from kg.queries.word_lists import Words, household_words
from kg.terms import PartOfSpeech, label_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import ROW_FILTER, Column, NamedColumns, Table, is_written, text_lines
from study.inputs.label_lists import MAX_LINES, read_list, warn_of_title
from study.inputs.pairs import read_activities, split_activity, with_pair_rules

__all__ = ["Labels", "read_activities", "read_labels", "read_vocabulary", "split_activity"]

Labels = StrPath | Iterable[str] | Mapping[str, str | Meaning]
"""A file, or the labels themselves, which a mapping may give descriptions."""

MEANING_COLUMNS = (
    Column("description", spellings=("descriptions|desc|prompts?", "definitions?|meaning")),
    Column("synonyms", spellings=("synonym|alias(es)?",), lookalikes=r"(synonym|alias)_?\d+"),
    ROW_FILTER,
    Column("", lookalikes="allow(ed)?|ban(ned)?", remedy=ROW_FILTER.remedy),
)
COMPANIONS = frozenset({"description", "synonyms", "definition", "id", "class_id", "verb", "noun"})
"""Beside a column of labels, one of these shows that a line is a header."""
KEY_AS_LABEL = re.compile(r"\s*key, ", re.IGNORECASE)
"""Of the headings, only `key` is an everyday noun. Before a comma and a space, it starts a label, as in `key, car`."""


def read_vocabulary(
    verbs: Labels | None = None,
    nouns: Labels | None = None,
    *,
    pairs: StrPath | Iterable[Pair] | None = None,
    activities: StrPath | Iterable[str] | None = None,
    otherwise: Words | None = None,
) -> Vocabulary:
    """Build a vocabulary from files or from lists, any of which may be left out.

    `verbs` and `nouns` are read by `read_labels`, `activities` by `read_activities`, and `pairs` by `with_pair_rules`.
    Verbs or nouns that are not given come from `activities`, else from `otherwise`, else from the household graph.

    >>> read_vocabulary(["cut", "open"], ["bread", "jar"], pairs=[("Cut", "bread")]).allowed
    (('cut', 'bread'),)
    """
    activity_pairs = {} if activities is None else read_activities(activities)
    if activity_pairs:
        default_verbs = [verb for verb, _ in activity_pairs.values()]
        default_nouns = [noun for _, noun in activity_pairs.values()]
    else:
        default_verbs, default_nouns = otherwise or household_words()
        default_verbs = default_verbs or household_words()[0]
    labels: dict[PartOfSpeech, dict[str, Meaning]] = {
        "verb": dict.fromkeys(default_verbs, Meaning()) if verbs is None else read_labels(verbs, "verb"),
        "noun": dict.fromkeys(default_nouns, Meaning()) if nouns is None else read_labels(nouns, "noun"),
    }
    meanings = {}
    for kind, meaning_by_label in labels.items():
        for label, meaning in meaning_by_label.items():
            if meaning != Meaning():
                meanings[kind, label] = meaning
    vocabulary = Vocabulary(
        verbs=tuple(labels["verb"]), nouns=tuple(labels["noun"]), meanings=meanings, activities=activity_pairs
    )
    return vocabulary if pairs is None else with_pair_rules(vocabulary, pairs)


def read_labels(source: Labels, kind: PartOfSpeech) -> dict[str, Meaning]:
    """Read verbs or nouns, each with its meaning, in the order and spelling in which they are given.

    A file has one label a line. Or it is a table with a `label` column (or `verb`, `noun`, `key` or `name`), and
    perhaps `description` and `synonyms`. Of labels with one `label_key` the first is kept, with a warning if they or
    their meanings differ. Raises `KgtoolError` if a label is missing, or if there are none, or more than `MAX_LABELS`.
    """
    if isinstance(source, str | os.PathLike):
        name, rows = str(source), _file_labels(input_file(source), kind)
    else:
        name, rows = f"The list of {kind}s", _given_labels(source, kind)
    labels: dict[str, tuple[str, Meaning]] = {}
    for label, meaning in rows:
        kept = labels.setdefault(label_key(label), (label, meaning))
        if kept != (label, meaning):
            notices.warning("%s: %r is listed twice, and the first (%r) is kept.", name, label, kept[0])
        if len(labels) > MAX_LABELS[kind]:
            raise KgtoolError(f"{name}: it has more than {MAX_LABELS[kind]:,} {kind}s, which is the limit.")
    if not labels:
        raise KgtoolError(f"{name}: it lists no {kind}.")
    return dict(labels.values())


def _given_labels(labels: Iterable[str], kind: PartOfSpeech) -> Iterator[tuple[str, Meaning]]:
    for label in labels:
        if not isinstance(label, str):
            raise KgtoolError(f"The list of {kind}s holds {label!r}. A label is text.")
        meaning = labels[label] if isinstance(labels, Mapping) else None
        yield label.strip(), meaning if isinstance(meaning, Meaning) else Meaning(meaning or "")


def _file_labels(path: Path, kind: PartOfSpeech) -> Iterator[tuple[str, Meaning]]:
    own_headings = (kind, f"{kind}s")
    headings = (*own_headings, "label", "labels", "key", "name")
    is_codebook = partial(_is_codebook, headings=headings)
    table = Table.find(
        path, lambda keys: not set(headings).isdisjoint(keys), spaces=False, accept=is_codebook, sheet=kind
    )
    if table is None:
        return ((entry.text, Meaning()) for entry in read_list(path, own_headings, sheet=f"{kind}s"))
    return _codebook_labels(table, kind, headings)


def _is_codebook(table: Table, headings: tuple[str, ...]) -> bool:
    """Tell a header from a line of a list that only looks like one, such as `key, car` or `# verbs, fine motor`."""
    keys = [key for key in table.columns if key]
    if len(keys) < 2:
        return False
    label_heading = next(heading for heading in headings if heading in keys)
    has_companion = not COMPANIONS.isdisjoint(set(keys) - {label_heading})
    if not is_written(table.preamble[-1]):
        return has_companion and not table.title
    if has_companion:
        return True
    return not KEY_AS_LABEL.match(table.preamble[-1]) and _rows_have_columns(table)


def _rows_have_columns(table: Table) -> bool:
    """Whether there are lines under a header, and most of them have its separator."""
    lines = islice(text_lines(table.path, table.sheet), len(table.preamble), MAX_LINES)
    has_separator = [table.separator in line for line in lines if is_written(line)]
    return sum(has_separator) > len(has_separator) / 2


def _codebook_labels(table: Table, kind: PartOfSpeech, headings: tuple[str, ...]) -> Iterator[tuple[str, Meaning]]:
    """In a table of both verbs and nouns, such as `affinity` prints, labels repeat and a cell may be empty."""
    has_both = {"verb", "noun"} <= {key.removesuffix("s") for key in table.columns}
    if "label" in table.columns and not has_both:
        headings = ("label",)
    label_column = Column(next(heading for heading in headings if heading in table.columns), verbatim=True)
    warn_of_title(table.path, table.title)
    for line, cells in NamedColumns.match(table, (label_column, *MEANING_COLUMNS)).rows():
        if label := cells[label_column.name]:
            synonyms = (synonym.strip() for synonym in re.split("[|,;]", cells["synonyms"]))
            yield label, Meaning(" ".join(cells["description"].split()), tuple(filter(None, synonyms)))
        elif not has_both:
            raise table.error(line, f"the {kind} is missing.")
