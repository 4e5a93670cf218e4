"""How far two codings agree, whether people or kgtool made them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from kgtool_support.errors import KgtoolError, notices
from study.coding.coding import Coding, Entry
from study.coding.look_entries import LookEntry
from study.coding.videos import parts_of, shared_tail
from study.evaluation.comparison import Comparison, Level, Match, compared_actions, compared_looks
from study.evaluation.confusion import Confusion, draw_confusion
from study.evaluation.kappas import MIN_RECORDINGS, Kappa, code_figures, kappa_of, total
from study.evaluation.pairing import CodingPair, paired_codings
from study.runs.ledger.records import Track

Side = Literal["a", "b"]
EVENTS = {"actions": "segments", "looks": "fixations"}


@dataclass(frozen=True)
class Agreement:
    """The result of comparing two codings on one `track`, whose events are segments or fixations.

    `time_kappa` is Cohen's kappa over time, or None if no time has a label, as with point events alone. `event_kappa`
    is that over events. Each has a 95% confidence interval from `_low` to `_high`, unless there is only one case. It
    is from a bootstrap, and `resampled` says whether that drew recordings, segments or fixations.

    Paired events are `agreed` or `relabelled`. `missed` segments are in the `reference` only, and `invented` ones
    in the other coding only. `disagreements` has a row for each of the last three kinds, in order of file and time,
    with the first coding's label as `a` and the second's as `b`. A fixation that only one side has labelled is
    `unpaired`, and counts for nothing. `codes` has the rows of `code_figures`, and `confusion` counts events.
    """

    reference: Side
    time_kappa: float | None
    event_kappa: float
    agreed: int
    relabelled: int
    missed: int
    invented: int
    unpaired: int
    track: Track
    time_kappa_low: float | None
    time_kappa_high: float | None
    event_kappa_low: float | None
    event_kappa_high: float | None
    resampled: str
    codes: list[dict[str, Any]]
    disagreements: list[dict[str, Any]]
    confusion: Confusion = field(repr=False)

    def draw(self, file: Path) -> None:
        """Draw the confusion matrix of events. Raises `KgtoolError` unless `file` ends in .png, .svg or .pdf."""
        draw_confusion(self.confusion, self.event_kappa, file, reference=self.reference, events=EVENTS[self.track])


def agreement(
    first: Sequence[Coding],
    second: Sequence[Coding],
    *,
    track: Track | None = None,
    level: Level = "activity",
    by_name: bool = False,
) -> Agreement:
    """Compare two sets of codings over time and event by event. `level` is what must be the same in two segments.

    The reference is the side that a person coded, or the first if both or neither were. Among frames, having no
    segment counts as a label. Segments are paired by their overlap, whatever their labels. An entry with no label says
    that its time was not coded, so that time is left out on both sides.

    Fixations are compared if `track` says so, or by default if both sides have some and either has no action. They are
    paired by time and place, and being on none of the nouns is a label like any other.

    `paired_codings` says which codings are compared, and what `by_name` does. Raises `KgtoolError` as it does, and if
    nothing is labelled.
    """
    track = track or _likely_track(first, second)
    reference = _reference(first, second, track)
    if track == "looks":
        pairs = paired_codings(_with_looks(first, "A"), _with_looks(second, "B"), by_name=by_name)
        comparisons = [compared_looks(*pair) for pair in pairs]
    else:
        pairs = paired_codings(first, second, by_name=by_name)
        comparisons = [compared_actions(*pair, level) for pair in pairs]
    confusion = Confusion(match.labels for comparison in comparisons for match in comparison.matches)
    if not confusion and track == "looks":
        raise KgtoolError("No fixation is labelled on both sides at one time and place. Were they of the same gaze?")
    if not confusion:
        raise KgtoolError("Neither coding has a labelled segment.")

    by_recording = sum(bool(comparison.matches) for comparison in comparisons) >= MIN_RECORDINGS
    over_time, over_events = _kappas(comparisons, by_recording=by_recording)
    disagreements = _disagreements(pairs, comparisons, reference)
    kinds = Counter(row["kind"] for row in disagreements)
    return Agreement(
        reference=reference,
        time_kappa=over_time.value if over_time else None,
        event_kappa=over_events.value,
        agreed=confusion.total() - len(disagreements),
        relabelled=kinds["relabelled"],
        missed=kinds["missed"],
        invented=kinds["invented"],
        unpaired=sum(comparison.unpaired for comparison in comparisons),
        track=track,
        time_kappa_low=over_time.low if over_time else None,
        time_kappa_high=over_time.high if over_time else None,
        event_kappa_low=over_events.low,
        event_kappa_high=over_events.high,
        resampled="recordings" if by_recording else EVENTS[track],
        codes=code_figures(confusion, reference=reference),
        disagreements=disagreements,
        confusion=confusion,
    )


def _likely_track(*sides: Sequence[Coding]) -> Track:
    have_looks = all(any(coding.looks for coding in side) for side in sides)
    have_actions = all(any(coding.verbs for coding in side) for side in sides)
    return "looks" if have_looks and not have_actions else "actions"


def _with_looks(codings: Sequence[Coding], side: str) -> list[Coding]:
    """Return the codings that have a labelled fixation. Raises `KgtoolError` if there is none."""
    kept = [coding for coding in codings if any(look.label for look in coding.looks)]
    if not kept:
        raise KgtoolError(
            f"{side} has no labelled fixation. They come from `kgtool looks`, an ELAN tier `fixation`, or a manifest's "
            "rows with a noun and no verb."
        )
    return kept


def _kappas(comparisons: Sequence[Comparison], *, by_recording: bool) -> tuple[Kappa | None, Kappa]:
    """Return kappa over time, or None if no time has a label, and kappa over events."""
    if by_recording:
        times = [total(one.stretches) for one in comparisons if one.stretches]
        events = [Confusion(match.labels for match in one.matches) for one in comparisons if one.matches]
    else:
        times = [stretch for one in comparisons for stretch in one.stretches]
        events = [Confusion([match.labels]) for one in comparisons for match in one.matches]
    has_labelled_time = total(times).keys() - {(None, None)}
    return kappa_of(times) if has_labelled_time else None, kappa_of(events)


def _reference(first: Sequence[Coding], second: Sequence[Coding], track: Track) -> Side:
    """Return the side that owes more to a person, and warn if guesses that nobody changed count as that person's."""
    side: Side = "b" if _rank(second, track) > _rank(first, track) else "a"
    codings = [coding for coding in (first if side == "a" else second) if not coding.is_inferred]
    if guesses := sum(entry.is_guess for entry in _entries(codings, track)):
        notices.warning("The reference holds %d unchanged guesses of kgtool's, which may raise the agreement.", guesses)
    return side


