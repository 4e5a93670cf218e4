"""From the paths that a user names to recordings, each with its gaze file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from exact_bridge.files.formats import CAMERA_SUFFIXES
from grounding.evidence import Recording
from grounding.gaze import GazeOptions
from grounding.video.footage import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath

TRACKER_GAZE = re.compile(r"gaze(_positions|data.*)?\.(csv|tsv|txt|gz)|livedata\.json\.gz", re.IGNORECASE)
EYE_VIDEO = re.compile(r"eye(\d|s?stream|video)|PI (left|right) .*|Neon Sensor Module .*", re.IGNORECASE)
GAZE_ENDING = r"([-_. ]?gaze(data)?)?\.(txt|csv|tsv)(\.gz)?"


def find_recordings(
    inputs: Sequence[StrPath], gaze: StrPath | None = None, options: GazeOptions | None = None
) -> list[Recording]:
    """Files are taken as they are. In a folder, each video is paired with its gaze file."""
    found: dict[Path, Path | None] = {}
    for path in map(Path, inputs):
        found |= _in_folder(path) if os.path.isdir(path) else {path: None}  # noqa: PTH112 (it is calm about long names)
    if gaze is not None:
        if len(found) != 1:
            raise KgtoolError(f"--gaze goes with one recording, not {len(found)}. Pair them in a folder or a manifest.")
        found = dict.fromkeys(found, Path(gaze))
    return [Recording(path, str(path), beside, options or GazeOptions()) for path, beside in found.items()]


def _in_folder(folder: Path) -> dict[Path, Path | None]:
    """Videos and event recordings at any depth; or, if there are none, images."""
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES and not EYE_VIDEO.fullmatch(path.stem)]
    found: dict[Path, Path | None] = {}
    for video in videos:
        # A Pupil recording whose export has a video of its own is read from the export.
        exports = sorted(video.parent.glob("exports/*/gaze_positions.csv"))
        if exports and not exports[-1].with_name(video.name).exists():
            found[video] = exports[-1]
        elif not exports:
            found[video] = gaze_beside(video, alone=sum(other.parent == video.parent for other in videos) == 1)
    found |= {path: None for path in files if path.suffix.lower() in CAMERA_SUFFIXES and not videos}
    found = found or {path: None for path in files if path.suffix.lower() in IMAGE_SUFFIXES}
    if not found:
        raise KgtoolError(f"{folder}: there is no video, image or event recording in this folder.")
    return found


def gaze_beside(video: Path, *, alone: bool = False) -> Path | None:
    """The gaze file named after a video; or, if it is its folder's only video, the one that a tracker would write."""
    names = sorted(video.parent.iterdir())
    matches = [path for path in names if re.fullmatch(re.escape(video.stem) + GAZE_ENDING, path.name, re.IGNORECASE)]
    matches = [path for path in matches if "gaze" in path.name[len(video.stem) :].lower()] or matches
    if not matches and alone:
        matches = [path for path in names if TRACKER_GAZE.fullmatch(path.name)]
    if len(matches) > 1:
        raise KgtoolError(
            f"{video}: both {matches[0].name} and {matches[1].name} may be its gaze. Pair them in a manifest."
        )
    return next(iter(matches), None)
