"""From the paths that a user names to recordings, each with its gaze file."""

import os
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from exact_bridge.files.formats import CAMERA_SUFFIXES
from grounding.evidence import Recording
from grounding.gaze import GazeOptions
from grounding.video.footage import IMAGE_SUFFIXES
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from study.inputs.pairing import EXPORTED_VIDEOS, Folder

SHARED_SUFFIXES = CAMERA_SUFFIXES - {".aedat", ".aedat4"}
GazeFiles = dict[Path, Path | None]
"""Each recording's path, with its gaze file if it has one."""


def find_recordings(
    inputs: Sequence[StrPath], gaze: StrPath | None = None, options: GazeOptions | None = None
) -> list[Recording]:
    """The recordings that some files and folders hold, in the order given. A path that comes twice is kept once.

    A file is taken as it is, with no gaze. A folder gives its videos at any depth, each with its gaze file, and
    its event recordings; and failing both, its images. Hidden files, videos of the eyes, and a tracker's exported
    copies of a video that is there too, are skipped.

    Raises `KgtoolError` if a folder holds none of these, or if `gaze` is given for anything but one recording.
    """
    gaze_files: GazeFiles = {}
    for path in map(Path, inputs):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises if a name is too long)
            gaze_files.update(_recordings_in(path, options))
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
    return Folder(video.parent).gaze_of(video) if video.parent.is_dir() else None


def _recordings_in(root: Path, options: GazeOptions | None) -> GazeFiles:
    gaze_files: GazeFiles = {}
    images: list[Path] = []
    raw_recordings: set[Path] = set()
    for folder in _folders_in(root):
        is_in_recording = not raw_recordings.isdisjoint(folder.path.parents)
        if folder.is_raw_recording:
            raw_recordings.add(folder.path)
        for video in folder.scene_videos:
            is_exported_copy = is_in_recording and not folder.is_raw_recording and video.stem in EXPORTED_VIDEOS
            if not is_exported_copy:
                gaze_files[video] = folder.gaze_of(video, options)
        if not (folder.native_gaze or is_in_recording):  # The `.raw` files of Neon hold no events.
            gaze_files |= dict.fromkeys(_with_suffix(folder, CAMERA_SUFFIXES))
        images += _with_suffix(folder, IMAGE_SUFFIXES)
    if any(path.suffix.lower() not in CAMERA_SUFFIXES for path in gaze_files):
        gaze_files = {path: gaze for path, gaze in gaze_files.items() if not _is_other_data(path)}
    if not gaze_files and not images:
        raise KgtoolError(f"{root}: there is no video, image or event recording in this folder.")
    return {path: gaze_files.get(path) for path in sorted(gaze_files or images)}


def _is_other_data(path: Path) -> bool:
    """Whether a file beside videos only shares its suffix with event files, as a calibration's `.npz` does."""
    if path.suffix.lower() not in SHARED_SUFFIXES:
        return False
    from exact_bridge.files.reading import open_events

    try:
        open_events(path)
    except KgtoolError as error:
        notices.info("Not taken for an event recording: %s", error)
        return True
    return False


def _folders_in(root: Path) -> Iterator[Folder]:
    """The folder and all below it that are not hidden, each before those that it holds."""
    for path, subfolders, _ in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        yield Folder(Path(path))


def _with_suffix(folder: Folder, suffixes: Container[str]) -> list[Path]:
    return [folder.path / name for name in folder.names if Path(name).suffix.lower() in suffixes]
