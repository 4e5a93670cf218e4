"""Writing a manifest."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from kgtool_support.files import relative_path
from kgtool_support.tables import write_csv
from study.inputs.manifest.gaze_columns import GAZE_OPTION_COLUMNS, gaze_option_cells
from study.inputs.manifest.rows import ManifestRow


def write_manifest(rows: Iterable[ManifestRow], file: TextIO, folder: Path) -> None:
    """Write rows as CSV, with paths relative to `folder`. Columns that are empty throughout are left out."""
    records = [_cells(row, folder) for row in rows]
    columns = dict.fromkeys(name for record in records for name in record)
    write_csv(
        records, file, [name for name in columns if any(record.get(name) not in (None, "") for record in records)]
    )


def _cells(row: ManifestRow, folder: Path) -> dict[str, Any]:
    gaze_x, gaze_y = row.span.point or (None, None)
    reviewed_start_s, reviewed_end_s = row.reviewed or (None, None)
    gaze_options = gaze_option_cells(row.gaze_overrides)
    return {
        "file": relative_path(row.path, folder),
        "start_s": row.span.start_s,
        "end_s": row.span.end_s,
        "gaze": relative_path(row.gaze, folder) if row.gaze else None,
        **{column.name: gaze_options.get(column.name) for column in GAZE_OPTION_COLUMNS},
        "gaze_x": gaze_x,
        "gaze_y": gaze_y,
        "subject": row.subject,
        "coder": row.coder,
        "reviewed_start_s": reviewed_start_s,
        "reviewed_end_s": reviewed_end_s,
        "verb": row.verb,
        "noun": row.noun,
        "other_nouns": ";".join(row.other_nouns),
        "label": row.label,
        **row.columns,
        "checked": row.checked,
    }
