"""Commands for gaze files, and for labels that people made in other tools."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import (
    Device,
    Force,
    FormatOption,
    GazeFlags,
    OutManifest,
    PresetFlags,
    expand_flags,
    options_under,
    output_option,
    parse_size,
)
from cli.output import Format, print_json, print_record, print_rows
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from study.coding.elan import Tiers
    from study.evaluation.agreement import Agreement

JOB = "Work with gaze and human coding"
app = Typer()

SAMPLE_DECIMALS = {"time_s": 3}
"""Trackers take up to 1,000 samples a second."""
tier_option = options_under("ELAN tiers")
CodingArgument = Annotated[str, Argument(help="A run, a manifest, an ELAN or BORIS file, or a folder of such files.")]


@dataclass
class TierFlags:
    """Which tiers of an ELAN file hold the labels."""

    verb_tier: Annotated[str, tier_option("The tier of verbs.")] = "verb"
    noun_tier: Annotated[str, tier_option("The tier of nouns.")] = "noun"
    activity_tier: Annotated[str, tier_option("The tier of whole activities, written with the verb first.")] = (
        "activity"
    )

    def tiers(self) -> "Tiers":
        """The same as the library takes it."""
        from study.coding.elan import Tiers

        return Tiers(self.verb_tier, self.noun_tier, self.activity_tier)


@app.command(rich_help_panel=JOB)
@expand_flags
def gaze(
    file: Annotated[Path, Argument(help="The eye tracker's export.")],
    video: Annotated[Path | None, Option(help="The scene video, for its size and its frames' times.")] = None,
    size: Annotated[str | None, Option(help="The video's size, as 1280x960, in place of --video.")] = None,
    fps: Annotated[float | None, Option(min=1e-3, help="The video's frames a second, in place of --video.")] = None,
    fixations: Annotated[
        bool, Option("--fixations", help="List fixations; with --nouns, each with its object.")
    ] = False,
    dwell: Annotated[bool, Option("--dwell", help="List the time spent looking at each object.")] = False,
    nouns: Annotated[Path | None, Option(help="A file of the objects to choose among, one a line.")] = None,
    *,
    gaze_flags: GazeFlags,
    flags: PresetFlags,
    device: Device = "auto",
    overlay: Annotated[Path | None, output_option("Write the video with the gaze drawn on it, as MP4.")] = None,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Check how a gaze file is read, or list its fixations and the time spent on each object.

    Positions are fractions of the frame from the top left. Frames count from 0.

    Example: kgtool gaze gaze.txt --video video.mp4 --overlay check.mp4
    """
    from grounding.gaze import Scene, find_fixations, read_gaze
    from grounding.video.footage import open_footage

    footage = open_footage(video) if video else None
    if (overlay or dwell or nouns) and not footage:
        raise KgtoolError("--overlay, --dwell and --nouns need --video.")
    scene = Scene.of(footage) if footage else Scene(parse_size(size), fps)
    samples = read_gaze(file, scene, gaze_flags.options())
    notices.info("%s", samples.summary)

    if footage and overlay:
        from kgtool_support.output_files import output_file
        from reasoning.timeline import Timeline
        from study.outputs.overlay import write_overlay

        with output_file(overlay, force=force, inputs=(file, video)) as draft:
            write_overlay(footage, samples, Timeline(()), draft)

    if footage and (dwell or nouns):
        from study.inputs.codebook import read_vocabulary
        from study.models import Models
        from study.outputs.dwell import dwell_times, fixated_objects

        vocabulary = read_vocabulary(nouns=nouns)
        fixated = fixated_objects(Models(device=device), flags.settings(), vocabulary, footage, find_fixations(samples))
        print_rows(dwell_times(fixated) if dwell else fixated, format)
    elif fixations:
        print_rows([vars(fixation) for fixation in find_fixations(samples)], format)
    elif not overlay:
        print_rows(samples.to_rows(), format, decimals=SAMPLE_DECIMALS)


