"""Vocabularies from the user's files: lists of labels, codebooks with descriptions, pairs, and activities."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from grounding.vocabulary import MAX_LABELS, NO_OBJECT, Meaning, Pair, Vocabulary
from kg.queries.word_lists import Words, household_words
from kg.terms import PartOfSpeech, label_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table
from study.inputs.label_lists import read_list

PARTICLES = frozenset({"on", "off", "up", "down", "out", "away", "in", "at", "for", "around", "apart", "over", "back"})
"""Second words that belong to the verb, as in "turn on tap"."""
ALLOWING_WORDS = frozenset({"", "yes", "true", "1", "allow", "allowed"})
BANNING_WORDS = frozenset({"no", "false", "0", "ban", "banned"})


def read_vocabulary(
    verbs: StrPath | None = None,
    nouns: StrPath | None = None,
    *,
    pairs: StrPath | None = None,
    activities: StrPath | None = None,
    otherwise: Words | None = None,
) -> Vocabulary:
    """Build a vocabulary from files, any of which may be left out.

    `verbs` and `nouns` are read by `read_labels`, and `activities` by `read_activities`. Verbs or nouns with no file
    come from `activities`, else from `otherwise`, else from the household graph.

    `pairs` is a table of `verb` and `noun`, whose rows are allowed unless an `allowed` column says no. Raises
    `KgtoolError` if it names a verb or a noun that the vocabulary lacks.
    """
    activity_pairs = read_activities(activities) if activities else {}
    if activity_pairs:
        default_verbs = [verb for verb, _ in activity_pairs.values()]
        default_nouns = [noun for _, noun in activity_pairs.values()]
    else:
        default_verbs, default_nouns = otherwise or household_words()
    labels: dict[PartOfSpeech, dict[str, Meaning]] = {
        "verb": read_labels(verbs, "verb") if verbs else dict.fromkeys(default_verbs, Meaning()),
        "noun": read_labels(nouns, "noun") if nouns else dict.fromkeys(default_nouns, Meaning()),
    }
    meanings = {}
    for kind, meaning_by_label in labels.items():
        for label, meaning in meaning_by_label.items():
            if meaning != Meaning():
                meanings[kind, label] = meaning
    vocabulary = Vocabulary(
        verbs=tuple(labels["verb"]), nouns=tuple(labels["noun"]), meanings=meanings, activities=activity_pairs
    )
    return _with_pair_rules(vocabulary, pairs) if pairs else vocabulary


def read_labels(path: StrPath, kind: PartOfSpeech) -> dict[str, Meaning]:
    """Read verbs or nouns, each with its meaning, in the file's order and spelling.

    The file has one label a line. Or it is a table with a `label` column (or `verb`, `noun`, `key` or `name`), and
    perhaps `description` and `synonyms`. Of labels that differ only in case and punctuation, the first is kept, with a
    warning. Raises `KgtoolError` if a row has no label, or if there are none, or more than `MAX_LABELS`.
    """
    path = input_file(path)
    labels: dict[str, Meaning] = {}
    seen_keys = set()
    for line, label, meaning in _label_rows(path, kind):
        if not label:
            raise KgtoolError(f"{path}, line {line}: the {kind} is missing.")
        key = label_key(label)
        if key in seen_keys:
            notices.warning("%s, line %d: %r is listed twice, and the first is kept.", path, line, label)
            continue
        seen_keys.add(key)
        labels[label] = meaning
        if len(labels) > MAX_LABELS[kind]:
            raise KgtoolError(f"{path}: it has more than {MAX_LABELS[kind]:,} {kind}s, which is the limit.")
    if not labels:
        raise KgtoolError(f"{path}: it lists no {kind}.")
    return labels


def read_activities(path: StrPath) -> dict[str, Pair]:
    """Read each activity's name, with its verb and noun. A name that is listed twice keeps its last pair.

    The file has one activity a line, verb first (`cut tomato`). Or it is a table with `verb` and `noun`, and perhaps a
    `label`, `class_id`, `id` or `name`; a row with no name is named by its words. Raises `KgtoolError` if there is no
    activity, or if one has no verb.
    """
    path = input_file(path)
    activities: dict[str, Pair] = {}
    if table := Table.find(path, {"verb", "noun"}.issubset, spaces=False):
        name_column = _first_column(table, ("label", "class_id", "id", "name"))
        for _, (name, verb, noun) in table.rows(name_column, "verb", "noun"):
            activities[name or f"{verb} {noun}".strip()] = (verb, noun)
    else:
        for entry in read_list(path, headings=("label", "activity", "activities")):
            activities[entry.text] = split_activity(entry.text)
    if not activities or not all(verb for verb, _ in activities.values()):
        raise KgtoolError(f"{path}: it must list activities, each with a verb.")
    return activities


def split_activity(label: str) -> Pair:
    """Split an activity into its verb, with any particle, and its noun, which is `NO_OBJECT` if no word is left.

    Underscores separate the words of a label that has no spaces.

    >>> split_activity("turn on tap"), split_activity("cut bell pepper"), split_activity("sit down")
    (('turn on', 'tap'), ('cut', 'bell pepper'), ('sit down', ''))
    """
    words = label.split() if " " in label.strip() else label.split("_")
    has_particle = len(words) > 1 and words[1].casefold() in PARTICLES
    verb_length = 2 if has_particle else 1
    return " ".join(words[:verb_length]), " ".join(words[verb_length:]) or NO_OBJECT


def _label_rows(path: Path, kind: PartOfSpeech) -> Iterator[tuple[int, str, Meaning]]:
    """The line number, label and meaning of each row of a codebook, or of each entry of a plain list."""
    list_headings = ("label", kind, f"{kind}s")
    label_columns = (*list_headings, "key", "name")

    def is_codebook_header(columns: Sequence[str]) -> bool:
        named_columns = [column for column in columns if column]
        return len(named_columns) > 1 and any(column in label_columns for column in columns)

    if table := Table.find(path, is_codebook_header, spaces=False):
        label_column = _first_column(table, label_columns)
        for line, (label, description, synonyms) in table.rows(label_column, "description", "synonyms"):
            yield line, label, Meaning(description, _split_synonyms(synonyms))
    else:
        for entry in read_list(path, list_headings):
            yield entry.line, entry.text, Meaning()


def _split_synonyms(cell: str) -> tuple[str, ...]:
    return tuple(synonym.strip() for synonym in re.split("[|,;]", cell) if synonym.strip())


def _first_column(table: Table, names: Sequence[str]) -> str:
    """The earliest of `names` that the table has. If it has none, this is the first, which reads as empty cells."""
    return next((name for name in names if name in table.columns), names[0])


def _with_pair_rules(vocabulary: Vocabulary, path: StrPath) -> Vocabulary:
    """The vocabulary with the pairs that a table allows and bans, spelled as the vocabulary spells them."""
    table = Table.find(path, {"verb", "noun"}.issubset)
    if table is None:
        raise KgtoolError(f"{path}: no header found. The first row should be verb,noun (then allowed, to ban a pair).")
    if "ban" in table.columns or "banned" in table.columns:
        raise KgtoolError(f"{path}: to ban a pair, name the column `allowed` and put `no` in it.")
    verdict_column = _first_column(table, ("allowed", "action", "status", "rule"))
    verbs_by_key = {label_key(verb): verb for verb in vocabulary.verbs}
    nouns_by_key = {label_key(noun): noun for noun in vocabulary.nouns}
    allowed, banned = [], []
    for line, (verb, noun, verdict) in table.rows("verb", "noun", verdict_column):
        if label_key(verb) not in verbs_by_key:
            raise table.error(line, f"{verb!r} is not one of the verbs.")
        if label_key(noun) not in nouns_by_key:
            raise table.error(line, f"{noun!r} is not one of the nouns.")
        pair = (verbs_by_key[label_key(verb)], nouns_by_key[label_key(noun)])
        if verdict.casefold() in ALLOWING_WORDS:
            allowed.append(pair)
        elif verdict.casefold() in BANNING_WORDS:
            banned.append(pair)
        else:
            raise table.error(line, f"{verdict_column} is {verdict!r}; it can be yes or no.")
    return replace(vocabulary, allowed=tuple(allowed), banned=tuple(banned))
