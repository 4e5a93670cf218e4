"""The command that turns a run into tables for statistics."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, Typer

from cli.looks import NONE_SHOWN
from cli.options import CoderOption, Force, FormatOption, RunArgument, output_option
from cli.output import Format, print_record, print_rows
from cli.results import JOB
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from study.measuring.tables import Measures

app = Typer()

NOUN_COLUMNS = ("noun", "from", "to")


@app.command(rich_help_panel=JOB)
def measures(
    run: RunArgument = "last",
    table: Annotated[
        Literal["looks", "transitions", "actions", "eye-hand"] | None,
        Option(
            metavar="NAME",
            help="looks (dwell on each object, the default), transitions (between objects), actions (counts and "
            "durations) or eye-hand (how long before each action its object was fixated).",
        ),
    ] = None,
    manifest: Annotated[
        Path | None,
        Option(
            help="A CSV of file, subject and your own columns, such as condition. "
            "Each row with start_s and end_s is a window to measure, such as a trial."
        ),
    ] = None,
    coder: CoderOption = None,
    guesses: Annotated[
        bool, Option("--guesses", help="Measure the run as it was inferred, with no correction.")
    ] = False,
    max_lead: Annotated[
        float | None,
        Option(min=0, metavar="SECONDS", help="For eye-hand: how far before an action to search. Default: 3."),
    ] = None,
    out: Annotated[Path | None, output_option("Write the table to this .csv file, and do not print it.")] = None,
    scarf: Annotated[Path | None, output_option("Draw a scarf plot, in .png, .svg or .pdf.")] = None,
    methods: Annotated[bool, output_option("Print a paragraph for a paper's methods section.", "--methods")] = False,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Measure what was looked at and done, in tidy tables for R or pandas.

    Each row says how much of it people checked.

    Example: kgtool measures --table looks --manifest trials.csv --out looks.csv
    """
    from kgtool_support.files import replacing
    from kgtool_support.output_files import check_output
    from study.measuring.actions import MAX_LEAD_S
    from study.measuring.methods import methods_paragraph
    from study.measuring.observations import TRACKS, Observations
    from study.measuring.scarf import check_picture, draw_scarf
    from study.measuring.tables import TRACKS_NEEDED, tabulate
    from study.outputs.run_inputs import check_outputs
    from study.runs.ledger import Ledger

    if table is None and (out or not (scarf or methods)):
        table = "looks"
    if methods and table and not out:
        raise KgtoolError("The table and --methods cannot both be printed. Give --out for the table.")
    if out and out.suffix.lower() != ".csv":
        raise KgtoolError(f"{out.name}: --out is written as .csv. For JSON, print it with --format json.")
    if scarf:
        check_picture(scarf)
    ledger = Ledger()
    run_id = ledger.run(run).id
    files = [file for file in (out, scarf) if file]
    for file in files:
        check_output(file, force=force, inputs=[manifest])
    check_outputs(ledger, run_id, files, force=force)

    observations = Observations.read(
        ledger,
        run_id,
        needed=TRACKS_NEEDED[table] if table else (),
        optional=TRACKS if scarf or methods else (),
        manifest=manifest,
        coder=coder,
        guesses=guesses,
    )
    measured = table and tabulate(observations, table, max_lead_s=MAX_LEAD_S if max_lead is None else max_lead)
    if scarf:
        with replacing(scarf) as draft:
            draw_scarf(observations, draft)
        notices.info("Wrote %s.", scarf)
    if measured and out:
        with replacing(out) as draft:
            measured.write_csv(draft)
        notices.info("Wrote %d rows to %s.", len(measured.rows), out)
    elif measured:
        _print_measures(measured, format)
    if methods and format == "table":
        print(methods_paragraph(ledger, observations))
    elif methods:
        print_record({"run": run_id, "methods": methods_paragraph(ledger, observations)}, format)


def _print_measures(measured: "Measures", format: Format) -> None:
    """Print a table. For people, none of the nouns is spelled out, and a `subject` that is empty is left out."""
    rows, columns = measured.rows, measured.columns
    if format == "table":
        rows = [row | {name: row[name] or NONE_SHOWN for name in NOUN_COLUMNS if name in row} for row in rows]
        if not any(row["subject"] for row in rows):
            columns = tuple(name for name in columns if name != "subject")
    print_rows(rows, format, columns, by_file=True)
