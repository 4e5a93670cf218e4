"""How far two codings agree, whether people or kgtool made them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scipy.optimize import linear_sum_assignment

from kg.terms import label_key
from kgtool_support.errors import KgtoolError, notices
from study.coding.coding import Coding
from study.coding.corrections import overlaps
from study.coding.videos import parts_of, shared_tail
from study.evaluation import metrics
from study.evaluation.confusion import Confusion, confusion_matrix, draw_confusion
from study.evaluation.pairing import paired_codings

Level = Literal["activity", "verb", "noun"]
Side = Literal["a", "b"]
MIN_OVERLAP = 0.25
"""The least intersection over union at which two segments can be the same event."""


@dataclass(frozen=True)
class Agreement:
    """The result of comparing two codings.

    `time_kappa` is Cohen's kappa over frames, or None if no frame has a label, as with point events alone.
    `event_kappa` is that over segments.

    Paired segments are `agreed` or `relabelled`. `missed` segments are in the `reference` only, and `invented` ones
    in the other coding only. `disagreements` has a row for each of the last three kinds, in order of file and time,
    with the first coding's label as `a` and the second's as `b`. `confusion` counts segments.
    """

    reference: Side
    time_kappa: float | None
    event_kappa: float
    agreed: int
    relabelled: int
    missed: int
    invented: int
    disagreements: list[dict[str, Any]]
    confusion: Confusion = field(repr=False)

    def draw(self, file: Path) -> None:
        """Draw the confusion matrix of segments. Raises `KgtoolError` unless `file` ends in .png, .svg or .pdf."""
        draw_confusion(self.confusion, self.event_kappa, file, reference=self.reference)


class _Event(NamedTuple):
    """A segment with the label that is compared."""

    start_s: float
    end_s: float
    label: str


class _Match(NamedTuple):
    """An event's time, with its label in each coding, or None for a coding that lacks it."""

    start_s: float
    end_s: float
    first_label: str | None
    second_label: str | None


def agreement(
    first: Sequence[Coding], second: Sequence[Coding], *, level: Level = "activity", by_name: bool = False
) -> Agreement:
    """Compare two sets of codings frame by frame and segment by segment. `level` is what must be the same.

    The reference is the side that a person coded, or the first if both or neither were. Among frames, having no
    segment counts as a label. Segments are paired by their overlap, whatever their labels. An entry with no label says
    that its time was not coded, so that time is left out on both sides.

    `paired_codings` says which codings are compared, and what `by_name` does. Raises `KgtoolError` as it does, and if
    nothing is labelled.
    """
    reference = _reference(first, second)
    pairs = paired_codings(first, second, by_name=by_name)
    names = _short_names({coding.video for coding, _ in pairs})
    by_time = Confusion()
    by_event = Confusion()
    disagreements = []
    for first_coding, second_coding in pairs:
        first_events, second_events = _events(first_coding, level), _events(second_coding, level)
        uncoded = _uncoded(first_coding) + _uncoded(second_coding)
        by_time += _frame_confusion(first_events, second_events, uncoded)
        for match in _match_events(first_events, second_events, uncoded):
            by_event[match.first_label, match.second_label] += 1
            if match.first_label != match.second_label:
                disagreements.append(_disagreement(names[first_coding.video], match, reference))
    if not by_event:
        raise KgtoolError("Neither coding has a labelled segment.")

    kinds = Counter(row["kind"] for row in disagreements)
    return Agreement(
        reference=reference,
        time_kappa=_kappa(by_time) if by_time.keys() - {(None, None)} else None,
        event_kappa=_kappa(by_event),
        agreed=by_event.total() - len(disagreements),
        relabelled=kinds["relabelled"],
        missed=kinds["missed"],
        invented=kinds["invented"],
        disagreements=sorted(disagreements, key=lambda row: (row["file"], row["start_s"])),
        confusion=by_event,
    )


