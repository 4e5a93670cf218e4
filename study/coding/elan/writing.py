"""Write a coding as an ELAN file."""

import json
import mimetypes
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from kg.drawing import NOT_IN_XML
from kgtool_support.files import relative_path
from study.coding.coding import Coding, Entry, TimedEntry
from study.coding.elan.media import media_url
from study.coding.elan.tiers import CHECKED_PROPERTY, GUESSES_PROPERTY, NOUN_SEPARATOR, Tiers
from study.coding.look_entries import NO_NOUN, TimedLook, looks_in_milliseconds

TIERS = Tiers()
MAX_LISTED_PAIRS = 2000
"""With more verb-noun pairs than this, the activity tier's menu offers only the activities that the coding uses."""
LANGUAGE = "und"
"""The ISO 639 code for an undetermined language."""
ONE_TO_ONE = "Symbolic_Association"
"""ELAN's constraint for a tier whose annotations each belong to one of its parent's, and move with it."""

Vocabularies = dict[str, dict[str, str]]
"""For each tier, the id of each label in its controlled vocabulary, which is the menu that ELAN offers the coder."""


def write_elan(coding: Coding, verbs: Sequence[str], nouns: Sequence[str], file: Path, folder: Path) -> None:
    """Write a coding to `file`, with `verbs` and `nouns` as the labels that a coder can choose from.

    Labels that only the coding uses are added. Second objects, if there are any, get a tier of free text. The link to
    the video is relative to `folder`, where the file will finally lie. Characters that XML cannot hold become spaces.
    Fixations get a tier of their own, with their notes on a child tier. With no `verbs` or entries, those are the only
    tiers. Raises `KgtoolError` if entries overlap or have no length.
    """
    timed = coding.in_milliseconds()
    vocabularies = _vocabularies(coding, verbs, nouns)
    root = _empty_document()
    names = [*vocabularies, TIERS.other_nouns] if any(entry.other_nouns for *_, entry in timed) else [*vocabularies]
    header = _add_header(root, coding.video, folder, timed)
    time_order = _add(root, "TIME_ORDER")
    tiers = {name: _add_tier(root, name, coding) for name in names}
    last_id = _add_annotations(tiers, time_order, timed, vocabularies)
    if coding.looks:
        notes = _add_tier(root, TIERS.fixation_note, coding, PARENT_REF=TIERS.fixation)
        looks = looks_in_milliseconds(coding.looks, coding.video)
        last_id = _add_looks(tiers[TIERS.fixation], notes, time_order, looks, vocabularies[TIERS.fixation], last_id)
    _add(header, "PROPERTY", str(last_id), NAME="lastUsedAnnotationId")
    _add_linguistic_types(root, names, vocabularies)
    if coding.looks:
        _add_note_type(root)
    _add(root, "LANGUAGE", LANG_ID=LANGUAGE, LANG_LABEL=f"undetermined ({LANGUAGE})")
    if coding.looks:
        _add(root, "CONSTRAINT", STEREOTYPE=ONE_TO_ONE, DESCRIPTION="1-1 association with a parent annotation")
    _add_vocabularies(root, vocabularies)
    indent(root)
    ElementTree(root).write(file, "UTF-8", xml_declaration=True)


def _vocabularies(coding: Coding, verbs: Sequence[str], nouns: Sequence[str]) -> Vocabularies:
    verbs, nouns = list(dict.fromkeys([*verbs, *coding.verbs])), list(dict.fromkeys([*nouns, *coding.nouns]))
    activities = []
    if len(verbs) * len(nouns) <= MAX_LISTED_PAIRS:
        activities = [f"{verb} {noun}".strip() for verb in verbs for noun in nouns]
    activities += sorted(entry.activity for entry in coding.entries if entry.verb)
    nouns = [noun for noun in nouns if noun]
    labels_by_tier = {TIERS.verb: verbs, TIERS.noun: nouns, TIERS.activity: activities} if verbs else {}
    if coding.looks:
        labels_by_tier[TIERS.fixation] = [*nouns, *coding.nouns_looked_at, NO_NOUN]

    vocabularies = {}
    for tier, labels in labels_by_tier.items():
        distinct = dict.fromkeys(labels)
        vocabularies[tier] = {label: f"{tier}{index}" for index, label in enumerate(distinct)}
    return vocabularies


def _empty_document() -> Element:
    attributes = {
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv2.8.xsd",
        "AUTHOR": "kgtool",
        "DATE": datetime.now(UTC).isoformat(timespec="seconds"),
        "FORMAT": "2.8",
        "VERSION": "2.8",
    }
    return Element("ANNOTATION_DOCUMENT", attributes)


