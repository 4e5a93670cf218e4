"""Commands for event cameras, whose pixels each report a change of brightness as it happens."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import (
    Device,
    Force,
    FormatOption,
    Limit,
    OutManifest,
    Seed,
    expand_flags,
    model_option,
    options_under,
    output_option,
)
from cli.output import print_record, print_rows
from exact_bridge.files.formats import Chip, TimeUnit
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from exact_bridge.afe import Framing
    from exact_bridge.files.reading import EventFile

JOB = "Use an event camera"
HELP = """Read, simulate and recognise recordings from cameras that report changes of brightness, not frames.

Start here:
  kgtool events info clip.aedat4                         check a recording
  kgtool events train --manifest clips.csv --out model   learn from labels
  kgtool infer clip.aedat4 --events-model model          say what is done
"""
app = Typer(help=HELP, no_args_is_help=True)

FRAME_DECIMALS = {"start_s": 3, "end_s": 3}
"""A frame of fast movement may last only milliseconds."""
reading_option = options_under("What the file does not state")
framing_option = options_under("Cutting events into frames")
training_option = options_under("Training")
ablation_option = options_under("Parts of the method to vary, for comparisons")
Recording = Annotated[Path, Argument(help="An event camera's recording.")]
Manifest = Annotated[Path, Option(help="A CSV with a `file` column of event recordings.")]
Model = Annotated[Path, Option(help="A folder from `kgtool events train`.")]


@dataclass
class ReadingFlags:
    """What a user says of an event file that does not describe itself."""

    chip: Annotated[
        Chip | None,
        reading_option(
            "The sensor: dvs128, davis240, davis346, davis640, genx320, gen3, gen4 or imx636.", metavar="NAME"
        ),
    ] = None
    columns: Annotated[
        str | None, reading_option("A name for each column of a table, in order, such as x,y,p,t.", metavar="NAMES")
    ] = None
    time_unit: Annotated[
        TimeUnit | None, reading_option("The unit of a table's or an array's times: s, ms, us or ns.", metavar="UNIT")
    ] = None

    def open(self, file: Path) -> "EventFile":
        """The recording in `file`, read as these options say."""
        from exact_bridge.files.reading import open_events

        return open_events(file, chip=self.chip, columns=self.columns, time_unit=self.time_unit)


@dataclass
class FramingFlags:
    """How a stream of events is cut into frames."""

    afe: Annotated[
        Literal["auto", "paf", "seact", "hardvs", "dvs128"],
        framing_option(
            "Settings for adaptive frames (`afe`): `auto` takes them from the recording; "
            "paf, seact, hardvs and dvs128 are those published for these data sets.",
            metavar="NAME",
        ),
    ] = "auto"
    method: Annotated[
        Literal["afe", "count", "time"],
        framing_option(
            "`afe` halves the recording until the halves look alike; `count` gives each frame as many events, "
            "and `time` as long a time.",
            metavar="NAME",
        ),
    ] = "afe"
    measure: Annotated[
        Literal["paper", "code"] | None,
        framing_option(
            "How two halves are compared: `paper` as published, or `code` as in its authors' code, "
            "which removes specks first.",
            metavar="NAME",
        ),
    ] = None
    threshold: Annotated[
        float | None, framing_option("Halves that differ by no more than this stay one frame.", min=0, metavar="X")
    ] = None
    min_events: Annotated[
        int | None, framing_option("A frame with no more events than this is not halved again.", min=1, metavar="N")
    ] = None
    max_frames: Annotated[
        int | None,
        framing_option(
            "The most frames in a clip. Default: 8; 16 with a data set's settings.", min=1, max=256, metavar="N"
        ),
    ] = None

    def framing(self) -> "Framing":
        """The settings that `--afe` names, with what the other options override."""
        from exact_bridge.afe import Framing

        overrides = {name: value for name, value in vars(self).items() if name != "afe" and value is not None}
        return replace(Framing.published(self.afe), **overrides)


@app.command(rich_help_panel="Prepare recordings")
@expand_flags
def info(file: Recording, reading: ReadingFlags, format: FormatOption = "table") -> None:
    """Check a recording, and count its events.

    Times count from the first event, unless the file states its start. `clock_start_s` is the camera's clock then.
    """
    recording = reading.open(file)
    width, height = recording.size
    facts = {
        "events": recording.events,
        "width": width,
        "height": height,
        "on_events": recording.on_events,
        "duration_s": recording.duration_s,
        "clock_start_s": recording.start_us / 1e6,
    }
    print_record(facts, format)


@app.command(rich_help_panel="Prepare recordings")
@expand_flags
def convert(
    file: Recording,
    reading: ReadingFlags,
    out: Annotated[Path, output_option("The events to write, as .h5 or .npz.")],
    keep_clock: Annotated[
        bool,
        Option("--keep-clock", help="Count time from the zero of the file's own clock, and not from its first event."),
    ] = False,
    force: Force = False,
) -> None:
    """Save a recording as a file that states its size, columns and clock, so that every command reads it alike.

    Example: kgtool events convert v2e.aedat --chip davis346 --out v2e.h5
    """
    from exact_bridge.files.writing import save_events
    from kgtool_support.output_files import output_file

    with output_file(out, force=force, inputs=[file]) as draft:
        count = save_events(reading.open(file), draft, keep_clock=keep_clock)
    notices.info("Wrote %s events to %s.", f"{count:,}", out)


@app.command(rich_help_panel="Prepare recordings")
@expand_flags
def frames(
    file: Recording,
    reading: ReadingFlags,
    flags: FramingFlags,
    out: Annotated[Path, output_option("The picture to write, as .png or .jpg.")],
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Cut a recording into frames, and draw them side by side.

    Example: kgtool events frames clip.aedat4 --out frames.png
    """
    from exact_bridge.frames import Frames
    from kgtool_support.output_files import output_file

    if out.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise KgtoolError(f"{out}: the contact sheet is written as .png or .jpg.")
    with output_file(out, force=force, inputs=[file]) as draft:
        events = reading.open(file).read()
        event_frames = Frames(events, flags.framing().cuts(events))
        event_frames.contact_sheet().save(draft)
    print_rows(event_frames.to_rows(), format, decimals=FRAME_DECIMALS)


