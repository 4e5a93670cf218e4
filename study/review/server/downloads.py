"""An export of what a coder sees, as one file for the browser to save."""

import io
import tempfile
import zipfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kgtool_support.errors import KgtoolError
from study.outputs.exports import ExportFormat, export
from study.review.review import Review

FILE_FOR_EACH_RECORDING = ("eaf", "vtt")


class Download(NamedTuple):
    """A file's name and content."""

    name: str
    content: bytes


def exported(review: Review, kind: ExportFormat) -> Download:
    """Return the coder's coding of the whole run, zipped if it takes several files. A blind coder's holds no guess.

    Raises `KgtoolError` if it cannot be exported, or a blind coder has coded nothing.
    """
    has_corrected = review.has_corrected()
    if review.blind and not has_corrected:
        raise KgtoolError("There is nothing to export yet. Code something first.")
    review.store_guesses()
    name = f"coding-{review.run.id}"
    write = partial(
        export,
        review.ledger,
        review.run.id,
        kind,
        coder=review.coder if has_corrected else None,
        guesses=not has_corrected,
        checked_only=review.blind,
        absolute_paths=True,
        study=review.study,
    )
    with tempfile.TemporaryDirectory() as folder:
        if kind in FILE_FOR_EACH_RECORDING and len(review.sheets) > 1:
            files = write(folder)
        elif kind == "csv" and len(review.run.tracks) > 1:  # A CSV is one table.
            files = [write(Path(folder, f"{name}-{track}.csv"), track=track)[0] for track in review.run.tracks]
        else:
            [file] = write(Path(folder, f"{name}.{kind}"))
            return Download(file.name, file.read_bytes())
        return Download(f"{name}-{kind}.zip", _zipped(files))


def _zipped(files: list[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, file.name)
    return content.getvalue()
