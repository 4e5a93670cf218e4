"""What a manifest's rows say of one recording, and how that takes the place of what their coder said before."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from grounding.vocabulary import Vocabulary
from kgtool_support.errors import KgtoolError, notices
from study.coding.corrections import Corrections, Interval, Label, Stretch, overlaps
from study.coding.corrections.layers import SHORTEST_REMNANT_S
from study.coding.corrections.operations import SHORTEST_SEGMENT_S
from study.coding.corrections.stretches import uncovered
from study.inputs.labels import labels_of
from study.inputs.manifest import ManifestRow
from study.review.codebook import as_spelled_in, extended

ROUNDING_S = 0.02
"""Times that were rounded to hundredths of a second, one up and one down, overlap by less than this."""


def label_of_row(row: ManifestRow) -> Label:
    """Return a row's label as it is written."""
    return Label(row.verb, row.noun, row.other_nouns)


def vocabulary_of(rows: Sequence[ManifestRow], codebook: Vocabulary | None) -> Vocabulary:
    """Return a codebook with any words of the rows that it lacks, or with none, the rows' own words.

    Raises `KgtoolError` if there is neither a codebook nor a label, or a word is too long.
    """
    if codebook is None:
        verbs, nouns = labels_of(rows)
        codebook = Vocabulary(tuple(verbs), tuple(nouns))
    return extended(codebook, (label_of_row(row) for row in rows if row.verb))


def stated(rows: Sequence[ManifestRow], duration_s: float, vocabulary: Vocabulary) -> Corrections:
    """Return one coder's labelled rows as checked stretches, and the reviewed time that no row covers as idle.

    `duration_s` is 0 for a still image, and infinite if it is not known. Labels are spelled as `vocabulary` spells
    them. Raises `KgtoolError` if labelled rows overlap by more than a rounding error.
    """
    checked = []
    for row in rows:
        time = _time_of(row, duration_s)
        if row.verb and duration_s and time.end_s - time.start_s < SHORTEST_SEGMENT_S:
            notices.warning('%s: "%s" at %g s has no length, and is left out.', row.name, label_of_row(row), time.end_s)
        elif row.verb:
            label = as_spelled_in(vocabulary, label_of_row(row), allow_new=True)
            checked.append(Stretch(time.start_s, time.end_s, "checked", label, row.span.point))
    return Corrections([*_without_overlaps(checked, rows[0].name), *_idle(rows, duration_s)])


def replaced(earlier: Corrections, later: Corrections) -> Corrections:
    """Return `later`, with what it leaves of `earlier`.

    Nothing is left of an earlier version of one of its segments, nor a sliver of any other segment.
    """
    kept = []
    for stretch in earlier:
        is_segment = stretch.kind != "idle"
        if is_segment and any(_is_version_of(stretch, other) for other in later.during(stretch)):
            continue
        shortest_s = min(SHORTEST_REMNANT_S, _length_s(stretch) / 2) if is_segment else 0
        parts = (replace(stretch, start_s=start_s, end_s=end_s) for start_s, end_s in later.gaps(stretch))
        kept += [part for part in parts if _length_s(part) >= shortest_s]
    return Corrections([*kept, *later])


def _time_of(row: ManifestRow, duration_s: float) -> Interval:
    if not duration_s:
        return Interval(0.0, 0.0)
    end_s = duration_s if row.span.end_s is None else row.span.end_s
    if row.verb and math.isinf(end_s):
        raise KgtoolError(f"{row.name}: its length is not known. Give its rows a start_s and an end_s.")
    return Interval(row.span.start_s or 0.0, end_s)


def _without_overlaps(segments: Sequence[Stretch], name: str) -> list[Stretch]:
    """Return segments in order, each once, and each ending no later than the next starts."""
    ordered = sorted(dict.fromkeys(segments), key=attrgetter("start_s", "end_s"))
    trimmed = []
    for segment, following in pairwise(ordered):
        is_rounding = segment.end_s - following.start_s < ROUNDING_S < following.start_s - segment.start_s
        if overlaps(segment, following) and not is_rounding:
            raise KgtoolError(
                f"{name}: {_described(segment)} overlaps {_described(following)}, and corrections cannot overlap. "
                "Change one of them, or use `kgtool train --manifest`, which takes overlaps."
            )
        trimmed.append(replace(segment, end_s=min(segment.end_s, following.start_s)))
    return trimmed + ordered[-1:]


def _idle(rows: Sequence[ManifestRow], duration_s: float) -> Iterator[Stretch]:
    covers = [_time_of(row, duration_s) for row in rows]
    covers = [time for time in covers if time.start_s < time.end_s]
    for start_s, end_s in sorted({row.reviewed for row in rows if row.reviewed}):
        reviewed = Interval(max(start_s, 0.0), min(end_s, duration_s))
        inside = sorted((time for time in covers if overlaps(time, reviewed)), key=attrgetter("start_s"))
        if reviewed.start_s < reviewed.end_s:
            yield from (Stretch(*gap, "idle") for gap in uncovered(reviewed, inside))
            covers.append(reviewed)  # Another row's reviewed time may overlap it.


def _is_version_of(earlier: Stretch, later: Stretch) -> bool:
    """Return whether a later segment has most of an earlier one's time, or has its label and lies mostly within it."""
    shared_s = min(earlier.end_s, later.end_s) - max(earlier.start_s, later.start_s)
    takes_most = shared_s > _length_s(earlier) / 2
    is_shortened = later.label == earlier.label and shared_s > _length_s(later) / 2
    return later.kind == "checked" and (takes_most or is_shortened)


def _length_s(stretch: Stretch) -> float:
    return stretch.end_s - stretch.start_s


def _described(segment: Stretch) -> str:
    return f'"{segment.label}" ({segment.start_s:g} to {segment.end_s:g} s)'
