"""Running a recognizer on a labelled manifest, and scoring it beside two baselines."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from grounding.gaze import GazeOptions
from kg.terms import label_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, file_digest
from reasoning.timeline import Timeline
from study.evaluation.look_scores import are_fixations, look_scores
from study.evaluation.scores import Guess, Metrics, commonest_pair, percent, trimmed_scores, untrimmed_scores
from study.inputs.labels import labels_of, with_pairs
from study.inputs.manifest import ManifestRow, recordings_of, untrimmed
from study.inputs.vocabulary import trained_words
from study.presets import PAPER, PRESETS, SECTIONS
from study.recognizer import Recognizer
from study.workspace import Result, Workspace

NEARLY_ALL_CONCEPTNET_EDGES = 3_000_000


def evaluate(
    workspace: Workspace,
    recognizer: Recognizer,
    rows: Sequence[ManifestRow],
    *,
    whole: bool = False,
    gaze: GazeOptions | None = None,
    files: Sequence[StrPath] = (),
) -> Metrics:
    """Infer, store the run, and score it beside the commonest pair and the same encoder with no graph.

    With `whole`, the recordings are given without their segments' times, and are scored as segmentations. If any
    recording cannot be read, nothing is scored. `files` are other inputs, which no export may overwrite.

    Rows that all have a gaze point and no verb are scored as fixations, by `look_scores`. Among rows of actions,
    fixations are left out.
    """
    if are_fixations(rows):
        if whole:
            raise KgtoolError("--untrimmed scores how actions are found, and this manifest has only fixations.")
        return _evaluate_looks(workspace, recognizer, rows, gaze, files)
    labels_of(rows)  # A manifest with no label is refused before any work.
    if fixations := sum(row.is_fixation for row in rows):
        notices.info("%d rows are fixations, and are left out. A manifest of their own would score them.", fixations)
        rows = [row for row in rows if not row.is_fixation]
    recognizer = workspace.with_own_knowledge(recognizer)
    rows = with_pairs(rows, dict(recognizer.vocabulary.activities))
    _note_unknown_labels(rows, recognizer)
    recordings, row_numbers = recordings_of(rows, gaze)
    codings = [[rows[number] for number in numbers] for numbers in row_numbers]
    for coding in codings:
        _check_one_coding(coding)
    if whole:
        recordings = untrimmed(recordings)
    result = workspace.infer(recognizer, recordings, rows=() if whole else row_numbers, files=files)
    _check_complete(result, len(recordings))
    index = recognizer.knowledge.index

    def scored(timelines: Sequence[Timeline], *, intervals: bool) -> Metrics:
        if whole:
            return untrimmed_scores(timelines, codings, recognizer)
        guesses = [Guess.of(segment, recognizer.vocabulary) for timeline in timelines for segment in timeline]
        return trimmed_scores(guesses, [row for coding in codings for row in coding], index, intervals=intervals)

    scores = scored([timeline for _, timeline in workspace.ledger.timelines(result.run)], intervals=True)
    graphless = recognizer.replace(settings=recognizer.settings.without_graph().changed(alternatives=0), adapter=None)
    baselines = {"no_graph": scored([graphless.recognize(recording) for recording in recordings], intervals=False)}
    if not whole:
        baselines["majority"] = trimmed_scores([commonest_pair(rows)] * len(rows), rows, index)
        scores |= _noun_accuracy_by_familiarity(recognizer, result.timeline, rows)
    return {
        "run": result.run,
        **scores,
        "baselines": baselines,
        "departures": departures(recognizer),
        "overlap": overlap(recognizer, rows),
    }


def _evaluate_looks(
    workspace: Workspace,
    recognizer: Recognizer,
    rows: Sequence[ManifestRow],
    gaze: GazeOptions | None,
    files: Sequence[StrPath],
) -> Metrics:
    _note_unknown_labels(rows, recognizer)
    recordings, row_numbers = recordings_of(rows, gaze)
    result = workspace.looks(recognizer, recordings, rows=row_numbers, files=files)
    _check_complete(result, len(recordings))
    return {
        "run": result.run,
        **look_scores(result.looks, rows),
        "departures": ["fixations are scored, not actions"],
        "overlap": overlap(recognizer, rows),
    }


def _check_complete(result: Result, recordings: int) -> None:
    if result.failures:
        raise KgtoolError(
            f"{len(result.failures)} of {recordings} recordings could not be read, so nothing was scored."
        )


def _check_one_coding(rows: Sequence[ManifestRow]) -> None:
    """Refuse one recording's rows if two coders labelled the same time, since either might be the reference."""
    timed = sorted((row.span.start_s or 0, row.span.end_s or math.inf, row.coder) for row in rows if row.verb)
    for (_, end_s, coder), (start_s, _, other) in pairwise(timed):
        if coder != other and start_s < end_s:
            raise KgtoolError(
                f"{rows[0].name} is coded by both {coder!r} and {other!r}. Keep one's rows, as `import --coder` does."
            )