def _add_header(root: Element, video: Path, folder: Path, timed: Sequence[TimedEntry]) -> Element:
    header = _add(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    relative = relative_path(video, folder)
    links = {} if Path(relative).is_absolute() else {"RELATIVE_MEDIA_URL": f"./{relative}"}
    mime_type = mimetypes.guess_type(f"video{video.suffix}")[0] or "video/*"
    _add(header, "MEDIA_DESCRIPTOR", MEDIA_URL=media_url(video), MIME_TYPE=mime_type, **links)
    for name, is_guess in ((GUESSES_PROPERTY, True), (CHECKED_PROPERTY, False)):
        stored = [
            (start_ms, end_ms, entry.verb, entry.noun, *entry.other_nouns)
            for start_ms, end_ms, entry in timed
            if entry.is_guess == is_guess
        ]
        _add(header, "PROPERTY", json.dumps(stored), NAME=name)
    return header


def _add_tier(root: Element, name: str, coding: Coding, **attributes: str) -> Element:
    people = {"PARTICIPANT": coding.subject, "ANNOTATOR": coding.coder}
    known = {role: person for role, person in people.items() if person}
    return _add(root, "TIER", LINGUISTIC_TYPE_REF=name, TIER_ID=name, **known, **attributes)


def _add_annotations(
    tiers: dict[str, Element], time_order: Element, timed: Sequence[TimedEntry], vocabularies: Vocabularies
) -> int:
    """Add an annotation for each text of each entry, and return their number. The nth has slots 2n and 2n + 1."""
    count = 0
    for start_ms, end_ms, entry in timed:
        texts = _texts(entry)
        numbers = range(count + 1, count + 1 + len(texts))
        for number, (name, text) in zip(numbers, texts.items(), strict=True):
            choice = {"CVE_REF": vocabularies[name][text]} if name in vocabularies else {}
            _add_aligned(tiers[name], number, text, **choice)
        # The slots are listed in order of time, so all of an entry's starts come before its ends.
        for side, time_ms in enumerate((start_ms, end_ms)):
            for number in numbers:
                _add(time_order, "TIME_SLOT", TIME_SLOT_ID=f"ts{2 * number + side}", TIME_VALUE=str(time_ms))
        count += len(texts)
    return count


def _add_looks(
    tier: Element, notes: Element, time_order: Element, looks: Sequence[TimedLook], menu: dict[str, str], last_id: int
) -> int:
    """Add an annotation and its note for each fixation, numbered on from `last_id`, and return the last number."""
    for start_ms, end_ms, entry in looks:
        number, last_id = last_id + 1, last_id + 2
        choice = {"CVE_REF": menu[entry.label]} if entry.label else {}
        _add_aligned(tier, number, entry.label, **choice)
        for side, time_ms in enumerate((start_ms, end_ms)):
            _add(time_order, "TIME_SLOT", TIME_SLOT_ID=f"ts{2 * number + side}", TIME_VALUE=str(time_ms))
        ids = {"ANNOTATION_ID": f"a{last_id}", "ANNOTATION_REF": f"a{number}"}
        _add(_add(_add(notes, "ANNOTATION"), "REF_ANNOTATION", **ids), "ANNOTATION_VALUE", entry.note)
    time_order[:] = sorted(time_order, key=lambda slot: int(slot.attrib["TIME_VALUE"]))
    return last_id


def _add_aligned(tier: Element, number: int, text: str, **attributes: str) -> None:
    annotation = _add(
        _add(tier, "ANNOTATION"),
        "ALIGNABLE_ANNOTATION",
        ANNOTATION_ID=f"a{number}",
        TIME_SLOT_REF1=f"ts{2 * number}",
        TIME_SLOT_REF2=f"ts{2 * number + 1}",
        **attributes,
    )
    _add(annotation, "ANNOTATION_VALUE", text)


def _texts(entry: Entry) -> dict[str, str]:
    """Return what an entry has on each tier where it has anything."""
    texts = {
        TIERS.verb: entry.verb,
        TIERS.noun: entry.noun,
        TIERS.activity: entry.activity,
        TIERS.other_nouns: f"{NOUN_SEPARATOR} ".join(entry.other_nouns),
    }
    return {name: text for name, text in texts.items() if text}


def _add_linguistic_types(root: Element, names: Sequence[str], vocabularies: Vocabularies) -> None:
    """Tie each tier to the controlled vocabulary of the same name, if there is one."""
    for name in names:
        menu = {"CONTROLLED_VOCABULARY_REF": name} if name in vocabularies else {}
        _add(
            root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=name, TIME_ALIGNABLE="true", **menu
        )


def _add_note_type(root: Element) -> None:
    _add(
        root,
        "LINGUISTIC_TYPE",
        CONSTRAINTS=ONE_TO_ONE,
        GRAPHIC_REFERENCES="false",
        LINGUISTIC_TYPE_ID=TIERS.fixation_note,
        TIME_ALIGNABLE="false",
    )


def _add_vocabularies(root: Element, vocabularies: Vocabularies) -> None:
    for tier, label_ids in vocabularies.items():
        vocabulary = _add(root, "CONTROLLED_VOCABULARY", CV_ID=tier)
        _add(vocabulary, "DESCRIPTION", LANG_REF=LANGUAGE)
        for label, label_id in label_ids.items():
            choice = _add(vocabulary, "CV_ENTRY_ML", CVE_ID=label_id)
            _add(choice, "CVE_VALUE", label, LANG_REF=LANGUAGE)


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    """Append a child to `parent` and return it, with spaces for the characters that XML cannot hold."""
    element = SubElement(parent, tag, {name: NOT_IN_XML.sub(" ", value) for name, value in attributes.items()})
    element.text = NOT_IN_XML.sub(" ", text)
    return element
