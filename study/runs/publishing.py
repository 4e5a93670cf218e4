"""Copy the ledger's runs into a graph, for Cypher."""

from collections import defaultdict
from collections.abc import Iterable

from kg.graph import KnowledgeGraph
from kg.stores.base import Properties, RunGraph
from kgtool_support.files import locked
from kgtool_support.progress import progress
from reasoning.configuration import Configuration
from reasoning.timeline import Segment
from study.runs.ledger import Ledger, Run


def catch_up(graph: KnowledgeGraph, ledger: Ledger) -> None:
    """Publish the runs that the graph lacks, and drop those that were deleted. Safe to repeat, and to interrupt."""
    with locked(graph.home / "publishing.lock"):
        graph_id = graph.synchroniser.update().id
        pending, deleted = ledger.backlog(graph_id)
        for run_id in deleted:
            graph.store.withdraw(run_id)
            ledger.note(graph_id, run_id, published=False)
        for run in map(ledger.run, pending):
            starts = range(0, max(run.segments, 1), graph.store.segments_at_once)
            for start in progress(starts, desc=f"Publishing run {run.id}"):
                part = ledger.timeline(run.id, start=start, count=graph.store.segments_at_once)
                graph.store.publish(run_graph(run, enumerate(part, start + 1)))
            ledger.note(graph_id, run.id, published=True)


def run_graph(run: Run, segments: Iterable[tuple[int, Segment]]) -> RunGraph:
    graph = RunGraph(defaultdict[str, list[Properties]](list), defaultdict[str, list[Properties]](list))
    graph.nodes["Run"].append({"id": run.id, "name": run.name, "created": run.created, "preset": run.preset})
    for number, segment in segments:
        segment_id = f"{run.id}/{number}"
        graph.nodes["Segment"].append(segment.to_row() | {"id": segment_id, "name": segment.best.name, "run": run.id})
        graph.links["HAS_SEGMENT"].append({"start": run.id, "end": segment_id})
        for rank, configuration in enumerate(segment.configurations, 1):
            graph.links["INTERPRETED_AS"].append({"start": segment_id, "end": f"{segment_id}/{rank}", "rank": rank})
            _add_configuration(graph, configuration, f"{segment_id}/{rank}", run.id)
    return graph


def _add_configuration(graph: RunGraph, configuration: Configuration, own_id: str, run_id: str) -> None:
    graph.nodes["Configuration"].append(
        {"id": own_id, "name": configuration.name, "energy": configuration.energy, "run": run_id}
    )
    for number, generator in enumerate(configuration.generators):
        graph.nodes["Generator"].append(vars(generator) | {"id": f"{own_id}/{number}", "run": run_id})
        graph.links["HAS_GENERATOR"].append({"start": own_id, "end": f"{own_id}/{number}"})
        if generator.concept:
            graph.links["DENOTES"].append({"start": f"{own_id}/{number}", "end": generator.concept})
    for bond in configuration.bonds:
        graph.links["BOND"].append(vars(bond) | {"start": f"{own_id}/{bond.start}", "end": f"{own_id}/{bond.end}"})
