"""Commands that run a model on recordings."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import Force, FormatOption, GazeFlags, RecognizerFlags, grouped
from cli.output import print_json, print_record, print_rows
from kgtool_support.errors import KgtoolError, notices

app = Typer()
AdapterOption = Annotated[Path | None, Option(help="A folder from `kgtool train`.")]
ManifestOption = Annotated[Path, Option(help="A CSV of recordings or segments, with labels.")]


@app.command()
@grouped
def infer(
    inputs: Annotated[list[Path] | None, Argument(help="Videos, images, event recordings or folders.")] = None,
    *,
    gaze: Annotated[
        Path | None, Option(help="The eye tracker's export. In a folder, gaze files are found by name.")
    ] = None,
    manifest: Annotated[Path | None, Option(help="In place of INPUTS: one segment for each of its rows.")] = None,
    adapter: AdapterOption = None,
    flags: RecognizerFlags,
    gaze_flags: GazeFlags,
    ray: Annotated[str | None, Option(help="Run on Ray: a cluster's address, or `local`.")] = None,
    format: FormatOption = "table",
) -> None:
    """Say what is done in recordings, and store the run. After an interruption, the same command resumes.

    Example: kgtool infer video.mp4 --gaze gaze.txt --verbs verbs.txt --nouns nouns.txt
    """
    from reasoning.timeline import COLUMNS
    from study.inputs.manifest import read_manifest, recordings_of
    from study.inputs.recordings import find_recordings
    from study.workspace import Workspace

    if bool(inputs) == bool(manifest) or (manifest and gaze):
        raise KgtoolError("Give recordings (with --gaze, for one) or --manifest (with a gaze column).")
    if manifest:
        recordings, rows = recordings_of(read_manifest(manifest, labels=False), gaze_flags.options())
    else:
        recordings, rows = find_recordings(inputs or [], gaze, gaze_flags.options()), []
    with Workspace(flags.graph) as workspace:
        recognizer = flags.recognizer(workspace.graph, adapter=adapter)
        result = workspace.infer(
            recognizer, recordings, rows=rows, ray=ray, files=[*flags.files(), *filter(None, [manifest])]
        )
    segments = [segment.to_row() for segment in result.timeline]
    if format == "json":
        print_json({"run": result.run, "segments": segments})
    else:
        print_rows(segments, format, [*COLUMNS, *["activity"] * bool(flags.activities)])
        notices.info("Stored as run %s. `kgtool explain last` shows why.", result.run)
    if result.failures:
        raise KgtoolError(
            f"{len(result.failures)} of {len(recordings)} recordings were skipped; the rest are in run {result.run}."
        )


@app.command()
@grouped
def evaluate(
    manifest: ManifestOption,
    adapter: AdapterOption = None,
    untrimmed: Annotated[
        bool, Option("--untrimmed", help="Withhold the segments' times: frame accuracy, edit, F1, mAP.")
    ] = False,
    *,
    flags: RecognizerFlags,
    gaze_flags: GazeFlags,
    format: FormatOption = "table",
) -> None:
    """Infer, and score against a manifest's labels. With no vocabulary given, those labels are the vocabulary."""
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
        return print_json(scores)
    table = [
        {"metric": name, "kgtool": value}
        | dict(zip(("low", "high"), scores.get("intervals", {}).get(name, (None, None)), strict=True))
        | {system: own.get(name) for system, own in scores["baselines"].items()}
        for name, value in scores.items()
        if isinstance(value, int | float)
    ]
    print_rows(table, format)
    return notices.info(
        "Run %s. Departures from ALGO's set-up: %s.", scores["run"], "; ".join(scores["departures"]) or "none"
    )


@app.command()
@grouped
def train(
    manifest: ManifestOption,
    out: Annotated[Path, Option(help="The folder to write the adapter to.")],
    supervision: Annotated[
        Literal["labels", "none"] | None, Option(help="Default: labels; none under `paper`.")
    ] = None,
    clip_features: Annotated[
        Literal["encoder", "s3dg", "s3d"], Option(help="What the mapper and heads learn from.")
    ] = "encoder",
    checkpoint: Annotated[Path | None, Option(help="The weights of S3D-G or S3D.")] = None,
    rounds: Annotated[int, Option(min=0, help="The most rounds of refinement, without labels.")] = 5,
    word_vectors: Annotated[
        Path | None, Option(help="Vectors such as GloVe, in place of Numberbatch for the mapper.")
    ] = None,
    force: Force = False,
    *,
    flags: RecognizerFlags,
    gaze_flags: GazeFlags,
    format: FormatOption = "table",
) -> None:
    """Make an adapter for `infer --adapter`, from a few labels or from none. Rows with no label are allowed."""
    from kg.graph import KnowledgeGraph
    from kgtool_support.bundles import check_vacant
    from study.inputs.manifest import read_manifest
    from study.training import training

    check_vacant(out, "adapter", force=force)
    supervision = supervision or flags.settings().training.supervision
    rows = read_manifest(manifest, labels=supervision == "labels")
    with KnowledgeGraph(flags.graph) as graph:
        recognizer = flags.recognizer(
            graph, labelled=rows if supervision == "labels" else None, clip_features=(clip_features, checkpoint)
        )
    adapter = training.train(
        recognizer, rows, supervision=supervision, rounds=rounds, word_vectors=word_vectors, gaze=gaze_flags.options()
    )
    adapter.save(out)
    print_record({"adapter": str(out), **adapter.training}, format)
