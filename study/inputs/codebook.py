"""Vocabularies from the user's files: lists of labels, codebooks with descriptions, pairs, and activities."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from grounding.vocabulary import MAX_LABELS, NO_OBJECT, Meaning, Pair, Vocabulary
from kg.queries.word_lists import Words, household_words
from kg.terms import PartOfSpeech, label_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table, column_key, text_lines

PARTICLES = frozenset({"on", "off", "up", "down", "out", "away", "in", "at", "for", "around", "apart", "over", "back"})
VERDICTS = {"": True, "yes": True, "true": True, "1": True, "allow": True, "allowed": True} | dict.fromkeys(
    ("no", "false", "0", "ban", "banned"), False
)


def read_vocabulary(
    verbs: StrPath | None = None,
    nouns: StrPath | None = None,
    *,
    pairs: StrPath | None = None,
    activities: StrPath | None = None,
    otherwise: Words | None = None,
) -> Vocabulary:
    """Verbs or nouns with no file come from `activities`, else from `otherwise`, else from the household graph."""
    listed = read_activities(activities) if activities else {}
    fallback = (
        [list(dict.fromkeys(words)) for words in zip(*listed.values(), strict=True)] or otherwise or household_words()
    )
    files: dict[PartOfSpeech, StrPath | None] = {"verb": verbs, "noun": nouns}
    labels = {
        kind: read_labels(file, kind) if file else dict.fromkeys(words, Meaning())
        for (kind, file), words in zip(files.items(), fallback, strict=True)
    }
    meanings = {
        (kind, label): meaning for kind in files for label, meaning in labels[kind].items() if meaning != Meaning()
    }
    vocabulary = Vocabulary(tuple(labels["verb"]), tuple(labels["noun"]), meanings, activities=listed)
    return _with_pairs(vocabulary, pairs) if pairs else vocabulary


def read_labels(path: StrPath, kind: PartOfSpeech) -> dict[str, Meaning]:
    """One label a line; or a table with a `label` column (or `verb`, `noun`, `name`), `synonyms` and `description`."""
    path, names = input_file(path), ("label", kind, f"{kind}s", "key", "name")
    table = Table.find(
        path, lambda columns: len(list(filter(None, columns))) > 1 and bool({*names} & {*columns}), spaces=False
    )
    if table:
        rows = table.rows(next(name for name in names if name in table.columns), "description", "synonyms")
    else:
        rows = ((line, [label, "", ""]) for line, label in _lines(path, headings=names[:3]))
    labels: dict[str, tuple[str, Meaning]] = {}
    for line, (label, description, synonyms) in rows:
        if not label:
            raise KgtoolError(f"{path}, line {line}: the {kind} is missing.")
        others = filter(None, map(str.strip, synonyms.replace("|", ";").replace(",", ";").split(";")))
        if label_key(label) in labels:
            notices.warning("%s, line %d: %r is listed twice, and the first is kept.", path, line, label)
        labels.setdefault(label_key(label), (label, Meaning(description, tuple(others))))
        if len(labels) > MAX_LABELS[kind]:
            raise KgtoolError(f"{path}: it has more than {MAX_LABELS[kind]:,} {kind}s, which is the limit.")
    if not labels:
        raise KgtoolError(f"{path}: it lists no {kind}.")
    return dict(labels.values())


def read_activities(path: StrPath) -> dict[str, Pair]:
    """One activity a line, verb first (`cut tomato`); or a table with `verb`, `noun` and a `label` or `class_id`."""
    path = input_file(path)
    if table := Table.find(path, lambda columns: {"verb", "noun"} <= set(columns), spaces=False):
        name = next((name for name in ("label", "class_id", "id", "name") if name in table.columns), "label")
        rows = {
            label or f"{verb} {noun}".strip(): (verb, noun)
            for _, (label, verb, noun) in table.rows(name, "verb", "noun")
        }
    else:
        rows = {label: split_activity(label) for _, label in _lines(path, headings=("label", "activity", "activities"))}
    if not rows or not all(verb for verb, _ in rows.values()):
        raise KgtoolError(f"{path}: it must list activities, each with a verb.")
    return rows


def split_activity(label: str) -> Pair:
    """
    >>> split_activity("turn on tap"), split_activity("cut bell pepper"), split_activity("sit down")
    (('turn on', 'tap'), ('cut', 'bell pepper'), ('sit down', ''))
    """
    words = label.split() if " " in label.strip() else label.split("_")
    cut = 2 if len(words) > 1 and words[1].casefold() in PARTICLES else 1
    return " ".join(words[:cut]), " ".join(words[cut:]) or NO_OBJECT


def _lines(path: Path, headings: Sequence[str]) -> list[tuple[int, str]]:
    """A plain list's entries, without comments, a heading with whatever is above it, or a spreadsheet's padding."""
    entries = []
    for number, line in enumerate(islice(text_lines(path), 10 * MAX_LABELS["noun"]), 1):
        text = line.strip().rstrip(",;\t ")
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"').strip()
        if "\t" in text or (
            path.suffix.lower() == ".csv" and not line.lstrip().startswith('"') and {",", ";"} & set(text)
        ):
            raise KgtoolError(
                f"{path}, line {number}: it has several columns but no header. Add label,synonyms,description."
            )
        entries.append((number, text))
    keys = [column_key(text) for _, text in entries[:4] if text]
    # "label" is also a thing: it is a heading only at the very top.
    if heading := next(
        (key for place, key in enumerate(keys) if key in headings and (key != "label" or not place)), None
    ):
        entries = entries[[column_key(text) for _, text in entries[:4]].index(heading) + 1 :]
    elif (
        len(entries) > 2
        and entries[0][1]
        and not entries[1][1]
        and len(entries[0][1].split()) > 2
        and entries[0][1][0] != "#"
    ):
        raise KgtoolError(
            f"{path}, line 1: {entries[0][1]!r} may be a title. Start it with #, or remove the empty line."
        )
    return [(number, text) for number, text in entries if text and not text.startswith("#")]


def _with_pairs(vocabulary: Vocabulary, path: StrPath) -> Vocabulary:
    table = Table.find(path, lambda columns: {"verb", "noun"} <= set(columns))
    if table is None:
        raise KgtoolError(f"{path}: no header found. The first row should be verb,noun (then allowed, to ban a pair).")
    spelled = {kind: {label_key(label): label for label in vocabulary.labels(kind)} for kind in MAX_LABELS}
    verdict_column = next(
        (name for name in ("allowed", "action", "status", "rule") if name in table.columns), "allowed"
    )
    if {"ban", "banned"} & set(table.columns):
        raise KgtoolError(f"{path}: to ban a pair, name the column `allowed` and put `no` in it.")
    found: dict[bool, list[Pair]] = {True: [], False: []}
    for line, (verb, noun, verdict) in table.rows("verb", "noun", verdict_column):
        for kind, label in zip(spelled, (verb, noun), strict=True):
            if label_key(label) not in spelled[kind]:
                raise table.error(line, f"{label!r} is not one of the {kind}s.")
        if verdict.casefold() not in VERDICTS:
            raise table.error(line, f"{verdict_column} is {verdict!r}; it can be yes or no.")
        found[VERDICTS[verdict.casefold()]].append((spelled["verb"][label_key(verb)], spelled["noun"][label_key(noun)]))
    return replace(vocabulary, allowed=tuple(found[True]), banned=tuple(found[False]))
