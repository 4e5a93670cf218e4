"""The compiled inner loops of Adaptive Fine-grained Event (AFE) framing.

A count image holds the number of events at each pixel. Its axes are polarity (OFF, then ON), y and x.
"""

import numba
import numpy as np


@numba.njit(cache=True, boundscheck=True)
def count(x: np.ndarray, y: np.ndarray, on: np.ndarray, width: int, height: int) -> np.ndarray:
    """Return the events' count image. An event outside the sensor raises `IndexError`."""
    image = np.zeros((2, height, width), np.int32)
    for event in range(len(x)):
        image[np.uint8(on[event]), y[event], x[event]] += 1
    return image


@numba.njit(cache=True)
def difference(first: np.ndarray, second: np.ndarray) -> int:
    """Return the sum of absolute differences between two count images, each with its polarities added."""
    a, b = first.reshape(2, -1), second.reshape(2, -1)
    total = 0
    for pixel in range(a.shape[1]):
        total += abs(a[0, pixel] + a[1, pixel] - b[0, pixel] - b[1, pixel])
    return total


@numba.njit(cache=True)
def opened(image: np.ndarray) -> np.ndarray:
    """Return a count image's morphological opening, which removes whatever is narrower than two pixels.

    It is a 2x2 minimum filter (erosion) followed by a 2x2 maximum filter (dilation).
    """
    _, height, width = image.shape
    result = np.empty_like(image)
    eroded = np.zeros((height + 1, width + 1), image.dtype)
    for plane in range(2):
        for y in range(height - 1):
            above, below = image[plane, y], image[plane, y + 1]
            row = eroded[y + 1]
            for x in range(width - 1):
                row[x + 1] = min(above[x], above[x + 1], below[x], below[x + 1])
        for y in range(height):
            above, below = eroded[y], eroded[y + 1]
            row = result[plane, y]
            for x in range(width):
                row[x] = max(above[x], above[x + 1], below[x], below[x + 1])
    return result
