"""The command that checks a gaze file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cli.coding import JOB
from cli.options import (
    Device,
    Force,
    FormatOption,
    GazeFlags,
    PresetFlags,
    expand_flags,
    output_option,
    parse_size,
)
from cli.output import print_rows
from kgtool_support.errors import KgtoolError, notices

app = Typer()

SAMPLE_DECIMALS = {"time_s": 3}
"""Trackers take up to 1,000 samples a second."""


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
        from study.outputs.overlay import write_overlay

        with output_file(overlay, force=force, inputs=(file, video)) as draft:
            write_overlay(footage, samples, (), draft)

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
