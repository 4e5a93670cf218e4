"""Which gaze file belongs to a video, and which videos of a tracker's recording show the scene."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from grounding.gaze import GazeOptions, holds_gaze
from grounding.gaze.trackers import neon
from grounding.video.footage import VIDEO_SUFFIXES
from kgtool_support.errors import KgtoolError, notices

TRACKER_GAZE = re.compile(r"gaze(_positions|data.*)?\.(csv|tsv|txt|xlsx|gz)|livedata\.json\.gz", re.IGNORECASE)
"""The names that Pupil's and Tobii's software give to a gaze file, whatever the video is called."""
EYE_VIDEO = re.compile(r"eye(\d|s?stream|video)|PI (left|right) .*|Neon Sensor Module .*", re.IGNORECASE)
"""The names of the videos that trackers record of the wearer's eyes, which do not show the scene."""
TABLE_NAME = re.compile(r"(?P<stem>.+)\.((txt|csv|tsv)(\.gz)?|xlsx)")
GAZE_MARK = re.compile(r"[-_. ]?gaze(data)?$")
"""What may follow a video's stem in the name of its gaze file, as in `a_gaze.csv`."""
VARJO_NAMES = ("varjo_capture", "varjo_gaze_output")
"""How Varjo Base begins the names of a video and of its gaze. The same date and time follow both."""
EXPORTED_VIDEOS = ("world", "world_viz", "scene")
"""The stems of the videos that Pupil Player and Neon Player export. All but `scene` have the gaze painted on them."""


class Folder:
    """One folder's files. It is listed once, so that pairing its videos takes time in proportion to their number."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with os.scandir(path) as entries:
            self.names = {entry.name for entry in entries if entry.is_file() and not entry.name.startswith(".")}

    @cached_property
    def scene_videos(self) -> list[Path]:
        """The videos, but for those of the eyes, and for Neon Player's painted one if its clean one is here too."""
        files = (self.path / name for name in sorted(self.names))
        videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
        videos = [video for video in videos if not EYE_VIDEO.fullmatch(video.stem)]
        if {"scene.mp4", "scene_timestamps.csv"} <= self.names:
            return [video for video in videos if video.name != "world.mp4"]
        return videos

    @cached_property
    def is_raw_recording(self) -> bool:
        """Whether this is a Pupil Labs recording with its own video and gaze, which its exports only repeat."""
        return bool(self.scene_videos) and bool(self.native_gaze or self._latest_export)

    @cached_property
    def native_gaze(self) -> list[str]:
        """The names of the gaze files of a native Neon or Invisible recording."""
        return sorted(name for name in self.names if neon.GAZE_FILE.fullmatch(name) and name.endswith(".raw"))

    def gaze_of(self, video: Path, options: GazeOptions | None = None) -> Path | None:
        """The gaze file of one of this folder's videos, or None. Raises `KgtoolError` if two fit equally well.

        `a_gaze.csv` is preferred to `a.csv`, which counts only if it holds gaze. A tracker's own file comes after both.
        """
        stem = video.stem.casefold().replace(*VARJO_NAMES)
        marked, unmarked = self._tables_by_stem
        matches = marked.get(stem) or [file for file in unmarked.get(stem, ()) if holds_gaze(file, options)]
        matches = matches or self._tracker_gaze(video)
        if len(matches) > 1:
            raise KgtoolError(
                f"{video}: both {matches[0].name} and {matches[1].name} may be its gaze. Pair them in a manifest."
            )
        if not matches and stem in unmarked:
            message = "%s is not recognised as gaze, and is not used. If it is gaze, pass --gaze-columns."
            notices.info(message, unmarked[stem][0])
        return matches[0] if matches else None

    def _tracker_gaze(self, video: Path) -> list[Path]:
        """The files that hold this video's gaze by a tracker's own layout."""
        if self.native_gaze and (native := neon.SCENE_VIDEO.fullmatch(video.stem)):
            best_first = ("gaze_200hz.raw", f"gaze {native['part']}.raw", self.native_gaze[0])
            return [self.path / next(name for name in best_first if name in self.names)]
        if self._latest_export:
            return [self._latest_export]
        is_of_same_scene = len(self.scene_videos) == 1 and not EYE_VIDEO.fullmatch(video.stem)
        if not is_of_same_scene:
            return []
        return [self.path / name for name in sorted(self.names) if TRACKER_GAZE.fullmatch(name)]

    @cached_property
    def _latest_export(self) -> Path | None:
        return max(self.path.glob("exports/*/gaze_positions.csv"), default=None)

    @cached_property
    def _tables_by_stem(self) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        """The tables whose names mark them as gaze, and all tables, each by the stem in lower case of its video."""
        marked, unmarked = defaultdict(list), defaultdict(list)
        for name in sorted(self.names):
            if table := TABLE_NAME.fullmatch(name.casefold()):
                unmarked[table["stem"]].append(self.path / name)
                if mark := GAZE_MARK.search(table["stem"]):
                    marked[table["stem"][: mark.start()]].append(self.path / name)
        return marked, unmarked
