"""Verbs and nouns together: lists of whole activities, and tables of the pairs that are allowed or banned."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from grounding.vocabulary import NO_OBJECT, Pair, Vocabulary
from kg.terms import label_key
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from kgtool_support.tables import ROW_FILTER, Column, NamedColumns, Table, is_yes_or_no
from study.inputs.label_lists import read_list

PARTICLES = frozenset({"on", "off", "up", "down", "out", "away", "in", "at", "for", "around", "apart", "over", "back"})
"""Second words that belong to the verb, as in "turn on tap"."""
VERDICTS = {"allow": True, "allowed": True, "ban": False, "banned": False}
"""What an `allowed` column may hold besides yes and no."""
RESULT_COLUMNS = frozenset({"unsure", "checked", "current", "start_s", "end_s", "confidence", "energy", "affinity"})
"""The columns of kgtool's own results that may hold only 0 and 1, and say nothing of what is allowed."""


def _are_verdicts(values: Collection[str]) -> bool:
    return is_yes_or_no(values) or not VERDICTS.keys().isdisjoint(values)


PAIR_COLUMNS = (Column("verb", spellings=("verbs",)), Column("noun", spellings=("nouns",)))
RULE_COLUMNS = (
    *PAIR_COLUMNS,
    Column("allowed", spellings=("(is_)?(allow|allowed|permitted|possible|included?)", "actions?|status|rule")),
    Column("banned", spellings=("(is_)?(bans?|banned|forbid|forbidden|excluded?)",)),
    Column(
        "",
        lookalikes="(not|dis|never)_?allow(ed)?|skip|ignore|omit|deny|denied|blocked|impossible",
        resembles=_are_verdicts,
        remedy="To ban a pair, name the column `allowed` and put `no` in it.",
    ),
)
ACTIVITY_COLUMNS = (
    *PAIR_COLUMNS,
    Column("label", spellings=("class_?id", "id", "name", "activity"), is_id=True),
    ROW_FILTER,
)


def read_activities(source: StrPath | Iterable[str]) -> dict[str, Pair]:
    """Read each activity's name, with its verb and noun.

    A list or a file has one activity a line, verb first (`cut tomato`). Or the file is a table with `verb` and `noun`,
    and perhaps a `label`, `class_id`, `id` or `name`; a row with no name is named by its words. Raises `KgtoolError`
    if there is no activity, if one has no verb, or if one name is given to two.
    """
    if not isinstance(source, str | os.PathLike):
        activities = {label: split_activity(label) for label in source}
    elif table := _find_pairs(source, sheet="activities"):
        activities = _table_activities(table)
    else:
        entries = read_list(Path(source), headings=("activity", "activities"), sheet="activities")
        activities = {entry.text: split_activity(entry.text) for entry in entries}
    if not activities or not all(verb for verb, _ in activities.values()):
        name = source if isinstance(source, str | os.PathLike) else "The list of activities"
        raise KgtoolError(f"{name}: it must list activities, each with a verb.")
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


def with_pair_rules(vocabulary: Vocabulary, source: StrPath | Iterable[Pair]) -> Vocabulary:
    """The vocabulary with the pairs that a list allows, or that a table allows and bans, in its own spelling.

    A table's row is allowed unless an `allowed` column says no, or a `banned` one yes. Raises `KgtoolError` if a verb
    or a noun is not in the vocabulary, or if a pair is both allowed and banned.
    """
    if isinstance(source, str | os.PathLike):
        rules = _table_rules(source)
    else:
        rules = (("The list of pairs", pair, True) for pair in source)
    verbs_by_key = {label_key(verb): verb for verb in vocabulary.verbs}
    nouns_by_key = {label_key(noun): noun for noun in vocabulary.nouns}
    verdicts: dict[Pair, bool] = {}
    for place, (verb, noun), is_allowed in rules:
        if label_key(verb) not in verbs_by_key:
            raise KgtoolError(f"{place}: {verb!r} is not one of the verbs.")
        if label_key(noun) not in nouns_by_key:
            raise KgtoolError(f"{place}: {noun!r} is not one of the nouns.")
        pair = (verbs_by_key[label_key(verb)], nouns_by_key[label_key(noun)])
        if verdicts.setdefault(pair, is_allowed) != is_allowed:
            raise KgtoolError(f"{place}: '{verb} {noun}' is both allowed and banned. Keep one of its rows.")
    allowed = tuple(pair for pair, is_allowed in verdicts.items() if is_allowed)
    banned = tuple(pair for pair, is_allowed in verdicts.items() if not is_allowed)
    return replace(vocabulary, allowed=allowed, banned=banned)


def _find_pairs(path: StrPath, sheet: str, *, spaces: bool = False) -> Table | None:
    def has_verb_and_noun(keys: Collection[str]) -> bool:
        return all(any(map(column.is_headed, keys)) for column in PAIR_COLUMNS)

    return Table.find(path, has_verb_and_noun, spaces=spaces, sheet=sheet)


def _table_activities(table: Table) -> dict[str, Pair]:
    activities: dict[str, Pair] = {}
    for line, cells in NamedColumns.match(table, ACTIVITY_COLUMNS).rows():
        pair = (cells["verb"], cells["noun"])
        name = cells["label"] or " ".join(pair).strip()
        if not cells["verb"]:
            raise table.error(line, "it must list activities, each with a verb.")
        if activities.setdefault(name, pair) != pair:
            both = f"both {' '.join(activities[name])!r} and {' '.join(pair)!r}"
            raise table.error(line, f"{name!r} stands for {both}. Give each activity a name of its own.")
    return activities


def _table_rules(path: StrPath) -> Iterator[tuple[str, Pair, bool]]:
    """Where each row is, its pair, and whether the row allows it."""
    table = _find_pairs(path, sheet="pairs") or _find_pairs(path, sheet="pairs", spaces=True)
    if table is None:
        raise KgtoolError(f"{path}: no header found. The first row should be verb,noun (then allowed, to ban a pair).")
    named = NamedColumns.match(table, RULE_COLUMNS, harmless=RESULT_COLUMNS)
    for line, cells in named.rows():
        is_allowed = VERDICTS.get(cells["allowed"].casefold())
        if is_allowed is None:
            is_allowed = table.flag(line, named.keys.get("allowed", ""), cells["allowed"])
        is_banned = table.flag(line, named.keys.get("banned", ""), cells["banned"]) or is_allowed is False
        yield table.place(line), (cells["verb"], cells["noun"]), not is_banned
