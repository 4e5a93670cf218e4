"""ExACT's tasks on manifests: training, classifying and searching."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from exact_bridge.clips import Clip
from exact_bridge.model import training
from exact_bridge.model.card import Recipe
from exact_bridge.model.network import EventModel
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from study.inputs.labels import with_pairs
from study.inputs.manifest import ManifestRow


def label_of(row: ManifestRow) -> str:
    """Return the text that describes a row: its `label`, else its verb and noun. It is empty if the row has none."""
    return row.label or f"{row.verb} {row.noun}".strip()


def train_events(rows: Sequence[ManifestRow], out: StrPath, recipe: Recipe, *, device: str = "auto") -> EventModel:
    """Train an event model on the labelled rows, save it in the folder `out`, and return it.

    Rows with no label, verb or noun are left out. Raises `KgtoolError` if the rest have fewer than two different texts.
    """
    rows = [row for row in rows if label_of(row)]
    if not rows:
        raise KgtoolError("The manifest has no labelled row: fill its label column, or its verb and noun columns.")
    labels = [label_of(row) for row in rows]
    pairs = {label: (row.verb, row.noun) for label, row in zip(labels, with_pairs(rows), strict=True)}
    return training.train(_clips(rows), labels, out, recipe, pairs=pairs, device=device)


def classify(
    model: EventModel, rows: Sequence[ManifestRow], texts: Sequence[str] | None = None, *, top: int = 1
) -> list[dict[str, Any]]:
    """Return a record for each of each row's `top` likeliest texts, best first. Ties keep the order of the texts.

    With no `texts`, the model's labels are used. A record has times only if its row has a start.
    """
    texts = texts or model.card.labels
    records = []
    for row, reading in zip(rows, model.read(_clips(rows), texts), strict=True):
        for index in np.argsort(-reading.logits, kind="stable")[:top]:
            records.append(
                {
                    "file": row.name,
                    "label": texts[index],
                    "confidence": float(reading.probabilities[index]),
                    "uncertainty": reading.uncertainty,
                    **_times(row),
                }
            )
    return records


def search(model: EventModel, rows: Sequence[ManifestRow], text: str, *, top: int = 10) -> list[dict[str, Any]]:
    """Return a record for each of the `top` rows that best match `text`, best first. Ties keep the order of the rows.

    A record's `score` is a scaled cosine, not a probability.
    """
    records: list[dict[str, Any]] = [
        {"file": row.name, "score": float(reading.logits[0]), "uncertainty": reading.uncertainty, **_times(row)}
        for row, reading in zip(rows, model.read(_clips(rows), [text]), strict=True)
    ]
    return sorted(records, key=lambda record: -record["score"])[:top]


def _clips(rows: Sequence[ManifestRow]) -> list[Clip]:
    return [Clip(row.path, row.span.start_s, row.span.end_s) for row in rows]


def _times(row: ManifestRow) -> dict[str, float | None]:
    return {} if row.span.start_s is None else {"start_s": row.span.start_s, "end_s": row.span.end_s}
