"""Read the codings in an ELAN file, whether kgtool exported it or a coder made it from scratch."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

from kgtool_support.errors import KgtoolError, notices
from study.coding.coding import Coding, Entry
from study.coding.elan.labels import Annotations, Label, Labels, labels_on
from study.coding.elan.media import linked_video
from study.coding.elan.tiers import CHECKED_PROPERTY, GUESSES_PROPERTY, Tiers, annotation_text
from study.coding.elan.times import Interval, annotation_times
from study.coding.look_entries import LookEntry

MAIN_TIERS = ("verb", "activity", "fixation")
"""A set of tiers holds a coding if it has one of these."""

TierSet = dict[str, Element]
"""The tiers of one participant or annotator, by their fields in `Tiers`."""


def read_elan(file: Path, names: Tiers) -> list[Coding]:
    """Return a coding for each set of tiers in an ELAN file, such as `verb` and `noun`, or `verb@P2` and `noun@P2`.

    Each verb takes the noun that overlaps it most, and any others within it as second objects. An activity is read
    as a phrase that starts with the verb. Annotations with no text are ignored, and those with no time are left out
    with a warning. Raises `KgtoolError` if the file is malformed, or has none of `MAIN_TIERS`.
    """
    try:
        root = parse(file).getroot()
        times = annotation_times(root)
        return [_coding(file, root, tiers, times) for tiers in _tier_sets(file, root, names)]
    except (ParseError, ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise KgtoolError(f"{file}: this is not an ELAN file, or it is damaged ({error}). Copy it again.") from None


def _tier_sets(file: Path, root: Element, names: Tiers) -> list[TierSet]:
    sets: dict[str, TierSet] = defaultdict(dict)
    for tier in root.iter("TIER"):
        tier_id = tier.attrib["TIER_ID"].casefold()
        stem, _, suffix = tier_id.partition("@")
        for role, name in asdict(names).items():
            if name.casefold() in (tier_id, stem):
                sets[suffix][role] = tier
    usable = [tiers for tiers in sets.values() if any(role in tiers for role in MAIN_TIERS)]
    if not usable:
        listed = ", ".join(tier.attrib["TIER_ID"] for tier in root.iter("TIER")) or "none"
        raise KgtoolError(
            f"{file}: it has no tier {names.verb!r} or {names.activity!r}, nor {names.fixation!r}. "
            f"Pass --verb-tier or --activity-tier, or --fixation-tier; its tiers: {listed}."
        )
    return usable


def _coding(file: Path, root: Element, tiers: TierSet, times: dict[str, Interval]) -> Coding:
    link = linked_video(root, file)
    annotations = {role: _annotations(file, tier, times) for role, tier in tiers.items()}
    guesses, checked = _stored(root, GUESSES_PROPERTY), _stored(root, CHECKED_PROPERTY)
    shift_ms = _shift_ms(guesses | checked, annotations.get("verb") or annotations.get("activity", {}))
    guesses, checked = _shifted(guesses, shift_ms), _shifted(checked, shift_ms)

    entries = []
    for interval, label in labels_on(annotations, guesses | checked, file).items():
        start_s, end_s = _in_seconds(interval, link.origin_ms)
        is_guess = guesses.get(interval) == label
        entries.append(Entry(start_s, end_s, label.verb, label.noun, is_guess, label.other_nouns))
    main_tier = next(tiers[role] for role in MAIN_TIERS if role in tiers)
    coder = _stated(root, tiers, "ANNOTATOR")
    suffix = main_tier.attrib["TIER_ID"].partition("@")[2]
    return Coding(
        link.video,
        tuple(sorted(entries)),
        subject=_stated(root, tiers, "PARTICIPANT") or ("" if suffix == coder else suffix),
        coder=coder,
        observation=file.name,
        file=file,
        stated_path=link.stated_path,
        looks=_looks(annotations.get("fixation", {}), annotations.get("fixation_note", {}), link.origin_ms),
    )


def _looks(labels: Annotations, notes: Annotations, origin_ms: int) -> tuple[LookEntry, ...]:
    """Return the fixations that have a label or a note."""
    looks = []
    for interval in sorted(labels | notes):
        start_s, end_s = _in_seconds(interval, origin_ms)
        looks.append(LookEntry.noted(start_s, end_s, labels.get(interval, ""), notes.get(interval, "")))
    return tuple(looks)


def _in_seconds(interval: Interval, origin_ms: int) -> list[float]:
    """Return an annotation's start and end on its video's clock."""
    return [max(0, time_ms + origin_ms) / 1000 for time_ms in interval]


def _annotations(file: Path, tier: Element, times: dict[str, Interval]) -> Annotations:
    texts = {
        annotation.attrib["ANNOTATION_ID"]: text
        for annotation in tier.iterfind("ANNOTATION/*")
        if (text := annotation.findtext("ANNOTATION_VALUE", "").strip())
    }
    timed = [name for name in texts if name in times and times[name][0] <= times[name][1]]
    if len(timed) < len(texts):
        message = "%s: %d annotations on the tier %r have no time, and are left out."
        notices.warning(message, file, len(texts) - len(timed), tier.attrib["TIER_ID"])
    return {times[name]: texts[name] for name in timed}


def _stored(root: Element, name: str) -> Labels:
    """Return the entries that a header property lists, or none if the file is not an export."""
    stored = json.loads(root.findtext(f"HEADER/PROPERTY[@NAME='{name}']") or "[]")
    labels = {}
    for start_ms, end_ms, *words in stored:
        verb, noun, *other_nouns = map(annotation_text, words)
        labels[int(start_ms), int(end_ms)] = Label(verb, noun, tuple(dict.fromkeys(other_nouns)))
    return labels


def _shift_ms(exported: Labels, annotations: Annotations) -> int:
    """Return how far the annotations were moved as one, which ELAN does when a video's offset is set.

    That is the distance by which more than half of the exported segments, and at least two, lie from annotations of
    their own length. It is 0 if there is none.
    """
    if exported.keys() & annotations.keys():
        return 0
    starts_by_length = defaultdict(list)
    for start_ms, end_ms in annotations:
        starts_by_length[end_ms - start_ms].append(start_ms)
    shifts = Counter(other_ms - start for start, end in exported for other_ms in starts_by_length[end - start])
    return next((shift for shift, count in shifts.most_common(1) if count > max(1, len(exported) / 2)), 0)


def _shifted(labels: Labels, shift_ms: int) -> Labels:
    return {(start_ms + shift_ms, end_ms + shift_ms): label for (start_ms, end_ms), label in labels.items()}


def _stated(root: Element, tiers: TierSet, attribute: str) -> str:
    """Return an attribute of the first of some tiers to have it, or else of their nearest parent that has."""
    by_id = {tier.attrib["TIER_ID"]: tier for tier in root.iter("TIER") if tier.attrib["TIER_ID"]}
    generation = list(tiers.values())
    while generation:
        if values := [value for tier in generation if (value := tier.get(attribute, "").strip())]:
            return values[0]
        generation = [by_id[parent] for tier in generation if (parent := tier.get("PARENT_REF", "")) in by_id]
    return ""
