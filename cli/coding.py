"""Commands for labels that people made in other tools."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import (
    Force,
    FormatOption,
    OutManifest,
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
