"""Whether samples fit their video: one recording, a timestamp for each frame, and a scale and an origin that are sure.

What cannot be told from the file and the video is refused, with the option that settles it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grounding.gaze.columns import all_matching
from grounding.gaze.samples import GazeOptions, Numbers, Origin, Samples, Scene, Size, Unit
from grounding.video.footage import Footage
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import Table

IDENTITY_PATTERN = r"(participant|subject|respondent|person|wearer|user|recording|session|video)(_?(name|id))?"
"""The headings of the columns that say whose gaze a row is, or of which recording."""
MIN_RUN_S = 0.25
"""A tracker that merges two eyes' samples puts them out of order by less than this."""
RESTART_SHARE = 0.1
"""A clock has started again if it falls back into this first share of the time that it has covered."""
UNSORTED_SHARE = 0.25
"""If this share of the rows step back in time, the table is sorted by something else and shows no restart."""

MIN_TOTALLED_ROWS = 10
"""With fewer rows than this, the last may equal the sum of the others by chance."""

SPARE_FRAMES = 2
SPARE_FRAME_SHARE = 0.005
"""A recorder that is stopped loses its last frames or timestamps: a few, or this share of a long recording's."""
DURATION_TOLERANCE_S = 0.25
"""Converting a video to another frame rate changes its length by less than this."""

PERCENT = 100
MAX_FRACTION = 2
"""Fractions stray a little outside 0 to 1. If most positions are larger than this, they are no fractions."""
MAX_OUTSIDE_SHARE = 0.1
"""Gaze leaves the picture now and then. If more than this is past one corner, the scale or the origin is in doubt."""
SHAPE_TOLERANCE = 0.02
"""Scaling a video rounds its sides, which moves its aspect ratio by less than this share."""
CENTRED: tuple[Origin, ...] = ("centre", "center")


class Positions(NamedTuple):
    """Each sample's place, as fractions of the frame from its top left."""

    x: Numbers
    y: Numbers
    description: str
    """The origin and the scale that the file was read with, in words for the user."""


def check_one_source(table: Table) -> None:
    """Raise `KgtoolError` if a column that names the person or the recording holds two names. Empty cells pass."""
    columns = all_matching(table.columns, IDENTITY_PATTERN)
    if not columns:
        return
    distinct_rows = {tuple(cells) for _, cells in table.rows(*columns)}
    for index, column in enumerate(columns):
        names = sorted({row[index] for row in distinct_rows} - {""})
        if len(names) > 1:
            raise KgtoolError(
                f"{table.path}: it holds {len(names)} recordings or people ({column} is {names[0]!r} and "
                f"{names[1]!r}). Export one file for each."
            )


def check_one_clock(path: Path, time_s: Numbers) -> None:
    """Raise `KgtoolError` if times that run forwards start again and run on, as those of joined recordings do."""
    time_s = time_s[~np.isnan(time_s)]
    steps_back = np.diff(time_s) < 0
    if not steps_back.any() or steps_back.mean() > UNSORTED_SHARE:
        return
    earliest_s, latest_s = np.minimum.accumulate(time_s)[:-2], np.maximum.accumulate(time_s)[:-2]
    covered_s = latest_s - earliest_s
    is_at_start = time_s[1:-1] <= earliest_s + RESTART_SHARE * covered_s
    runs_on = (time_s[1:-1] <= time_s[2:]) & (time_s[2:] < latest_s)
    restarts = steps_back[:-1] & is_at_start & runs_on & (covered_s > MIN_RUN_S)
    if restarts.any():
        raise KgtoolError(
            f"{path}: its clock starts again after {latest_s[restarts.argmax()]:.1f} s, so it holds several recordings "
            "or people. Export one file for each."
        )


def check_no_total(path: Path, samples: Samples) -> None:
    """Raise `KgtoolError` if the last position is the sum of the others, as in a spreadsheet's row of totals."""
    points = np.column_stack([samples.x, samples.y])
    if (
        len(points) > MIN_TOTALLED_ROWS
        and np.all(points[-1] > 1)
        and np.allclose(np.nansum(points[:-1], 0), points[-1])
    ):
        raise KgtoolError(f"{path}: its last row is the total of the others. Remove it.")


def has_frame_count(footage: Footage, count: float) -> bool:
    """Whether the footage has this many frames, give or take those that a recorder loses when it stops."""
    frame_count = len(footage.frame_times_s)
    return abs(count - frame_count) <= max(SPARE_FRAMES, SPARE_FRAME_SHARE * frame_count)


def has_duration(footage: Footage, frame_times_s: Numbers) -> bool:
    """Whether frames at these times last as long as the footage, as they do if it is a copy at another frame rate."""
    return bool(abs(np.ptp(frame_times_s) - footage.frame_times_s[-1]) <= DURATION_TOLERANCE_S)


