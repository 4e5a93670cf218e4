"""What a manifest's rows say of a recording's fixations."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from grounding.vocabulary import Vocabulary
from kg.terms import label_key
from kgtool_support.errors import KgtoolError, notices
from reasoning.looks import Look
from study.coding.corrections import Stretch
from study.coding.corrections.looks import CheckLooks, Place
from study.coding.look_entries import LookEntry
from study.coding.look_pairing import paired_looks
from study.coding.selection import listed
from study.inputs.manifest import ManifestRow

Answers = dict[Place, str]
"""What each fixation is on. The noun is empty for none."""


def answers_of(rows: Sequence[ManifestRow], found: Sequence[Look], duration_s: float) -> Answers:
    """Return what one coder's rows of looks say. A row that is one of the fixations `found` by a run takes its place.

    Any other row needs a gaze point, and is left out with a warning if it has none. Raises `KgtoolError` if a fixation
    is given two nouns.
    """
    given = [_entry(row, duration_s) for row in rows]
    known = [LookEntry.of(look, is_guess=True) for look in found]
    partners = paired_looks(given, known)
    answers: Answers = {}
    unplaced = 0
    for index, row in enumerate(rows):
        entry = known[partners[index]] if index in partners else given[index]
        if entry.point is None:
            unplaced += 1
            continue
        earlier = answers.setdefault(Place(entry.start_s, entry.end_s, *entry.point), row.noun)
        if label_key(earlier) != label_key(row.noun):
            both = f"both {earlier or 'none'!r} and {row.noun or 'none'!r}"
            raise KgtoolError(f"{row.name}: the fixation at {entry.start_s:g} s is on {both}. Keep one of its rows.")
    if unplaced:
        notices.warning(
            "%s: %d rows have no verb, no gaze point and no run's fixation at their times, and are left out. Give them "
            "gaze_x and gaze_y, or run `kgtool looks` first.",
            rows[0].name,
            unplaced,
        )
    return answers


def spelled_as_in(codebook: Vocabulary | None, answers: Answers) -> Answers:
    """Return answers with a codebook's spelling of their nouns, or else the first, and warn of nouns that it lacks."""
    spellings = {label_key(noun): noun for noun in codebook.nouns} if codebook else {}
    added = [noun for noun in answers.values() if noun and label_key(noun) not in spellings]
    if codebook and added:
        notices.warning("These nouns are not in the run's codebook, and are added to it: %s.", listed(added))
    return {place: noun and spellings.setdefault(label_key(noun), noun) for place, noun in answers.items()}


def with_answers(checked: Sequence[Stretch], answers: Mapping[Place, str]) -> list[Stretch]:
    """Return a coder's checked fixations, with `answers` in place of what they said of the same ones before."""
    by_noun = defaultdict(list)
    for place, noun in answers.items():
        by_noun[noun].append(place)
    for noun, places in by_noun.items():
        checked = CheckLooks(tuple(places), noun or None)(checked)
    return list(dict.fromkeys(checked))


def with_nouns(vocabulary: Vocabulary, nouns: Iterable[str]) -> Vocabulary:
    """Return a vocabulary with those of some nouns that it lacks. An empty one, which means none, is not added."""
    known = set(map(label_key, vocabulary.nouns))
    added = {label_key(noun): noun for noun in nouns if noun and label_key(noun) not in known}
    return replace(vocabulary, nouns=(*vocabulary.nouns, *added.values()))


def _entry(row: ManifestRow, duration_s: float) -> LookEntry:
    end_s = duration_s if row.span.end_s is None else row.span.end_s
    if math.isinf(end_s):
        raise KgtoolError(f"{row.name}: its length is not known. Give its rows a start_s and an end_s.")
    return LookEntry(row.span.start_s or 0.0, end_s, point=row.span.point)
