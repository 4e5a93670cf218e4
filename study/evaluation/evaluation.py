"""A recognizer's results, scored against a manifest's labels. Accuracies are in percent."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from grounding.gaze import GazeOptions
from grounding.vocabulary import Pair
from kg.index.index import Index
from kg.terms import label_key
from kgtool_support.arrays import Ints
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, file_digest
from reasoning.timeline import Segment, Timeline
from study.evaluation import metrics
from study.inputs.labels import labels_of, with_pairs
from study.inputs.manifest import ManifestRow, recordings_of, untrimmed
from study.presets import PRESETS, SECTIONS
from study.recognizer import Recognizer, usual_words
from study.workspace import Workspace

Metrics = dict[str, Any]


@dataclass(frozen=True)
class Guess:
    """A segment's labels, spelled by `label_key`. `top_5` holds its five best pairs."""

    verb: str
    noun: str
    second_noun: str = ""
    top_5: tuple[Pair, ...] = ()
    confidence: float | None = None

    @classmethod
    def of(cls, segment: Segment, recognizer: Recognizer) -> "Guess":
        verb, noun = recognizer.vocabulary.activities.get(segment.activity or "", (segment.verb, segment.noun))
        top_5 = tuple((label_key(verb), label_key(noun or "")) for verb, noun, _ in segment.ranking[:5])
        return cls(
            label_key(verb), label_key(noun or ""), label_key(segment.second_noun or ""), top_5, segment.confidence
        )


def evaluate(
    workspace: Workspace,
    recognizer: Recognizer,
    rows: Sequence[ManifestRow],
    *,
    whole: bool = False,
    gaze: GazeOptions | None = None,
    files: Sequence[StrPath] = (),
) -> Metrics:
    """Infer and score, beside the majority guess and the same encoder with no graph.

    With `whole`, the recordings are given without their segments' times, and are scored as segmentations.
    """
    labels_of(rows)
    rows = with_pairs(rows, dict(recognizer.vocabulary.activities))
    _note_unknown_labels(rows, recognizer)
    recordings, numbers = recordings_of(rows, gaze)
    recordings = untrimmed(recordings) if whole else recordings
    result = workspace.infer(recognizer, recordings, rows=() if whole else numbers, files=files)
    if result.failures:
        raise KgtoolError(
            f"{len(result.failures)} of {len(recordings)} recordings could not be read, so nothing was scored."
        )
    grouped = [[rows[number] for number in own] for own in numbers]

    def scored(system: Recognizer, timelines: Sequence[Timeline], *, intervals: bool) -> Metrics:
        if whole:
            return untrimmed_scores(timelines, grouped, system)
        guesses = [Guess.of(segment, system) for timeline in timelines for segment in timeline]
        return trimmed_scores(
            guesses, [row for own in grouped for row in own], system.knowledge.index, intervals=intervals
        )

    graphless = recognizer.settings.without_graph().changed(alternatives=0)
    plain = recognizer.but(settings=graphless, adapter=None, clip_features=None)
    baselines = {"no_graph": scored(plain, list(map(plain.recognize, recordings)), intervals=False)}
    if not whole:
        baselines["majority"] = trimmed_scores([majority(rows)] * len(rows), rows, recognizer.knowledge.index)
    scores = scored(recognizer, [timeline for _, timeline in workspace.ledger.timelines(result.run)], intervals=True)
    notes = {"baselines": baselines, "departures": departures(recognizer), "overlap": overlap(recognizer, rows)}
    return {"run": result.run, **scores, **_by_familiarity(recognizer, result.timeline, rows, whole), **notes}


