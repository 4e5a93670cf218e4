"""Eye trackers' exports, recognised by their content, checked against their video and put on its clock."""

from grounding.gaze.fixations import Fixation, find_fixations
from grounding.gaze.reading import holds_gaze, read_gaze
from grounding.gaze.samples import Gaze, GazeOptions, Origin, Scene

__all__ = ["Fixation", "Gaze", "GazeOptions", "Origin", "Scene", "find_fixations", "holds_gaze", "read_gaze"]
