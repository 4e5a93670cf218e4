"""How far two codings agree, by people or by kgtool."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from kg.terms import label_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import Table
from study.coding.coding import Coding, Entry
from study.coding.elan import Tiers
from study.coding.importing import read_codings
from study.evaluation import metrics
from study.inputs.labels import with_pairs
from study.inputs.manifest import read_manifest
from study.runs.ledger import Ledger

Level = Literal["activity", "verb", "noun"]
Confusion = Counter[tuple[str | None, str | None]]
"""Counts by the first coding's label and the second's; None is no segment."""
MIN_OVERLAP = 0.25
PICTURE_LABELS = 40


@dataclass(frozen=True)
class Agreement:
    """`missed` segments are in the first coding only, and `invented` ones in the second only."""

    time_kappa: float | None
    event_kappa: float
    agreed: int
    relabelled: int
    missed: int
    invented: int
    disagreements: list[dict[str, Any]]
    confusion: Confusion = field(repr=False)

    def draw(self, file: Path) -> None:
        """The confusion matrix of segments, as PNG, SVG or PDF by the file's name."""
        from matplotlib.figure import Figure

        if file.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise KgtoolError(f"{file.name}: the picture is written as .png, .svg or .pdf.")
        labels, counts = _matrix(self.confusion)
        shown = np.sort(np.argsort(-(counts.sum(axis=0) + counts.sum(axis=1)), kind="stable")[:PICTURE_LABELS])
        names, counts = [labels[place] or "(no segment)" for place in shown], counts[np.ix_(shown, shown)]
        figure = Figure(figsize=(3.5 + 0.28 * len(names),) * 2, layout="constrained")
        axes = figure.subplots()
        axes.imshow(counts, cmap="Blues", vmin=0)
        axes.set_xticks(range(len(names)), names, rotation=90, parse_math=False)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        commonest = f", {len(names)} commonest labels" * (len(names) < len(labels))
        axes.set(xlabel="B", ylabel="A", title=f"Segments (kappa {self.event_kappa:.2f}{commonest})")
        for row, column in zip(*counts.nonzero(), strict=True):
            colour = "white" if counts[row, column] > counts.max() / 2 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
        figure.savefig(file)


def codings_named(name: str, tiers: Tiers | None = None) -> list[Coding]:
    """A manifest, an ELAN or BORIS file, a folder of those; or else a run."""
    path = Path(name)
    if not path.exists() and not path.suffix:
        ledger = Ledger()
        return [Coding.of(Path(source.path), timeline) for source, timeline in ledger.timelines(ledger.run(name).id)]
    if path.suffix.lower() not in (".csv", ".tsv", ".txt") or not Table.find(path, lambda columns: "file" in columns):
        return read_codings(path, tiers)
    entries: dict[Path, list[Entry]] = {}
    for row in with_pairs(read_manifest(path)):
        entries.setdefault(row.path, []).append(
            Entry(row.span.start_s or 0.0, row.span.end_s or 0.0, row.verb, row.noun)
        )
    return [Coding(video, tuple(own)) for video, own in entries.items()]


def agreement(first: Sequence[Coding], second: Sequence[Coding], *, level: Level = "activity") -> Agreement:
    """Cohen's kappa over time, where no segment is a label too; and over segments, paired by their overlap.

    A row with no label says that its time was not coded, and that time is left out on both sides.
    """
    by_time, by_event, disagreements = Confusion(), Confusion(), []
    for name, *codings in _paired(first, second):
        blanks = [(e.start_s, e.end_s, ...) for coding in codings for e in coding.entries if not e.verb]
        a, b = (
            [(e.start_s, e.end_s, label_key(getattr(e, level)) or "-") for e in coding.entries if e.verb]
            for coding in codings
        )
        end_s = max((end for _, end, _ in a + b), default=0)
        frames = zip(*(metrics.sampled(side, 0, end_s) for side in (a, b, blanks)), strict=True)
        by_time.update((one, other) for one, other, blank in frames if blank is None)
        for one, other in _matched(a, b):
            segment = one or other
            if (one and other) or not (metrics.overlaps([segment], blanks) >= MIN_OVERLAP).any():
                labels = one and one[2], other and other[2]
                by_event[labels] += 1
                if labels[0] != labels[1]:
                    kind = "relabelled" if one and other else "missed" if one else "invented"
                    place = {"file": name, "start_s": segment[0], "end_s": segment[1]}
                    disagreements.append(place | {"kind": kind, "a": labels[0], "b": labels[1]})
    if not by_event:
        raise KgtoolError("Neither coding has a labelled segment.")
    kinds = Counter(row["kind"] for row in disagreements)
    kappas = [metrics.cohens_kappa(_matrix(counts)[1]) if counts else None for counts in (by_time, by_event)]
    disagreements.sort(key=lambda row: (row["file"], row["start_s"]))
    counts = (by_event.total() - len(disagreements), kinds["relabelled"], kinds["missed"], kinds["invented"])
    return Agreement(kappas[0], kappas[1] or 0.0, *counts, disagreements, by_event)


def _paired(first: Sequence[Coding], second: Sequence[Coding]) -> list[tuple[str, Coding, Coding]]:
    """The codings of the same recordings, known by as much of the end of their paths as it takes to tell them apart."""
    for depth in range(1, 8):
        a, b = (
            {"/".join(coding.video.with_suffix("").parts[-depth:]): coding for coding in side}
            for side in (first, second)
        )
        if (len(a), len(b)) == (len(first), len(second)):
            break
    else:
        raise KgtoolError("One side codes a recording twice. Give each coder's files as a side of their own.")
    if not a.keys() & b.keys():
        raise KgtoolError(f"The codings share no recording: one has {min(a)}, and the other {min(b)}.")
    if alone := sorted(a.keys() ^ b.keys()):
        notices.warning("Only one side codes these, so they are left out: %s", ", ".join(alone[:10]))
    return [(a[name].video.name, a[name], b[name]) for name in sorted(a.keys() & b.keys())]


def _matched(a: Sequence[Any], b: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Segments paired one to one for the most overlap, whatever their labels; then those left over, with None."""
    overlap = metrics.overlaps(a, b)
    overlap[overlap < MIN_OVERLAP] = 0
    pairs = {i: j for i, j in zip(*linear_sum_assignment(overlap, maximize=True), strict=True) if overlap[i, j]}
    taken = set(pairs.values())
    return [(one, b[pairs[i]] if i in pairs else None) for i, one in enumerate(a)] + [
        (None, other) for j, other in enumerate(b) if j not in taken
    ]


def _matrix(confusion: Confusion) -> tuple[list[str | None], np.ndarray]:
    labels = sorted({label for pair in confusion for label in pair}, key=lambda label: (label is None, label))
    return labels, np.array([[confusion[row, column] for column in labels] for row in labels])
