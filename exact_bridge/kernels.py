"""AFE's inner loops, compiled. A count image is polarity by y by x."""

import numba
import numpy as np


@numba.njit(cache=True, boundscheck=True)
def count(x: np.ndarray, y: np.ndarray, on: np.ndarray, width: int, height: int) -> np.ndarray:
    image = np.zeros((2, height, width), np.int32)
    for event in range(len(x)):
        image[np.uint8(on[event]), y[event], x[event]] += 1
    return image


@numba.njit(cache=True)
def difference(first: np.ndarray, second: np.ndarray) -> int:
    """The sum of absolute differences between two images, each with its polarities added."""
    a, b, total = first.reshape(2, -1), second.reshape(2, -1), 0
    for pixel in range(a.shape[1]):
        total += abs(a[0, pixel] + a[1, pixel] - b[0, pixel] - b[1, pixel])
    return total


@numba.njit(cache=True)
def opened(image: np.ndarray) -> np.ndarray:
    """A 2x2 minimum filter, then a 2x2 maximum filter: what is narrower than two pixels goes."""
    _, height, width = image.shape
    result, least = np.empty_like(image), np.zeros((height + 1, width + 1), image.dtype)
    for plane in range(2):
        for y in range(height - 1):
            above, below, row = image[plane, y], image[plane, y + 1], least[y + 1]
            for x in range(width - 1):
                row[x + 1] = min(above[x], above[x + 1], below[x], below[x + 1])
        for y in range(height):
            above, below, row = least[y], least[y + 1], result[plane, y]
            for x in range(width):
                row[x] = max(above[x], above[x + 1], below[x], below[x + 1])
    return result
