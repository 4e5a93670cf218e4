"""Which recordings a manifest's paths stand for, though its study may have moved, and what else is known of them."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, file_digest, input_file
from study.runs.ledger import Ledger, StoredRecording
from study.runs.ledger.records import StoredFile
from study.runs.locating import locate


def identified(ledger: Ledger, paths: Collection[Path], study: StrPath | None = None) -> dict[Path, StoredFile]:
    """Return the content of each file, and where it is now.

    A file that is gone is taken to be the one that the ledger last knew at that path, and is looked for under `study`
    and then as `locate` says. Raises `KgtoolError` if the ledger knew none, or that one is not found.
    """
    gone = [path for path in paths if not os.path.exists(path)]  # noqa: PTH110 (Path.exists raises on a long name)
    known = _known_contents(ledger) if gone else {}
    if unknown := [path for path in gone if path not in known]:
        raise KgtoolError(f"{unknown[0]}: there is no such file, and no run has read one there. Correct the manifest.")
    places = locate(ledger, [StoredRecording(path.name, str(path), known[path]) for path in gone], near=[study])
    moved = {
        path: StoredFile(known[path], Path(place.required().path)) for path, place in zip(gone, places, strict=True)
    }
    return {path: moved.get(path) or StoredFile(file_digest(input_file(path)), path) for path in paths}


def completed(given: StoredRecording, as_run: StoredRecording | None, noted: StoredRecording | None) -> StoredRecording:
    """Fill in what a source does not state, from the newest run and from what was noted with earlier corrections.

    Gaze options are taken only from those that had the same gaze file. A noted subject outranks the run's. The
    name is the run's, since a manifest's is relative to wherever that lies.
    """
    known = [source for source in (given, as_run, noted) if source]
    with_gaze = next((source for source in known if source.gaze), given)
    options = dict(given.gaze_options)
    for source in known:
        if source.gaze_sha256 == with_gaze.gaze_sha256:
            options |= {name: value for name, value in source.gaze_options.items() if options.get(name) is None}
    subject = next((source.subject for source in (given, noted, as_run) if source and source.subject), "")
    name = (as_run or given).name
    return replace(
        given, name=name, gaze=with_gaze.gaze, gaze_sha256=with_gaze.gaze_sha256, gaze_options=options, subject=subject
    )


def _known_contents(ledger: Ledger) -> dict[Path, str]:
    """Return the hash of the file at each path where a recording or its gaze has been. The newest run has the say."""
    sources = list(ledger.edits.sources().values())
    for run in reversed(ledger.runs()):
        sources += [source for source, _ in ledger.sources(run.id).values()]
    files = [file for source in sources for file in source.files()]
    locations = ledger.locations.of([file.sha256 for file in files])
    seen = [StoredFile(sha256, location.path) for sha256, places in locations.items() for location in places]
    return {Path(os.path.normpath(file.path)): file.sha256 for file in (*seen, *files)}
