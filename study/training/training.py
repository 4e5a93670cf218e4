"""Train an adapter on a manifest, with its labels or without."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from grounding.gaze import GazeOptions
from kg.queries.word_lists import is_verb
from kg.terms import readings
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, file_digest, input_file
from study.adapter import Adapter, places
from study.inputs.labels import labels_of, with_pairs
from study.inputs.manifest import ManifestRow, recordings_of
from study.recognizer import Recognizer
from study.training import supervised
from study.training.examples import Example, gather
from study.training.refinement import refine
from study.training.validation import left_out_scores, make_folds

Supervision = Literal["labels", "none"]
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
    """An adapter for `Recognizer`. By default it learns from labels, but under the `paper` preset from none.

    Without labels, `rounds` bounds ALGO's refinement, and `word_vectors` (such as GloVe) replaces Numberbatch.
    """
    supervision = supervision or usual_supervision(recognizer.settings.preset)
    if supervision == "labels":
        labels_of(rows)
        rows = with_pairs(rows, dict(recognizer.vocabulary.activities))
        _check_labels(rows, recognizer)
    else:
        rows = [replace(row, verb="", noun="", other_nouns=(), label="") for row in rows]
    base = _bare_adapter(recognizer, rows, supervision, gaze)
    if word_vectors:
        base = _with_word_vectors(base, recognizer, input_file(word_vectors))
    refining = supervision == "none" and rounds > 0
    if refining and not (base.words or len(recognizer.knowledge.index.matrix)):
        if recognizer.settings.preset == "paper" or recognizer.clip_features[0] != "encoder":
            raise KgtoolError("Refinement needs Numberbatch. Run `kgtool load-conceptnet` first.")
        notices.warning("Numberbatch is not loaded, so only the scene is learned, and no action mapper.")
        refining = False
    base = _with_scene(base, recognizer, rows, gaze)
    recognizer = recognizer.but(adapter=base)
    examples = gather(recognizer, rows, gaze)
    if supervision == "labels":
        return _from_labels(recognizer, examples, base)
    return refine(recognizer, examples, base, rounds=rounds) if refining else base


def usual_supervision(preset: str) -> Supervision:
    return "none" if preset == "paper" else "labels"


def _bare_adapter(
    recognizer: Recognizer, rows: Sequence[ManifestRow], supervision: str, gaze: GazeOptions | None
) -> Adapter:
    recordings, _ = recordings_of(rows, gaze)
    kinds = [recognizer.features(recording) for recording in recordings]
    if any(kind != kinds[0] for kind in kinds):
        raise KgtoolError("The manifest mixes video and event recordings. Train one adapter for each.")
    checkpoint = recognizer.clip_features[1]
    return Adapter(
        kinds[0],
        {},
        checkpoint=str(Path(checkpoint).resolve()) if checkpoint else None,
        hashes=sorted({file_digest(input_file(recording.path)) for recording in recordings}),
        subjects=sorted({row.subject for row in rows} - {""}),
        training={"supervision": supervision, "recordings": len(recordings)},
    )


def _with_scene(
    base: Adapter, recognizer: Recognizer, rows: Sequence[ManifestRow], gaze: GazeOptions | None
) -> Adapter:
    """Recordings that are all of one action would take that action for the scene, so few rows give less of it."""
    recordings, _ = recordings_of(rows, gaze)
    if recognizer.front_end(recordings[0]) is not recognizer.video:
        return base
    vectors = np.concatenate([recognizer.video.embed(recording)[1].vectors for recording in recordings])
    return replace(base, arrays=base.arrays | {"scene": vectors.mean(axis=0) * min(1, len(vectors) / 50)})


def _with_word_vectors(base: Adapter, recognizer: Recognizer, file: Path) -> Adapter:
    """The adapter keeps the vectors of every verb that the graph knows, so that it can score verbs it never saw."""
    from kg.sources.numberbatch import read_vectors

    index, (vectors, _) = recognizer.knowledge.index, read_vectors(file)
    own = {word for verb in recognizer.vocabulary.verbs for word in " ".join(readings(verb)).split()}
    kept = vectors.filter(
        [name in own or ((term := index.find(name)) is not None and is_verb(index, term)) for name in vectors["name"]]
    )
    if kept.is_empty():
        raise KgtoolError(f"{file}: it has no vector for any verb.")
    return replace(
        base, words=kept["name"].to_list(), arrays=base.arrays | {"word_vectors": kept["embedding"].to_numpy()}
    )


def _check_labels(rows: Sequence[ManifestRow], recognizer: Recognizer) -> None:
    labelled = [row for row in rows if row.verb]
    for kind, known in (("verb", recognizer.vocabulary.verbs), ("noun", recognizer.vocabulary.nouns)):
        unknown = places([getattr(row, kind) for row in labelled], known) == len(known)
        if unknown.any():
            row = labelled[int(unknown.argmax())]
            raise KgtoolError(
                f"{row.name}: its {kind} {getattr(row, kind)!r} is not in the vocabulary. Add it to --{kind}s."
            )


def _from_labels(recognizer: Recognizer, examples: Sequence[Example], base: Adapter) -> Adapter:
    cases = supervised.cases_of(examples, recognizer.vocabulary, recognizer.settings.reasoning.memory_s)
    blend, report = supervised.USUAL_BLEND, dict[str, Any](labelled=len(cases))
    if len(cases) >= FEWEST_TO_VALIDATE:
        report["left_out"], folds = make_folds(cases, examples, recognizer.vocabulary)
        left_out = [(case, fold.learned) for fold in folds for case in fold.unseen]
        blend = supervised.fit_blend(left_out, examples, recognizer)
        adapters = [supervised.assembled(base, fold.seen, fold.learned, blend, recognizer) for fold in folds]
        temperature, scores = left_out_scores(recognizer, examples, folds, adapters)
        base, report = replace(base, temperature=temperature), report | scores
    else:
        notices.warning("With fewer than %d labels, no accuracy can be estimated.", FEWEST_TO_VALIDATE)
    adapter = supervised.assembled(base, cases, supervised.learn(cases, recognizer.vocabulary), blend, recognizer)
    return replace(adapter, arrays=adapter.arrays | supervised.idle_head(examples), training=base.training | report)
