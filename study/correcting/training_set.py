"""The stored corrections as rows to train on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from grounding.evidence import Span
from grounding.gaze import GazeOptions
from grounding.vocabulary import NO_OBJECT, Vocabulary
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from study.correcting.sources import completed
from study.correcting.stretches import vocabulary_of
from study.inputs.manifest import ManifestRow
from study.presets import Settings
from study.runs.codings import CodedRecording, Codings
from study.runs.ledger import Ledger, StoredRecording
from study.runs.locating import locate
from study.runs.rebuilding import stored_settings, stored_vocabulary


@dataclass(frozen=True)
class TrainingSet:
    """A row for each checked segment, and what the newest run that has one of their recordings was made with.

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
    recordings = [recording for recording in Codings(ledger, coder=coder).corrected() if recording.corrections.checked]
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

    run_ids = {run_id for run_id, _ in runs}
    run_id = next((run.id for run in ledger.runs() if run.id in run_ids), None)
    if run_id is None:
        return TrainingSet(rows, vocabulary_of(rows, None))
    provenance = ledger.provenance(run_id)
    vocabulary = vocabulary_of(rows, stored_vocabulary(provenance))
    if NO_OBJECT not in vocabulary.nouns and any(row.noun == NO_OBJECT for row in rows):
        vocabulary = replace(vocabulary, nouns=(*vocabulary.nouns, NO_OBJECT))
    events_model = provenance.get("events_model_folder")
    return TrainingSet(
        rows, vocabulary, run_id, stored_settings(provenance), Path(events_model) if events_model else None
    )


def _rows(recording: CodedRecording, source: StoredRecording) -> Iterator[ManifestRow]:
    idle = tuple((time.start_s, time.end_s) for time in recording.idle_times())
    for stretch in recording.corrections.checked:
        is_still = not stretch.end_s
        yield ManifestRow(
            path=Path(source.path),
            name=source.name,
            span=Span(point=stretch.point) if is_still else Span(stretch.start_s, stretch.end_s, stretch.point),
            gaze=Path(source.gaze) if source.gaze else None,
            verb=stretch.label.verb,
            noun=stretch.label.noun,
            other_nouns=stretch.label.other_nouns,
            subject=source.subject,
            gaze_options=GazeOptions(**source.gaze_options),
            idle=idle,
        )
