"""Copy the ledger's runs and codings into a graph, so that Cypher can query them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from kg.graph import KnowledgeGraph
from kg.stores.base import CodingGraph, RunGraph, State, Store
from kg.stores.schema import RUN_SCHEMA, upgraded
from kg.terms import PartOfSpeech
from kgtool_support.files import digest, locked
from kgtool_support.progress import progress
from study.runs.codings import CodedRecording, Codings
from study.runs.fixation_graphs import by_id, coded_fixation_nodes, fixation_graph
from study.runs.ledger import Ledger, Run, StoredRecording
from study.runs.ledger.records import Track
from study.runs.run_graphs import CodedNodes, ConceptOf, coded_segment_nodes, run_graph, segment_id

if TYPE_CHECKING:
    from kg.index.index import Index

RUN_VERSION = digest(RUN_SCHEMA)
"""A finished run never changes, so its copy is out of date only if it was published under another schema."""


class _Track(NamedTuple):
    """Where one track of a recording's coding comes from: its newest run, if any, and when that was last revised."""

    run_id: str | None
    position: int
    source: StoredRecording
    revised: str | None


class _Coding(NamedTuple):
    """Where a recording's coding comes from. `version` changes whenever the coding may have."""

    recording: str
    tracks: dict[Track, _Track]
    version: str
    is_corrected: bool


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
        concept_of = _concept_finder(graph)
        for run in reversed(ledger.runs()):
            if run.finished and versions.get(run.id) != RUN_VERSION:
                _publish_run(graph, ledger, run, concept_of)
            if run.id in backlog.unpublished:
                ledger.set_published(state.id, run.id, published=True)
        if stale := [coding for coding in codings if versions.get(coding.recording) != coding.version]:
            graphs = map(_CodingGraphs(ledger, concept_of).of, progress(stale, desc="Publishing codings"))
            for batch in _batches(graphs, graph.store):
                graph.store.publish_codings(batch)


def _publish_run(graph: KnowledgeGraph, ledger: Ledger, run: Run, concept_of: ConceptOf) -> None:
    sources = {position: source for position, (source, _) in ledger.sources(run.id).items()}
    parts = chain(
        _segment_parts(ledger, run, sources, graph.store.segments_at_once),
        _fixation_parts(ledger, run, sources, graph.store.fixations_at_once, concept_of),
    )
    part = next(parts, None) or run_graph(run, ())  # A run that found nothing still gets its node.
    for following in parts:
        graph.store.publish(part, None)
        part = following
    graph.store.publish(part, RUN_VERSION)


def _segment_parts(ledger: Ledger, run: Run, sources: dict[int, StoredRecording], size: int) -> Iterator[RunGraph]:
    source_of = [sources[position] for position, _, _ in ledger.segment_order(run.id)]
    for start in progress(range(0, run.segments, size), desc=f"Publishing run {run.id}"):
        batch = enumerate(ledger.timeline(run.id, start=start, count=size), start + 1)
        yield run_graph(run, ((number, segment, source_of[number - 1]) for number, segment in batch))


def _fixation_parts(
    ledger: Ledger, run: Run, sources: dict[int, StoredRecording], size: int, concept_of: ConceptOf
) -> Iterator[RunGraph]:
    looks = (
        (key, look, source)
        for position, source in sources.items()
        for key, look in by_id(run.id, position, ledger.looks(run.id, position)).items()
    )
    for _ in progress(range(0, run.fixations, size), desc=f"Publishing the fixations of run {run.id}"):
        yield fixation_graph(run, islice(looks, size), concept_of)


def _codings(ledger: Ledger, state: State) -> Iterator[_Coding]:
    """Yield every recording that is in a finished run or has been corrected. No guess or edit is read."""
    edit_counts: defaultdict[str, int] = defaultdict(int)
    for (sha256, _), count in ledger.edits.counts().items():
        edit_counts[sha256] += count
    corrected = ledger.edits.sources()
    for key, tracks in _tracks(ledger, corrected).items():
        # The knowledge counts, since it gives the concepts that people's labels denote.
        edits = (edit_counts[key], corrected[key], sorted(state.layers.items())) if key in corrected else None
        runs = {name: (track.run_id, track.revised) for name, track in tracks.items()}
        yield _Coding(key, tracks, digest(RUN_VERSION, runs, edits), is_corrected=key in corrected)


