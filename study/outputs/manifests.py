"""Writing a manifest file without harming the files that it was made from."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kgtool_support.errors import notices
from kgtool_support.output_files import output_file
from study.inputs.manifest import ManifestRow, write_manifest


def save_manifest(rows: Sequence[ManifestRow], out: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Write the rows to `out`, with paths relative to its folder.

    An existing file is replaced only with `force`, and never if it is one of `inputs` or a file that a row names.
    """
    named_files = {path for row in rows for path in (row.path, row.gaze)}
    with (
        output_file(out, force=force, inputs=[*inputs, *named_files]) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        write_manifest(rows, file, out.absolute().parent)
    notices.info("Wrote %d rows to %s.", len(rows), out)
