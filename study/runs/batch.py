"""Run a recognizer over many recordings, committing each as it finishes, so that the same command can resume."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from grounding.evidence import Recording
from grounding.video.footage import DecodingError
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, digest, file_digest, locked
from kgtool_support.progress import progress
from reasoning.timeline import Timeline
from study.recognizer import Recognizer
from study.runs.ledger import Ledger, StoredRecording

Outcome = Timeline | str
"""A recording's timeline, or why it has none."""
Runner = Callable[[dict[int, Recording]], Iterator[tuple[int, Outcome]]]
"""Takes recordings by position, and gives each one's outcome as it comes."""


def outcome_of(recognizer: Recognizer, recording: Recording) -> Outcome:
    """A fault of the recording is its outcome. One that every recording would meet, such as no weights, is raised."""
    try:
        recognizer.check(recording)
    except (KgtoolError, OSError) as error:
        return str(error)
    try:
        return recognizer.recognize(recording)
    except DecodingError as error:
        return str(error)


def in_this_process(recognizer: Recognizer, recordings: dict[int, Recording]) -> Iterator[tuple[int, Outcome]]:
    return ((position, outcome_of(recognizer, recording)) for position, recording in recordings.items())


def run_batch(
    recognizer: Recognizer,
    recordings: Sequence[Recording],
    ledger: Ledger,
    home: Path,
    *,
    rows: Sequence[Sequence[int]] = (),
    runner: Runner | None = None,
    files: Sequence[StrPath] = (),
) -> str:
    """The id of the finished run. `rows` are each recording's rows in a manifest. If all fail, nothing is stored."""
    sources = [_source(recording) for recording in progress(recordings, desc="Hashing")]
    provenance = recognizer.provenance()
    fingerprint = digest(provenance, sources, [recording.spans for recording in recordings], rows)
    provenance["files"] = [str(Path(file).absolute()) for file in files]
    (home / "locks").mkdir(exist_ok=True)
    with locked(home / "locks" / fingerprint[:2]):  # Two copies of one command must not resume each other's run.
        run_id, done = ledger.unfinished(fingerprint)
        if run_id:
            notices.info("Resuming run %s: %d of %d recordings are done.", run_id, len(done), len(recordings))
        waiting = {position: recording for position, recording in enumerate(recordings) if position not in done}
        outcomes, uncommitted = (runner or partial(in_this_process, recognizer))(waiting), {}
        for position, outcome in progress(outcomes, total=len(waiting), desc="Recordings"):
            uncommitted[position] = outcome
            if isinstance(outcome, str) and len(recordings) > 1:
                notices.error("Skipped %s", outcome)
            if run_id is None and isinstance(outcome, Timeline):
                name = recordings[0].name + f" and {len(recordings) - 1} more" * (len(recordings) > 1)
                run_id = ledger.start(name, recognizer.settings.preset, fingerprint, provenance)
            while run_id and uncommitted:
                position, outcome = uncommitted.popitem()
                ledger.add(run_id, position, sources[position], outcome, rows[position] if rows else ())
        if run_id is None:
            raise KgtoolError(str(uncommitted[0]) if len(recordings) == 1 else "No recording could be read.")
        ledger.finish(run_id)
    return run_id


def _source(recording: Recording) -> StoredRecording:
    def hashed(path: Path | None) -> str | None:
        try:
            return file_digest(path) if path and path.is_file() else None
        except OSError:
            return None

    path, gaze = recording.path.absolute(), recording.gaze and recording.gaze.absolute()
    return StoredRecording(
        recording.name,
        str(path),
        hashed(path),
        str(gaze) if gaze else None,
        hashed(gaze),
        asdict(recording.gaze_options),
    )
