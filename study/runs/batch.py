"""Run a recognizer over many recordings, committing each as it finishes, so that the same command can resume."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from grounding.evidence import Recording
from grounding.video.footage import DecodingError
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, check_writable, digest, locked
from kgtool_support.progress import progress
from reasoning.look_reasoning import looks_of
from reasoning.looks import Look
from reasoning.timeline import Timeline
from study.recognizer import Recognizer
from study.runs.ledger import Ledger, StoredRecording
from study.runs.ledger.records import Track, hash_if_readable
from study.runs.rebuilding import rebuilding_facts

Tracks = tuple[Track, ...]


@dataclass(frozen=True)
class Findings:
    """What was found in one recording. `look_spans` gives the span of each look, if the recording has spans."""

    timeline: Timeline
    looks: Sequence[Look] = ()
    look_spans: Sequence[int] = ()


Outcome = Findings | str
"""A recording's findings, or why it has none."""
Runner = Callable[[dict[int, Recording], Tracks], Iterator[tuple[int, Outcome]]]
"""Takes recordings by position, and gives each one's outcome as it comes."""


def outcome_of(recognizer: Recognizer, recording: Recording, tracks: Tracks) -> Outcome:
    """A fault of the recording is its outcome. One that every recording would meet, such as no weights, is raised."""
    tracks = _tracks_of(recognizer, recording, tracks)
    try:
        if "actions" in tracks:
            recognizer.check(recording)
        if "looks" in tracks:
            recognizer.check_looks(recording)
    except (KgtoolError, OSError) as error:
        return str(error)
    try:
        return _findings(recognizer, recording, tracks)
    except DecodingError as error:
        return str(error)


def in_this_process(
    recognizer: Recognizer, recordings: dict[int, Recording], tracks: Tracks
) -> Iterator[tuple[int, Outcome]]:
    """The `Runner` that takes the recordings one after another, in order."""
    return ((position, outcome_of(recognizer, recording, tracks)) for position, recording in recordings.items())


def run_batch(
    recognizer: Recognizer,
    recordings: Sequence[Recording],
    ledger: Ledger,
    home: Path,
    *,
    tracks: Tracks = ("actions",),
    rows: Sequence[Sequence[int]] = (),
    runner: Runner | None = None,
    files: Sequence[StrPath] = (),
) -> str:
    """Recognise and store the recordings, or those that an interrupted run of them lacks, and return the run's id.

    `rows` are each recording's rows in a manifest. If every recording fails, nothing is stored and an error is raised.
    """
    check_writable(home)
    runner = runner or partial(in_this_process, recognizer)
    stored = [StoredRecording.of(recording) for recording in progress(recordings, desc="Hashing")]
    ledger.locations.remember({file.path: file.sha256 for source in stored for file in source.files()})
    provenance = recognizer.provenance()
    # Paths are left out, so that a study can be moved before its run is resumed.
    contents = [replace(source, path="", gaze=None) for source in stored]
    fingerprint = digest(provenance, contents, rows, tracks)
    if recognizer.photos:
        files = [*files, *chain.from_iterable(recognizer.photos.files.values())]
    provenance["files"] = [str(Path(file).absolute()) for file in files]
    provenance["file_hashes"] = [hash_if_readable(Path(file)) for file in files]
    provenance |= rebuilding_facts(recognizer)
    (home / "locks").mkdir(exist_ok=True)
    with locked(home / "locks" / fingerprint[:2]):  # Two copies of one command must not resume each other's run.
        run_id, done = ledger.resume(fingerprint)
        if run_id:
            notices.info("Resuming run %s: %d of %d recordings are done.", run_id, len(done), len(recordings))
        else:
            name, preset = _run_name(recordings), recognizer.settings.preset
            run_id = ledger.start(name, preset, fingerprint, provenance, tracks=tracks)
        waiting = {position: recording for position, recording in enumerate(recordings) if position not in done}
        _note_missing_gaze(recognizer, waiting.values(), tracks)
        try:
            for position, outcome in progress(runner(waiting, tracks), total=len(waiting), desc="Recordings"):
                if isinstance(outcome, Findings):
                    done.add(position)
                elif len(recordings) == 1:
                    raise KgtoolError(outcome)
                else:
                    notices.error("Skipped %s", outcome)
                _store(ledger, run_id, position, stored[position], outcome, rows[position] if rows else ())
            if not done:
                raise KgtoolError("No recording could be read.")
        except KgtoolError:
            if not done:
                ledger.delete(run_id)
            raise
        ledger.finish(run_id)
    return run_id


def _tracks_of(recognizer: Recognizer, recording: Recording, tracks: Tracks) -> Tracks:
    """Return the tracks to look for in one recording. If it has no gaze, its actions are still worth having."""
    return ("actions",) if "actions" in tracks and not recognizer.has_gaze(recording) else tracks


def _note_missing_gaze(recognizer: Recognizer, recordings: Iterable[Recording], tracks: Tracks) -> None:
    for recording in recordings:
        if _tracks_of(recognizer, recording, tracks) != tracks:
            notices.warning("%s has no gaze, so it gets actions and no fixations.", recording.name)


def _findings(recognizer: Recognizer, recording: Recording, tracks: Tracks) -> Findings:
    timeline = recognizer.recognize(recording) if "actions" in tracks else Timeline(())
    if "looks" not in tracks:
        return Findings(timeline)
    evidence = recognizer.look_evidence(recording)
    looks = looks_of(evidence, recognizer.vocabulary.nouns, file=recording.name)
    return Findings(timeline, looks, () if evidence.span is None else evidence.span.tolist())


def _store(
    ledger: Ledger, run_id: str, position: int, source: StoredRecording, outcome: Outcome, rows: Sequence[int]
) -> None:
    """Add an outcome to a run. `rows` has the manifest's row for each of the recording's spans, or is empty."""
    if isinstance(outcome, str):
        ledger.add(run_id, position, source, outcome)
    else:
        look_rows = [rows[span] for span in outcome.look_spans] if rows else []
        ledger.add(run_id, position, source, outcome.timeline, rows, looks=outcome.looks, look_rows=look_rows)


def _run_name(recordings: Sequence[Recording]) -> str:
    first, *others = recordings
    return f"{first.name} and {len(others)} more" if others else first.name
