"""Commands that show what is installed, and load or remove knowledge."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cli.options import FormatOption, GraphOption
from cli.output import print_record, print_rows
from kg.graph import KnowledgeGraph
from kgtool_support.errors import notices

JOB = "Set up"
app = Typer()


@app.command(rich_help_panel=JOB)
def status(graph: GraphOption = None, format: FormatOption = "table") -> None:
    """Show where things are stored, what knowledge is loaded, and which models and device will be used."""
    from study.workspace import Workspace

    with Workspace(graph) as workspace:
        print_record(workspace.status(), format)


@app.command("load-conceptnet", rich_help_panel=JOB)
def load_conceptnet(
    source: Annotated[str | None, Argument(help="ConceptNet's assertions, as a file or a URL.")] = None,
    numberbatch: Annotated[str | None, Option(help="Numberbatch's word vectors, as a file or a URL.")] = None,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """Load ConceptNet, a public graph of common sense, and Numberbatch, its word vectors.

    With no arguments, both official files are downloaded (0.8 GB).
    """
    with KnowledgeGraph(graph) as knowledge_graph:
        reports = knowledge_graph.load_conceptnet(source, numberbatch=numberbatch)
    print_rows([vars(report) for report in reports], format)


@app.command("add-knowledge", rich_help_panel=JOB)
def add_knowledge(
    file: Annotated[Path, Argument(help="A table with the columns start, relation, end, weight and action.")],
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """Add your own facts to the graph, or ban wrong ones."""
    with KnowledgeGraph(graph) as knowledge_graph:
        changes = knowledge_graph.add_knowledge(file)
    print_rows([change._asdict() for change in changes], format)


@app.command(rich_help_panel=JOB)
def unload(graph: GraphOption = None) -> None:
    """Remove kgtool's own nodes from the graph. Your runs and your own facts are kept outside it."""
    with KnowledgeGraph(graph) as knowledge_graph:
        knowledge_graph.unload()
        notices.info("Removed kgtool's nodes from %s.", knowledge_graph.store.address)
