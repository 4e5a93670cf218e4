"""kgtool's V-JEPA 2 beside transformers' own bf16 forward pass, on the clips of GTEA's 72 segments.

transformers takes only square frames. It is run at 176 pixels, which is as many pixels as kgtool's frames have, and at
the 256 that the model was trained on. Arguments: any of `speed` and `accuracy`.
"""

import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import VJEPA2ForVideoClassification

from benchmarks.common import extract_home, run_parts, show
from benchmarks.motion import recognizer_for, rows_of, segments_of, show_given
from grounding import open_footage
from grounding.actions.video_encoders import VJepa2Encoder
from grounding.actions.vjepa2 import PIXEL_MEAN, PIXEL_STD
from kgtool_support.arrays import Floats

SIDES_PX = (176, 256)
TIMED_CLIPS = 6


class TransformersEncoder(VJepa2Encoder):
    """The same weights and clips, with every patch of a square from the middle of each frame."""

    def __init__(self, side_px: int) -> None:
        super().__init__()
        self.short_side_px = side_px
        self.identity = f"transformers {side_px}"

    def for_whole_actions(self) -> VJepa2Encoder:
        return self

    def prepare(self, picture: Image.Image) -> np.ndarray:
        return np.asarray(ImageOps.fit(picture, (self.short_side_px,) * 2, Image.Resampling.BILINEAR))

    @torch.inference_mode()
    def encode(self, frames: Sequence[np.ndarray]) -> Floats:
        pixels = torch.from_numpy((np.stack(frames) / 255 - PIXEL_MEAN) / PIXEL_STD).permute(0, 3, 1, 2)
        (logits,) = self._classifier(pixel_values_videos=pixels[None].bfloat16()).logits
        return np.concatenate([np.zeros(self.features), logits.float().numpy()])

    @cached_property
    def _classifier(self) -> VJEPA2ForVideoClassification:
        return VJEPA2ForVideoClassification.from_pretrained(
            self.REPOSITORY, dtype=torch.bfloat16, crop_size=self.short_side_px
        ).eval()


def speed() -> None:
    """From pictures to scores. The encoders take turns on each clip, and each has its median."""
    ours = VJepa2Encoder()
    peers = {f"transformers, {side} pixels": TransformersEncoder(side) for side in SIDES_PX}
    encoders = peers | {"kgtool, a span": ours.for_whole_actions(), "kgtool, a sliding window": ours}
    seconds: dict[str, list[float]] = {name: [] for name in encoders}
    for row in rows_of("gtea")[:: 72 // TIMED_CLIPS]:
        video = open_footage(row.path)
        pictures = list(video.pictures(video.frames_at(np.linspace(row.span.start_s, row.span.end_s, ours.frames))))
        for name, encoder in encoders.items():
            start = time.perf_counter()
            encoder.encode([encoder.prepare(picture) for picture in pictures])
            seconds[name].append(time.perf_counter() - start)
    medians = {name: np.median(own) for name, own in seconds.items()}
    for name, median in medians.items():
        show(name, f"{median:.2f} s", *(f"{medians[peer] / median:.1f} times {peer}" for peer in peers))


def accuracy() -> None:
    """`best` with each encoder in turn, and nothing else changed."""
    encoders = {"kgtool": VJepa2Encoder()} | {f"transformers, {side}": TransformersEncoder(side) for side in SIDES_PX}
    for name, encoder in encoders.items():
        best = recognizer_for("gtea")
        best.video_front_end.video_model = encoder
        show_given(name, best, lambda rows, best=best: segments_of(best, rows))


if __name__ == "__main__":
    extract_home()
    run_parts(speed, accuracy)
