"""Read a coding from an ELAN file, whether kgtool exported it or a coder made it from scratch."""

import json
from dataclasses import asdict
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname
from xml.etree.ElementTree import Element, ParseError, parse

from grounding.vocabulary import Pair
from kgtool_support.errors import KgtoolError, notices
from study.coding.coding import Coding, Entry, locate_video
from study.coding.elan.tiers import GUESSES_PROPERTY, Tiers
from study.inputs.codebook import split_activity

Interval = tuple[int, int]
"""A start and an end, in milliseconds."""
Annotations = dict[Interval, str]
"""The labels of one tier."""
Pairs = dict[Interval, Pair]
"""The verb and the noun of each segment."""
AnnotationTimes = dict[str, tuple[str | None, str | None]]
"""The start and end of each annotation as the file spells them, by its id. A slot that has no time gives None."""


def read_elan(file: Path, names: Tiers) -> Coding:
    """Return the coding in an ELAN file, in order of time.

    Each verb takes the noun that overlaps it most. If there are no verbs, the activities are read instead, as phrases
    that start with the verb. Annotations with no text are ignored. Raises `KgtoolError` if the file is malformed, if
    an annotation has no time, or if there is neither a verb tier nor an activity tier.
    """
    try:
        root = parse(file).getroot()
        tiers = {tier.attrib["TIER_ID"].casefold(): tier for tier in root.iter("TIER")}
        times = _annotation_times(root)
        annotations_by_role = {
            role: _annotations(tiers[name.casefold()], times)
            for role, name in asdict(names).items()
            if name.casefold() in tiers
        }
        guesses = _stored_guesses(root)
        origin_ms = _time_origin_ms(root)
    except (ParseError, ValueError, TypeError, LookupError) as error:
        raise KgtoolError(f"{file}: this is not an ELAN file with times for its annotations ({error}).") from None
    if "verb" not in annotations_by_role and "activity" not in annotations_by_role:
        listed = ", ".join(tier.attrib["TIER_ID"] for tier in tiers.values()) or "none"
        raise KgtoolError(
            f"{file}: it has no tier {names.verb!r} or {names.activity!r}. "
            f"Pass --verb-tier or --activity-tier; its tiers: {listed}."
        )

    entries = []
    for interval, pair in _reconcile_tiers(file, annotations_by_role, guesses).items():
        start_s, end_s = ((time_ms + origin_ms) / 1000 for time_ms in interval)
        entries.append(Entry(start_s, end_s, *pair, is_guess=guesses.get(interval) == pair))
    return Coding(_linked_video(file, root), tuple(sorted(entries)), _participant(tiers, names))


def _annotation_times(root: Element) -> AnnotationTimes:
    """Return the times of every annotation. One that refers to a parent, at any remove, has that parent's times."""
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    times = {}
    for annotation in root.iter("ALIGNABLE_ANNOTATION"):
        start, end = slots[annotation.attrib["TIME_SLOT_REF1"]], slots[annotation.attrib["TIME_SLOT_REF2"]]
        times[annotation.attrib["ANNOTATION_ID"]] = start, end
    parents = {child.attrib["ANNOTATION_ID"]: child.attrib["ANNOTATION_REF"] for child in root.iter("REF_ANNOTATION")}
    while True:
        inherited = {
            child: times[parent] for child, parent in parents.items() if parent in times and child not in times
        }
        if not inherited:
            return times
        times |= inherited


def _annotations(tier: Element, times: AnnotationTimes) -> Annotations:
    labels = {}
    for annotation in tier.iterfind("ANNOTATION/*"):
        label = annotation.findtext("ANNOTATION_VALUE", "").strip()
        if label:
            start, end = times[annotation.attrib["ANNOTATION_ID"]]
            labels[int(str(start)), int(str(end))] = label  # A missing time raises ValueError, as a malformed one does.
    return labels


def _stored_guesses(root: Element) -> Pairs:
    """Return what kgtool wrote when it exported the file, or nothing if the file is not an export."""
    stored = root.findtext(f"HEADER/PROPERTY[@NAME='{GUESSES_PROPERTY}']") or "[]"
    return {(start_ms, end_ms): (verb, noun) for start_ms, end_ms, verb, noun in json.loads(stored)}


