"""Run a recognizer over many recordings, committing each as it finishes, so that the same command can resume."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from grounding.evidence import Recording
from grounding.video.footage import DecodingError
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, check_writable, digest, locked
from kgtool_support.progress import progress
from reasoning.timeline import Timeline
from study.recognizer import Recognizer
from study.runs.ledger import Ledger, StoredRecording
from study.runs.ledger.records import hash_if_readable
from study.runs.rebuilding import rebuilding_facts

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
    """The `Runner` that takes the recordings one after another, in order."""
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
    fingerprint = digest(provenance, contents, rows)
    provenance["files"] = [str(Path(file).absolute()) for file in files]
    provenance["file_hashes"] = [hash_if_readable(Path(file)) for file in files]
    provenance |= rebuilding_facts(recognizer)
    (home / "locks").mkdir(exist_ok=True)
    with locked(home / "locks" / fingerprint[:2]):  # Two copies of one command must not resume each other's run.
        run_id, done = ledger.resume(fingerprint)
        if run_id:
            notices.info("Resuming run %s: %d of %d recordings are done.", run_id, len(done), len(recordings))
        else:
            run_id = ledger.start(_run_name(recordings), recognizer.settings.preset, fingerprint, provenance)
        waiting = {position: recording for position, recording in enumerate(recordings) if position not in done}
        try:
            for position, outcome in progress(runner(waiting), total=len(waiting), desc="Recordings"):
                if isinstance(outcome, Timeline):
                    done.add(position)
                elif len(recordings) == 1:
                    raise KgtoolError(outcome)
                else:
                    notices.error("Skipped %s", outcome)
                ledger.add(run_id, position, stored[position], outcome, rows[position] if rows else ())
            if not done:
                raise KgtoolError("No recording could be read.")
        except KgtoolError:
            if not done:
                ledger.delete(run_id)
            raise
        ledger.finish(run_id)
    return run_id


def _run_name(recordings: Sequence[Recording]) -> str:
    first, *others = recordings
    return f"{first.name} and {len(others)} more" if others else first.name
