"""Segments as a graph's nodes and links. Ids are paths: run/segment/configuration/generator."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from grounding.evidence import Role
from kg.stores.base import Properties, RunGraph
from kgtool_support.files import digest
from reasoning.configuration import Configuration, Generator
from reasoning.timeline import Segment
from study.coding.corrections import CodedSegment, Label
from study.coding.corrections.layers import label_of
from study.runs.codings import CodedRecording
from study.runs.ledger import Run, StoredRecording

ConceptOf = Callable[[str, Literal["verb", "noun"]], str | None]
"""Gives the graph's term for a label, or None if it has none."""


class CodedNodes(NamedTuple):
    """One track of a recording's coding: the ids of the run's nodes that stand, and its further nodes by id."""

    unchanged: list[str]
    further: dict[str, RunGraph]


def segment_id(run_id: str, number: int) -> str:
    """Return the id of an inferred segment. Numbers start at 1, and follow the run's timeline."""
    return f"{run_id}/{number}"


def run_graph(run: Run, segments: Iterable[tuple[int, Segment, StoredRecording]]) -> RunGraph:
    """Return a run's node with some of its segments, each given with its number and recording. None is current yet."""
    graph = RunGraph()
    graph.nodes["Run"].append({"id": run.id, "name": run.name, "created": run.created, "preset": run.preset})
    for number, segment, source in segments:
        node = segment.to_row() | {
            "id": segment_id(run.id, number),
            "name": segment.best.name,
            "run": run.id,
            "recording": source.identity,
            "subject": source.subject or None,
            "checked": False,
            "inferred": True,
            "current": False,
        }
        _add_segment(graph, node, segment.configurations)
    return graph


def coded_segment_nodes(
    coding: CodedRecording, run_id: str | None, inferred: Mapping[str, Segment], concept_of: ConceptOf
) -> CodedNodes:
    """Return the segments of a recording's coding, given its newest run's segments of it by id.

    A segment that is not one of those has one configuration, and an id that follows from its content. So it keeps its
    node, and any links that users have made to it, until it changes or another run is the newest.
    """
    unused = defaultdict(list)
    for key, guess in inferred.items():
        unused[guess.start_s, guess.end_s].append(key)
    unchanged = []
    further = {}
    repeats: Counter[str] = Counter()  # A manifest may give the same span twice.
    for segment in coding.segments:
        candidates = unused[segment.start_s, segment.end_s]
        guess_shown = _guess_shown(segment)
        if match := next((key for key in candidates if inferred[key] == guess_shown), None):
            candidates.remove(match)
            unchanged.append(match)
            continue
        configuration = guess_shown.best if guess_shown else _stated(segment.label, concept_of)
        node = _further_node(segment, coding, run_id)
        content = digest(node, configuration.to_dict())
        repeats[content] += 1
        key = f"{run_id or coding.source.identity}/{content}-{repeats[content]}"
        further[key] = RunGraph()
        _add_segment(further[key], node | {"id": key}, [configuration])
    return CodedNodes(unchanged, further)


def _guess_shown(segment: CodedSegment) -> Segment | None:
    """Return the guess that gives a segment its label, or None if a person or an earlier guess gave it."""
    if segment.checked or segment.guess is None or label_of(segment.guess) != segment.label:
        return None
    return segment.guess


def _stated(label: Label, concept_of: ConceptOf) -> Configuration:
    """Return a configuration that only states a label. It has no bonds, since no evidence led to it."""
    nouns: list[tuple[str, Role]] = [(label.noun, "object")] if label.noun else []
    nouns += [(noun, "second_object") for noun in label.other_nouns]
    action = Generator(label.verb, "action", arity=0, concept=concept_of(label.verb, "verb"))
    objects = (Generator(noun, role, arity=0, concept=concept_of(noun, "noun")) for noun, role in nouns)
    return Configuration((action, *objects), bonds=(), probability=1.0)


def _further_node(segment: CodedSegment, coding: CodedRecording, run_id: str | None) -> Properties:
    """Return a segment's properties but its id. A checked one's do not depend on the guess beneath it."""
    row = segment.to_row()
    shown = ("start_s", "end_s", "verb", "noun", "second_noun", "confidence", "unsure", "checked", "coder")
    return {name: row[name] for name in shown} | {
        "name": str(segment.label),
        "file": coding.source.name,
        "run": run_id,
        "recording": coding.source.identity,
        "subject": coding.subject or None,
        "inferred": False,
        "current": True,
    }


def _add_segment(graph: RunGraph, node: Properties, configurations: Iterable[Configuration]) -> None:
    graph.nodes["Segment"].append(node)
    if node["run"]:
        graph.links["HAS_SEGMENT"].append({"start": node["run"], "end": node["id"]})
    for rank, configuration in enumerate(configurations, 1):
        configuration_id = f"{node['id']}/{rank}"
        graph.links["INTERPRETED_AS"].append({"start": node["id"], "end": configuration_id, "rank": rank})
        _add_configuration(graph, configuration, configuration_id, node["run"])


def _add_configuration(
    graph: RunGraph, configuration: Configuration, configuration_id: str, run_id: str | None
) -> None:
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
