"""Commands that run a model on recordings."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option, Typer

from cli.options import (
    CoderOption,
    Force,
    FormatOption,
    GazeFlags,
    RecognizerFlags,
    StudyOption,
    expand_flags,
    machine_option,
    model_option,
    options_under,
    output_option,
)
from cli.output import Format, Record, print_json, print_record, print_rows
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from study.correcting.training_set import TrainingSet
    from study.presets import Settings
    from study.workspace import Result

JOB = "Recognise what is done"
app = Typer()

training_option = options_under("Training")
AdapterOption = Annotated[Path | None, model_option("A folder from `kgtool train`, with what it learned.")]
ManifestOption = Annotated[
    Path, Option(help="A CSV with a row for each recording or segment: file, start_s, end_s, verb and noun.")
]


@app.command(rich_help_panel=JOB)
@expand_flags
def infer(
    inputs: Annotated[
        list[Path] | None, Argument(help="Videos, images, event-camera recordings, or folders of them.")
    ] = None,
    *,
    gaze: Annotated[
        Path | None, Option(help="The eye tracker's export for one video. In a folder, gaze files are found by name.")
    ] = None,
    manifest: Annotated[
        Path | None,
        Option(help="In place of the inputs: a CSV of file, start_s and end_s. Each row gives one segment."),
    ] = None,
    flags: RecognizerFlags,
    adapter: AdapterOption = None,
    gaze_flags: GazeFlags,
    ray: Annotated[
        str | None, machine_option("Share the recordings among Ray workers: a cluster's address, or `local`.")
    ] = None,
    format: FormatOption = "table",
) -> None:
    """Say what is done in recordings, and when, and store that as a run.

    After an interruption, the same command resumes.

    Example:
      kgtool infer video.mp4 --gaze gaze.txt --verbs verbs.txt --nouns nouns.txt
    """
    from study.inputs.manifest import read_manifest, recordings_of
    from study.inputs.recordings import find_recordings
    from study.workspace import Workspace

    files = flags.files()
    if manifest and not inputs and not gaze:
        recordings, rows = recordings_of(read_manifest(manifest, labels=False), gaze_flags.options())
        files.append(manifest)
    elif inputs and not manifest:
        recordings = find_recordings(inputs, gaze, gaze_flags.options())
        rows = []
    else:
        raise KgtoolError("Give recordings (with --gaze, for one) or --manifest (with a gaze column).")

    with Workspace(flags.graph) as workspace:
        recognizer = flags.recognizer(workspace.graph, adapter=adapter)
        result = workspace.infer(recognizer, recordings, rows=rows, ray=ray, files=files)
    _print_segments(result, format, with_activity=flags.activities is not None)
    if result.failures:
        raise KgtoolError(
            f"{len(result.failures)} of {len(recordings)} recordings were skipped; the rest are in run {result.run}."
        )


@app.command(rich_help_panel=JOB)
@expand_flags
def evaluate(
    *,
    manifest: ManifestOption,
    untrimmed: Annotated[
        bool,
        Option("--untrimmed", help="Withhold the segments' times too, and score how well the segments are found."),
    ] = False,
    flags: RecognizerFlags,
    adapter: AdapterOption = None,
    gaze_flags: GazeFlags,
    format: FormatOption = "table",
) -> None:
    """Recognise labelled recordings, and score the result against their labels.

    With no verbs or nouns given, the manifest's labels are chosen among.

    Example: kgtool evaluate --manifest labels.csv
    """
    from study.evaluation import evaluation
    from study.inputs.manifest import read_manifest
    from study.workspace import Workspace

    rows = read_manifest(manifest)
    with Workspace(flags.graph) as workspace:
        recognizer = flags.recognizer(workspace.graph, adapter=adapter, labelled=rows)
        scores = evaluation.evaluate(
            workspace, recognizer, rows, whole=untrimmed, gaze=gaze_flags.options(), files=[*flags.files(), manifest]
        )
    if format == "json":
        print_json(scores)
    else:
        print_rows(_score_rows(scores), format)
        departures = "; ".join(scores["departures"]) or "none"
        notices.info("Run %s. Departures from the published set-up: %s.", scores["run"], departures)


@app.command(rich_help_panel=JOB)
@expand_flags
def train(
    context: Context,
    *,
    manifest: Annotated[
        Path | None, Option(help="A CSV of file, start_s, end_s, verb and noun. Default: the stored corrections.")
    ] = None,
    coder: CoderOption = None,
    study: StudyOption = None,
    supervision: Annotated[
        Literal["labels", "none"] | None,
        training_option("Learn from the labels, or from kgtool's own guesses. Default: labels; none under `paper`."),
    ] = None,
    clip_features: Annotated[
        Literal["encoder", "vjepa2", "s3dg", "s3d"] | None,
        training_option(
            "What to learn from: `encoder` is the image model; `vjepa2`, `s3dg` and `s3d` are video models. "
            "Default: vjepa2; encoder under `fast`.",
            metavar="NAME",
        ),
    ] = None,
    checkpoint: Annotated[Path | None, training_option("The file of that video model's weights.")] = None,
    rounds: Annotated[
        int,
        training_option(
            "Without labels: the most rounds of guessing and learning from the guesses.", min=0, metavar="N"
        ),
    ] = 5,
    word_vectors: Annotated[
        Path | None, training_option("Without labels: word vectors, such as GloVe, to use in place of ConceptNet's.")
    ] = None,
    flags: RecognizerFlags,
    gaze_flags: GazeFlags,
    out: Annotated[Path, output_option("The folder to write the adapter to.")],
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Learn your scene from a few labels, or from none, and write an adapter for `infer --adapter`.

    With no manifest, it learns from the stored corrections, with the codebook
    and the settings of their newest run unless others are given. A manifest
    may have rows with no label.

    Example: kgtool train --out my-adapter
    """
    from kg.graph import KnowledgeGraph
    from kgtool_support.bundles import check_vacant
    from study.correcting.training_set import training_set
    from study.inputs.manifest import read_manifest
    from study.inputs.vocabulary import with_codebook
    from study.runs.ledger import Ledger
    from study.training import training

    if manifest and (coder is not None or study):
        raise KgtoolError("--coder and --study go with the stored corrections, and not with --manifest.")
    check_vacant(out, "adapter", force=force)
    given = {"supervision": supervision, "clip_features": clip_features, "checkpoint": checkpoint and str(checkpoint)}
    given = {name: value for name, value in given.items() if value is not None}
    if manifest:
        settings = flags.settings().changed(**given)
        is_supervised = settings.training.supervision == "labels"
        rows = read_manifest(manifest, labels=is_supervised)
        labelled, codebook = rows if is_supervised else [], None
    else:
        corrections = training_set(Ledger(), coder=coder, study=study)
        settings = flags.settings(_runs_settings(context, corrections)).changed(**{"supervision": "labels"} | given)
        flags = replace(flags, events_model=flags.events_model or corrections.events_model)
        rows = corrections.rows
        labelled, codebook = [], corrections.vocabulary
    with KnowledgeGraph(flags.graph) as graph:
        recognizer = flags.recognizer(graph, settings=settings, labelled=labelled, codebook=codebook)
    adapter = training.train(recognizer, rows, rounds=rounds, word_vectors=word_vectors, gaze=gaze_flags.options())
    saved = with_codebook(adapter, recognizer.vocabulary) if codebook else adapter
    saved.save(out)
    print_record({"adapter": str(out), **adapter.training}, format)


