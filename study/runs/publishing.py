"""Copy the ledger's runs and codings into a graph, so that Cypher can query them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from kg.graph import KnowledgeGraph
from kg.stores.base import CodingGraph, State
from kg.stores.schema import RUN_SCHEMA, upgraded
from kgtool_support.files import digest, locked
from kgtool_support.progress import progress
from study.runs.codings import Codings
from study.runs.ledger import Ledger, Run, StoredRecording
from study.runs.run_graphs import ConceptOf, coding_graph, run_graph, segment_id

RUN_VERSION = digest(RUN_SCHEMA)
"""A finished run never changes, so its copy is out of date only if it was published under another schema."""


class _Coding(NamedTuple):
    """Where a recording's coding comes from. `version` changes whenever the coding may have."""

    run_id: str | None
    position: int
    source: StoredRecording
    version: str
    is_as_inferred: bool


def catch_up(graph: KnowledgeGraph, ledger: Ledger) -> None:
    """Publish the finished runs and the codings that the graph lacks, and withdraw the runs that were deleted.

    It is safe to repeat and to interrupt, because the graph records the version of each together with the last of it.
    """
    with locked(graph.home / "publishing.lock"):
        state = graph.synchroniser.update()
        if state.schema != upgraded(state.schema):
            return  # Its home is read-only, and a notice has said so.
        codings = list(_codings(ledger, state))  # Before the runs, so that none is of a run that finishes meanwhile.
        backlog = ledger.backlog(state.id)
        for run_id in backlog.deleted:
            graph.store.withdraw(run_id)
            ledger.set_published(state.id, run_id, published=False)
        versions = graph.store.versions()
        for run in reversed(ledger.runs()):
            if run.finished and versions.get(run.id) != RUN_VERSION:
                _publish_run(graph, ledger, run)
            if run.id in backlog.unpublished:
                ledger.set_published(state.id, run.id, published=True)
        if stale := [coding for coding in codings if versions.get(coding.source.identity) != coding.version]:
            for batch in _batches(_coding_graphs(graph, ledger, stale), graph.store.segments_at_once):
                graph.store.publish_codings(batch)


def _publish_run(graph: KnowledgeGraph, ledger: Ledger, run: Run) -> None:
    sources = {position: source for position, (source, _) in ledger.sources(run.id).items()}
    source_of = [sources[position] for position, _, _ in ledger.segment_order(run.id)]
    batch_size = graph.store.segments_at_once
    starts = range(0, max(run.segments, 1), batch_size)  # A run with no segments still gets its node.
    for start in progress(starts, desc=f"Publishing run {run.id}"):
        batch = enumerate(ledger.timeline(run.id, start=start, count=batch_size), start + 1)
        part = run_graph(run, ((number, segment, source_of[number - 1]) for number, segment in batch))
        graph.store.publish(part, RUN_VERSION if start == starts[-1] else None)


def _codings(ledger: Ledger, state: State) -> Iterator[_Coding]:
    """Yield every recording that is in a finished run or has been corrected. No segment or edit is read."""
    newest = ledger.newest_recordings()
    revised = ledger.revisions.latest_times()
    edit_counts: defaultdict[str, int] = defaultdict(int)
    for (sha256, _), count in ledger.edits.counts().items():
        edit_counts[sha256] += count
    corrected = ledger.edits.sources()
    for key in corrected | newest:
        run_id, position, source = newest.get(key) or (None, 0, corrected[key])
        revision = revised.get((run_id, position)) if run_id else None
        # The knowledge counts, since it gives the concepts that people's labels denote.
        edits = (edit_counts[key], corrected[key], sorted(state.layers.items())) if key in corrected else None
        version = digest(RUN_VERSION, run_id, revision, edits)
        yield _Coding(run_id, position, source, version, is_as_inferred=revision is None and edits is None)


def _coding_graphs(graph: KnowledgeGraph, ledger: Ledger, stale: list[_Coding]) -> Iterator[CodingGraph]:
    codings = Codings(ledger)
    concept_of = _concept_finder(graph)
    segment_ids = cache(lambda run_id: _segment_ids(ledger, run_id))
    for run_id, position, source, version, is_as_inferred in progress(stale, desc="Publishing codings"):
        ids = segment_ids(run_id)[position] if run_id else []
        if is_as_inferred:  # So a new run's segments need not be read again.
            yield CodingGraph(source.identity, version, run_id, source.subject or None, ids, further={})
        else:
            inferred = dict(zip(ids, ledger.guesses(run_id, position), strict=False)) if run_id else {}
            yield coding_graph(codings.of(run_id, position, source), version, run_id, inferred, concept_of)


def _segment_ids(ledger: Ledger, run_id: str) -> defaultdict[int, list[str]]:
    """Return the ids of a run's segments, in order, by the position of their recording."""
    ids = defaultdict(list)
    for number, (position, _, _) in enumerate(ledger.segment_order(run_id), 1):
        ids[position].append(segment_id(run_id, number))
    return ids


def _concept_finder(graph: KnowledgeGraph) -> ConceptOf:
    """Return a function that gives a label the concept that the reasoner would."""
    from kg.knowledge import Knowledge

    with graph.synchroniser.index_folder() as (folder, _):
        index = Knowledge(folder).index
    return cache(
        lambda label, part_of_speech: next((index[term] for term in index.resolve(label, part_of_speech)), None)
    )


def _batches(codings: Iterable[CodingGraph], segments_at_once: int) -> Iterator[list[CodingGraph]]:
    """Yield whole codings in lists, each of which ends once it has `segments_at_once` segments."""
    batch: list[CodingGraph] = []
    segments = 0
    for coding in codings:
        batch.append(coding)
        segments += len(coding)
        if segments >= segments_at_once:
            yield batch
            batch, segments = [], 0
    if batch:
        yield batch
