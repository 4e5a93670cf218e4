"""Make coffee.mp4 and coffee-gaze.txt: a pan over a photograph, with a scripted gaze. It is not a real recording.

The photograph is scikit-image's `coffee`, by Rachel Michetti, CC0.
"""

from pathlib import Path

import av
import numpy as np
from PIL import Image
from skimage import data

FPS, SECONDS, SIZE = 15, 8, (480, 320)
CUP, SPOON = (288, 115), (362, 285)
"""In the photograph's pixels. The gaze moves from the first to the second."""


def main() -> None:
    folder, photograph, lines = Path(__file__).parent, Image.fromarray(data.coffee()), ["time x y"]
    with av.open(str(folder / "coffee.mp4"), "w", options={"movflags": "faststart"}) as output:
        stream = output.add_stream("libx264", rate=FPS, options={"crf": "26"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for number, progress in enumerate(np.linspace(0, 1, FPS * SECONDS)):
            width, height = 420 - 210 * progress, 280 - 140 * progress
            left, top = 60 + 215 * progress, 255 * progress
            picture = photograph.resize(SIZE, Image.Resampling.BICUBIC, (left, top, left + width, top + height))
            output.mux(stream.encode(av.VideoFrame.from_image(picture)))
            x, y = CUP if progress < 0.4 else SPOON
            lines.append(f"{number / FPS:.3f} {(x - left) / width:.4f} {(y - top) / height:.4f}")
        output.mux(stream.encode())
    (folder / "coffee-gaze.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