def _runs_settings(context: Context, corrections: "TrainingSet") -> "Settings | None":
    """The settings of the corrected run, whose cached embeddings they fit, unless `--preset` was given."""
    source = context.get_parameter_source("preset")
    if corrections.settings is None or (source and source.name != "DEFAULT"):
        return None
    message = "Training with the settings of run %s. Use the adapter with `--preset %s`, as that run did."
    notices.info(message, corrections.run, corrections.settings.preset)
    return corrections.settings


def _print_segments(result: "Result", format: Format, *, with_activity: bool) -> None:
    from reasoning.timeline import COLUMNS

    segments = [segment.to_row() for segment in result.timeline]
    if format == "json":
        print_json({"run": result.run, "segments": segments})
        return
    columns = [*COLUMNS, "activity"] if with_activity else list(COLUMNS)
    if format == "table":
        # The numbers that `explain --segment` takes.
        segments = [row | {"segment": number} for number, row in enumerate(segments, 1)]
        columns.insert(0, "segment")
    print_rows(segments, format, columns, by_file=True)
    advice = "`kgtool explain last` shows why." if segments else "The wearer was not seen to do anything."
    notices.info("Stored as run %s. %s", result.run, advice)


def _score_rows(scores: Record) -> list[Record]:
    """A row for each metric: kgtool's score, the ends of its confidence interval, and each baseline's score."""
    rows = []
    for metric, value in scores.items():
        if isinstance(value, int | float):
            low, high = scores.get("intervals", {}).get(metric, (None, None))
            baselines = {name: baseline.get(metric) for name, baseline in scores["baselines"].items()}
            rows.append({"metric": metric, "kgtool": value, "low": low, "high": high, **baselines})
    return rows
