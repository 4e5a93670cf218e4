"""Copy the ledger's runs into a graph, so that Cypher can query them."""

from collections import defaultdict
from collections.abc import Iterable

from kg.graph import KnowledgeGraph
from kg.stores.base import RunGraph
from kgtool_support.files import locked
from kgtool_support.progress import progress
from reasoning.configuration import Configuration
from reasoning.timeline import Segment
from study.runs.ledger import Ledger, Run


def catch_up(graph: KnowledgeGraph, ledger: Ledger) -> None:
    """Publish the finished runs that the graph lacks, and withdraw those that were deleted from the ledger.

    It is safe to repeat and to interrupt, because the ledger records each change only once the graph has all of it.
    """
    with locked(graph.home / "publishing.lock"):
        graph_id = graph.synchroniser.update().id
        backlog = ledger.backlog(graph_id)
        for run_id in backlog.deleted:
            graph.store.withdraw(run_id)
            ledger.set_published(graph_id, run_id, published=False)
        for run_id in backlog.unpublished:
            _publish(graph, ledger, ledger.run(run_id, any_state=True))
            ledger.set_published(graph_id, run_id, published=True)


def _publish(graph: KnowledgeGraph, ledger: Ledger, run: Run) -> None:
    batch_size = graph.store.segments_at_once
    starts = range(0, max(run.segments, 1), batch_size)  # A run with no segments still gets its node.
    for start in progress(starts, desc=f"Publishing run {run.id}"):
        batch = ledger.timeline(run.id, start=start, count=batch_size)
        graph.store.publish(_run_graph(run, batch, first_number=start + 1))


def _run_graph(run: Run, segments: Iterable[Segment], first_number: int) -> RunGraph:
    """Return the nodes and links of some of a run's segments. Ids are paths: run/segment/configuration/generator."""
    graph = RunGraph(nodes=defaultdict(list), links=defaultdict(list))
    graph.nodes["Run"].append({"id": run.id, "name": run.name, "created": run.created, "preset": run.preset})
    for number, segment in enumerate(segments, first_number):
        segment_id = f"{run.id}/{number}"
        graph.nodes["Segment"].append(segment.to_row() | {"id": segment_id, "name": segment.best.name, "run": run.id})
        graph.links["HAS_SEGMENT"].append({"start": run.id, "end": segment_id})
        for rank, configuration in enumerate(segment.configurations, 1):
            configuration_id = f"{segment_id}/{rank}"
            graph.links["INTERPRETED_AS"].append({"start": segment_id, "end": configuration_id, "rank": rank})
            _add_configuration(graph, configuration, configuration_id, run.id)
    return graph


def _add_configuration(graph: RunGraph, configuration: Configuration, configuration_id: str, run_id: str) -> None:
    graph.nodes["Configuration"].append(
        {"id": configuration_id, "name": configuration.name, "energy": configuration.energy, "run": run_id}
    )
    generator_ids = [f"{configuration_id}/{index}" for index in range(len(configuration.generators))]
    for generator, generator_id in zip(configuration.generators, generator_ids, strict=True):
        graph.nodes["Generator"].append(vars(generator) | {"id": generator_id, "run": run_id})
        graph.links["HAS_GENERATOR"].append({"start": configuration_id, "end": generator_id})
        if generator.concept:
            graph.links["DENOTES"].append({"start": generator_id, "end": generator.concept})
    for bond in configuration.bonds:
        graph.links["BOND"].append(vars(bond) | {"start": generator_ids[bond.start], "end": generator_ids[bond.end]})
