"""The command that serves the review page."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from cli.options import Device, GraphOption, RunArgument, StudyOption, machine_option, model_option
from cli.results import JOB
from kgtool_support.errors import notices

if TYPE_CHECKING:
    from study.recognizer import Recognizer
    from study.review.reviser import Reviser
    from study.review.server import ReviewServer

app = Typer()


@app.command(rich_help_panel=JOB)
def review(
    run: RunArgument = "last",
    coder: Annotated[
        str | None, Option(metavar="NAME", help="Whose corrections these are. Default: your login name.")
    ] = None,
    blind: Annotated[bool, Option("--blind", help="Show no guesses, for a second coder.")] = False,
    study: StudyOption = None,
    photos: Annotated[
        Path | None,
        Option(metavar="DIR", file_okay=False, help="Example pictures, which the page adds to. Default: the run's."),
    ] = None,
    no_learning: Annotated[bool, model_option("Leave the guesses as they are.", "--no-learning")] = False,
    adapter: Annotated[
        Path | None,
        model_option("A folder from `kgtool train`, in place of the run's own.", exists=True, file_okay=False),
    ] = None,
    port: Annotated[
        int | None, machine_option("The port to listen on. Default: a free one.", min=0, max=65535, metavar="N")
    ] = None,
    no_browser: Annotated[bool, machine_option("Only print the page's address.", "--no-browser")] = False,
    device: Device = "auto",
    graph: GraphOption = None,
) -> None:
    """Watch a run in the browser and correct it. Each edit is kept, and improves the other guesses.

    The page is served to this machine alone, until Ctrl-C.

    Example: kgtool review --coder first
    """
    import webbrowser

    from study.review.review import Review
    from study.review.reviser import Reviser
    from study.review.server import ReviewServer
    from study.runs.ledger import Ledger

    reviewed = Review(Ledger(), run, coder=coder, blind=blind, study=study, photos=photos)
    server = ReviewServer(reviewed, port=port, device=device, graph=graph)
    print(server.address, flush=True)
    notices.info("Reviewing run %s as %s. Each edit is saved at once. Ctrl-C stops.", reviewed.run.id, reviewed.coder)
    if not no_browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()

    def make_recognizer() -> "Recognizer":
        from kg.graph import KnowledgeGraph
        from study.runs.rebuilding import rebuilt_recognizer

        with KnowledgeGraph(graph) as knowledge_graph:
            return rebuilt_recognizer(
                reviewed.provenance,
                knowledge_graph.knowledge(),
                adapter=adapter,
                photos=reviewed.examples.photos,
                device=device,
            )

    if blind or no_learning:
        server.run()
    else:
        _serve_and_learn(server, Reviser(reviewed, make_recognizer))


def _serve_and_learn(server: "ReviewServer", reviser: "Reviser") -> None:
    earlier_threads = set(threading.enumerate())
    with reviser:
        learning_threads = set(threading.enumerate()) - earlier_threads
        server.run(reviser)
    if any(thread.is_alive() for thread in learning_threads):
        # All is stored. A thread that is still inside a model would abort the process as Python shuts down.
        os._exit(0)