def _reference(first: Sequence[Coding], second: Sequence[Coding]) -> Side:
    """Return the side that owes more to a person, and warn if guesses that nobody changed count as that person's."""
    side: Side = "b" if _rank(second) > _rank(first) else "a"
    codings = [coding for coding in (first if side == "a" else second) if not coding.is_inferred]
    if guesses := sum(entry.is_guess for coding in codings for entry in coding.entries):
        notices.warning("The reference holds %d unchanged guesses of kgtool's, which may raise the agreement.", guesses)
    return side


def _rank(codings: Sequence[Coding]) -> tuple[bool, bool]:
    """Return what ranks a side as a reference: that it is no run, and then that it is not all guesses."""
    entries = [entry for coding in codings for entry in coding.entries]
    has_label = any(not entry.is_guess for entry in entries)
    is_run = any(coding.is_inferred for coding in codings)
    return not is_run, has_label or not (entries or is_run)


def _short_names(videos: Collection[Path]) -> dict[Path, str]:
    """Return each video's name, with as many of its folders as tell it from the others."""
    namesakes = defaultdict(list)
    for video in videos:
        namesakes[video.name].append(video)
    names = {}
    for video in videos:
        shared = max((shared_tail(video, other) for other in namesakes[video.name] if other != video), default=0)
        names[video] = "/".join(parts_of(video)[-shared - 1 :])
    return names


def _events(coding: Coding, level: Level) -> list[_Event]:
    """Return the labelled entries. Where nouns are compared, an action with no object is labelled "-"."""
    return [
        _Event(entry.start_s, entry.end_s, label_key(getattr(entry, level)) or "-")
        for entry in coding.entries
        if entry.verb
    ]


def _uncoded(coding: Coding) -> list[_Event]:
    return [_Event(entry.start_s, entry.end_s, "uncoded") for entry in coding.entries if not entry.verb]


def _frame_confusion(first: list[_Event], second: list[_Event], uncoded: list[_Event]) -> Counter:
    """Count the pairs of labels of the coded frames, up to the end of the last event."""
    end_s = max((event.end_s for event in first + second), default=0)
    frames = zip(*(metrics.sampled(events, 0, end_s) for events in (first, second, uncoded)), strict=True)
    return Counter((first_label, second_label) for first_label, second_label, gap in frames if gap is None)


def _match_events(first: list[_Event], second: list[_Event], uncoded: list[_Event]) -> list[_Match]:
    """Pair events one to one, for the greatest total overlap. A pair has the times of its event in `first`.

    An event that is left over is matched with None, unless it overlaps time that was not coded.
    """
    overlap = metrics.overlaps(first, second)
    overlap[overlap < MIN_OVERLAP] = 0
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    partners = {row: column for row, column in zip(rows, columns, strict=True) if overlap[row, column] > 0}
    paired_columns = set(partners.values())

    matches = []
    for row, event in enumerate(first):
        if row in partners:
            matches.append(_Match(event.start_s, event.end_s, event.label, second[partners[row]].label))
        elif not _is_uncoded(event, uncoded):
            matches.append(_Match(event.start_s, event.end_s, event.label, None))
    for column, event in enumerate(second):
        if column not in paired_columns and not _is_uncoded(event, uncoded):
            matches.append(_Match(event.start_s, event.end_s, None, event.label))
    return matches


def _is_uncoded(event: _Event, uncoded: list[_Event]) -> bool:
    """Return whether `MIN_OVERLAP` of an event's time lies in a stretch that was not coded, or a point event does."""
    for gap in uncoded:
        shared_s = min(event.end_s, gap.end_s) - max(event.start_s, gap.start_s)
        if shared_s >= MIN_OVERLAP * (event.end_s - event.start_s) and overlaps(event, gap):
            return True
    return False


def _disagreement(file: str, match: _Match, reference: Side) -> dict[str, Any]:
    labels = {"a": match.first_label, "b": match.second_label}
    if labels[reference] is None:
        kind = "invented"
    elif None in labels.values():
        kind = "missed"
    else:
        kind = "relabelled"
    return {"file": file, "start_s": match.start_s, "end_s": match.end_s, "kind": kind, **labels}


def _kappa(confusion: Confusion) -> float:
    _, counts = confusion_matrix(confusion)
    return metrics.cohens_kappa(counts)
