"""From the annotations on one participant's tiers to the label of each segment."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import notices
from study.coding.elan.tiers import NOUN_SEPARATOR
from study.coding.elan.times import Interval
from study.inputs.codebook import split_activity

Annotations = dict[Interval, str]
"""The text on one tier."""


class Label(NamedTuple):
    """What is done in a segment, and to what."""

    verb: str
    noun: str = ""
    other_nouns: tuple[str, ...] = ()


Labels = dict[Interval, Label]


def labels_on(tiers: dict[str, Annotations], exported: Labels, file: Path) -> Labels:
    """Return the label of each segment, given the tiers by their fields in `Tiers`, and what kgtool wrote on them.

    A label can be stated twice: on the verb and noun tiers, and on the activity tier. A coder may edit or delete
    either, so the one that differs from the export counts. If both do, the verb and noun tiers count.
    """
    known_verbs = {label.verb for label in exported.values()} | set(tiers.get("verb", {}).values())
    from_words = {
        interval: _from_words(interval, verb, tiers, exported.get(interval))
        for interval, verb in tiers.get("verb", {}).items()
    }
    from_activities = {
        interval: _from_activity(activity, known_verbs, exported.get(interval))
        for interval, activity in tiers.get("activity", {}).items()
    }
    # A tier that is absent says nothing, whereas an annotation that is absent was deleted.
    if "verb" in tiers and "activity" in tiers:
        labels = _reconciled(from_words, from_activities, exported, file)
    else:
        labels = from_words or from_activities
    return {
        interval: _with_other_nouns(interval, label, tiers, exported.get(interval))
        for interval, label in labels.items()
    }


def _from_words(interval: Interval, verb: str, tiers: dict[str, Annotations], exported: Label | None) -> Label:
    if "noun" not in tiers and exported:
        return Label(verb, exported.noun)
    noun, *other_nouns = _during(interval, tiers.get("noun", {})) or [""]
    return Label(verb, noun, tuple(other_nouns))


def _from_activity(activity: str, known_verbs: Iterable[str], exported: Label | None) -> Label:
    """Split a phrase as it was exported, or after the longest known verb that starts it, or by the general rule."""
    if exported and activity.split() == f"{exported.verb} {exported.noun}".split():
        return Label(exported.verb, exported.noun)
    verb = max((verb for verb in known_verbs if f"{activity} ".startswith(f"{verb} ")), key=len, default="")
    return Label(verb, activity.removeprefix(verb).strip()) if verb else Label(*split_activity(activity))


def _reconciled(from_words: Labels, from_activities: Labels, exported: Labels, file: Path) -> Labels:
    new_verbs = from_words.keys() - exported.keys()
    labels = {}
    for interval in from_words.keys() | from_activities.keys():
        words, activity = from_words.get(interval), from_activities.get(interval)
        original = exported[interval]._replace(other_nouns=()) if interval in exported else None
        words_edited = words != original
        if words and activity and original and words_edited and activity not in (original, words):
            message = "%s at %.1f s: the verb and noun tiers differ from the activity tier, and are believed."
            notices.warning(message, file, interval[0] / 1000)
        chosen = words if words_edited else activity
        # An activity over verbs of the coder's own either repeats them, or names the task that they make up.
        is_covered = not words and any(_overlap_ms(interval, other) > 0 for other in new_verbs)
        if chosen and not is_covered:
            labels[interval] = chosen
    return labels


def _with_other_nouns(interval: Interval, label: Label, tiers: dict[str, Annotations], exported: Label | None) -> Label:
    if "other_nouns" in tiers:
        texts = _during(interval, tiers["other_nouns"])
        nouns = [noun.strip() for text in texts for noun in text.split(NOUN_SEPARATOR)]
    else:
        nouns = list(exported.other_nouns) if exported else []
    return label._replace(other_nouns=tuple(dict.fromkeys(filter(None, [*label.other_nouns, *nouns]))))


def _during(interval: Interval, tier: Annotations) -> list[str]:
    """Return the text that overlaps an interval longest, and then any other that lies mostly within it."""
    if interval in tier:
        return [tier[interval]]
    overlapping = sorted(other for other in tier if _overlap_ms(interval, other) > 0)
    # Equal parts of a subdivision can differ by a millisecond, and then the first is wanted.
    longest_ms = max((_overlap_ms(interval, other) for other in overlapping), default=0)
    longest = [other for other in overlapping if _overlap_ms(interval, other) >= longest_ms - 1][:1]
    within = [(start, end) for start, end in overlapping if 2 * _overlap_ms(interval, (start, end)) > end - start]
    return list(dict.fromkeys(tier[other] for other in longest + within))


def _overlap_ms(first: Interval, second: Interval) -> int:
    return min(first[1], second[1]) - max(first[0], second[0])
