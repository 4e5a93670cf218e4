"""From the paths that a user names to recordings, each with its gaze file."""

import os
import re
from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path

from exact_bridge.files.formats import CAMERA_SUFFIXES
from grounding.evidence import Recording
from grounding.gaze import GazeOptions
from grounding.video.footage import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath

TRACKER_GAZE = re.compile(r"gaze(_positions|data.*)?\.(csv|tsv|txt|gz)|livedata\.json\.gz", re.IGNORECASE)
"""The names that Pupil's and Tobii's software give to a gaze file, whatever the video is called."""
EYE_VIDEO = re.compile(r"eye(\d|s?stream|video)|PI (left|right) .*|Neon Sensor Module .*", re.IGNORECASE)
"""The names of the videos that trackers record of the wearer's eyes, which do not show the scene."""
GAZE_ENDING = r"([-_. ]?gaze(data)?)?\.(txt|csv|tsv)(\.gz)?"
"""What follows a video's stem in the name of its gaze file, as in `a.txt` or `a_gaze.csv.gz`."""

GazeFiles = dict[Path, Path | None]
"""Each recording's path, with its gaze file if it has one."""


def find_recordings(
    inputs: Sequence[StrPath], gaze: StrPath | None = None, options: GazeOptions | None = None
) -> list[Recording]:
    """The recordings that some files and folders hold, in the order given. A path that comes twice is kept once.

    A file is taken as it is, with no gaze. A folder gives its videos at any depth, each with its gaze file; failing
    that its event recordings; and failing that its images. Hidden files, and videos of the eyes, are skipped.

    Raises `KgtoolError` if a folder holds none of these, or if `gaze` is given for anything but one recording.
    """
    gaze_files: GazeFiles = {}
    for path in map(Path, inputs):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises if a name is too long)
            gaze_files.update(_recordings_in(path))
        else:
            gaze_files[path] = None
    if gaze is not None:
        if len(gaze_files) != 1:
            raise KgtoolError(
                f"--gaze goes with one recording, not {len(gaze_files)}. Pair them in a folder or a manifest."
            )
        gaze_files = dict.fromkeys(gaze_files, Path(gaze))
    return [
        Recording(path=path, name=str(path), gaze=gaze_file, gaze_options=options or GazeOptions())
        for path, gaze_file in gaze_files.items()
    ]


def gaze_of(video: Path) -> Path | None:
    """The gaze file that a video is paired with when its folder is searched, or None if it has none.

    Raises `KgtoolError` if two files fit equally well.
    """
    if not video.is_file():
        return None
    videos = _with_suffix(sorted(video.parent.iterdir()), VIDEO_SUFFIXES)
    return _pair_with_gaze([path for path in videos if not EYE_VIDEO.fullmatch(path.stem)]).get(video)


def gaze_beside(video: Path, *, alone: bool = False) -> Path | None:
    """The gaze file in a video's folder that is named after it, or None. `a_gaze.csv` is preferred to `a.csv`.

    With `alone`, which says that this is the folder's only video, a file with a tracker's usual name will also do.
    Raises `KgtoolError` if two files fit equally well.
    """
    siblings = sorted(video.parent.iterdir())
    pattern = re.compile(re.escape(video.stem) + GAZE_ENDING, re.IGNORECASE)
    named_after_video = [path for path in siblings if pattern.fullmatch(path.name)]
    marked_as_gaze = [path for path in named_after_video if "gaze" in path.name[len(video.stem) :].lower()]
    matches = marked_as_gaze or named_after_video
    if not matches and alone:
        matches = [path for path in siblings if TRACKER_GAZE.fullmatch(path.name)]
    if len(matches) > 1:
        raise KgtoolError(
            f"{video}: both {matches[0].name} and {matches[1].name} may be its gaze. Pair them in a manifest."
        )
    return matches[0] if matches else None


def _recordings_in(folder: Path) -> GazeFiles:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not _is_hidden(path.relative_to(folder)))
    videos = [path for path in _with_suffix(files, VIDEO_SUFFIXES) if not EYE_VIDEO.fullmatch(path.stem)]
    gaze_files = _pair_with_gaze(videos) if videos else dict.fromkeys(_with_suffix(files, CAMERA_SUFFIXES))
    if not gaze_files:
        gaze_files = dict.fromkeys(_with_suffix(files, IMAGE_SUFFIXES))
    if not gaze_files:
        raise KgtoolError(f"{folder}: there is no video, image or event recording in this folder.")
    return gaze_files


def _pair_with_gaze(videos: Sequence[Path]) -> GazeFiles:
    """Pair a Pupil Core recording with its latest export, and any other video with the gaze file beside it."""
    videos_per_folder = Counter(video.parent for video in videos)
    gaze_files: GazeFiles = {}
    for video in videos:
        latest_export = max(video.parent.glob("exports/*/gaze_positions.csv"), default=None)
        if latest_export is None:
            gaze_files[video] = gaze_beside(video, alone=videos_per_folder[video.parent] == 1)
        elif latest_export.with_name(video.name).exists():
            continue  # The export has its own copy of the video, which is paired in its turn.
        else:
            gaze_files[video] = latest_export
    return gaze_files


def _is_hidden(relative_path: Path) -> bool:
    return any(part.startswith(".") for part in relative_path.parts)


def _with_suffix(files: Sequence[Path], suffixes: Container[str]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in suffixes]