@app.command(rich_help_panel="Prepare recordings")
def simulate(
    video: Annotated[Path, Argument(help="An ordinary video.")],
    out: Annotated[Path, output_option("The events to write, as .h5 or .npz.")],
    threshold: Annotated[float, Option(min=0.02, help="The change of log brightness that fires an event.")] = 0.2,
    width: Annotated[int, Option(min=8, max=4096, help="The simulated sensor's width, in pixels.")] = 240,
    force: Force = False,
) -> None:
    """Simulate an event camera watching a video. The video's times, and so its labels, still hold.

    Example: kgtool events simulate video.mp4 --out events.h5
    """
    from exact_bridge import simulation
    from kgtool_support.output_files import output_file

    with output_file(out, force=force, inputs=[video]) as draft:
        count = simulation.simulate(video, draft, threshold=threshold, width=width)
    notices.info("Wrote %s events to %s.", f"{count:,}", out)


@app.command(rich_help_panel="Prepare recordings")
def manifest(
    layout: Annotated[Literal["paf", "dvs128-gesture", "hardvs", "seact"], Argument(help="Which data set it is.")],
    folder: Annotated[Path, Argument(help="The data set's folder.")],
    out: OutManifest,
    names: Annotated[
        Path | None, Option(help="A JSON object from classes to names or captions, or from names to numbers.")
    ] = None,
    split: Annotated[Path | None, Option(help="A list of the recordings to keep, such as trials_to_train.txt.")] = None,
    force: Force = False,
) -> None:
    """Turn a public data set's folder into a manifest, the table of clips that the commands below read."""
    from study.inputs.event_datasets import event_rows
    from study.outputs.manifests import save_manifest

    rows = event_rows(layout, folder, names=names, split=split)
    save_manifest(rows, out, force=force, inputs=[path for path in (names, split) if path])


