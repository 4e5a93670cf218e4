"""The files that a stored run was made from. Outputs show them, and must never overwrite them."""

from pathlib import Path

from grounding.gaze import Gaze, Scene, read_gaze
from grounding.video.footage import Footage, open_footage
from kgtool_support.errors import KgtoolError
from kgtool_support.files import file_digest
from study.runs.ledger import Ledger, StoredRecording


def input_files(ledger: Ledger, run_id: str) -> list[str]:
    """Return the paths of a run's recordings, its gaze files and the other files it was given, such as a manifest."""
    paths = list(ledger.provenance(run_id).get("files", []))
    for source, _ in ledger.sources(run_id).values():
        paths.append(source.path)
        if source.gaze:
            paths.append(source.gaze)
    return paths


def reopen(source: StoredRecording) -> tuple[Footage, Gaze | None]:
    """Return a stored recording's footage, and its gaze or None if it had none.

    Raises `KgtoolError` if either file has moved or changed since the run.
    """
    recording = source.recording()
    _check_unchanged(recording.path, source.sha256)
    if recording.gaze:
        _check_unchanged(recording.gaze, source.gaze_sha256)
    footage = open_footage(recording.path)
    gaze = read_gaze(recording.gaze, Scene.of(footage), recording.gaze_options) if recording.gaze else None
    return footage, gaze


def _check_unchanged(path: Path, sha256: str | None) -> None:
    if not path.is_file() or file_digest(path) != sha256:
        raise KgtoolError(f"{path} has moved or changed since the run. Put it back, or run `kgtool infer` again.")
