"""The stretches of a recording that are measured, such as trials, and what the user says of each."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from study.inputs.manifest import ManifestRow, read_manifest
from study.runs.ledger import StoredRecording
from study.runs.ledger.records import hash_if_readable


@dataclass(frozen=True)
class Window:
    """A stretch of a recording, by default all of it. `columns` are a manifest's further ones, by heading."""

    start_s: float = 0.0
    end_s: float = math.inf
    subject: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether it is the whole recording, and not a stretch that the user gave."""
        return math.isinf(self.end_s)


def windows_of_run(source: StoredRecording, *, spans_are_windows: bool) -> list[Window]:
    """Return a window for each span that has times and no gaze point, or else one for the whole recording."""
    spans = (source.spans or []) if spans_are_windows else []
    own_columns = source.span_columns or [{}] * len(spans)
    windows = [
        Window(span["start_s"], span["end_s"], columns=source.columns | columns)
        for span, columns in zip(spans, own_columns, strict=False)
        if span["end_s"] is not None and not span["point"]
    ]
    return windows or [Window(columns=source.columns)]


def windows_of_manifest(
    manifest: StrPath, sources: Sequence[StoredRecording], of_run: Sequence[list[Window]]
) -> list[list[Window]]:
    """Return each recording's windows as a manifest gives them, in place of those `of_run`.

    A row with times and no gaze point is a window. Any other gives its subject and columns to all its recording's
    windows. If the manifest has windows, a recording that it lacks has none. Raises `KgtoolError` if it lacks all.
    """
    rows = read_manifest(manifest, labels=False)
    rows_by_recording = _rows_by_recording(manifest, rows, sources)
    has_windows = any(map(_is_window, rows))
    if lacking := [source.name for source, own in zip(sources, rows_by_recording, strict=True) if not own]:
        outcome = "are left out" if has_windows else "get none of its columns"
        notices.warning(
            "%s lacks %d recording(s), which %s. The first is %s.", manifest, len(lacking), outcome, lacking[0]
        )
    return [
        _described(source, windows, own) if own or not has_windows else []
        for source, windows, own in zip(sources, of_run, rows_by_recording, strict=True)
    ]


def _is_window(row: ManifestRow) -> bool:
    return row.span.end_s is not None and not row.span.point


def _described(source: StoredRecording, of_run: list[Window], rows: Sequence[ManifestRow]) -> list[Window]:
    """Return the windows that one recording's rows give, or else those of the run, with what the rows say."""
    subjects = list(dict.fromkeys(row.subject for row in rows if row.subject))
    if len(subjects) > 1:
        raise KgtoolError(
            f"{source.name}: the manifest gives it both {subjects[0]} and {subjects[1]} as subject. Keep one."
        )
    subject = subjects[0] if subjects else ""
    common: dict[str, str] = {}
    for row in rows:
        for heading, value in row.columns.items() if row.span.end_s is None else ():
            if common.setdefault(heading, value) != value:
                both = f"both {common[heading]} and {value} as {heading}"
                raise KgtoolError(f"{source.name}: the manifest gives it {both}. Keep one, or give the rows times.")
    given = [
        Window(row.span.start_s or 0.0, row.span.end_s, subject, {**source.columns, **common, **row.columns})
        for row in rows
        if row.span.end_s is not None and not row.span.point
    ]
    return given or [replace(window, subject=subject, columns={**window.columns, **common}) for window in of_run]


def _rows_by_recording(
    manifest: StrPath, rows: Sequence[ManifestRow], sources: Sequence[StoredRecording]
) -> list[list[ManifestRow]]:
    """Return each recording's rows. A notice counts the files that are none of the recordings."""
    index_of: dict[Path, int | None] = {}
    by_recording = defaultdict(list)
    for row in rows:
        if row.path not in index_of:
            index_of[row.path] = _index_of(row, sources)
        by_recording[index_of[row.path]].append(row)
    unknown = [path for path, index in index_of.items() if index is None]
    if len(unknown) == len(index_of):
        raise KgtoolError(
            f"{manifest}: none of its files is in the run. Its first is {unknown[0]}, and the run's is "
            f"{sources[0].path}. Give each path from the manifest's own folder."
        )
    if unknown:
        notices.warning("%s: %d file(s) are not in the run. The first is %s.", manifest, len(unknown), unknown[0])
    return [by_recording[index] for index in range(len(sources))]


def _index_of(row: ManifestRow, sources: Sequence[StoredRecording]) -> int | None:
    """Return which recording a row is of: by its path, else by its content, else by the name that results call it."""
    paths = [os.path.normpath(source.path) for source in sources]
    if str(row.path) in paths:
        return paths.index(str(row.path))
    sha256 = hash_if_readable(row.path)
    keys = [source.sha256 if sha256 else source.name for source in sources]
    return keys.index(wanted) if (wanted := sha256 or row.name) in keys else None
