"""The stored corrections as rows to train on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grounding.evidence import Span
from grounding.gaze import GazeOptions
from grounding.vocabulary import NO_OBJECT, Vocabulary
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from study.coding.corrections.stretches import Timed
from study.correcting.fixations import with_nouns
from study.correcting.sources import completed
from study.correcting.stretches import vocabulary_of
from study.inputs.codebook import read_vocabulary
from study.inputs.manifest import ManifestRow
from study.presets import Settings
from study.runs.codings import CodedRecording, Codings
from study.runs.ledger import Ledger, StoredRecording
from study.runs.locating import locate
from study.runs.rebuilding import stored_settings, stored_vocabulary


@dataclass(frozen=True)
class TrainingSet:
    """A row for each checked segment and fixation, and what the newest run of their recordings was made with.

    A fixation's row is `checked`, and has a gaze point and no verb. If any segment is checked, a run of actions is
    preferred, and otherwise one of looks.
    `vocabulary` is that run's codebook with the words that coders added, or with no such run, the rows' own words.
    """

    rows: list[ManifestRow]
    vocabulary: Vocabulary
    run: str | None = None
    settings: Settings | None = None
    events_model: Path | None = None


def training_set(ledger: Ledger, *, coder: str | None = None, study: StrPath | None = None) -> TrainingSet:
    """Return what `coder` has checked, or by default everyone, in any recording and whether or not it is in a run.

    Recordings that have moved are looked for under `study`, and then as `locate` says. Raises `KgtoolError` if one is
    not found, or if nothing is checked.
    """
    newest = ledger.newest_runs()
    recordings = [
        recording
        for recording in Codings(ledger, coder=coder).corrected()
        if recording.corrections.checked or any(look.checked for look in recording.looks)
    ]
    if not recordings:
        raise KgtoolError(
            "There are no corrections to train on. Make some with `kgtool review` or `kgtool correct`, "
            "or pass --manifest."
        )
    runs = [newest.get(recording.source.sha256 or "", (None, None)) for recording in recordings]
    sources = [
        completed(recording.source, as_run, None) for recording, (_, as_run) in zip(recordings, runs, strict=True)
    ]
    rows: list[ManifestRow] = []
    for recording, place in zip(recordings, locate(ledger, sources, near=[study]), strict=True):
        rows += _rows(recording, place.required())

    run_id = _newest_run(ledger, recordings)
    if run_id is None:
        return TrainingSet(rows, _vocabulary(rows, None))
    provenance = ledger.provenance(run_id)
    vocabulary = _vocabulary(rows, stored_vocabulary(provenance))
    events_model = provenance.get("events_model_folder")
    return TrainingSet(
        rows, vocabulary, run_id, stored_settings(provenance), Path(events_model) if events_model else None
    )


def _newest_run(ledger: Ledger, recordings: Sequence[CodedRecording]) -> str | None:
    """Return the newest run that has one of the recordings, and if possible the track that they are checked on."""
    with_segments = [recording for recording in recordings if recording.corrections.checked]
    newest = ledger.newest_recordings(None) | ledger.newest_recordings("actions" if with_segments else "looks")
    hashes = {recording.source.sha256 for recording in with_segments or recordings}
    run_ids = {run_id for sha256, (run_id, _, _) in newest.items() if sha256 in hashes}
    return next((run.id for run in ledger.runs() if run.id in run_ids), None)


def _vocabulary(rows: Sequence[ManifestRow], codebook: Vocabulary | None) -> Vocabulary:
    """Return a codebook with the rows' words. With neither a codebook nor a verb, the verbs are the household's."""
    actions = [row for row in rows if row.verb]
    looked_at = list(dict.fromkeys(row.noun for row in rows if row.is_look and row.noun))
    if codebook is None and not actions:
        return read_vocabulary(nouns=looked_at or None)
    vocabulary = with_nouns(vocabulary_of(actions, codebook), looked_at)
    if NO_OBJECT not in vocabulary.nouns and any(row.noun == NO_OBJECT for row in actions):
        return replace(vocabulary, nouns=(*vocabulary.nouns, NO_OBJECT))
    return vocabulary


def _rows(recording: CodedRecording, source: StoredRecording) -> Iterator[ManifestRow]:
    idle_times = recording.idle_times() if recording.corrections.checked else []
    shared = ManifestRow(
        path=Path(source.path),
        name=source.name,
        gaze=Path(source.gaze) if source.gaze else None,
        subject=source.subject,
        gaze_options=GazeOptions(**source.gaze_options),
        idle=tuple((time.start_s, time.end_s) for time in idle_times),
    )
    for stretch in recording.corrections.checked:
        span, label = _span(stretch, stretch.point), stretch.label
        yield replace(shared, span=span, verb=label.verb, noun=label.noun, other_nouns=label.other_nouns)
    for look in (coded.look for coded in recording.looks if coded.checked):
        yield replace(shared, span=_span(look, (look.x, look.y)), noun=look.noun or "", checked=True)


def _span(time: Timed, point: tuple[float, float] | None) -> Span:
    is_still = not time.end_s
    return Span(point=point) if is_still else Span(max(0.0, time.start_s), time.end_s, point)
