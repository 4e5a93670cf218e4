"""Fixations as a graph's nodes and links."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import zip_longest

from kg.stores.base import Properties, RunGraph
from kgtool_support.files import digest
from reasoning.looks import NONE_SHOWN, Look
from study.runs.codings import CodedRecording
from study.runs.ledger import Run, StoredRecording
from study.runs.run_graphs import CodedNodes, ConceptOf, run_graph


def by_id(run_id: str, position: int, looks: Iterable[Look]) -> dict[str, Look]:
    """Return the looks of the recording at a position in a run, in order, by the ids of their nodes."""
    return {f"{run_id}/recording-{position + 1}/{number}": look for number, look in enumerate(looks, 1)}


def fixation_graph(run: Run, looks: Iterable[tuple[str, Look, StoredRecording]], concept_of: ConceptOf) -> RunGraph:
    """Return a run's node with some of its fixations, each given with its id and recording. None is current yet."""
    graph = run_graph(run, ())
    as_inferred = {"checked": False, "inferred": True, "current": False}
    for key, look, source in looks:
        _add_fixation(graph, _node(look, run.id, source.identity, source.subject) | as_inferred, key, concept_of)
    return graph


def coded_fixation_nodes(
    coding: CodedRecording, run_id: str | None, inferred: Mapping[str, Look], concept_of: ConceptOf
) -> CodedNodes:
    """Return the fixations of a recording's coding, given its newest run's looks of it in order, by id.

    One that was checked or revised has an id that follows from its content, as a further segment's does.
    """
    nodes = CodedNodes([], {})
    repeats: Counter[str] = Counter()  # A manifest may give the same point twice.
    for coded, own_key in zip_longest(coding.looks, inferred):
        if own_key and not coded.checked and _answer(coded.look) == _answer(inferred[own_key]):
            nodes.unchanged.append(own_key)
            continue
        node = _node(coded.look, run_id, coding.source.identity, coding.subject)
        node |= {"checked": coded.checked, "coder": coded.coder or None, "inferred": False, "current": True}
        content = digest(node)
        repeats[content] += 1
        key = f"{run_id or coding.source.identity}/{content}-{repeats[content]}"
        nodes.further[key] = RunGraph()
        _add_fixation(nodes.further[key], node, key, concept_of)
    return nodes


def _answer(look: Look) -> tuple[str | None, float, bool]:
    return look.noun, look.confidence, look.unsure


def _node(look: Look, run_id: str | None, recording: str, subject: str) -> Properties:
    shown = ("file", "start_s", "end_s", "x", "y", "noun", "confidence", "unsure")
    return {name: getattr(look, name) for name in shown} | {
        "name": look.noun or NONE_SHOWN,
        "tracker_id": look.id,
        "run": run_id,
        "recording": recording,
        "subject": subject or None,
    }


def _add_fixation(graph: RunGraph, node: Properties, key: str, concept_of: ConceptOf) -> None:
    graph.nodes["Fixation"].append(node | {"id": key})
    if node["run"]:
        graph.links["HAS_FIXATION"].append({"start": node["run"], "end": key})
    if node["noun"] and (concept := concept_of(node["noun"], "noun")):
        graph.links["ON"].append({"start": key, "end": concept})