def positions_in_frame(path: Path, samples: Samples, scene: Scene, options: GazeOptions) -> Positions:
    """Bring positions to fractions of the frame from its top left.

    The options come first, then what the file states, then what the values show. Raises `KgtoolError` if the values
    contradict a scale or an origin that nothing states.
    """
    is_trusted = samples.usable & ~np.isnan(samples.x) & ~np.isnan(samples.y)
    trusted = np.column_stack([samples.x, samples.y])[is_trusted]
    origin = options.origin or samples.origin
    if origin is None:
        _check_corner_origin(path, trusted)
    unit = samples.unit or ("fractions" if _are_fractions(trusted) else None)
    (width, height), scale = _scale(path, trusted, unit, samples.size, scene, options)
    x, y = samples.x / width, samples.y / height
    if origin in CENTRED:
        reach = 2 if unit == "fractions" else 1  # Fractions run from -1 to 1, and pixels to half the picture's size.
        x, y = 0.5 + x / reach, 0.5 - y / reach
    elif origin == "bottom-left":
        y = 1 - y
    return Positions(x, y, f"origin {origin or 'top-left (assumed; see --gaze-origin)'}; {scale}")


def _scale(
    path: Path, points: Numbers, unit: Unit | None, stated_size: Size | None, scene: Scene, options: GazeOptions
) -> tuple[Size, str]:
    """What to divide positions by, and the same in words."""
    if unit == "fractions":
        return (1, 1), unit
    if unit == "percent":
        return (PERCENT, PERCENT), unit
    if options.size:
        return options.size, f"pixels of {_written(options.size)}"
    if stated_size:
        _warn_of_another_shape(path, stated_size, scene)
        return stated_size, f"pixels of {_written(stated_size)}"
    if scene.size is None:
        raise KgtoolError(f"{path}: positions are in pixels, of a picture of unknown size. Give --video or --size WxH.")
    if unit is None:
        _check_not_percent(path, points, scene.size)
    _check_within_picture(path, points, scene.size)
    return scene.size, f"pixels of {_written(scene.size)} (assumed; see --gaze-size)"


def _are_fractions(points: Numbers) -> bool:
    return bool(np.sum(np.abs(points) > MAX_FRACTION) <= np.sum(np.abs(points) <= MAX_FRACTION))


def _are_many(is_outside: NDArray[np.bool_]) -> bool:
    """Whether too many samples are outside the picture to be strays. A single one never is."""
    return bool(is_outside.sum() > max(1, MAX_OUTSIDE_SHARE * len(is_outside)))


def _check_corner_origin(path: Path, points: Numbers) -> None:
    is_negative = np.any(points < 0, axis=1)
    if _are_many(is_negative):
        raise KgtoolError(
            f"{path}: {is_negative.mean():.0%} of its positions are negative, so their origin cannot be told. Pass "
            "--gaze-origin centre if they count from the middle with y up, and otherwise top-left or bottom-left."
        )


def _check_not_percent(path: Path, points: Numbers, size: Size) -> None:
    """Values up to 100 would never reach the middle of a large picture, as pixels of real gaze do."""
    if max(size) > 2 * PERCENT and not _are_many(np.any(points > PERCENT, axis=1)) and np.median(points) <= PERCENT:
        raise KgtoolError(
            f"{path}: its positions stay within {PERCENT}, so they may be percent and not pixels. Pass --gaze-size "
            f"{PERCENT}x{PERCENT} for percent, or --gaze-size {_written(size)} for the video's pixels."
        )


def _check_within_picture(path: Path, points: Numbers, size: Size) -> None:
    is_beyond = np.any(points > np.array(size), axis=1)
    if _are_many(is_beyond):
        raise KgtoolError(
            f"{path}: {is_beyond.mean():.0%} of its positions lie beyond the video's {_written(size)} pixels. Pass "
            f"--gaze-size with the size of the original video, or --gaze-size {_written(size)} if this is it."
        )


def _warn_of_another_shape(path: Path, size: Size, scene: Scene) -> None:
    has_shown_shape = scene.footage is not None and has_shape(scene.footage.shown_size, size)
    if scene.size and not has_shape(scene.size, size) and not has_shown_shape:
        message = "%s is for a picture of %s, and the video is %s. If it was cropped or padded, the gaze is misplaced."
        notices.warning(message, path, _written(size), _written(scene.size))


def has_shape(size: Size, other: Size, tolerance: float = SHAPE_TOLERANCE) -> bool:
    """Whether two pictures have the same aspect ratio, to within a share of it."""
    (width, height), (other_width, other_height) = size, other
    return abs(width * other_height - other_width * height) <= tolerance * other_width * height


def _written(size: Sequence[int]) -> str:
    return "x".join(map(str, size))
