"""The files that a stored run was made from. Outputs show them, and must never overwrite them."""

from collections.abc import Iterable
from pathlib import Path

from grounding.gaze import Gaze, Scene, read_gaze
from grounding.video.footage import Footage, open_footage
from kgtool_support.errors import KgtoolError
from kgtool_support.files import file_digest
from kgtool_support.output_files import check_output
from study.runs.ledger import Ledger, StoredRecording


def check_outputs(ledger: Ledger, run_id: str, outputs: Iterable[Path], *, force: bool) -> None:
    """Raise `KgtoolError` unless each of some files made from a run may be written.

    Beyond what `check_output` refuses, an output may not replace an input of the run, nor any recording or gaze file
    that the ledger knows. These are known by their content, wherever they now lie.
    """
    provenance = ledger.provenance(run_id)
    paths = set(provenance.get("files", []))
    hashes = set(provenance.get("file_hashes", []))
    for source, _ in ledger.sources(run_id).values():
        paths |= {source.path, source.gaze}
        hashes |= {source.sha256, source.gaze_sha256}
    for output in outputs:
        if output.is_file():
            content = file_digest(output)
            if content in hashes or ledger.locations.of([content]):
                raise KgtoolError(f"{output} is an input, and is never overwritten. Choose another --out.")
        check_output(output, force=force, inputs=paths)


def reopen(source: StoredRecording) -> tuple[Footage, Gaze | None]:
    """Return the footage of a recording that `locate` has found, and its gaze or None if it had none."""
    recording = source.recording()
    footage = open_footage(recording.path)
    gaze = read_gaze(recording.gaze, Scene.of(footage), recording.gaze_options) if recording.gaze else None
    return footage, gaze
