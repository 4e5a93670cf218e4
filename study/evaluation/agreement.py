"""How far two codings agree, whether people or kgtool made them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scipy.optimize import linear_sum_assignment

from kg.terms import label_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import Table
from study.coding.coding import Coding, Entry
from study.coding.elan import Tiers
from study.coding.importing import read_codings
from study.evaluation import metrics
from study.evaluation.confusion import Confusion, confusion_matrix, draw_confusion
from study.inputs.labels import with_pairs
from study.inputs.manifest import read_manifest
from study.runs.ledger import Ledger

Level = Literal["activity", "verb", "noun"]
MIN_OVERLAP = 0.25
"""The least intersection over union at which two segments can be the same event."""
MAX_PATH_DEPTH = 7
"""The most parts of a path, counted from its end, that are used to tell recordings apart."""


@dataclass(frozen=True)
class Agreement:
    """The result of comparing two codings.

    `time_kappa` is Cohen's kappa over frames, or None if no frame was coded, and `event_kappa` is that over segments.
    Paired segments are `agreed` or `relabelled`. `missed` segments are in the first coding only, and `invented` ones
    in the second only. `disagreements` has a row for each of the last three kinds, in order of file and time, with
    the two labels as `a` and `b`. `confusion` counts segments.
    """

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
        draw_confusion(self.confusion, self.event_kappa, file)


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


def codings_named(name: str, tiers: Tiers | None = None, *, ledger: Ledger | None = None) -> list[Coding]:
    """Return the codings in a manifest, an ELAN or BORIS file, a folder of such files, or a stored run.

    A `name` that has no suffix and is not an existing path names a run in `ledger`, which by default is the user's
    own. `tiers` names the tiers to read in ELAN files. Raises `KgtoolError` if there is no such file or run.
    """
    path = Path(name)
    if not path.exists() and not path.suffix:
        ledger = ledger or Ledger()
        timelines = ledger.timelines(ledger.run(name).id)
        return [Coding.of(Path(source.path), timeline) for source, timeline in timelines]
    if path.suffix.lower() in (".csv", ".tsv", ".txt") and Table.find(path, lambda columns: "file" in columns):
        return _manifest_codings(path)
    return read_codings(path, tiers)


def agreement(first: Sequence[Coding], second: Sequence[Coding], *, level: Level = "activity") -> Agreement:
    """Compare two sets of codings frame by frame and segment by segment. `level` is what must be the same.

    Among frames, having no segment counts as a label. Segments are paired by their overlap, whatever their labels.
    An entry with no label says that its time was not coded, so that time is left out on both sides. A recording that
    only one side codes is left out with a warning.

    Raises `KgtoolError` if the sides share no recording, if one codes a recording twice, or if nothing is labelled.
    """
    by_time = Confusion()
    by_event = Confusion()
    disagreements = []
    for first_coding, second_coding in _same_recordings(first, second):
        first_events, second_events = _events(first_coding, level), _events(second_coding, level)
        uncoded = _uncoded(first_coding) + _uncoded(second_coding)
        by_time += _frame_confusion(first_events, second_events, uncoded)
        for match in _match_events(first_events, second_events, uncoded):
            by_event[match.first_label, match.second_label] += 1
            if match.first_label != match.second_label:
                disagreements.append(_disagreement(first_coding.video.name, match))
    if not by_event:
        raise KgtoolError("Neither coding has a labelled segment.")

    kinds = Counter(row["kind"] for row in disagreements)
    return Agreement(
        time_kappa=_kappa(by_time) if by_time else None,
        event_kappa=_kappa(by_event),
        agreed=by_event.total() - len(disagreements),
        relabelled=kinds["relabelled"],
        missed=kinds["missed"],
        invented=kinds["invented"],
        disagreements=sorted(disagreements, key=lambda row: (row["file"], row["start_s"])),
        confusion=by_event,
    )


def _manifest_codings(manifest: Path) -> list[Coding]:
    entries_by_video = defaultdict(list)
    for row in with_pairs(read_manifest(manifest)):
        entries_by_video[row.path].append(Entry(row.span.start_s or 0.0, row.span.end_s or 0.0, row.verb, row.noun))
    return [Coding(video, tuple(entries)) for video, entries in entries_by_video.items()]


def _same_recordings(first: Sequence[Coding], second: Sequence[Coding]) -> list[tuple[Coding, Coding]]:
    """Pair the codings of each recording.

    Coders keep their videos in different folders, so a recording is known by the shortest end of its path that tells
    apart the recordings of each side.
    """
    for depth in range(1, MAX_PATH_DEPTH + 1):
        first_by_name, second_by_name = _by_end_of_path(first, depth), _by_end_of_path(second, depth)
        if len(first_by_name) == len(first) and len(second_by_name) == len(second):
            break
    else:
        raise KgtoolError("One side codes a recording twice. Give each coder's files as a side of their own.")

    shared = sorted(first_by_name.keys() & second_by_name.keys())
    if not shared:
        raise KgtoolError(
            f"The codings share no recording: one has {min(first_by_name)}, and the other {min(second_by_name)}."
        )
    unshared = sorted(first_by_name.keys() ^ second_by_name.keys())
    if unshared:
        notices.warning("Only one side codes these, so they are left out: %s", ", ".join(unshared[:10]))
    return [(first_by_name[name], second_by_name[name]) for name in shared]


def _by_end_of_path(codings: Sequence[Coding], depth: int) -> dict[str, Coding]:
    return {"/".join(coding.video.with_suffix("").parts[-depth:]): coding for coding in codings}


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
        elif not _overlaps_any(event, uncoded):
            matches.append(_Match(event.start_s, event.end_s, event.label, None))
    for column, event in enumerate(second):
        if column not in paired_columns and not _overlaps_any(event, uncoded):
            matches.append(_Match(event.start_s, event.end_s, None, event.label))
    return matches


def _overlaps_any(event: _Event, others: list[_Event]) -> bool:
    return bool((metrics.overlaps([event], others) >= MIN_OVERLAP).any())


def _disagreement(file: str, match: _Match) -> dict[str, Any]:
    if match.first_label is None:
        kind = "invented"
    elif match.second_label is None:
        kind = "missed"
    else:
        kind = "relabelled"
    return {
        "file": file,
        "start_s": match.start_s,
        "end_s": match.end_s,
        "kind": kind,
        "a": match.first_label,
        "b": match.second_label,
    }


def _kappa(confusion: Confusion) -> float:
    _, counts = confusion_matrix(confusion)
    return metrics.cohens_kappa(counts)
