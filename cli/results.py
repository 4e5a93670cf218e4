"""Commands that read past runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import CoderOption, Force, FormatOption, GraphOption, RunArgument, StudyOption, output_option
from cli.output import Format, Record, flattened, print_json, print_record, print_rows
from kgtool_support.errors import notices

if TYPE_CHECKING:
    from reasoning.configuration import Configuration
    from study.runs.ledger import Ledger

JOB = "Look at the results"
app = Typer()

BOND_COLUMNS = ("start", "relation", "end", "source", "weight", "energy")
RUN_TABLE_COLUMNS = (
    "id",
    "created_utc",
    "user",
    "preset",
    "finished",
    "recordings",
    "failed",
    "segments",
    "fixations",
    "name",
)


@app.command(rich_help_panel=JOB)
def explain(
    run: RunArgument,
    segment: Annotated[int, Option(min=1, help="Which segment, counting from 1.")] = 1,
    rank: Annotated[int, Option(min=1, help="1 is the chosen label, 2 the runner-up, and so on.")] = 1,
    out: Annotated[Path | None, output_option("Also write the reasons as a graph, in .graphml or .svg.")] = None,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Say why a segment got its label: what was seen, what the graph added, and why the runner-up lost.

    A tree of every reason follows. Each has an energy: negative is support,
    and the labels with the lowest total over the recording win.

    Example: kgtool explain last --segment 2
    """
    from study.outputs import explanation
    from study.runs.ledger import Ledger

    ledger = Ledger()
    stored_run = ledger.run(run)
    chosen = explanation.stored_segment(ledger, stored_run, segment)
    explained = explanation.explain(chosen, rank=rank)
    configuration = explained.configuration
    if out:
        from kg.drawing import write_graph
        from kgtool_support.files import replacing
        from study.outputs.run_inputs import check_outputs

        check_outputs(ledger, stored_run.id, [out], force=force)
        with replacing(out) as draft:
            write_graph(configuration.to_networkx(), draft)

    if format == "json":
        print_json(
            {
                "run": stored_run.id,
                "segment": segment,
                "rank": rank,
                "file": chosen.file,
                "start_s": chosen.start_s,
                "end_s": chosen.end_s,
                "verb": configuration.verb,
                "noun": configuration.noun,
                "energy": configuration.energy,
                **configuration.to_dict(),
            }
        )
    elif format == "csv":
        print_rows(_energy_rows(configuration), format, BOND_COLUMNS)
    else:
        print(chosen.file)
        print(
            f"Segment {segment} of {stored_run.segments}, {chosen.start_s:.2f} to {chosen.end_s:.2f} s: "
            f"{configuration.name} (confidence {configuration.probability:.0%})"
        )
        print(f"\n{explained}")


@app.command(rich_help_panel=JOB)
def report(
    run: RunArgument,
    out: Annotated[Path, output_option("The page to write.")],
    coder: CoderOption = None,
    guesses: Annotated[bool, Option("--guesses", help="Show the run as it was inferred, with no correction.")] = False,
    study: StudyOption = None,
    force: Force = False,
) -> None:
    """Write a run's coding as one read-only HTML page, which works offline, to send to someone.

    Example: kgtool report last --out report.html
    """
    from study.review import write_report
    from study.runs.ledger import Ledger

    write_report(Ledger(), run, out, coder=coder, guesses=guesses, force=force, study=study)
    notices.info("Wrote %s. Open it in a browser.", out)