def _rank(codings: Sequence[Coding], track: Track) -> tuple[bool, bool]:
    """Return what ranks a side as a reference: that it is no run, and then that it is not all guesses."""
    entries = _entries(codings, track)
    has_label = any(not entry.is_guess for entry in entries)
    is_run = any(coding.is_inferred for coding in codings)
    return not is_run, has_label or not (entries or is_run)


def _entries(codings: Sequence[Coding], track: Track) -> list[Entry | LookEntry]:
    return [entry for coding in codings for entry in (coding.looks if track == "looks" else coding.entries)]


def _disagreements(
    pairs: Sequence[CodingPair], comparisons: Sequence[Comparison], reference: Side
) -> list[dict[str, Any]]:
    names = _short_names({coding.video for coding, _ in pairs})
    rows = [
        _disagreement(names[coding.video], match, reference)
        for (coding, _), comparison in zip(pairs, comparisons, strict=True)
        for match in comparison.matches
        if match.first_label != match.second_label
    ]
    return sorted(rows, key=lambda row: (row["file"], row["start_s"]))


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


def _disagreement(file: str, match: Match, reference: Side) -> dict[str, Any]:
    labels = {"a": match.first_label, "b": match.second_label}
    if labels[reference] is None:
        kind = "invented"
    elif None in labels.values():
        kind = "missed"
    else:
        kind = "relabelled"
    return {"file": file, "start_s": match.start_s, "end_s": match.end_s, "kind": kind, **labels}
