"""Train an adapter on a manifest, with its labels or without."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from grounding.evidence import Recording
from grounding.gaze import GazeOptions
from kg.queries.word_lists import is_verb
from kg.terms import readings
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, file_digest, input_file
from study.adapter import Adapter, label_indices
from study.inputs.labels import labels_of, with_pairs
from study.inputs.manifest import ManifestRow, recordings_of
from study.presets import Supervision
from study.recognizer import Recognizer
from study.training.blend import NOUNS_ALONE, Blend, blended, fit_blend
from study.training.boundaries import best_switch_cost
from study.training.examples import Example, gather
from study.training.looks import is_look, with_looks
from study.training.refinement import refine
from study.training.supervised import cases_of, learn, with_verbs
from study.training.validation import left_out_scores, make_folds

FEWEST_TO_VALIDATE = 8


def train(
    recognizer: Recognizer,
    rows: Sequence[ManifestRow],
    *,
    supervision: Supervision | None = None,
    rounds: int = 5,
    word_vectors: StrPath | None = None,
    gaze: GazeOptions | None = None,
) -> Adapter:
    """An adapter for `Recognizer`, learned from the rows' labels or from none; by default, as the settings say.

    Rows with no label are allowed. A row with a noun and no verb teaches the nouns of actions or, if it has a gaze
    point, what is looked at. Without labels, `rounds` bounds ALGO's refinement, and `word_vectors` (such as GloVe)
    takes the place of Numberbatch.
    """
    supervision = supervision or recognizer.settings.training.supervision
    if supervision == "labels":
        rows = _checked_labels(rows, recognizer)
    else:
        rows = [replace(row, verb="", noun="", other_nouns=(), label="") for row in rows]
    recordings, _ = recordings_of(rows, gaze)
    base = _bare_adapter(recognizer, recordings, rows, supervision)
    if word_vectors:
        base = _with_word_vectors(base, recognizer, input_file(word_vectors))
    if supervision == "none":
        refining = rounds > 0 and _can_refine(base, recognizer)
        recognizer, examples, base = _in_their_scene(recognizer, rows, base, gaze)
        return refine(recognizer, examples, base, rounds=rounds) if refining else base

    adapter = base
    actions = [row for row in rows if not is_look(row)]
    if any(row.verb or row.noun for row in actions):
        adapter = _from_labels(*_in_their_scene(recognizer, actions, base, gaze))
    return with_looks(adapter, recognizer, rows, gaze)


def _in_their_scene(
    recognizer: Recognizer, rows: Sequence[ManifestRow], base: Adapter, gaze: GazeOptions | None
) -> tuple[Recognizer, list[Example], Adapter]:
    """A recognizer that knows the rows' scene, the examples that it makes of them, and its adapter."""
    recordings, _ = recordings_of(rows, gaze)
    base = _with_scene(base, recognizer, recordings)
    recognizer = recognizer.replace(adapter=base)
    return recognizer, gather(recognizer, rows, gaze), base


def _checked_labels(rows: Sequence[ManifestRow], recognizer: Recognizer) -> list[ManifestRow]:
    """The rows, with activities as verbs and nouns, once some are known to have labels, all in the vocabulary."""
    labels_of(rows, nouns_alone=True)
    rows = with_pairs(rows, dict(recognizer.vocabulary.activities))
    for part, known in (("verb", recognizer.vocabulary.verbs), ("noun", recognizer.vocabulary.nouns)):
        labelled = [row for row in rows if row.verb or getattr(row, part)]
        labels = [getattr(row, part) for row in labelled]
        for row, label, index in zip(labelled, labels, label_indices(labels, known), strict=True):
            if index == len(known):
                raise KgtoolError(f"{row.name}: its {part} {label!r} is not in the vocabulary. Add it to --{part}s.")
    return rows


