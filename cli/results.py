"""Commands that read past runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from cli.options import Force, FormatOption, GraphOption, RunArgument
from cli.output import print_record, print_rows
from kgtool_support.errors import KgtoolError, notices

if TYPE_CHECKING:
    from reasoning.configuration import Configuration

app = Typer()


@app.command()
def status(graph: GraphOption = None, format: FormatOption = "table") -> None:
    """The stores, what is loaded, the models and the device."""
    from study.workspace import Workspace

    with Workspace(graph) as workspace:
        print_record(workspace.status(), format)


@app.command()
def cypher(
    query: str,
    write: Annotated[bool, Option("--write", help="Allow writes, procedures and file access.")] = False,
    timeout: Annotated[float, Option(min=0.001, help="Seconds before the query is stopped.")] = 30,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """Run Cypher on the graph, read-only. Example: kgtool cypher "MATCH (s:Segment) RETURN s.name LIMIT 5" """
    from study.workspace import Workspace

    with Workspace(graph) as workspace:
        print_rows(workspace.cypher(query, write=write, timeout_s=timeout), format)


@app.command()
def runs(
    delete: Annotated[str | None, Option(metavar="RUN", help="Delete a run from the ledger and the graph.")] = None,
    show: Annotated[str | None, Option(metavar="RUN", help="A run's settings, versions and inputs.")] = None,
    graph: GraphOption = None,
    format: FormatOption = "table",
) -> None:
    """List past runs, newest first."""
    from study.runs.ledger import Ledger

    if delete:
        from study.workspace import Workspace

        with Workspace(graph) as workspace:
            notices.info("Deleted run %s.", workspace.delete(delete))
    ledger = Ledger()
    if show:
        run = ledger.run(show)
        inputs = [vars(source) | {"error": error} for source, error in ledger.sources(run.id).values()]
        print_record(vars(run) | ledger.provenance(run.id) | {"inputs": inputs}, format)
    else:
        print_rows([vars(run) for run in ledger.runs()], format)


@app.command()
def explain(
    run: RunArgument,
    segment: Annotated[int, Option(min=1, help="Which segment, from 1.")] = 1,
    rank: Annotated[int, Option(min=1, help="1 is the best interpretation; the others are its alternatives.")] = 1,
    out: Annotated[Path | None, Option(help="Also write the configuration, as .graphml or .svg.")] = None,
    force: Force = False,
    format: FormatOption = "table",
) -> None:
    """Draw a segment's configuration as a tree, with each bond's relation, source and energy."""
    from study.runs.ledger import Ledger

    ledger = Ledger()
    found = ledger.run(run)
    if segment > found.segments:
        raise KgtoolError(f"Run {found.id} has {found.segments} segments, so there is no segment {segment}.")
    chosen = ledger.timeline(found.id, start=segment - 1, count=1)[0]
    if rank > len(chosen.configurations):
        raise KgtoolError(f"That segment has {len(chosen.configurations)} interpretations, so there is no rank {rank}.")
    configuration = chosen.configurations[rank - 1]
    if out:
        from kg.drawing import write_graph
        from kgtool_support.output_files import output_file

        with output_file(out, force=force) as draft:
            write_graph(configuration.to_networkx(), draft)
    place = {
        "run": found.id,
        "segment": segment,
        "rank": rank,
        "file": chosen.file,
        "start_s": chosen.start_s,
        "end_s": chosen.end_s,
    }
    if format == "json":
        print_record(
            place
            | {"verb": configuration.verb, "noun": configuration.noun, "energy": configuration.energy}
            | configuration.to_dict(),
            format,
        )
    elif format == "csv":
        names = [generator.name for generator in configuration.generators]
        rows = [{"start": one.name, "relation": one.role, "energy": one.energy} for one in configuration.generators]
        rows += [vars(bond) | {"start": names[bond.start], "end": names[bond.end]} for bond in configuration.bonds]
        print_rows(rows, format, ("start", "relation", "end", "source", "weight", "energy"))
    else:
        print(f"Segment {segment} of {found.segments}: {chosen.file}, {chosen.start_s:.1f} to {chosen.end_s:.1f} s")
        print(f"{configuration.name}: energy {configuration.energy:+.2f}, confidence {configuration.probability:.0%}")
        _print_tree(configuration)


def _print_tree(configuration: "Configuration") -> None:
    from rich.console import Console
    from rich.text import Text
    from rich.tree import Tree

    from kg.drawing import branches

    def named(number: int) -> Text:
        generator = configuration.generators[number]
        energy = f", energy {generator.energy:+.2f}" if generator.energy else ""
        return Text.assemble((generator.name, "bold"), f" ({generator.role}{energy})")

    trees: dict[Any, Tree] = {0: Tree(named(0))}
    for near, far, outward, closes, bond in branches(configuration.to_networkx()):
        facts = f"{bond['source']}, weight {bond['weight']:.3g}, energy {bond['energy']:+.2f}"
        label = Text(f"{'->' if outward else '<-'} {bond['relation']} [{facts}] ")
        trees.setdefault(far, trees[near].add(label + (configuration.generators[far].name if closes else named(far))))
    for number in set(range(len(configuration.generators))) - trees.keys():
        trees[0].add(Text("no bond: ") + named(number))
    Console(width=200).print(trees[0])
