"""ELAN annotation files (EAF 2.8), with tiers `verb`, `noun` and `activity`."""

import json
import mimetypes
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname
from xml.etree.ElementTree import Element, ElementTree, ParseError, SubElement, indent, parse

from kg.drawing import NOT_IN_XML
from kgtool_support.errors import KgtoolError, notices
from study.coding.coding import Coding, Entry, located
from study.inputs.codebook import split_activity

GUESSES = "kgtool:guesses"
"""A header property with what kgtool wrote, so that an import can tell what a person changed."""
Annotations = dict[tuple[int, int], str]


@dataclass(frozen=True)
class Tiers:
    verb: str = "verb"
    noun: str = "noun"
    activity: str = "activity"


def write_elan(coding: Coding, verbs: Sequence[str], nouns: Sequence[str], file: Path, folder: Path) -> None:
    """`folder` is where the file will lie: the link to the video is relative to it."""

    def add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
        element = SubElement(parent, tag, {name: NOT_IN_XML.sub(" ", str(value)) for name, value in attributes.items()})
        element.text = text and NOT_IN_XML.sub(" ", text)
        return element

    timed = coding.in_milliseconds()
    schema = {
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv2.8.xsd",
    }
    root = Element(
        "ANNOTATION_DOCUMENT",
        schema,
        AUTHOR="kgtool",
        DATE=datetime.now(UTC).isoformat(timespec="seconds"),
        FORMAT="2.8",
        VERSION="2.8",
    )
    header = add(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    relative = "./" + Path(os.path.relpath(coding.video, folder)).as_posix()
    kind = mimetypes.guess_type(coding.video)[0] or "video/*"
    add(header, "MEDIA_DESCRIPTOR", MEDIA_URL=coding.video.as_uri(), MIME_TYPE=kind, RELATIVE_MEDIA_URL=relative)
    add(header, "PROPERTY", str(3 * len(timed)), NAME="lastUsedAnnotationId")
    add(
        header,
        "PROPERTY",
        json.dumps([(start, end, entry.verb, entry.noun) for start, end, entry in timed]),
        NAME=GUESSES,
    )
    slots, tiers = (
        add(root, "TIME_ORDER"),
        {name: add(root, "TIER", LINGUISTIC_TYPE_REF=name, TIER_ID=name) for name in vars(Tiers())},
    )
    pairs = [f"{verb} {noun}".strip() for verb in verbs for noun in nouns] if len(verbs) * len(nouns) <= 2000 else []
    words = {
        "verb": verbs,
        "noun": filter(None, nouns),
        "activity": [*pairs, *sorted(entry.activity for entry in coding.entries)],
    }
    choices = {
        name: {word: f"{name}{place}" for place, word in enumerate(dict.fromkeys(listed))}
        for name, listed in words.items()
    }
    for place, (start, end, entry) in enumerate(timed):
        values = {
            3 * place + offset + 1: (name, getattr(entry, name))
            for offset, name in enumerate(tiers)
            if getattr(entry, name)
        }
        for side, time in enumerate((start, end)):
            for number in values:
                add(slots, "TIME_SLOT", TIME_SLOT_ID=f"ts{2 * number + side}", TIME_VALUE=time)
        for number, (name, value) in values.items():
            times = {"TIME_SLOT_REF1": f"ts{2 * number}", "TIME_SLOT_REF2": f"ts{2 * number + 1}"}
            annotation = add(
                add(tiers[name], "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{number}",
                CVE_REF=choices[name][value],
                **times,
            )
            add(annotation, "ANNOTATION_VALUE", value)
    for name in tiers:
        add(
            root,
            "LINGUISTIC_TYPE",
            CONTROLLED_VOCABULARY_REF=name,
            GRAPHIC_REFERENCES="false",
            LINGUISTIC_TYPE_ID=name,
            TIME_ALIGNABLE="true",
        )
    add(root, "LANGUAGE", LANG_ID="und", LANG_LABEL="undetermined (und)")
    for name, entries in choices.items():
        add(vocabulary := add(root, "CONTROLLED_VOCABULARY", CV_ID=name), "DESCRIPTION", LANG_REF="und")
        for word, key in entries.items():
            add(add(vocabulary, "CV_ENTRY_ML", CVE_ID=key), "CVE_VALUE", word, LANG_REF="und")
    indent(root)
    ElementTree(root).write(file, "UTF-8", xml_declaration=True)


def read_elan(file: Path, names: Tiers) -> Coding:
    """Verbs with the nouns that overlap them; or, where there is no verb tier, activities written verb first."""
    try:
        root = parse(file).getroot()
        tiers = {tier.attrib["TIER_ID"].casefold(): tier for tier in root.iter("TIER")}
        times = _times(root)
        found = {
            role: _annotations(tiers[name.casefold()], times)
            for role, name in vars(names).items()
            if name.casefold() in tiers
        }
        stored = root.findtext(f"HEADER/PROPERTY[@NAME='{GUESSES}']") or "[]"
        guesses = {(start, end): (verb, noun) for start, end, verb, noun in json.loads(stored)}
        media = root.find("HEADER/MEDIA_DESCRIPTOR")
        origin_ms = int(media.get("TIME_ORIGIN", 0)) if media is not None else 0
    except (ParseError, KeyError, ValueError, TypeError, LookupError) as error:
        raise KgtoolError(f"{file}: this is not an ELAN file with times for its annotations ({error}).") from None
    if not {"verb", "activity"} & found.keys():
        listed = ", ".join(tier.attrib["TIER_ID"] for tier in tiers.values()) or "none"
        raise KgtoolError(
            f"{file}: it has no tier {names.verb!r} or {names.activity!r}. "
            f"Pass --verb-tier or --activity-tier; its tiers: {listed}."
        )
    entries = (
        Entry((start + origin_ms) / 1000, (end + origin_ms) / 1000, *pair, is_guess=guesses.get((start, end)) == pair)
        for (start, end), pair in _reconciled(file, found, guesses).items()
    )
    subject = next(
        (
            tier.get("PARTICIPANT", "")
            for name, tier in tiers.items()
            if name in (names.verb.casefold(), names.activity.casefold())
        ),
        "",
    )
    return Coding(_video(file, root), tuple(sorted(entries)), subject)


def _times(root: Element) -> dict[str, tuple[str | None, str | None]]:
    """Each annotation's start and end. One that refers to another takes that one's."""
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    times = {
        own.attrib["ANNOTATION_ID"]: (slots[own.attrib["TIME_SLOT_REF1"]], slots[own.attrib["TIME_SLOT_REF2"]])
        for own in root.iter("ALIGNABLE_ANNOTATION")
    }
    parents = {own.attrib["ANNOTATION_ID"]: own.attrib["ANNOTATION_REF"] for own in root.iter("REF_ANNOTATION")}
    while found := {own: times[parent] for own, parent in parents.items() if parent in times and own not in times}:
        times |= found
    return times


def _annotations(tier: Element, times: dict[str, tuple[str | None, str | None]]) -> Annotations:
    found = {}
    for annotation in tier.iterfind("ANNOTATION/*"):
        if value := (annotation.findtext("ANNOTATION_VALUE") or "").strip():
            start, end = (int(str(time)) for time in times[annotation.attrib["ANNOTATION_ID"]])
            found[start, end] = value
    return found


def _reconciled(
    file: Path, tiers: dict[str, Annotations], guesses: dict[tuple[int, int], tuple[str, str]]
) -> dict[tuple[int, int], tuple[str, str]]:
    """The tiers say each thing twice. Where they differ, the one that was edited is believed."""
    verbs, nouns, activities = (tiers.get(name, {}) for name in vars(Tiers()))
    known = {pair[0] for pair in guesses.values()} | set(verbs.values())
    by_words = {span: (verb, nouns.get(span) or _most_overlapping(span, nouns)) for span, verb in verbs.items()}
    by_activity = {span: _split(activity, known) for span, activity in activities.items()}
    if not guesses or len(tiers) < 3:
        return by_words or by_activity
    merged = {}
    for span in by_words.keys() | by_activity.keys():
        words, activity, guess = by_words.get(span), by_activity.get(span), guesses.get(span)
        if guess and activities.get(span) == " ".join(guess).strip():
            activity = guess
        if guess != words != activity != guess and words and activity:
            notices.warning(
                "%s at %.1f s: the verb and noun tiers differ from the activity tier, and are believed.",
                file,
                span[0] / 1000,
            )
        if chosen := activity if words == guess else words:
            merged[span] = chosen
    return merged


def _most_overlapping(span: tuple[int, int], others: Annotations) -> str:
    shared, value = max(
        ((min(span[1], end) - max(span[0], start), value) for (start, end), value in others.items()), default=(0, "")
    )
    return value if shared > 0 else ""


def _split(activity: str, verbs: set[str]) -> tuple[str, str]:
    verb = max((verb for verb in verbs if f"{activity} ".startswith(f"{verb} ")), key=len, default=None)
    return (verb, activity[len(verb) :].strip()) if verb else split_activity(activity)


def _video(file: Path, root: Element) -> Path:
    media = sorted(
        root.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=lambda one: one.get("MIME_TYPE", "").startswith("audio")
    )
    if not media:
        return located(root.find("HEADER").get("MEDIA_FILE") or f"{file.stem}.mp4", file) if len(root) else file  # type: ignore[union-attr]
    relative, url = media[0].get("RELATIVE_MEDIA_URL", "").removeprefix("file:"), media[0].get("MEDIA_URL", "")
    places = [located(name, file) for name in (url2pathname(urlsplit(url).path), relative, unquote(relative)) if name]
    return next(
        (place for place in places[1:] + places[:1] if place.exists()), (places or [file.with_suffix(".mp4")])[0]
    )