def _bare_adapter(
    recognizer: Recognizer, recordings: Sequence[Recording], rows: Sequence[ManifestRow], supervision: Supervision
) -> Adapter:
    """An adapter that has learned nothing yet, and says what it is trained on."""
    first, *others = map(recognizer.feature_identity, recordings)
    if any(other != first for other in others):
        raise KgtoolError("The manifest mixes video and event recordings. Train one adapter for each.")
    checkpoint = recognizer.settings.perception.checkpoint
    return Adapter(
        features=first,
        arrays={},
        checkpoint=str(Path(checkpoint).resolve()) if checkpoint else None,
        hashes=sorted({file_digest(input_file(recording.path)) for recording in recordings}),
        subjects=sorted({row.subject for row in rows if row.subject}),
        training={"supervision": supervision, "recordings": len(recordings)},
    )


def _can_refine(base: Adapter, recognizer: Recognizer) -> bool:
    """Whether there are word vectors for the mapper. Having none is an error where a mapper was asked for."""
    if base.words or len(recognizer.knowledge.index.matrix):
        return True
    settings = recognizer.settings
    if settings.training.mapper_required or settings.perception.clip_features in ("s3dg", "s3d"):
        raise KgtoolError("Refinement needs Numberbatch. Run `kgtool load-conceptnet` first.")
    notices.warning("Numberbatch is not loaded, so only the scene is learned, and no action mapper.")
    return False


def _with_scene(base: Adapter, recognizer: Recognizer, recordings: Sequence[Recording]) -> Adapter:
    """`base` with what is usual in the recordings, if they are video or images."""
    front_end = recognizer.video_front_end
    if recognizer.front_end(recordings[0]) is not front_end:
        return base
    return base.with_scenery(front_end.scenery_of(recordings))


def _with_word_vectors(base: Adapter, recognizer: Recognizer, file: Path) -> Adapter:
    """`base` with the file's vectors of every verb that the graph knows, so that it can score verbs it never saw."""
    from kg.sources.numberbatch import read_vectors

    index = recognizer.knowledge.index
    vocabulary_words = {word for verb in recognizer.vocabulary.verbs for word in " ".join(readings(verb)).split()}

    def is_wanted(word: str) -> bool:
        term = index.find(word)
        return word in vocabulary_words or (term is not None and is_verb(index, term))

    vectors, _ = read_vectors(file)
    kept = vectors.filter([is_wanted(word) for word in vectors["name"]])
    if kept.is_empty():
        raise KgtoolError(f"{file}: it has no vector for any verb.")
    return replace(base, words=kept["name"].to_list()).with_arrays({"word_vectors": kept["embedding"].to_numpy()})


def _from_labels(recognizer: Recognizer, examples: Sequence[Example], base: Adapter) -> Adapter:
    vocabulary = recognizer.vocabulary
    cases = cases_of(examples, vocabulary, recognizer.settings.reasoning.memory_s)
    has_verbs = bool(with_verbs(cases))
    blend = Blend() if has_verbs else NOUNS_ALONE
    report: dict[str, Any] = {"labelled": len(cases)}
    if len(cases) >= FEWEST_TO_VALIDATE:
        report["left_out"], folds = make_folds(cases, examples, vocabulary)
        if has_verbs:
            left_out = [(case, fold.learned) for fold in folds for case in fold.unseen]
            blend = fit_blend(left_out, examples, recognizer.interpreter.reasoner)
        adapters = [blended(base, fold.seen, fold.learned, blend, vocabulary) for fold in folds]
        temperature, scores = left_out_scores(recognizer, examples, folds, adapters)
        switch_cost = best_switch_cost(recognizer, examples, folds, adapters)
        base = replace(base, temperature=temperature, switch_cost=switch_cost)
        report |= scores
    else:
        notices.warning("With fewer than %d labels, no accuracy can be estimated.", FEWEST_TO_VALIDATE)
    adapter = blended(base, cases, learn(cases, examples, vocabulary), blend, vocabulary)
    return replace(adapter, training=base.training | report)
