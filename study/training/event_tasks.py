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
    return row.label or f"{row.verb} {row.noun}".strip()


def train_events(rows: Sequence[ManifestRow], out: StrPath, recipe: Recipe, *, device: str = "auto") -> EventModel:
    """A row's text is its `label`, else its verb and noun. Rows with neither are left out."""
    rows = [row for row in rows if label_of(row)]
    if not rows:
        raise KgtoolError("The manifest has no labelled row: fill its label column, or its verb and noun columns.")
    pairs = {label_of(row): (paired.verb, paired.noun) for row, paired in zip(rows, with_pairs(rows), strict=True)}
    return training.train(_clips(rows), list(map(label_of, rows)), out, recipe, pairs=pairs, device=device)


def classify(
    model: EventModel, rows: Sequence[ManifestRow], texts: Sequence[str] | None = None, *, top: int = 1
) -> list[dict[str, Any]]:
    """From events to text: each row's `top` likeliest texts, by default among the model's labels."""
    texts, found = texts or model.card.labels, []
    for row, reading in zip(rows, model.read(_clips(rows), texts), strict=True):
        for place in np.argsort(-reading.logits, kind="stable")[:top]:
            answer = {
                "label": texts[place],
                "confidence": float(reading.probabilities[place]),
                "uncertainty": reading.uncertainty,
            }
            found.append({"file": row.name} | answer | _times(row))
    return found


def search(model: EventModel, rows: Sequence[ManifestRow], text: str, *, top: int = 10) -> list[dict[str, Any]]:
    """From text to events: the rows that best match it."""
    readings = model.read(_clips(rows), [text])
    best = sorted(zip(rows, readings, strict=True), key=lambda pair: -pair[1].logits[0])[:top]
    return [
        {"file": row.name, "score": float(reading.logits[0]), "uncertainty": reading.uncertainty} | _times(row)
        for row, reading in best
    ]


def _clips(rows: Sequence[ManifestRow]) -> list[Clip]:
    return [Clip(row.path, row.span.start_s, row.span.end_s) for row in rows]


def _times(row: ManifestRow) -> dict[str, float | None]:
    return {} if row.span.start_s is None else {"start_s": row.span.start_s, "end_s": row.span.end_s}