@app.command(rich_help_panel=JOB)
def export(
    run: RunArgument,
    to: Annotated[
        Literal["csv", "json", "eaf", "boris", "vtt", "mp4"],
        Option(
            metavar="FORMAT",
            help="csv, json, eaf (for ELAN), boris (for BORIS), vtt (subtitles) or mp4 (the video with its labels).",
        ),
    ],
    out: Annotated[Path, output_option("The file to write; for eaf, vtt and mp4 of several recordings, a folder.")],
    track: Annotated[
        Literal["actions", "looks"] | None,
        Option(help="Write only the actions, or only the fixations. Default: all that the run has; in csv, one table."),
    ] = None,
    coder: CoderOption = None,
    guesses: Annotated[bool, Option("--guesses", help="Write the run as it was inferred, with no correction.")] = False,
    checked_only: Annotated[bool, Option("--checked-only", help="Leave out what nobody has checked.")] = False,
    blank: Annotated[bool, Option("--blank", help="Leave the labels out of eaf or boris, for blind coding.")] = False,
    study: StudyOption = None,
    force: Force = False,
) -> None:
    """Write a run's coding as a table, for ELAN or BORIS, as subtitles, or as a labelled video.

    The coding is what people checked, with guesses in the time that nobody has reviewed.

    Examples:
      kgtool export last --to eaf --out coding.eaf
      kgtool export last --to csv --track looks --out fixations.csv
    """
    from study.outputs import exports
    from study.runs.ledger import Ledger

    files = exports.export(
        Ledger(),
        run,
        to,
        out,
        track=track,
        coder=coder,
        guesses=guesses,
        checked_only=checked_only,
        blank=blank,
        force=force,
        study=study,
    )
    for file in files:
        notices.info("Wrote %s.", file)


@app.command(rich_help_panel=JOB)
def runs(
    delete: Annotated[str | None, Option(metavar="RUN", help="Delete a run, but no correction.")] = None,
    show: Annotated[str | None, Option(metavar="RUN", help="Show a run's settings, inputs and coders.")] = None,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """List past runs, newest first; or show or delete one."""
    from study.runs.ledger import Ledger

    if delete:
        from study.workspace import Workspace

        with Workspace(graph) as workspace:
            notices.info("Deleted run %s.", workspace.delete(delete))
    if show:
        _print_run(Ledger(), show, format)
    else:
        _print_runs(Ledger(), format)


@app.command(rich_help_panel=JOB)
def history(
    run: Annotated[str | None, Argument(help="Only the recordings of this run. Default: all.")] = None,
    coder: CoderOption = None,
    format: FormatOption = "table",
) -> None:
    """List the edits that coders have made, oldest first.

    Example: kgtool history last --coder first
    """
    from datetime import datetime

    from study.runs.edit_history import edit_history
    from study.runs.ledger import Ledger

    rows = [vars(edit) for edit in edit_history(Ledger(), run, coder=coder)]
    columns = ["time", "coder", "file", "step", "name"]
    if format == "table":
        rows = [row | {"time_utc": f"{datetime.fromisoformat(row['time']):%Y-%m-%d %H:%M:%S}"} for row in rows]
        columns[0] = "time_utc"
    print_rows(rows, format, columns)


def _energy_rows(configuration: "Configuration") -> list[Record]:
    """A row for each generator, with its role as the relation; then a row for each bond."""
    generators = configuration.generators
    rows = [
        {"start": generator.name, "relation": generator.role, "energy": generator.energy} for generator in generators
    ]
    for bond in configuration.bonds:
        rows.append(vars(bond) | {"start": generators[bond.start].name, "end": generators[bond.end].name})
    return rows


def _print_runs(ledger: "Ledger", format: Format) -> None:
    from datetime import datetime

    rows = [vars(run) for run in ledger.runs()]
    if format == "table":
        rows = [row | {"created_utc": f"{datetime.fromisoformat(row['created']):%Y-%m-%d %H:%M}"} for row in rows]
        print_rows(rows, format, RUN_TABLE_COLUMNS)
    else:
        print_rows(rows, format)


def _print_run(ledger: "Ledger", name: str, format: Format) -> None:
    from study.runs.edit_history import checked_counts

    run = ledger.run(name, any_state=True)
    facts = vars(run) | ledger.provenance(run.id)
    counts = {"checked": checked_counts(ledger), "checked_fixations": checked_counts(ledger, "looks")}
    inputs: list[Record] = [
        vars(source) | {"error": error} | {key: by_hash.get(source.sha256 or "", {}) for key, by_hash in counts.items()}
        for source, error in ledger.sources(run.id).values()
    ]
    if format == "json":
        print_json(facts | {"inputs": inputs})
    elif format == "csv":
        # A row for each field, since a large study has more of them than a spreadsheet has columns.
        fields = flattened(facts | {"inputs": inputs})
        print_rows([{"field": field, "value": value} for field, value in fields.items()], format)
    else:
        print_record(facts, format)
        print()
        for row in inputs:
            row |= {key: ", ".join(f"{coder}: {count}" for coder, count in row[key].items()) for key in counts}
        print_rows(inputs, format, ("path", "gaze", *counts, "error"))