def _tracks(ledger: Ledger, corrected: dict[str, StoredRecording]) -> dict[str, dict[Track, _Track]]:
    """Return the tracks of each recording. One that has been corrected has both, with or without a run."""
    revised_times: dict[Track, dict[tuple[str, int], str]] = {
        "actions": ledger.revisions.latest_times(),
        "looks": ledger.look_revisions.latest_times(),
    }
    tracks: defaultdict[str, dict[Track, _Track]] = defaultdict(dict)
    for name, revised in revised_times.items():
        for key, source in corrected.items():
            tracks[key][name] = _Track(None, 0, source, None)
        for key, (run_id, position, source) in ledger.newest_recordings(name).items():
            tracks[key][name] = _Track(run_id, position, source, revised.get((run_id, position)))
    return tracks


class _CodingGraphs:
    """Makes the graphs of codings. What several of them need is read from the ledger once."""

    def __init__(self, ledger: Ledger, concept_of: ConceptOf) -> None:
        self._ledger = ledger
        self._concept_of = concept_of
        self._codings = Codings(ledger)
        self._segment_ids = cache(partial(_segment_ids, ledger))

    def of(self, coding: _Coding) -> CodingGraph:
        inferred: dict[str, str | None] = {}
        further: dict[str, RunGraph] = {}
        for name, track in coding.tracks.items():
            is_as_inferred = not coding.is_corrected and track.revised is None
            coded = None if is_as_inferred else self._codings.of(track.run_id, track.position, track.source)
            nodes = self._segments(track, coded) if name == "actions" else self._fixations(track, coded)
            inferred |= dict.fromkeys(nodes.unchanged, (coded or track.source).subject or None)
            further |= nodes.further
        run_id = next((track.run_id for track in coding.tracks.values() if track.run_id), None)
        return CodingGraph(coding.recording, coding.version, run_id, inferred, further)

    def _segments(self, track: _Track, coded: CodedRecording | None) -> CodedNodes:
        run_id, position = track.run_id, track.position
        ids = self._segment_ids(run_id)[position] if run_id else []
        if coded is None:  # So a new run's segments need not be read again.
            return CodedNodes(ids, {})
        inferred = dict(zip(ids, self._ledger.guesses(run_id, position), strict=False)) if run_id else {}
        return coded_segment_nodes(coded, run_id, inferred, self._concept_of)

    def _fixations(self, track: _Track, coded: CodedRecording | None) -> CodedNodes:
        run_id, position = track.run_id, track.position
        inferred = by_id(run_id, position, self._ledger.looks(run_id, position)) if run_id else {}
        if coded is None:
            return CodedNodes(list(inferred), {})
        return coded_fixation_nodes(coded, run_id, inferred, self._concept_of)


def _segment_ids(ledger: Ledger, run_id: str) -> defaultdict[int, list[str]]:
    """Return the ids of a run's segments, in order, by the position of their recording."""
    ids = defaultdict(list)
    for number, (position, _, _) in enumerate(ledger.segment_order(run_id), 1):
        ids[position].append(segment_id(run_id, number))
    return ids


def _concept_finder(graph: KnowledgeGraph) -> ConceptOf:
    """Return a function that gives a label the concept that the reasoner would. It opens the index on first use."""

    @cache
    def opened_index() -> "Index":
        from kg.knowledge import Knowledge

        with graph.synchroniser.index_folder() as (folder, _):
            return Knowledge(folder).index

    @cache
    def concept_of(label: str, part_of_speech: PartOfSpeech) -> str | None:
        index = opened_index()
        return next((index[term] for term in index.resolve(label, part_of_speech)), None)

    return concept_of


def _batches(codings: Iterable[CodingGraph], store: Store) -> Iterator[list[CodingGraph]]:
    """Yield whole codings in lists, each of which ends once it is as much as the store takes at once."""
    batch: list[CodingGraph] = []
    size = 0.0
    for coding in codings:
        batch.append(coding)
        # An inferred node is only marked as current, which costs no more than to store a fixation.
        segments = sum("Segment" in graph.nodes for graph in coding.further.values())
        size += segments / store.segments_at_once + (len(coding) - segments) / store.fixations_at_once
        if size >= 1:
            yield batch
            batch, size = [], 0.0
    if batch:
        yield batch
