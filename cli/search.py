"""The command that searches a run's recordings for a phrase."""

from typing import Annotated

from typer import Argument, Typer

from cli.options import CoderOption, Device, FormatOption, GraphOption, Limit, RunArgument, StudyOption
from cli.output import print_rows
from cli.results import JOB

app = Typer()


@app.command(rich_help_panel=JOB)
def search(
    text: Annotated[str, Argument(metavar="TEXT", help="An action, a thing or both, in quotes. Any words will do.")],
    run: RunArgument = "last",
    coder: CoderOption = None,
    study: StudyOption = None,
    limit: Limit = 10,
    format: FormatOption = "table",
    device: Device = "auto",
    graph: GraphOption = None,
) -> None:
    """List the stretches of a run's recordings that best match a phrase, with the label that each has now.

    It uses the features that `infer` cached, and encodes no frame again.
    The best stretches are listed even if none shows what you ask for.

    Example: kgtool search "pouring mayonnaise"
    """
    from study.models import Models
    from study.runs.ledger import Ledger
    from study.search.searcher import COLUMNS, Searcher

    searcher = Searcher(Ledger(), run, models=Models(device=device), coder=coder, graph=graph, study=study)
    print_rows(searcher.rows(searcher.search(text, limit)), format, COLUMNS, decimals={"score": 2})
