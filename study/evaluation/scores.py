"""Guesses scored against a manifest's labels. Accuracies are in percent."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from grounding.vocabulary import NO_OBJECT, Pair, Vocabulary
from kg.index.index import Index
from kg.terms import label_key
from kgtool_support.arrays import Floats, Ints
from reasoning.timeline import Segment, Timeline
from study.activities import Activities
from study.evaluation import metrics
from study.inputs.manifest import ManifestRow
from study.recognizer import Recognizer

Metrics = dict[str, Any]
OVERLAPS_PERCENT = (10, 25, 50)
NOT_CODED = object()
"""The label of time in a row that nobody has labelled. That time is not scored."""
LEVELS: dict[str, Callable[[Pair], Hashable]] = {"verb": lambda pair: pair[0], "activity": lambda pair: pair}
"""The part of a label that must be right, for each set of untrimmed scores."""


@dataclass(frozen=True)
class Guess:
    """A segment's labels, spelled by `label_key`. `top_5` holds its five best pairs."""

    verb: str
    noun: str
    second_noun: str = ""
    top_5: tuple[Pair, ...] = ()
    confidence: float | None = None

    @classmethod
    def of(cls, segment: Segment, vocabulary: Vocabulary) -> "Guess":
        """A segment's guess, which is its listed activity's verb and noun if it has one."""
        verb, noun = vocabulary.activities.get(segment.activity or "", (segment.verb, segment.noun))
        return cls(
            *_pair(verb, noun),
            second_noun=label_key(segment.second_noun or NO_OBJECT),
            top_5=tuple(_pair(verb, noun) for verb, noun, _ in segment.ranking[:5]),
            confidence=segment.confidence,
        )


class _Measure(NamedTuple):
    """A score as a function of which of `cases` count, so that they can be resampled."""

    of: Callable[[Ints], float]
    cases: int


def commonest_pair(rows: Sequence[ManifestRow]) -> Guess:
    """The baseline that looks at nothing: the pair of verb and noun that the labelled rows have most often."""
    ((pair, _),) = Counter(_pair(row.verb, row.noun) for row in rows if row.verb).most_common(1)
    return Guess(*pair)


def trimmed_scores(
    guesses: Sequence[Guess], rows: Sequence[ManifestRow], index: Index, *, intervals: bool = False
) -> Metrics:
    """The scores of one guess for each row. Rows with no label are left out, and there must be another.

    `word` is the mean of verb and noun accuracy, `exact` needs both right, and `nb_ws` is the cosine of the two verbs
    in Numberbatch. With `intervals`, each score also gets a 95% interval.
    """
    guesses = [guess for guess, row in zip(guesses, rows, strict=True) if row.verb]
    rows = [row for row in rows if row.verb]
    credits = _credits(guesses, rows, index)
    measures = {name: _mean(credit) for name, credit in credits.items()}
    _, verb_class = np.unique([label_key(row.verb) for row in rows], return_inverse=True)
    measures["verb_macro"] = _Measure(lambda some: metrics.macro(credits["verb"][some], verb_class[some]), len(rows))

    scores: Metrics = {"segments": len(rows)}
    scores |= {name: percent(measure.of(np.arange(measure.cases))) for name, measure in measures.items()}
    if guesses[0].confidence is not None:
        confidence = np.array([guess.confidence for guess in guesses])
        scores["calibration_error"] = round(metrics.calibration_error(confidence, credits["exact"]), 3)
    if intervals:
        scores["intervals"] = {
            name: [percent(end) for end in metrics.bootstrap(*measure)] for name, measure in measures.items()
        }
    return scores


def untrimmed_scores(
    timelines: Sequence[Timeline], codings: Sequence[Sequence[ManifestRow]], recognizer: Recognizer
) -> Metrics:
    """The scores of each recording's timeline against its rows, for verbs and for whole activities.

    If the rows have times, these are frame accuracy (in which idle frames count), the edit score, and F1 at three
    overlaps. If their labels are listed activities, there is also mean average precision.
    """
    scores: Metrics = {"recordings": len(timelines)}
    if all(row.span.end_s is not None for rows in codings for row in rows if row.verb):
        for level, part in LEVELS.items():
            frames = [
                _frame_labels(timeline, rows, recognizer.vocabulary, part)
                for timeline, rows in zip(timelines, codings, strict=True)
            ]
            scores |= {f"{level}_{name}": value for name, value in _segmentation_scores(frames).items()}
    activities = recognizer.interpreter.activities
    if activities and any(row.label in activities.listed for rows in codings for row in rows):
        scores["map"] = percent(_mean_average_precision(timelines, codings, activities))
    return scores


