"""The confusion matrix of two codings, as an array and as a picture."""

from collections import Counter
from pathlib import Path

import numpy as np

from kgtool_support.arrays import Ints
from kgtool_support.errors import KgtoolError

Confusion = Counter[tuple[str | None, str | None]]
"""Counts by the first coding's label and the second's. None stands for no segment."""
MAX_DRAWN_LABELS = 40
MARGIN_INCHES = 3.5
"""Room for the labels and the title."""
CELL_INCHES = 0.28


def confusion_matrix(confusion: Confusion) -> tuple[list[str | None], Ints]:
    """Return the labels, sorted with None last, and their counts, with a row for each label of the first coding."""
    distinct = {label for pair in confusion for label in pair}
    labels = sorted(distinct, key=lambda label: (label is None, label))
    return labels, np.array([[confusion[row, column] for column in labels] for row in labels])


def draw_confusion(confusion: Confusion, kappa: float, file: Path, *, reference: str, events: str) -> None:
    """Draw the counts of the commonest labels. `reference` is "a" for the rows' coding, or "b" for the columns'.

    `events` names what is counted. Raises `KgtoolError` unless `file` ends in .png, .svg or .pdf.
    """
    from matplotlib.figure import Figure

    if file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise KgtoolError(f"{file.name}: the picture is written as .png, .svg or .pdf.")
    labels, all_counts = confusion_matrix(confusion)
    uses = all_counts.sum(axis=0) + all_counts.sum(axis=1)
    commonest = np.sort(np.argsort(-uses, kind="stable")[:MAX_DRAWN_LABELS])
    names = [labels[index] or "(no segment)" for index in commonest]
    counts = all_counts[np.ix_(commonest, commonest)]
    remark = f", {len(names)} commonest labels" if len(names) < len(labels) else ""

    side_inches = MARGIN_INCHES + CELL_INCHES * len(names)
    figure = Figure(figsize=(side_inches, side_inches), layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", vmin=0)
    axes.set_xticks(range(len(names)), names, rotation=90, parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    sides = {"a": "A", "b": "B"} | {reference: f"{reference.upper()} (reference)"}
    axes.set(xlabel=sides["b"], ylabel=sides["a"], title=f"{events.capitalize()} (kappa {kappa:.2f}{remark})")
    for row, column in np.argwhere(counts):
        colour = "white" if counts[row, column] > counts.max() / 2 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    figure.savefig(file)
