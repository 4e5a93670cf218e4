"""Converting HDR and wide-gamut video to the standard range and colours (BT.709) that models and screens expect.

FFmpeg's scaler can do this, but takes seconds to prepare for each pass over a video.
"""

from functools import cache

import av
import numpy as np
from numpy.typing import NDArray

# The numbers are those of ITU-T H.273, which FFmpeg uses too.
PQ, HLG = 16, 18
BT2020, DISPLAY_P3 = 9, 12
TO_BT709 = {
    BT2020: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    DISPLAY_P3: ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0983)),
}
"""For each wide set of primaries, the matrix that takes its linear light to BT.709's."""
DISPLAY_GAMMA = 2.4
"""That of a standard screen (BT.1886)."""
WHITE_NITS = 203
"""The brightness of white paper in HDR video (BT.2408)."""
PQ_PEAK_NITS = 10_000
HLG_PEAK_NITS = 1000
HLG_GAMMA = 1.2
KNEE = 0.75
"""HDR light up to this share of white is kept as it is. All that is brighter is squeezed into the rest of the range."""
LEVELS = 1 << 16


def is_standard(frame: av.VideoFrame) -> bool:
    """Whether a frame's RGB values can be shown as they are."""
    return frame.color_trc not in (PQ, HLG) and frame.color_primaries not in TO_BT709


def to_standard(pixels: NDArray[np.uint16], transfer: int, primaries: int) -> NDArray[np.uint8]:
    """Standard 8-bit RGB, from 16-bit RGB with the given transfer function and primaries."""
    light = _light_of_levels(transfer)[pixels]
    if primaries in TO_BT709:
        light = light @ np.array(TO_BT709[primaries], np.float32).T
    if transfer in (PQ, HLG):
        excess = np.maximum(light - KNEE, 0)
        light = np.minimum(light, KNEE) + (1 - KNEE) * excess / (excess + 1 - KNEE)
    return np.rint(255 * light.clip(0, 1) ** (1 / DISPLAY_GAMMA)).astype(np.uint8)


@cache
def _light_of_levels(transfer: int) -> NDArray[np.float32]:
    """The light that each 16-bit level stands for, where white is 1."""
    signal = np.linspace(0, 1, LEVELS)
    if transfer == PQ:
        light = _pq_nits(signal) / WHITE_NITS
    elif transfer == HLG:
        light = _hlg_nits(signal) / WHITE_NITS
    else:
        light = signal**DISPLAY_GAMMA
    return light.astype(np.float32)


def _pq_nits(signal: NDArray[np.floating]) -> NDArray[np.floating]:
    """The PQ EOTF of BT.2100."""
    m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
    root = signal ** (1 / m2)
    return PQ_PEAK_NITS * (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1)


def _hlg_nits(signal: NDArray[np.floating]) -> NDArray[np.floating]:
    """The HLG EOTF of BT.2100, with the gamma applied to each channel and not to the luminance."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    return HLG_PEAK_NITS * scene**HLG_GAMMA