def trimmed_scores(
    guesses: Sequence[Guess], rows: Sequence[ManifestRow], index: Index, *, intervals: bool = False
) -> Metrics:
    """Word accuracy is the mean of verb and noun accuracy; exact needs both; NB-WS is the cosine of the two verbs."""
    cases = [(guess, row) for guess, row in zip(guesses, rows, strict=True) if row.verb]
    truth = [(label_key(row.verb), label_key(row.noun)) for _, row in cases]
    verb, noun = np.array(
        [(guess.verb == v, guess.noun == n) for (guess, _), (v, n) in zip(cases, truth, strict=True)]
    ).T
    classes = np.unique([v for v, _ in truth], return_inverse=True)[1]
    each = {"noun": noun, "verb": verb, "word": (verb + 0.0 + noun) / 2, "exact": verb & noun}
    if cases[0][0].top_5:
        each["top5"] = np.array([pair in guess.top_5 for (guess, _), pair in zip(cases, truth, strict=True)])
    if len(index.matrix):
        said, true = (
            index.label_vectors(verbs) for verbs in ([guess.verb for guess, _ in cases], [v for v, _ in truth])
        )
        each["nb_ws"] = np.where(verb, 1, (said * true).sum(axis=1))
    if others := [guess.second_noun in map(label_key, row.other_nouns) for guess, row in cases if row.other_nouns]:
        each["second_object"] = np.array(others)
    measures: dict[str, tuple[Callable[[Ints], float], int]] = {
        name: (partial(_mean_of, values), len(values)) for name, values in each.items()
    }
    measures["verb_macro"] = (lambda rows: metrics.macro(verb[rows], classes[rows]), len(verb))
    scores: Metrics = {"segments": len(cases)} | {
        name: _percent(score(np.arange(size))) for name, (score, size) in measures.items()
    }
    if cases[0][0].confidence is not None:
        scores["calibration_error"] = round(
            metrics.calibration_error(np.array([g.confidence for g, _ in cases]), verb & noun), 3
        )
    if intervals:
        scores["intervals"] = {
            name: list(map(_percent, metrics.bootstrap(*measure))) for name, measure in measures.items()
        }
    return scores


def untrimmed_scores(
    timelines: Sequence[Timeline], grouped: Sequence[Sequence[ManifestRow]], recognizer: Recognizer
) -> Metrics:
    """Frame accuracy (idle frames count), edit score and F1 at three overlaps, for verbs and for whole activities."""
    scores: Metrics = {"recordings": len(timelines)}
    if all(row.span.end_s is not None for rows in grouped for row in rows if row.verb):
        views: dict[str, Callable[[str, str], Hashable]] = {
            "verb": lambda verb, _: verb,
            "activity": lambda *pair: pair,
        }
        for name, view in views.items():
            frames = [
                _frames(timeline, rows, recognizer, view) for timeline, rows in zip(timelines, grouped, strict=True)
            ]
            runs = [(metrics.runs_of(said), metrics.runs_of(true)) for said, true in frames]
            scores[f"{name}_frame_accuracy"] = _percent(
                np.mean([a == b for pair in frames for a, b in zip(*pair, strict=True)])
            )
            scores[f"{name}_edit"] = _percent(np.mean([metrics.edit_score(*pair) for pair in runs]))
            for percent in (10, 25, 50):
                hits = sum(metrics.segment_hits(*pair, percent / 100) for pair in runs)
                scores[f"{name}_f1_{percent}"] = _percent(
                    2 * hits / max(1, sum(len(side) for pair in runs for side in pair))
                )
    if (activities := recognizer.activities) and any(
        row.label in activities.listed for rows in grouped for row in rows
    ):
        table = np.zeros((len(timelines), len(activities.listed)))
        for video, timeline in enumerate(timelines):
            for segment in timeline:
                own = activities.scores(segment)
                table[video] = np.maximum(table[video], [own[name] for name in activities.listed])
        relevant = np.array([np.isin(list(activities.listed), [row.label for row in rows]) for rows in grouped])
        scores["map"] = _percent(metrics.mean_average_precision(table, relevant))
    return scores


def majority(rows: Sequence[ManifestRow]) -> Guess:
    """The commonest verb with the commonest noun, which takes knowing the answers."""
    labels = zip(*((label_key(row.verb), label_key(row.noun)) for row in rows if row.verb), strict=True)
    return Guess(*(Counter(column).most_common(1)[0][0] for column in labels))


