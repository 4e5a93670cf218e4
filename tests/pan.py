"""A pan over a photograph of a cup and a spoon, in which nothing is done. The files in `stored` were made from it.

The photograph is scikit-image's `coffee`, by Rachel Michetti, CC0.
"""

import numpy as np
from PIL import Image
from skimage import data as photographs

from grounding import Recording
from tests.builders import write_video

FPS, SECONDS, SIZE = 15, 8, (480, 320)
CUP, SPOON = (288, 115), (362, 285)
"""In the photograph's pixels. The scripted gaze moves from the first to the second."""


def write_pan(folder):
    photograph, pictures, lines = Image.fromarray(photographs.coffee()), [], ["time x y\n"]
    for number, progress in enumerate(np.linspace(0, 1, FPS * SECONDS)):
        width, height = 420 - 210 * progress, 280 - 140 * progress
        left, top = 60 + 215 * progress, 255 * progress
        picture = photograph.resize(SIZE, Image.Resampling.BICUBIC, (left, top, left + width, top + height))
        pictures.append(np.asarray(picture))
        x, y = CUP if progress < 0.4 else SPOON
        lines.append(f"{number / FPS:.3f} {(x - left) / width:.4f} {(y - top) / height:.4f}\n")
    gaze = folder / "pan-gaze.txt"
    gaze.write_text("".join(lines))
    return Recording(write_video(folder / "pan.mp4", pictures, fps=FPS, options={"crf": "26"}), "pan", gaze)