@app.command("import", rich_help_panel=JOB)
@expand_flags
def import_coding(
    folder: Annotated[Path, Argument(help="A folder of ELAN or BORIS files, or one such file.")],
    *,
    subject: Annotated[
        str | None, Option(help="A regular expression that finds the subject in a video's name.")
    ] = None,
    reviewed: Annotated[
        str | None, Option(help="How much of each video a person has checked: `all`, or seconds as 0-300.")
    ] = None,
    tiers: TierFlags,
    out: OutManifest,
    force: Force = False,
) -> None:
    """Turn ELAN or BORIS coding into a manifest, the table of labels that `train` and `evaluate` read.

    Example: kgtool import coding/ --out labels.csv
    """
    from study.coding.importing import coding_files, import_rows
    from study.outputs.manifests import save_manifest

    reviewed_span = _parse_reviewed(reviewed) if reviewed else None
    rows = import_rows(folder, tiers=tiers.tiers(), subject=subject, reviewed=reviewed_span)
    save_manifest(rows, out, force=force, inputs=coding_files(folder))


@app.command(rich_help_panel=JOB)
def convert(
    data_set: Annotated[
        Literal["gtea-gaze", "gtea-gaze-plus", "egtea", "charades-ego", "epic-kitchens"],
        Argument(help="Which data set it is: gtea-gaze, gtea-gaze-plus, egtea, charades-ego or epic-kitchens."),
    ],
    annotations: Annotated[Path, Argument(help="Its annotation file; for the GTEA Gaze sets, their folder.")],
    videos: Annotated[Path, Option(help="The folder of its videos.")],
    out: OutManifest,
    gaze: Annotated[Path | None, Option(help="The folder of its gaze files.")] = None,
    force: Force = False,
) -> None:
    """Turn a public data set's annotations into a manifest."""
    from study.inputs import datasets
    from study.outputs.manifests import save_manifest

    rows = datasets.convert(data_set, annotations, videos, gaze=gaze)
    save_manifest(rows, out, force=force, inputs=[annotations])


@app.command(rich_help_panel=JOB)
@expand_flags
def agreement(
    a: CodingArgument,
    b: CodingArgument,
    tiers: TierFlags,
    level: Annotated[Literal["activity", "verb", "noun"], Option(help="What must be the same.")] = "activity",
    out: Annotated[Path | None, output_option("Write the confusion matrix, as .png, .svg or .pdf.")] = None,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Measure how far two codings agree (Cohen's kappa), and list where they differ.

    Kappa is given over time and over segments. A missed segment is in the
    first coding only, and an invented one in the second only.

    Example: kgtool agreement coding.eaf last
    """
    from kgtool_support.output_files import output_file
    from study.evaluation import agreement as comparison

    first = comparison.codings_named(a, tiers.tiers())
    second = comparison.codings_named(b, tiers.tiers())
    result = comparison.agreement(first, second, level=level)
    if out:
        with output_file(out, force=force, inputs=(a, b)) as draft:
            result.draw(draft)
    _print_agreement(result, format)


def _print_agreement(result: "Agreement", format: Format) -> None:
    summary = {name: value for name, value in vars(result).items() if name not in ("confusion", "disagreements")}
    if format == "json":
        print_json(summary | {"disagreements": result.disagreements})
    elif format == "csv":
        # A row for each disagreement, each with the summary; with none, the summary alone.
        print_rows([summary | disagreement for disagreement in result.disagreements] or [summary], format)
    else:
        print_record(summary, format)
        if result.disagreements:
            print()
            print_rows(result.disagreements, format, by_file=True)


def _parse_reviewed(text: str) -> tuple[float, float]:
    if text == "all":
        return 0.0, math.inf
    try:
        start_s, end_s = map(float, text.split("-"))
    except ValueError:
        raise KgtoolError(f"--reviewed is `all`, or seconds as 0-300; not {text!r}.") from None
    return start_s, end_s
