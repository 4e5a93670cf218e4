"""Commands for event cameras (ExACT)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.coding import OutManifest, save_manifest
from cli.options import Device, Force, FormatOption, Limit, Seed, grouped
from cli.output import print_record, print_rows
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from exact_bridge.afe import Framing

app = Typer(help="Event cameras: read, frame, simulate, train, classify and search.", no_args_is_help=True)
Manifest = Annotated[Path, Option(help="A CSV with a `file` column of event recordings.")]
Model = Annotated[Path, Option(help="A folder from `events train`.")]


@dataclass
class FramingFlags:
    afe: Annotated[
        Literal["auto", "paf", "seact", "hardvs", "dvs128"], Option(help="A data set's published settings, or adapt.")
    ] = "auto"
    method: Annotated[Literal["afe", "count", "time"], Option(help="AFE, or frames of a fixed count or time.")] = "afe"
    measure: Annotated[
        Literal["paper", "code"] | None, Option(help="The paper's difference rate, or its authors' code's.")
    ] = None
    threshold: Annotated[float | None, Option(min=0, help="The rate at which halves count as alike.")] = None
    min_events: Annotated[int | None, Option(min=1, help="N_min.")] = None
    max_frames: Annotated[int | None, Option(min=1, max=256, help="Default: 8; 16 with a data set's settings.")] = None

    def framing(self) -> "Framing":
        from exact_bridge.afe import Framing

        given = {name: value for name, value in vars(self).items() if name != "afe" and value is not None}
        return replace(Framing.published(self.afe), **given)


@app.command()
def info(file: Path, format: FormatOption = "table") -> None:
    """Check a recording, and count its events."""
    from exact_bridge.files.reading import open_events

    found = open_events(file)
    counts = {"events": found.events, "width": found.size[0], "height": found.size[1], "on_events": found.on_events}
    print_record(counts | {"duration_s": found.duration_s}, format)


@app.command()
@grouped
def frames(
    file: Path,
    out: Annotated[Path, Option(help="The contact sheet to write, as .png or .jpg.")],
    flags: FramingFlags,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Split a recording into frames, and draw them on a contact sheet."""
    from exact_bridge.files.reading import open_events
    from exact_bridge.frames import Frames
    from kgtool_support.output_files import output_file

    if out.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise KgtoolError(f"{out}: the contact sheet is written as .png or .jpg.")
    with output_file(out, force=force, inputs=[file]) as draft:
        events = open_events(file).read()
        (split := Frames(events, flags.framing().cuts(events))).contact_sheet().save(draft)
    print_rows(split.to_rows(), format)


@app.command()
def simulate(
    video: Path,
    out: Annotated[Path, Option(help="The events to write, as .h5 or .npz.")],
    threshold: Annotated[float, Option(min=0.02, help="The change of log intensity that fires an event.")] = 0.2,
    width: Annotated[int, Option(min=8, max=4096, help="The simulated sensor's width.")] = 240,
    force: Force = False,
) -> None:
    """Simulate an event camera watching a video. The video's times, and so its labels, still hold."""
    from exact_bridge import simulation
    from kgtool_support.output_files import output_file

    with output_file(out, force=force, inputs=[video]) as draft:
        count = simulation.simulate(video, draft, threshold=threshold, width=width)
    notices.info("Wrote %s events to %s.", f"{count:,}", out)


@app.command()
def manifest(
    layout: Literal["paf", "dvs128-gesture", "hardvs", "seact"],
    folder: Path,
    out: OutManifest,
    names: Annotated[Path | None, Option(help="A JSON object from class folders to names or captions.")] = None,
    split: Annotated[Path | None, Option(help="A list of the recordings to keep, such as trials_to_train.txt.")] = None,
    force: Force = False,
) -> None:
    """Turn a public data set's folder into a manifest."""
    from study.inputs.event_datasets import event_rows

    save_manifest(
        event_rows(layout, folder, names=names, split=split),
        out,
        force=force,
        inputs=list(filter(None, (names, split))),
    )


@app.command()
@grouped
def train(
    manifest: Manifest,
    out: Annotated[Path, Option(help="The folder to write the model to.")],
    finetune: Annotated[
        bool, Option("--finetune", help="The paper's recipe: train ViT-B/16 too. It needs a GPU.")
    ] = False,
    backbone: Annotated[str | None, Option(help="An open_clip model, as NAME or NAME/WEIGHTS.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Default: 40; 100 with --finetune.")] = None,
    batch: Annotated[int, Option(min=1, help="Clips in a step.")] = 32,
    fusion: Annotated[Literal["reasoning", "mean", "sum"], Option(help="How frames are fused.")] = "reasoning",
    uncertainty: Annotated[bool, Option(help="Use the Gaussian heads.")] = True,
    smooth_l1: Annotated[float, Option(min=0, help="The weight of eq. 4.")] = 1.0,
    regularisation: Annotated[float, Option(min=0, help="The weight of eq. 5.")] = 1.0,
    *,
    flags: FramingFlags,
    device: Device = "auto",
    seed: Seed = 0,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Train ExACT on labelled clips. After an interruption, the same command resumes."""
    from exact_bridge.model.card import KIND, Recipe
    from kgtool_support.bundles import check_vacant
    from study.inputs.manifest import read_manifest

    check_vacant(out, KIND, force=force)
    rows, usual = read_manifest(manifest), Recipe.paper() if finetune else Recipe()
    name, _, weights = (backbone or usual.model).partition("/")
    recipe = replace(
        usual, model=name, pretrained=weights or usual.pretrained, framing=flags.framing(),
        epochs=epochs or usual.epochs, batch=batch,
        seed=seed, fusion=fusion, uncertainty=uncertainty, smooth_l1=smooth_l1, regularisation=regularisation,
    )  # fmt: skip
    from study.training.event_tasks import train_events

    print_record({"model": str(out), **train_events(rows, out, recipe, device=device).card.training}, format)


@app.command()
def classify(manifest: Manifest, model: Model, device: Device = "auto", format: FormatOption = "table") -> None:
    """Label each of a manifest's clips, with a confidence and CRUE's uncertainty."""
    from exact_bridge.model.network import EventModel
    from study.inputs.manifest import read_manifest
    from study.training import event_tasks

    rows = read_manifest(manifest, labels=False)
    print_rows(event_tasks.classify(EventModel.load(model, device=device), rows), format)


@app.command()
def search(
    query: Annotated[
        str, Argument(help="A text, to find among --manifest's clips; or a recording, to find texts for.")
    ],
    model: Model,
    manifest: Annotated[Path | None, Option(help="The clips to search.")] = None,
    texts: Annotated[Path | None, Option(help="The texts to search, one a line. Default: the model's labels.")] = None,
    limit: Limit = 10,
    device: Device = "auto",
    format: FormatOption = "table",
) -> None:
    """Search from text to events, or from events to text."""
    from exact_bridge.model.network import EventModel
    from study.inputs.codebook import read_labels
    from study.inputs.manifest import ManifestRow, read_manifest
    from study.training import event_tasks

    loaded = EventModel.load(model, device=device)
    if manifest:
        print_rows(event_tasks.search(loaded, read_manifest(manifest, labels=False), query, top=limit), format)
    else:
        candidates = list(read_labels(texts, "noun")) if texts else None
        print_rows(event_tasks.classify(loaded, [ManifestRow(Path(query), query)], candidates, top=limit), format)
