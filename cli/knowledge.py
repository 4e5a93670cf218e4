"""Commands that ask the knowledge graph questions."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from cli.options import Force, FormatOption, GraphOption, Limit, PresetFlags, expand_flags, output_option
from cli.output import Format, Record, print_json, print_record, print_rows
from kg.graph import KnowledgeGraph
from kg.relations import EGO

if TYPE_CHECKING:
    from kg.edges import GraphPath
    from kg.knowledge import Affordance, Knowledge

JOB = "Ask the knowledge graph"
app = Typer()

AFFORDANCE_COLUMNS = ("verb", "noun", "role", "affinity", "path")
Verb = Annotated[str, Argument(help="An action, such as cut.")]
Noun = Annotated[str, Argument(help="A thing, such as bread.")]
Term = Annotated[str, Argument(help="A word or phrase, such as knife.")]


@app.command(rich_help_panel=JOB)
def affordances(noun: Noun, limit: Limit = 15, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """List what is done to a thing, and what it is used for.

    Example: kgtool affordances jar
    """
    _print_affordances(_knowledge(graph).affordances(noun, limit=limit), format)


@app.command(rich_help_panel=JOB)
def objects(verb: Verb, limit: Limit = 15, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """List what an action is done to, and what it is done with.

    Example: kgtool objects pour
    """
    _print_affordances(_knowledge(graph).objects(verb, limit=limit), format)


@app.command(rich_help_panel=JOB)
@expand_flags
def path(verb: Verb, noun: Noun, flags: PresetFlags, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """Show how well a verb suits a noun (their affinity), and the chain of facts that best supports it.

    Example: kgtool path cut bread
    """
    record = _affordance_record(_knowledge(graph).path(verb, noun, flags.settings().knowledge), format)
    if format == "json":
        print_json(record)
        return
    print_record({name: record[name] for name in AFFORDANCE_COLUMNS}, format)
    if format == "table" and record["edges"]:
        print()
        print_rows(record["edges"], format)


@app.command(rich_help_panel=JOB)
@expand_flags
def affinity(
    verbs: Annotated[Path, Option(help="A file with one verb a line.")],
    nouns: Annotated[Path, Option(help="A file with one noun a line.")],
    flags: PresetFlags,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """List how well each of your verbs suits each of your nouns."""
    from cli.matrix_output import print_matrix
    from study.inputs.codebook import read_vocabulary

    vocabulary = read_vocabulary(verbs, nouns)
    knowledge = _knowledge(graph)
    affinities = knowledge.affinity(vocabulary.lookups("verb"), vocabulary.lookups("noun"), flags.settings().knowledge)
    print_matrix(affinities.matrix, vocabulary.verbs, vocabulary.nouns, ("verb", "noun", "affinity"), format)


@app.command(rich_help_panel=JOB)
def ego(
    term: Term,
    relation: Annotated[
        list[str] | None,
        Option(help="A relation to follow; repeat it for several. Default: IsA, UsedFor, HasProperty and Synonym."),
    ] = None,
    radius: Annotated[int, Option(min=1, max=3, help="How many steps to go from the term.")] = 1,
    out: Annotated[Path | None, output_option("Also write the graph, as .graphml or .svg.")] = None,
    force: Force = False,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """List the facts around a term (its ego graph).

    Example: kgtool ego knife --out knife.svg
    """
    knowledge = _knowledge(graph)
    relations = relation or EGO
    if out:
        from kg.drawing import write_graph
        from kgtool_support.output_files import output_file

        with output_file(out, force=force) as draft:
            write_graph(knowledge.ego(term, relations=relations, radius=radius), draft)
    print_rows([vars(edge) for edge in knowledge.ego_edges(term, relations=relations, radius=radius)], format)


@app.command(rich_help_panel=JOB)
def similar(term: Term, limit: Limit = 10, graph: GraphOption = None, format: FormatOption = "table") -> None:
    """List the terms nearest in meaning, by the word vectors that `load-conceptnet` loads."""
    nearest = _knowledge(graph).similar(term, limit=limit)
    print_rows([{"term": name, "similarity": cosine, "source": "numberbatch"} for name, cosine in nearest], format)


@app.command(rich_help_panel=JOB)
def cypher(
    query: Annotated[str, Argument(help="The query, in quotes.")],
    write: Annotated[bool, Option("--write", help="Allow writes, procedures and file access.")] = False,
    timeout: Annotated[float, Option(min=0.001, help="Seconds before the query is stopped.")] = 30,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """Query the knowledge and your runs in Cypher, the graph query language. It is read-only by default.

    Example: kgtool cypher "MATCH (s:Segment {current: true}) RETURN s.name"
    """
    from study.workspace import Workspace

    with Workspace(graph) as workspace:
        print_rows(workspace.cypher(query, write=write, timeout_s=timeout), format)


def _knowledge(address: str | None) -> "Knowledge":
    with KnowledgeGraph(address) as graph:
        return graph.knowledge()


def _print_affordances(answers: "Iterable[Affordance]", format: Format) -> None:
    print_rows([_affordance_record(answer, format) for answer in answers], format, AFFORDANCE_COLUMNS, wrap=True)


def _affordance_record(affordance: "Affordance", format: Format) -> Record:
    """A table has the path's short form. JSON and CSV, which programs read, have the full one."""
    if affordance.path is None:
        return vars(affordance) | {"edges": []}
    text = str(affordance.path) if format == "table" else _path_in_full(affordance.path)
    return vars(affordance) | {"path": text, "edges": [vars(edge) for edge in affordance.path.edges]}


def _path_in_full(path: "GraphPath") -> str:
    """From the verb on, with each edge's weight and source: `cut <-[UsedFor 2 conceptnet]- knife`."""
    text = path.origin
    for edge, term in zip(path.edges, path.terms[1:], strict=True):
        label = f"[{edge.relation} {edge.weight:.3g} {edge.source}]"
        text += f" -{label}-> {term}" if edge.end == term else f" <-{label}- {term}"
    return text
