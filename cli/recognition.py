"""Commands that run a model on recordings."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option, Typer

from cli.looks import print_looks
from cli.options import (
    AdapterOption,
    CoderOption,
    Force,
    FormatOption,
    GazeFlags,
    GazeOption,
    LookFlags,
    RayOption,
    RecognizerFlags,
    StudyOption,
    expand_flags,
    named_recordings,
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
    gaze: GazeOption = None,
    manifest: Annotated[
        Path | None,
        Option(help="In place of the inputs: a CSV of file, start_s and end_s. Each row gives one segment."),
    ] = None,
    untrimmed: Annotated[
        bool, Option("--untrimmed", help="Take only the recordings and their columns from --manifest, not its times.")
    ] = False,
    with_looks: Annotated[
        bool, Option("--looks", help="Also say what each fixation is on, as `kgtool looks` does, in the same run.")
    ] = False,
    flags: RecognizerFlags,
    adapter: AdapterOption = None,
    gaze_flags: GazeFlags,
    ray: RayOption = None,
    format: FormatOption = "table",
) -> None:
    """Say what is done in recordings, and when, and store that as a run.

    After an interruption, the same command resumes.

    Example:
      kgtool infer video.mp4 --gaze gaze.txt --verbs verbs.txt --nouns nouns.txt
    """
    from study.inputs.manifest import untrimmed as without_spans
    from study.workspace import Workspace

    recordings, rows = named_recordings(inputs, gaze, manifest, gaze_flags)
    if untrimmed:
        recordings, rows = without_spans(recordings), []
    files = [*flags.files(), manifest] if manifest else flags.files()
    with Workspace(flags.graph) as workspace:
        recognizer = flags.recognizer(workspace.graph, adapter=adapter)
        result = workspace.infer(recognizer, recordings, looks=with_looks, rows=rows, ray=ray, files=files)
    _print_result(result, format, with_activity=flags.activities is not None, with_looks=with_looks)
    _check_none_skipped(result, len(recordings))


@app.command(rich_help_panel=JOB)
@expand_flags
def looks(
    inputs: Annotated[list[Path] | None, Argument(help="Videos with their gaze, or folders of them.")] = None,
    *,
    gaze: GazeOption = None,
    manifest: Annotated[
        Path | None,
        Option(help="In place of the inputs: a CSV of file and gaze. A row with gaze_x and gaze_y gives one fixation."),
    ] = None,
    flags: LookFlags,
    gaze_flags: GazeFlags,
    ray: RayOption = None,
    format: FormatOption = "table",
) -> None:
    """Say what each fixation is on, or that it is on none of the nouns, and store that as a run.

    With no --nouns, it chooses among the labels of --photos and --adapter, or
    else among household objects. After an interruption, the same command resumes.

    Example: kgtool looks video.mp4 --gaze gaze.txt --nouns nouns.txt
    """
    from study.workspace import Workspace

    recordings, rows = named_recordings(inputs, gaze, manifest, gaze_flags)
    files = [*flags.files(), manifest] if manifest else flags.files()
    with Workspace(flags.graph) as workspace:
        result = workspace.looks(flags.recognizer(workspace.graph), recordings, rows=rows, ray=ray, files=files)
    if format == "json":
        print_json({"run": result.run, "fixations": [look.to_row() for look in result.looks]})
    else:
        print_looks(result.looks, format)
        advice = "`kgtool review` shows them." if result.looks else "No fixation was found; see `kgtool gaze`."
        notices.info("Stored as run %s. %s", result.run, advice)
    _check_none_skipped(result, len(recordings))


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


def _check_none_skipped(result: "Result", recordings: int) -> None:
    if result.failures:
        raise KgtoolError(
            f"{len(result.failures)} of {recordings} recordings were skipped; the rest are in run {result.run}."
        )


def _print_result(result: "Result", format: Format, *, with_activity: bool, with_looks: bool) -> None:
    from reasoning.timeline import COLUMNS

    segments = [segment.to_row() for segment in result.timeline]
    if format == "json":
        fixations = {"fixations": [look.to_row() for look in result.looks]} if with_looks else {}
        print_json({"run": result.run, "segments": segments, **fixations})
        return
    columns = [*COLUMNS, "activity"] if with_activity else list(COLUMNS)
    if format == "table":
        # The numbers that `explain --segment` takes.
        segments = [row | {"segment": number} for number, row in enumerate(segments, 1)]
        columns.insert(0, "segment")
    if with_looks and format == "table" and result.looks:
        if segments:
            print_rows(segments, format, columns, by_file=True)
            print()
        print_looks(result.looks, format)
    else:
        print_rows(segments, format, columns, by_file=True)
    if with_looks and format == "csv":
        notices.info("This CSV has the segments alone. `kgtool export --track looks` writes the fixations.")
    elif with_looks and not result.looks:
        notices.info("No fixation was found; see `kgtool gaze`.")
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
