"""How fast things move between two frames, apart from the camera, by optical flow."""

import numpy as np
from PIL import Image

from grounding.objects.hands import MAP_CELLS, MAP_SIDE
from kgtool_support.arrays import Floats

INTERVAL_S = 0.2
"""The time between the two frames: long enough for a slow hand to move by a pixel."""
MOVEMENT_COLUMNS = MAP_CELLS + 1
CELL_PX = 16
SIDE_PX = MAP_SIDE * CELL_PX
SAMPLE_STEP_PX = 4
CAMERA_TOLERANCE_PX = 0.5
"""Flow within this distance of the camera's own counts as background when that is fitted."""
CLEAR_CHANGE = 4.0
"""In grey levels. Flow where the picture changes less than this is mostly noise, and counts in proportion."""
LEAST_CONTRAST = 5.0
"""A picture whose grey levels deviate less than this shows nothing, as when the camera is covered."""


def movement(picture: Image.Image, other: Image.Image, interval_s: float) -> Floats:
    """The speed of each cell of the hand map once the camera's motion is taken out, and then the camera's own speed.

    `other` was taken `interval_s` before or after `picture`. Speeds are in frames (their width or height) a second.
    They are 0 if no time passed, or if the picture is blank.
    """
    import cv2

    first, second = _small_grey(picture), _small_grey(other)
    if not interval_s or first.std() < LEAST_CONTRAST:
        return np.zeros(MOVEMENT_COLUMNS)
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    estimator.setFinestScale(0)
    pixels = np.indices((SIDE_PX, SIDE_PX), np.float32)[::-1].transpose(1, 2, 0).copy()
    moved = pixels + estimator.calc(first, second, np.zeros_like(pixels))

    # A turning head moves the whole background by one homography.
    sample = np.s_[SAMPLE_STEP_PX // 2 :: SAMPLE_STEP_PX, SAMPLE_STEP_PX // 2 :: SAMPLE_STEP_PX]
    camera, _ = cv2.findHomography(
        pixels[sample].reshape(-1, 2), moved[sample].reshape(-1, 2), cv2.RANSAC, CAMERA_TOLERANCE_PX
    )
    moved_by_camera = pixels if camera is None else cv2.perspectiveTransform(pixels, camera)
    aligned = cv2.remap(second, moved_by_camera, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    change = cv2.absdiff(cv2.blur(first, (3, 3)), cv2.blur(aligned, (3, 3)))
    stays_in_view = ((moved_by_camera >= 0) & (moved_by_camera <= SIDE_PX - 1)).all(axis=2)

    own_px = np.linalg.norm(moved - moved_by_camera, axis=2) * stays_in_view * np.minimum(change / CLEAR_CHANGE, 1)
    cells_px = own_px.reshape(MAP_SIDE, CELL_PX, MAP_SIDE, CELL_PX).mean(axis=(1, 3))
    camera_px = np.median(np.linalg.norm(moved_by_camera - pixels, axis=2))
    return np.minimum(np.append(cells_px, camera_px), SIDE_PX) / SIDE_PX / interval_s


def _small_grey(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.convert("L").resize((SIDE_PX, SIDE_PX), Image.Resampling.BOX))