@app.command(rich_help_panel="Train a model and use it")
@expand_flags
def train(
    *,
    manifest: Manifest,
    finetune: Annotated[
        bool, training_option("Train the image model (ViT-B/16) too, as published. It needs a GPU.", "--finetune")
    ] = False,
    epochs: Annotated[
        int | None, training_option("Passes over the clips. Default: 40; 100 with --finetune.", min=1, metavar="N")
    ] = None,
    batch: Annotated[int, training_option("Clips in each step of training.", min=1, metavar="N")] = 32,
    backbone: Annotated[
        str | None, model_option("The image model, by its name in open_clip, as NAME or NAME/WEIGHTS.")
    ] = None,
    seed: Seed = 0,
    flags: FramingFlags,
    fusion: Annotated[
        Literal["reasoning", "mean"],
        ablation_option(
            "How a clip's frames are combined: `reasoning` favours those that match the text; `mean` favours none.",
            metavar="NAME",
        ),
    ] = "reasoning",
    uncertainty: Annotated[bool, ablation_option("Whether to estimate how uncertain each clip is.")] = True,
    smooth_l1: Annotated[
        float,
        ablation_option(
            "The weight of the loss that keeps a clip's random samples near its features.", min=0, metavar="X"
        ),
    ] = 1.0,
    regularisation: Annotated[
        float, ablation_option("The weight of the loss that keeps the uncertainty small.", min=0, metavar="X")
    ] = 1.0,
    device: Device = "auto",
    out: Annotated[Path, output_option("The folder to write the model to.")],
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Train a model that matches event clips with texts, from labelled clips.

    After an interruption, the same command resumes.

    Example: kgtool events train --manifest clips.csv --out model
    """
    from exact_bridge.model.card import KIND, Recipe
    from kgtool_support.bundles import check_vacant
    from study.inputs.manifest import read_manifest

    check_vacant(out, KIND, force=force)
    rows = read_manifest(manifest)
    defaults = Recipe.paper() if finetune else Recipe()
    recipe = replace(
        defaults.with_backbone(backbone) if backbone else defaults,
        framing=flags.framing(),
        epochs=epochs or defaults.epochs,
        batch=batch,
        seed=seed,
        fusion=fusion,
        uncertainty=uncertainty,
        smooth_l1=smooth_l1,
        regularisation=regularisation,
    )

    from study.training.event_tasks import train_events  # After the checks, since torch takes seconds to import.

    model = train_events(rows, out, recipe, device=device)
    print_record({"model": str(out), **model.card.training}, format)


@app.command(rich_help_panel="Train a model and use it")
def classify(manifest: Manifest, model: Model, device: Device = "auto", format: FormatOption = "table") -> None:
    """Label each of a manifest's clips, with a confidence and the model's own estimate of its uncertainty."""
    from exact_bridge.model.network import EventModel
    from study.inputs.manifest import read_manifest
    from study.training import event_tasks

    rows = read_manifest(manifest, labels=False)
    print_rows(event_tasks.classify(EventModel.load(model, device=device), rows), format, by_file=True)


@app.command(rich_help_panel="Train a model and use it")
def search(
    query: Annotated[
        str, Argument(help="With --manifest, a text to find clips for. Without it, a recording to find texts for.")
    ],
    model: Model,
    manifest: Annotated[Path | None, Option(help="A CSV of the clips to search.")] = None,
    texts: Annotated[Path | None, Option(help="The texts to search, one a line. Default: the model's labels.")] = None,
    device: Device = "auto",
    limit: Limit = 10,
    format: FormatOption = "table",
) -> None:
    """Find the clips that best match a text, or the texts that best match a recording.

    Example: kgtool events search "sit down" --model model --manifest clips.csv
    """
    from exact_bridge.model.network import EventModel
    from study.inputs.codebook import read_labels
    from study.inputs.manifest import ManifestRow, read_manifest
    from study.training import event_tasks

    event_model = EventModel.load(model, device=device)
    if manifest:
        # Not by file, which would break up the ranking.
        print_rows(event_tasks.search(event_model, read_manifest(manifest, labels=False), query, top=limit), format)
    else:
        candidates = list(read_labels(texts, "noun")) if texts else None
        matches = event_tasks.classify(event_model, [ManifestRow(Path(query), query)], candidates, top=limit)
        print_rows(matches, format, by_file=True)