def departures(recognizer: Recognizer) -> list[str]:
    """Each way in which a recognizer's set-up differs from that of the ALGO paper, in a few words."""
    settings, adapter = recognizer.settings, recognizer.adapter
    preset = PRESETS[settings.preset]
    differences = [] if preset is PAPER else [f"preset {preset.preset}, not paper"]
    for section in SECTIONS:
        usual = vars(getattr(preset, section))
        for name, value in vars(getattr(settings, section)).items():
            if value != usual[name]:
                differences.append(f"{name} is {value}, not {usual[name]}")
    if adapter is None or adapter.head("mapper") is None:
        differences.append("no refinement")
    elif (network := adapter.perception_settings(settings.perception).clip_features) != "s3dg":
        differences.append(f"{network} features, not S3D-G")
    if adapter and adapter.words:
        differences.append("other word vectors, not Numberbatch")
    if adapter and adapter.is_supervised:
        differences.append("trained on labels")
    edges = recognizer.knowledge.index.counts()["conceptnet_edges"]
    if edges < NEARLY_ALL_CONCEPTNET_EDGES:
        differences.append(f"{edges:,} ConceptNet edges, not the full 3.4 million")
    return differences


def overlap(recognizer: Recognizer, rows: Sequence[ManifestRow]) -> dict[str, list[str]]:
    """The `recordings` and `subjects` here that the adapter was trained on. If there are any, a notice says so."""
    adapter = recognizer.adapter
    if adapter is None:
        return {}
    hashes = set(adapter.hashes)
    recordings = sorted({row.name for row in rows if file_digest(row.path) in hashes})
    subjects = sorted({row.subject for row in rows} & set(adapter.subjects))
    if recordings or subjects:
        notices.warning(
            "Overlap: the adapter was trained on %d of these recordings and %d of these subjects, so these scores "
            "overstate how it does on new ones.",
            len(recordings),
            len(subjects),
        )
    return {name: seen for name, seen in (("recordings", recordings), ("subjects", subjects)) if seen}


def _noun_accuracy_by_familiarity(recognizer: Recognizer, timeline: Timeline, rows: Sequence[ManifestRow]) -> Metrics:
    """Noun accuracy apart for the nouns that training saw and those that it did not; nothing without training."""
    words = trained_words(recognizer.adapter, recognizer.models.events_model)
    if words is None:
        return {}
    _, trained_nouns = words
    seen = set(map(label_key, trained_nouns))
    is_right = defaultdict(list)
    for segment, row in zip(timeline, rows, strict=True):
        if row.verb:
            name = "noun_seen" if label_key(row.noun) in seen else "noun_unseen"
            is_right[name].append(Guess.of(segment, recognizer.vocabulary).noun == label_key(row.noun))
    return {name: percent(np.mean(cases)) for name, cases in is_right.items()}


def _note_unknown_labels(rows: Sequence[ManifestRow], recognizer: Recognizer) -> None:
    known = set(map(label_key, (*recognizer.vocabulary.verbs, *recognizer.vocabulary.nouns)))
    labels = {label for row in rows for label in (row.verb, row.noun) if label}
    unknown = sorted(label for label in labels if label_key(label) not in known)
    if unknown:
        notices.warning(
            "%d labels are not in the vocabulary, so cannot be got right: %s", len(unknown), ", ".join(unknown[:10])
        )
