"""Commands for labels that people made."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import (
    Force,
    FormatOption,
    GazeFlags,
    OutManifest,
    StudyOption,
    expand_flags,
    options_under,
    output_option,
)
from cli.output import Format, print_json, print_record, print_rows
from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    from study.coding.elan import Tiers
    from study.evaluation.agreement import Agreement

JOB = "Work with gaze and human coding"
app = Typer()

tier_option = options_under("ELAN tiers")
selection_option = options_under("Where a video has several codings (* in a name stands for any text)")
Wearers = Annotated[
    list[str] | None,
    selection_option("The subject who wears the camera; others are left out. Can be repeated.", metavar="NAME"),
]
CodingArgument = Annotated[str, Argument(help="A run, a manifest, an ELAN or BORIS file, or a folder of such files.")]


@dataclass
class TierFlags:
    """Which tiers of an ELAN file hold the labels."""

    verb_tier: Annotated[str, tier_option("The tier of verbs.")] = "verb"
    noun_tier: Annotated[str, tier_option("The tier of nouns.")] = "noun"
    activity_tier: Annotated[str, tier_option("The tier of whole activities, written with the verb first.")] = (
        "activity"
    )
    fixation_tier: Annotated[str, tier_option("The tier of fixations, each with what it is on.")] = "fixation"

    def tiers(self) -> "Tiers":
        """The same as the library takes it."""
        from study.coding.elan import Tiers

        return Tiers(self.verb_tier, self.noun_tier, self.activity_tier, fixation=self.fixation_tier)


@app.command("import", rich_help_panel=JOB)
@expand_flags
def import_coding(
    folder: Annotated[Path, Argument(help="A folder of ELAN or BORIS files, or one such file.")],
    *,
    subject: Annotated[
        str | None, Option(help="A regular expression that finds the subject in a video's name or path.")
    ] = None,
    reviewed: Annotated[
        str | None, Option(help="How much of each video a person has checked: `all`, or seconds as 0-300.")
    ] = None,
    observation: Annotated[str | None, selection_option("The BORIS observations, or the files, to import.")] = None,
    coder: Annotated[str | None, selection_option("The coder whose work to import.")] = None,
    wearer: Wearers = None,
    tiers: TierFlags,
    out: OutManifest,
    force: Force = False,
) -> None:
    """Turn ELAN or BORIS coding into a manifest, the table of labels that `train` and `evaluate` read.

    Example: kgtool import coding/ --out labels.csv
    """
    from study.coding.importing import import_rows
    from study.coding.reading import coding_files
    from study.coding.selection import Selection
    from study.outputs.manifests import save_manifest

    reviewed_span = _parse_reviewed(reviewed) if reviewed else None
    selection = Selection(observation, coder, tuple(wearer or ()))
    rows = import_rows(folder, tiers=tiers.tiers(), selection=selection, subject=subject, reviewed=reviewed_span)
    save_manifest(rows, out, force=force, inputs=coding_files(folder))


@app.command(rich_help_panel=JOB)
@expand_flags
def correct(
    *,
    manifest: Annotated[
        Path, Option(help="A CSV of file, start_s, end_s, verb and noun. A fixation has gaze_x, gaze_y and no verb.")
    ],
    coder: Annotated[
        str | None,
        Option(metavar="NAME", help="Whose corrections they are. Default: each row's coder, else your login name."),
    ] = None,
    study: StudyOption = None,
    gaze_flags: GazeFlags,
    format: FormatOption = "table",
) -> None:
    """Store a manifest's labelled rows as corrections, as if they were made in `kgtool review`.

    Each row replaces what its coder had in its time. Loading a manifest again
    changes nothing, and `review` can undo it, recording by recording. A row
    with a noun and no verb is a fixation; with no noun either, it is on none
    of the nouns if `checked` is true.

    Example: kgtool correct --manifest labels.csv --coder first
    """
    from study.correcting import storing
    from study.inputs.manifest import read_manifest
    from study.runs.ledger import Ledger

    results = storing.correct(Ledger(), read_manifest(manifest), coder=coder, gaze=gaze_flags.options(), study=study)
    columns = ("file", "coder", "segments", "idle_s", "changed", "fixations")
    print_rows([vars(result) for result in results], format, columns)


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
    track: Annotated[
        Literal["actions", "looks"] | None,
        Option(
            help="Compare the actions, or the fixations. Default: actions, unless only fixations are on both sides."
        ),
    ] = None,
    level: Annotated[
        Literal["activity", "verb", "noun"], Option(help="What must be the same in two actions.")
    ] = "activity",
    guesses: Annotated[
        bool, Option("--guesses", help="Take a run as it was inferred, on a side that names no coder.")
    ] = False,
    by_name: Annotated[
        bool, Option("--by-name", help="Take videos of one name for one recording, though missing or re-encoded.")
    ] = False,
    observation_a: Annotated[str | None, selection_option("The BORIS observations, or the files, to use of A.")] = None,
    observation_b: Annotated[str | None, selection_option("The same for B.")] = None,
    coder_a: Annotated[str | None, selection_option("The coder whose work to use of A.")] = None,
    coder_b: Annotated[str | None, selection_option("The same for B.")] = None,
    wearer: Wearers = None,
    by_code: Annotated[
        bool, Option("--by-code", help="In csv, give a row for each code in place of each disagreement.")
    ] = False,
    out: Annotated[Path | None, output_option("Write the confusion matrix, as .png, .svg or .pdf.")] = None,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Measure how far two codings agree (Cohen's kappa), and list where they differ.

    Kappa is given over time and over segments or fixations, with a 95%
    confidence interval, and for each code. The reference is the coding
    that a person made, or A if both are. A missed segment is in the reference
    only, and an invented one in the other only. To compare two observations of
    a video in one BORIS project, name the project twice, and to compare two
    coders of a run, the run. Time that either has not reviewed is left out.

    Examples:
      kgtool agreement coding.eaf last
      kgtool agreement last last --coder-a first --coder-b second
      kgtool agreement last last --coder-a first --guesses
      kgtool agreement fixations.csv last --track looks
    """
    from kgtool_support.output_files import output_file
    from study.coding.selection import Selection
    from study.evaluation import agreement as comparison
    from study.evaluation.sides import sides_named

    wearers = tuple(wearer or ())
    selections = (Selection(observation_a, coder_a, wearers), Selection(observation_b, coder_b, wearers))
    first, second = sides_named(a, b, tiers.tiers(), selections=selections, guesses=guesses, track=track)
    result = comparison.agreement(first, second, track=track, level=level, by_name=by_name)
    if out:
        with output_file(out, force=force, inputs=(a, b)) as draft:
            result.draw(draft)
    name, coder = (a, coder_a) if result.reference == "a" else (b, coder_b)
    _print_agreement(result, f"{name} ({coder})" if coder and a == b else name, format, by_code=by_code)


def _print_agreement(result: "Agreement", reference: str, format: Format, *, by_code: bool) -> None:
    tables = {"codes": result.codes, "disagreements": result.disagreements}
    summary = {name: value for name, value in vars(result).items() if name not in ("confusion", *tables)}
    summary["reference"] = reference
    if format == "json":
        print_json(summary | tables)
    elif format == "csv" and by_code:
        print_rows(result.codes, format)
    elif format == "csv":
        # A row for each disagreement, each with the summary; with none, the summary alone.
        print_rows([summary | disagreement for disagreement in result.disagreements] or [summary], format)
    else:
        print_record(summary, format)
        print()
        print_rows(result.codes, format, decimals={"precision": 2, "recall": 2})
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
