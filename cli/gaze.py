"""The command that checks a gaze file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from cli.coding import JOB
from cli.looks import with_none_named
from cli.options import (
    Force,
    FormatOption,
    GazeFlags,
    LookFlags,
    expand_flags,
    output_option,
    parse_size,
)
from cli.output import Format, print_rows
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from grounding.evidence import Recording

app = Typer()

SAMPLE_DECIMALS = {"time_s": 3}
"""Trackers take up to 1,000 samples a second."""
FIXATION_COLUMNS = ("start_s", "end_s", "x", "y", "id", "noun", "confidence")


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
    *,
    gaze_flags: GazeFlags,
    flags: LookFlags,
    overlay: Annotated[Path | None, output_option("Write the video with the gaze drawn on it, as MP4.")] = None,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Check how a gaze file is read, or list its fixations and the time spent on each object.

    Positions are fractions of the frame from the top left. Frames count from 0.
    Nothing is stored: `kgtool looks` stores the same objects as a run.

    Example: kgtool gaze gaze.txt --video video.mp4 --overlay check.mp4
    """
    from grounding.evidence import Recording
    from grounding.gaze import Scene, find_fixations, read_gaze
    from grounding.video.footage import open_footage

    footage = open_footage(video) if video else None
    names_objects = dwell or flags.nouns or flags.photos or flags.domain or flags.adapter
    if (overlay or names_objects) and not footage:
        raise KgtoolError("--overlay, --dwell and --nouns need --video, as do --photos, --domain and --adapter.")
    scene = Scene.of(footage) if footage else Scene(parse_size(size), fps)
    samples = read_gaze(file, scene, gaze_flags.options())
    notices.info("%s", samples.summary)

    if footage and overlay:
        from kgtool_support.output_files import output_file
        from study.outputs.overlay import write_overlay

        with output_file(overlay, force=force, inputs=(file, video)) as draft:
            write_overlay(footage, samples, (), draft)

    if video and names_objects:
        _print_objects(Recording(video, str(video), file, gaze_flags.options()), flags, format, dwell=dwell)
    elif fixations:
        print_rows([vars(fixation) for fixation in find_fixations(samples)], format)
    elif not overlay:
        print_rows(samples.to_rows(), format, decimals=SAMPLE_DECIMALS)


def _print_objects(recording: "Recording", flags: LookFlags, format: Format, *, dwell: bool) -> None:
    from kg.graph import KnowledgeGraph
    from study.outputs.dwell import dwell_times

    with KnowledgeGraph(flags.graph) as graph:
        looks = flags.recognizer(graph).looks(recording)
    rows = dwell_times(looks) if dwell else [{name: getattr(look, name) for name in FIXATION_COLUMNS} for look in looks]
    print_rows(with_none_named(rows, format), format)
