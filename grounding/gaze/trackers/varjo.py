"""The gaze that Varjo Base logs beside a screen recording."""

from collections.abc import Sequence

from grounding.gaze.columns import named_columns, read_columns
from grounding.gaze.samples import Clock, GazeOptions, Samples, Scene
from kgtool_support.tables import Table

TIME_COLUMN = "relative_to_video_first_frame_timestamp"
"""Nanoseconds of the video. The log's `frame_number` counts the tracker's frames, and not the video's."""
LEFT_VIEW = {"x": "gaze_projected_to_left_view_x", "y": "gaze_projected_to_left_view_y"}
"""Both eyes' gaze in the left eye's view, which is the one that is recorded."""
STATUS_VALID = 2
"""A lower status means that the eyes are lost, or that the headset is being adjusted."""


def is_header(columns: Sequence[str]) -> bool:
    """Whether the columns include Varjo's video time and its gaze in the left view."""
    return {TIME_COLUMN, *LEFT_VIEW.values()}.issubset(columns)


def read(table: Table, scene: Scene, options: GazeOptions) -> Samples:
    """Read positions that run from -1 to 1 with y up: the left view's, or those that the options name."""
    columns = named_columns(options) or LEFT_VIEW
    time_ns, x, y, status = read_columns(table, TIME_COLUMN, columns["x"], columns["y"], "status")
    clock = Clock("video time in ns", time_ns / 1e9)
    is_lost = status < STATUS_VALID
    return Samples(format="Varjo", clock=clock, x=x, y=y, unit="fractions", origin="centre", usable=~is_lost)
