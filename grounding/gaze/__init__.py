"""Eye trackers' exports, recognised by their content and put on the video's clock."""

from grounding.gaze.fixations import Fixation, find_fixations
from grounding.gaze.reading import read_gaze
from grounding.gaze.samples import Gaze, GazeOptions, Origin, Scene

__all__ = ["Fixation", "Gaze", "GazeOptions", "Origin", "Scene", "find_fixations", "read_gaze"]
