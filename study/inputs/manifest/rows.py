"""A manifest's rows, and the recordings that they describe."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grounding.evidence import Recording, Span
from grounding.gaze import GazeOptions
from kgtool_support.errors import KgtoolError
from study.inputs.manifest.further_columns import shared_columns


@dataclass(frozen=True)
class ManifestRow:
    """A recording, or a stretch of one, with whatever labels it has. An empty label means that nobody has said."""

    path: Path
    name: str
    """What results call the file. In a manifest that was read, it is the `file` cell as written."""
    span: Span = field(default_factory=Span)
    gaze: Path | None = None
    verb: str = ""
    noun: str = ""
    other_nouns: tuple[str, ...] = ()
    label: str = ""
    """The name or class id of the whole activity, where it is not given as a verb and a noun."""
    subject: str = ""
    reviewed: tuple[float, float] | None = None
    """The start and end, in seconds, of what a person has gone through. Time in it that no row covers is idle."""
    coder: str = ""
    """Who gave the label."""
    gaze_options: GazeOptions = field(default_factory=GazeOptions)
    """How to read the gaze file. A field that is not None overrides the one given for the whole run."""
    idle: tuple[tuple[float, float], ...] | None = None
    """All of its recording's time that is known to be idle, as corrections tell it. If None, the rows' gaps tell it."""
    checked: bool | None = None
    """Whether a person checked it, if that is stated. A checked row with no label is a fixation on no noun."""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Its cells in the manifest's further columns, such as `condition`, by heading. Empty ones are left out."""

    @property
    def is_look(self) -> bool:
        """Whether it says what is looked at, and not what is done. Its `noun` is then empty for none of the nouns."""
        return not self.verb and not self.label and bool(self.noun or self.checked)

    @property
    def is_fixation(self) -> bool:
        """Whether it is a look that says nothing of the actions in its time. A noun alone may be a segment's."""
        return self.is_look and bool(self.span.point or self.checked)

    @property
    def gaze_overrides(self) -> dict[str, Any]:
        """The gaze options that this row sets, by field."""
        return {name: value for name, value in vars(self.gaze_options).items() if value is not None}


def recordings_of(
    rows: Sequence[ManifestRow], options: GazeOptions | None = None
) -> tuple[list[Recording], list[list[int]]]:
    """One recording for each file, in order of first mention, and for each recording the indices of its rows.

    A gaze file or a gaze option that one row gives serves the whole recording, and overrides `options`. Raises
    `KgtoolError` if its rows give different ones.
    """
    indices_by_path: dict[Path, list[int]] = {}
    for index, row in enumerate(rows):
        indices_by_path.setdefault(row.path, []).append(index)
    row_indices = list(indices_by_path.values())
    recordings = [_recording([rows[index] for index in indices], options or GazeOptions()) for indices in row_indices]
    return recordings, row_indices


def untrimmed(recordings: Iterable[Recording]) -> list[Recording]:
    """Copies of the recordings without their spans, so that kgtool finds the segments itself."""
    return [replace(recording, spans=(), span_columns=()) for recording in recordings]


def _recording(rows: Sequence[ManifestRow], options: GazeOptions) -> Recording:
    """The recording that some rows of one file describe."""
    first = rows[0]
    gaze_files = {row.gaze for row in rows if row.gaze is not None}
    if len(gaze_files) > 1:
        raise KgtoolError(
            f"{first.path}: its rows in the manifest name {len(gaze_files)} different gaze files. Keep one."
        )
    shared = shared_columns([row.columns for row in rows])
    own = tuple({heading: value for heading, value in row.columns.items() if heading not in shared} for row in rows)
    return Recording(
        path=first.path,
        name=first.name,
        gaze=next(iter(gaze_files), None),
        gaze_options=replace(options, **_gaze_overrides(rows)),
        spans=tuple(row.span for row in rows),
        subject=next((row.subject for row in rows if row.subject), ""),
        columns=shared,
        span_columns=own if any(own) else (),
    )


def _gaze_overrides(rows: Sequence[ManifestRow]) -> dict[str, Any]:
    overrides: dict[str, Any] = {}
    for row in rows:
        for name, value in row.gaze_overrides.items():
            if overrides.setdefault(name, value) != value:
                both = f"both {overrides[name]} and {value}"
                raise KgtoolError(f"{row.path}: its rows in the manifest give gaze_{name} as {both}. Keep one.")
    return overrides
