"""Commands for a coder's day: gaze, the report, and other tools' formats."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import Device, Force, FormatOption, GazeFlags, PresetFlags, RunArgument, grouped, size_of
from cli.output import print_record, print_rows
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from study.coding.elan import Tiers
    from study.inputs.manifest import ManifestRow

app = Typer()
OutManifest = Annotated[Path, Option(help="The manifest to write.")]
CodingArgument = Annotated[str, Argument(help="A run, a manifest, an ELAN or BORIS file, or a folder of those.")]


@dataclass
class TierFlags:
    verb_tier: Annotated[str, Option(help="The ELAN tier of verbs.")] = "verb"
    noun_tier: Annotated[str, Option(help="The ELAN tier of nouns.")] = "noun"
    activity_tier: Annotated[str, Option(help="The ELAN tier of whole activities, verb first.")] = "activity"

    def tiers(self) -> "Tiers":
        from study.coding.elan import Tiers

        return Tiers(self.verb_tier, self.noun_tier, self.activity_tier)


@app.command()
@grouped
def gaze(
    file: Path,
    video: Annotated[Path | None, Option(help="The scene video, for its size and its frames' times.")] = None,
    size: Annotated[str | None, Option(help="The video's WxH, in place of --video.")] = None,
    fps: Annotated[float | None, Option(min=1e-3, help="The video's rate, in place of --video.")] = None,
    overlay: Annotated[Path | None, Option(help="Write the video with the gaze drawn on it, as MP4.")] = None,
    fixations: Annotated[
        bool, Option("--fixations", help="List fixations; with --nouns, each with its object.")
    ] = False,
    dwell: Annotated[bool, Option("--dwell", help="List the time spent looking at each object.")] = False,
    nouns: Annotated[Path | None, Option(help="The objects to choose among.")] = None,
    *,
    gaze_flags: GazeFlags,
    flags: PresetFlags,
    device: Device = "auto",
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Show gaze as kgtool understands it: fractions of the frame from the top left, and frames from 0."""
    from grounding.gaze import Scene, find_fixations, read_gaze
    from grounding.video.footage import open_footage

    footage = open_footage(video) if video else None
    if (overlay or dwell or nouns) and not footage:
        raise KgtoolError("--overlay, --dwell and --nouns need --video.")
    found = read_gaze(file, Scene.of(footage) if footage else Scene(size_of(size), fps), gaze_flags.options())
    notices.info("%s", found.summary)
    if footage and overlay:
        from kgtool_support.output_files import output_file
        from reasoning.timeline import Timeline
        from study.outputs.overlay import write_overlay

        with output_file(overlay, force=force, inputs=(file, video)) as draft:
            write_overlay(footage, found, Timeline(()), draft)
    if footage and (dwell or nouns):
        from study.inputs.codebook import read_vocabulary
        from study.models import Models
        from study.outputs.dwell import dwell_times, fixated_objects

        fixated = fixated_objects(
            Models(device=device), flags.settings(), read_vocabulary(nouns=nouns), footage, find_fixations(found)
        )
        print_rows(dwell_times(fixated) if dwell else fixated, format)
    elif fixations:
        print_rows([vars(fixation) for fixation in find_fixations(found)], format)
    elif not overlay:
        print_rows(found.to_rows(), format)


@app.command()
def report(run: RunArgument, out: Annotated[Path, Option(help="The page to write.")], force: Force = False) -> None:
    """Write one offline HTML page, to look at a run and correct it."""
    from study.review import write_report
    from study.runs.ledger import Ledger

    write_report(Ledger(), run, out, force=force)
    notices.info("Wrote %s. Open it in a browser.", out)


@app.command()
def export(
    run: RunArgument,
    to: Annotated[Literal["csv", "json", "eaf", "boris", "vtt", "mp4"], Option(help="The format.")],
    out: Annotated[Path, Option(help="A file; for eaf, vtt and mp4 of several recordings, a folder.")],
    blank: Annotated[bool, Option("--blank", help="Leave the segments out, for blind coding.")] = False,
    force: Force = False,
) -> None:
    """Write a run for another tool. Example: kgtool export last --to eaf --out coding.eaf"""
    from study.outputs import exports
    from study.runs.ledger import Ledger

    for file in exports.export(Ledger(), run, to, out, blank=blank, force=force):
        notices.info("Wrote %s.", file)


@app.command("import")
@grouped
def import_coding(
    folder: Annotated[Path, Argument(help="A folder of ELAN or BORIS files, or one such file.")],
    out: OutManifest,
    tiers: TierFlags,
    subject: Annotated[
        str | None, Option(help="A regular expression that finds the subject in a video's name.")
    ] = None,
    reviewed: Annotated[str | None, Option(help="What a person has checked: `all`, or seconds as 0-300.")] = None,
    force: Force = False,
) -> None:
    """Turn existing coding into a manifest for `train` and `evaluate`."""
    from study.coding.importing import coding_files, import_rows

    rows = import_rows(folder, tiers=tiers.tiers(), subject=subject, reviewed=_span(reviewed) if reviewed else None)
    save_manifest(rows, out, force=force, inputs=list(coding_files(folder)))


@app.command()
def convert(
    data_set: Literal["gtea-gaze", "gtea-gaze-plus", "egtea", "charades-ego", "epic-kitchens"],
    annotations: Annotated[Path, Argument(help="Its annotation file; for the GTEA Gaze sets, their folder.")],
    videos: Annotated[Path, Option(help="The folder of its videos.")],
    out: OutManifest,
    gaze: Annotated[Path | None, Option(help="The folder of its gaze files.")] = None,
    force: Force = False,
) -> None:
    """Turn a public data set's annotations into a manifest."""
    from study.inputs import datasets

    save_manifest(datasets.convert(data_set, annotations, videos, gaze=gaze), out, force=force, inputs=[annotations])


@app.command()
@grouped
def agreement(
    a: CodingArgument,
    b: CodingArgument,
    tiers: TierFlags,
    level: Annotated[Literal["activity", "verb", "noun"], Option(help="What must be the same.")] = "activity",
    out: Annotated[Path | None, Option(help="Write the confusion matrix, as .png, .svg or .pdf.")] = None,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Cohen's kappa between two codings, over time and over segments, and where they disagree."""
    from kgtool_support.output_files import output_file
    from study.evaluation import agreement as compare

    found = compare.agreement(*(compare.codings_named(name, tiers.tiers()) for name in (a, b)), level=level)
    if out:
        with output_file(out, force=force, inputs=(a, b)) as draft:
            found.draw(draft)
    hidden = ("confusion", "disagreements") if format == "table" else ("confusion",)
    print_record({name: value for name, value in vars(found).items() if name not in hidden}, format)
    if format == "table" and found.disagreements:
        print()
        print_rows(found.disagreements, format)


def save_manifest(rows: "list[ManifestRow]", out: Path, *, force: bool, inputs: list[Path]) -> None:
    from kgtool_support.output_files import output_file
    from study.inputs.manifest import write_manifest

    recordings = {path for row in rows for path in (row.path, row.gaze)}
    with (
        output_file(out, force=force, inputs=[*inputs, *recordings]) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        write_manifest(rows, file, out.absolute().parent)
    notices.info("Wrote %d rows to %s.", len(rows), out)


def _span(text: str) -> tuple[float, float]:
    try:
        start, end = (0.0, math.inf) if text == "all" else map(float, text.split("-"))
    except ValueError:
        raise KgtoolError(f"--reviewed is `all`, or seconds as 0-300; not {text!r}.") from None
    return start, end