def departures(recognizer: Recognizer) -> list[str]:
    """Each way in which a set-up differs from ALGO's."""
    paper, settings, adapter = PRESETS["paper"], recognizer.settings, recognizer.adapter
    found = [f"preset {settings.preset}, not paper"] * (settings.preset != "paper")
    for section in SECTIONS:
        usual = vars(getattr(PRESETS[settings.preset], section))
        found += [
            f"{name} is {value}, not {usual[name]}"
            for name, value in vars(getattr(settings, section)).items()
            if value != usual[name]
        ]
    if not adapter or not adapter.linear("mapper"):
        found.append("no refinement")
    elif recognizer.clip_features[0] != "s3dg":
        found.append(f"{recognizer.clip_features[0]} features, not S3D-G")
    if adapter and adapter.words:
        found.append("other word vectors, not Numberbatch")
    if adapter and adapter.training.get("supervision") == "labels":
        found.append("trained on labels")
    if (
        edges := recognizer.knowledge.index.limited_to(paper.knowledge.sources).counts()["conceptnet_edges"]
    ) < 3_000_000:
        found.append(f"{edges:,} ConceptNet edges, not the full 3.4 million")
    return found


def overlap(recognizer: Recognizer, rows: Sequence[ManifestRow]) -> dict[str, list[str]]:
    """The recordings and people here that the adapter was trained on."""
    if not (adapter := recognizer.adapter):
        return {}
    hashes = set(adapter.hashes)
    seen = {
        "recordings": sorted({row.name for row in rows if file_digest(row.path) in hashes}),
        "subjects": sorted({row.subject for row in rows} & set(adapter.subjects)),
    }
    if any(seen.values()):
        notices.warning("Overlap: the adapter was trained on %d of these recordings and %d of these subjects, so these "
                        "scores overstate how it does on new ones.", *map(len, seen.values()))  # fmt: skip
    return {name: values for name, values in seen.items() if values}


def _by_familiarity(recognizer: Recognizer, timeline: Timeline, rows: Sequence[ManifestRow], whole: bool) -> Metrics:
    """Noun accuracy apart for the nouns that training saw and those that it did not."""
    if whole or not (trained := usual_words(recognizer.adapter, recognizer.events_model)):
        return {}
    seen, right = set(map(label_key, trained[1])), dict[str, list[bool]]()
    for segment, row in zip(timeline, rows, strict=True):
        if row.verb:
            name = "noun_seen" if label_key(row.noun) in seen else "noun_unseen"
            right.setdefault(name, []).append(Guess.of(segment, recognizer).noun == label_key(row.noun))
    return {name: _percent(np.mean(values)) for name, values in right.items()}


def _frames(
    timeline: Timeline, rows: Sequence[ManifestRow], recognizer: Recognizer, view: Callable[[str, str], Hashable]
) -> tuple[list, list]:
    """The guessed and the true label of each frame, within what was reviewed and outside rows that have no label."""
    guesses = ((segment, Guess.of(segment, recognizer)) for segment in timeline)
    said = [(segment.start_s, segment.end_s, view(guess.verb, guess.noun)) for segment, guess in guesses]
    true = [
        (
            row.span.start_s or 0.0,
            row.span.end_s or 0.0,
            view(label_key(row.verb), label_key(row.noun)) if row.verb else ...,
        )
        for row in rows
    ]
    extent = rows[0].reviewed or (0.0, max(end for _, end, _ in [*said, *true]))
    pairs = [
        pair
        for pair in zip(metrics.sampled(said, *extent), metrics.sampled(true, *extent), strict=True)
        if pair[1] is not ...
    ]
    return [guess for guess, _ in pairs], [label for _, label in pairs]


def _note_unknown_labels(rows: Sequence[ManifestRow], recognizer: Recognizer) -> None:
    known = set(map(label_key, (*recognizer.vocabulary.verbs, *recognizer.vocabulary.nouns)))
    if unknown := sorted(
        {label for row in rows for label in (row.verb, row.noun) if label and label_key(label) not in known}
    ):
        notices.warning(
            "%d labels are not in the vocabulary, so cannot be got right: %s", len(unknown), ", ".join(unknown[:10])
        )


def _mean_of(values: np.ndarray, rows: Ints) -> float:
    return float(values[rows].mean())


def _percent(share: Any) -> float:
    return round(100 * float(share), 2)
