"""What the ledger's queries return."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from grounding.evidence import Recording
from grounding.gaze import GazeOptions
from kgtool_support.files import digest, file_digest

Track = Literal["actions", "looks"]
"""What a run can look for: what is done, and what each fixation is on."""


@dataclass(frozen=True)
class Run:
    """The summary of a run. `created` is in ISO 8601, in UTC. The count of `recordings` includes the `failed` ones."""

    id: str
    created: str
    name: str
    preset: str
    finished: bool
    recordings: int
    failed: int
    segments: int
    user: str | None = None
    """Who made it, if that is known."""
    fixations: int = 0
    has_actions: bool = True
    has_looks: bool = False
    """Whether it looked for each track, whatever it found."""

    @property
    def tracks(self) -> tuple[Track, ...]:
        """What it looked for."""
        if self.has_actions and self.has_looks:
            return ("actions", "looks")
        return ("looks",) if self.has_looks else ("actions",)


class StoredFile(NamedTuple):
    """A file's content, and the path that it had when a run read it."""

    sha256: str
    path: Path


@dataclass(frozen=True)
class StoredRecording:
    """Where a stored recording came from. Paths are absolute, and a digest is None if its file could not be read."""

    name: str
    path: str
    sha256: str | None
    gaze: str | None = None
    gaze_sha256: str | None = None
    gaze_options: dict[str, Any] = field(default_factory=dict)
    subject: str = ""
    spans: list[dict[str, Any]] | None = None
    """The fields of each span that the run was given. It is None in runs from before those were recorded."""
    columns: dict[str, str] = field(default_factory=dict)
    """The manifest's further columns, such as `condition`, with this recording's value in each."""
    span_columns: list[dict[str, str]] = field(default_factory=list)
    """Each span's values in those that differ within the recording, such as `trial`. It is empty if none does."""

    @classmethod
    def of(cls, recording: Recording) -> "StoredRecording":
        """Return what is stored of a recording. Its files are read, to hash them."""
        return cls(
            name=recording.name,
            path=str(recording.path.absolute()),
            sha256=hash_if_readable(recording.path),
            gaze=str(recording.gaze.absolute()) if recording.gaze else None,
            gaze_sha256=hash_if_readable(recording.gaze),
            gaze_options=asdict(recording.gaze_options),
            subject=recording.subject,
            spans=[asdict(span) for span in recording.spans],
            columns=dict(recording.columns),
            span_columns=[dict(columns) for columns in recording.span_columns],
        )

    @property
    def identity(self) -> str:
        """What tells it from other recordings: the hash of its content, or of its path if it could not be read."""
        return self.sha256 or digest(self.path)

    def files(self) -> list[StoredFile]:
        """Return the recording's file and its gaze file, leaving out any that the run could not read."""
        files = [(self.sha256, self.path), (self.gaze_sha256, self.gaze)]
        return [StoredFile(sha256, Path(path)) for sha256, path in files if sha256 and path]

    def recording(self) -> Recording:
        """Return the whole recording, with no spans. Its files are not checked."""
        return Recording(
            path=Path(self.path),
            name=self.name,
            gaze=Path(self.gaze) if self.gaze else None,
            gaze_options=GazeOptions(**self.gaze_options),
            subject=self.subject,
            columns=self.columns,
        )


class RunRecording(NamedTuple):
    """The recording at a position in a run."""

    run_id: str
    position: int
    source: StoredRecording


class Backlog(NamedTuple):
    """The ids of the finished runs that a graph lacks, oldest first, and of the deleted runs that it still has."""

    unpublished: list[str]
    deleted: list[str]


def hash_if_readable(path: Path | None) -> str | None:
    """Return a file's SHA-256, or None if there is no such file or it cannot be read."""
    try:
        return file_digest(path) if path and path.is_file() else None
    except OSError:
        return None