def percent(share: Any) -> float:
    """A share from 0 to 1 in percent, to two decimals."""
    return round(100 * float(share), 2)


def _pair(verb: str, noun: str | None) -> Pair:
    return label_key(verb), label_key(noun or NO_OBJECT)


def _mean(credit: Floats) -> _Measure:
    return _Measure(lambda some: float(credit[some].mean()), len(credit))


def _credits(guesses: Sequence[Guess], rows: Sequence[ManifestRow], index: Index) -> dict[str, Floats]:
    """What each guess earns, from 0 to 1, under each score that is a plain mean."""
    cases = list(zip(guesses, rows, strict=True))
    verb = np.array([guess.verb == label_key(row.verb) for guess, row in cases])
    noun = np.array([guess.noun == label_key(row.noun) for guess, row in cases])
    credits = {"noun": noun, "verb": verb, "word": np.mean([verb, noun], axis=0), "exact": verb & noun}
    if guesses[0].top_5:
        credits["top5"] = np.array([_pair(row.verb, row.noun) in guess.top_5 for guess, row in cases])
    if len(index.matrix):
        guessed = index.label_vectors([guess.verb for guess in guesses])
        true = index.label_vectors([label_key(row.verb) for row in rows])
        credits["nb_ws"] = np.where(verb, 1, (guessed * true).sum(axis=1))
    second = [guess.second_noun in map(label_key, row.other_nouns) for guess, row in cases if row.other_nouns]
    if second:
        credits["second_object"] = np.array(second)
    return credits


def _frame_labels(
    timeline: Timeline, rows: Sequence[ManifestRow], vocabulary: Vocabulary, part: Callable[[Pair], Hashable]
) -> tuple[list[Hashable], list[Hashable]]:
    """The guessed and the true label of each frame, within what was reviewed and outside rows that have no label."""
    guessed = []
    for segment in timeline:
        guess = Guess.of(segment, vocabulary)
        guessed.append((segment.start_s, segment.end_s, part((guess.verb, guess.noun))))
    true = [
        (row.span.start_s or 0.0, row.span.end_s or 0.0, part(_pair(row.verb, row.noun)) if row.verb else NOT_CODED)
        for row in rows
    ]
    extent = rows[0].reviewed or (0.0, max(end_s for _, end_s, _ in [*guessed, *true]))
    frames = zip(metrics.sampled(guessed, *extent), metrics.sampled(true, *extent), strict=True)
    coded = [(guess, truth) for guess, truth in frames if truth is not NOT_CODED]
    return [guess for guess, _ in coded], [truth for _, truth in coded]


def _segmentation_scores(recordings: Sequence[tuple[list[Hashable], list[Hashable]]]) -> Metrics:
    """From each recording's guessed and true labels, frame by frame."""
    is_right = [guess == truth for frames in recordings for guess, truth in zip(*frames, strict=True)]
    runs = [(metrics.runs_of(guessed), metrics.runs_of(true)) for guessed, true in recordings]
    scores = {
        "frame_accuracy": percent(np.mean(is_right)),
        "edit": percent(np.mean([metrics.edit_score(guessed, true) for guessed, true in runs])),
    }
    segments = sum(len(guessed) + len(true) for guessed, true in runs)
    for overlap in OVERLAPS_PERCENT:
        hits = sum(metrics.segment_hits(guessed, true, overlap / 100) for guessed, true in runs)
        scores[f"f1_{overlap}"] = percent(2 * hits / max(1, segments))
    return scores


def _mean_average_precision(
    timelines: Sequence[Timeline], codings: Sequence[Sequence[ManifestRow]], activities: Activities
) -> float:
    """As Charades scores whole videos. A video's score for an activity is that of its best segment."""
    names = list(activities.listed)
    scores = np.zeros((len(timelines), len(names)))
    for video, timeline in enumerate(timelines):
        for segment in timeline:
            shares = activities.scores(segment)
            scores[video] = np.maximum(scores[video], [shares[name] for name in names])
    relevant = np.array([np.isin(names, [row.label for row in rows]) for rows in codings])
    return metrics.mean_average_precision(scores, relevant)
