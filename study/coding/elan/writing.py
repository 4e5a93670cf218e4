"""Write a coding as an ELAN file."""

import json
import mimetypes
import os
from collections.abc import Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from kg.drawing import NOT_IN_XML
from study.coding.coding import Coding, TimedEntry
from study.coding.elan.tiers import GUESSES_PROPERTY, Tiers

TIER_NAMES = astuple(Tiers())
MAX_LISTED_PAIRS = 2000
"""With more verb-noun pairs than this, the activity tier's menu offers only the activities that the coding uses."""
LANGUAGE = "und"
"""The ISO 639 code for an undetermined language."""

Vocabularies = dict[str, dict[str, str]]
"""For each tier, the id of each label in its controlled vocabulary, which is the menu that ELAN offers the coder."""


def write_elan(coding: Coding, verbs: Sequence[str], nouns: Sequence[str], file: Path, folder: Path) -> None:
    """Write a coding to `file`, with `verbs` and `nouns` as the labels that a coder can choose from.

    The link to the video is relative to `folder`, where the file will finally lie. Characters that XML cannot hold
    become spaces. Raises `KgtoolError` if entries overlap or have no length.
    """
    timed = coding.in_milliseconds()
    vocabularies = _vocabularies(coding, verbs, nouns)
    root = _empty_document()
    _add_header(root, coding.video, folder, timed)
    _add_tiers(root, timed, vocabularies)
    _add_linguistic_types(root)
    _add_vocabularies(root, vocabularies)
    indent(root)
    ElementTree(root).write(file, "UTF-8", xml_declaration=True)


def _vocabularies(coding: Coding, verbs: Sequence[str], nouns: Sequence[str]) -> Vocabularies:
    activities = []
    if len(verbs) * len(nouns) <= MAX_LISTED_PAIRS:
        activities = [f"{verb} {noun}".strip() for verb in verbs for noun in nouns]
    activities += sorted(entry.activity for entry in coding.entries)
    labels_by_tier = {"verb": verbs, "noun": [noun for noun in nouns if noun], "activity": activities}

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


def _add_header(root: Element, video: Path, folder: Path, timed: Sequence[TimedEntry]) -> None:
    header = _add(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    _add(
        header,
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=video.as_uri(),
        MIME_TYPE=mimetypes.guess_type(video)[0] or "video/*",
        RELATIVE_MEDIA_URL="./" + Path(os.path.relpath(video, folder)).as_posix(),
    )
    _add(header, "PROPERTY", str(len(TIER_NAMES) * len(timed)), NAME="lastUsedAnnotationId")
    guesses = [(start_ms, end_ms, entry.verb, entry.noun) for start_ms, end_ms, entry in timed]
    _add(header, "PROPERTY", json.dumps(guesses), NAME=GUESSES_PROPERTY)


def _add_tiers(root: Element, timed: Sequence[TimedEntry], vocabularies: Vocabularies) -> None:
    """Add one annotation for each label of each entry. Annotation n runs from time slot 2n to time slot 2n + 1."""
    time_order = _add(root, "TIME_ORDER")
    tiers = {name: _add(root, "TIER", LINGUISTIC_TYPE_REF=name, TIER_ID=name) for name in TIER_NAMES}
    for index, (start_ms, end_ms, entry) in enumerate(timed):
        start_slots, end_slots = [], []
        for number, name in enumerate(TIER_NAMES, start=len(TIER_NAMES) * index + 1):
            label = getattr(entry, name)
            if not label:
                continue
            start_slots.append(f"ts{2 * number}")
            end_slots.append(f"ts{2 * number + 1}")
            annotation = _add(
                _add(tiers[name], "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{number}",
                CVE_REF=vocabularies[name][label],
                TIME_SLOT_REF1=start_slots[-1],
                TIME_SLOT_REF2=end_slots[-1],
            )
            _add(annotation, "ANNOTATION_VALUE", label)
        # The slots are listed in order of time, so all of an entry's starts come before its ends.
        for slot in start_slots:
            _add(time_order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(start_ms))
        for slot in end_slots:
            _add(time_order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(end_ms))


def _add_linguistic_types(root: Element) -> None:
    """Tie each tier to the controlled vocabulary of the same name."""
    for name in TIER_NAMES:
        _add(
            root,
            "LINGUISTIC_TYPE",
            CONTROLLED_VOCABULARY_REF=name,
            GRAPHIC_REFERENCES="false",
            LINGUISTIC_TYPE_ID=name,
            TIME_ALIGNABLE="true",
        )


def _add_vocabularies(root: Element, vocabularies: Vocabularies) -> None:
    _add(root, "LANGUAGE", LANG_ID=LANGUAGE, LANG_LABEL=f"undetermined ({LANGUAGE})")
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
