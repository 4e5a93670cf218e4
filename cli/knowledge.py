"""Commands that load the knowledge graph and ask it questions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from cli.options import Force, FormatOption, GraphOption, Limit, PresetFlags, grouped
from cli.output import Record, print_record, print_rows
from kg.graph import KnowledgeGraph
from kg.relations import EGO
from kgtool_support.errors import notices

if TYPE_CHECKING:
    from kg.knowledge import Affordance, Knowledge

app = Typer()
ANSWER_COLUMNS = ("verb", "noun", "role", "affinity", "path")


@app.command("load-conceptnet")
def load_conceptnet(
    source: Annotated[str | None, Argument(help="The assertions: a file or a URL.")] = None,
    numberbatch: Annotated[str | None, Option(help="The vectors: a file or a URL.")] = None,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """Load ConceptNet and Numberbatch. With no arguments, download both official files (0.8 GB)."""
    with KnowledgeGraph(graph) as opened:
        print_rows([vars(report) for report in opened.load_conceptnet(source, numberbatch=numberbatch)], format)


@app.command("add-knowledge")
def add_knowledge(file: Path, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """Add your own edges, or ban some, from a table of start,relation,end,weight,action."""
    with KnowledgeGraph(graph) as opened:
        print_rows([change._asdict() for change in opened.add_knowledge(file)], format)


@app.command()
def unload(graph: GraphOption = None) -> None:
    """Remove kgtool's own nodes from the graph. Your runs and your own knowledge are kept outside it."""
    with KnowledgeGraph(graph) as opened:
        opened.unload()
        notices.info("Removed kgtool's nodes from %s.", opened.store.address)


@app.command()
def ego(
    term: str,
    relation: Annotated[
        list[str] | None, Option(help="Repeat for each. Default: IsA, UsedFor, HasProperty, Synonym.")
    ] = None,
    radius: Annotated[int, Option(min=1, max=3, help="How many steps from the term.")] = 1,
    out: Annotated[Path | None, Option(help="Also write the graph, as .graphml or .svg.")] = None,
    force: Force = False,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """The edges around a term. Example: kgtool ego knife --out knife.svg"""
    knowledge = _knowledge(graph)
    if out:
        from kg.drawing import write_graph
        from kgtool_support.output_files import output_file

        with output_file(out, force=force) as draft:
            write_graph(knowledge.ego(term, relations=relation or EGO, radius=radius), draft)
    print_rows([vars(edge) for edge in knowledge.ego_edges(term, relations=relation or EGO, radius=radius)], format)


@app.command()
@grouped
def path(verb: str, noun: str, flags: PresetFlags, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """A pair's affinity, and the path that best supports it. Example: kgtool path cut bread"""
    row = _answer(_knowledge(graph).path(verb, noun, flags.settings().knowledge))
    print_record(row if format == "json" else {name: row[name] for name in ANSWER_COLUMNS}, format)


@app.command()
def affordances(noun: str, limit: Limit = 15, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """What is done to a thing, and what it is used for. Example: kgtool affordances jar"""
    print_rows(list(map(_answer, _knowledge(graph).affordances(noun, limit=limit))), format, ANSWER_COLUMNS)


@app.command()
def objects(verb: str, limit: Limit = 15, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """What a verb is done to, and what it is done with. Example: kgtool objects pour"""
    print_rows(list(map(_answer, _knowledge(graph).objects(verb, limit=limit))), format, ANSWER_COLUMNS)


@app.command()
def similar(term: str, limit: Limit = 10, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """The nearest terms in Numberbatch."""
    nearest = _knowledge(graph).similar(term, limit=limit)
    print_rows([{"term": name, "similarity": cosine, "source": "numberbatch"} for name, cosine in nearest], format)


@app.command()
@grouped
def affinity(
    verbs: Annotated[Path, Option(help="One verb a line.")],
    nouns: Annotated[Path, Option(help="One noun a line.")],
    flags: PresetFlags,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """The affinity of every verb to every noun."""
    from study.inputs.codebook import read_vocabulary

    vocabulary = read_vocabulary(verbs, nouns)
    matrix = (
        _knowledge(graph)
        .affinity(vocabulary.lookups("verb"), vocabulary.lookups("noun"), flags.settings().knowledge)
        .matrix
    )
    rows = [
        {"verb": verb, "noun": noun, "affinity": value}
        for verb, values in zip(vocabulary.verbs, matrix.astype(float).round(7).tolist(), strict=True)
        for noun, value in zip(vocabulary.nouns, values, strict=True)
    ]
    print_rows(rows, format)


def _knowledge(address: str | None) -> "Knowledge":
    with KnowledgeGraph(address) as graph:
        return graph.knowledge()


def _answer(found: "Affordance") -> Record:
    edges = [vars(edge) for edge in found.path.edges] if found.path else []
    return vars(found) | {"path": found.path and str(found.path), "edges": edges}