def _time_origin_ms(root: Element) -> int:
    """Return the time in the video from which the annotations count."""
    media = root.find("HEADER/MEDIA_DESCRIPTOR")
    return 0 if media is None else int(media.get("TIME_ORIGIN", 0))


def _reconcile_tiers(file: Path, annotations_by_role: dict[str, Annotations], guesses: Pairs) -> Pairs:
    """Return one label for each segment.

    An export states each label twice: in the verb and noun tiers, and in the activity tier. A coder may edit or delete
    either, so the one that differs from kgtool's guess counts. If both do, the verb and noun tiers count.
    """
    verbs = annotations_by_role.get("verb", {})
    nouns = annotations_by_role.get("noun", {})
    activities = annotations_by_role.get("activity", {})
    known_verbs = {verb for verb, _ in guesses.values()} | set(verbs.values())
    from_words = {interval: (verb, _noun_during(interval, nouns)) for interval, verb in verbs.items()}
    from_activities = {interval: _split_after_verb(activity, known_verbs) for interval, activity in activities.items()}
    has_every_tier = annotations_by_role.keys() == {"verb", "noun", "activity"}
    if not guesses or not has_every_tier:
        return from_words or from_activities

    reconciled = {}
    for interval in from_words.keys() | from_activities.keys():
        words = from_words.get(interval)
        activity = from_activities.get(interval)
        guess = guesses.get(interval)
        if guess and activities.get(interval) == " ".join(guess).strip():
            activity = guess  # The phrase is unchanged, even if it could be split at another word.

        words_edited = words != guess
        activity_edited = activity != guess
        tiers_conflict = words is not None and activity is not None and words != activity
        if words_edited and activity_edited and tiers_conflict:
            notices.warning(
                "%s at %.1f s: the verb and noun tiers differ from the activity tier, and are believed.",
                file,
                interval[0] / 1000,
            )
        chosen = words if words_edited else activity
        if chosen is not None:
            reconciled[interval] = chosen
    return reconciled


def _noun_during(interval: Interval, nouns: Annotations) -> str:
    """Return the noun with exactly this interval, or else the one that overlaps it longest, or else ""."""
    if interval in nouns:
        return nouns[interval]
    start_ms, end_ms = interval
    overlaps = [
        (min(end_ms, noun_end_ms) - max(start_ms, noun_start_ms), noun)
        for (noun_start_ms, noun_end_ms), noun in nouns.items()
    ]
    overlap_ms, noun = max(overlaps, default=(0, ""))
    return noun if overlap_ms > 0 else ""


def _split_after_verb(activity: str, known_verbs: set[str]) -> Pair:
    """Split a phrase after the longest known verb that starts it, or by the general rule if none does."""
    leading_verbs = [verb for verb in known_verbs if f"{activity} ".startswith(f"{verb} ")]
    verb = max(leading_verbs, key=len, default="")
    if not verb:
        return split_activity(activity)
    return verb, activity.removeprefix(verb).strip()


def _participant(tiers: dict[str, Element], names: Tiers) -> str:
    """Return the participant of the verb tier or the activity tier, whichever comes first in the file."""
    for name, tier in tiers.items():
        if name in (names.verb.casefold(), names.activity.casefold()):
            return tier.get("PARTICIPANT", "")
    return ""


def _linked_video(file: Path, root: Element) -> Path:
    """Return the first linked file, preferring one that is not audio. The path need not exist."""
    linked = root.findall("HEADER/MEDIA_DESCRIPTOR")
    if not linked:
        header = root.find("HEADER")
        stated_path = None if header is None else header.get("MEDIA_FILE")
        return locate_video(stated_path or f"{file.stem}.mp4", file)

    videos = [media for media in linked if not media.get("MIME_TYPE", "").startswith("audio")]
    media = videos[0] if videos else linked[0]
    relative = media.get("RELATIVE_MEDIA_URL", "").removeprefix("file:")
    absolute = url2pathname(urlsplit(media.get("MEDIA_URL", "")).path)
    # The relative link comes first, because it still holds when a whole study has been copied elsewhere.
    for stated_path in (relative, unquote(relative), absolute):
        if stated_path and locate_video(stated_path, file).exists():
            return locate_video(stated_path, file)
    if absolute or relative:
        return locate_video(absolute or relative, file)
    return file.with_suffix(".mp4")
