"""How video is looked at."""

from dataclasses import dataclass
from typing import Literal

MAX_MOMENTS_PER_S = 120
MAX_GAZE_TOLERANCE = 0.25


@dataclass(frozen=True)
class View:
    """One way to embed a frame. With nothing set, it is the whole frame. A moment's views are averaged."""

    crop: float | None = None
    """A square around the gaze: its side as a fraction of the frame's shorter side or, above 1, in pixels."""
    focus: float | None = None
    """Pool the whole frame's patches around the gaze, with this deviation as a fraction of the frame. It needs no pass
    through the encoder of its own, but only attention-pooled encoders such as SigLIP have it; others crop instead."""

    def __post_init__(self) -> None:
        sizes = [size for size in (self.crop, self.focus) if size is not None]
        if len(sizes) > 1 or any(size <= 0 for size in sizes):
            raise ValueError("a view takes one positive crop or focus")


@dataclass(frozen=True)
class PerceptionSettings:
    """The models, the moments that they are shown, and the prompts that their embeddings are compared with."""

    model: str = "ViT-B-16-SigLIP2"
    """The image encoder: an open_clip model name, or `local-dir:FOLDER`."""
    pretrained: str = "webli"
    """The name of its weights in open_clip."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """`auto` is the quickest that the machine has."""
    moments_per_s: float = 1.5
    """How many frames of each second are looked at."""
    views: tuple[View, ...] = (View(focus=0.12), View(focus=0.2), View(crop=0.7))
    resting_point: tuple[float, float] = (0.5, 0.6)
    """Where attention is taken to be with no gaze and no hands to go by."""
    follow_fixations: bool = True
    """Move each moment onto a nearby fixation, away from the blur of a saccade."""
    gaze_tolerance: float = 0.02
    """How far a fixation may be from what is looked at, as a fraction of the frame's shorter side."""
    unchanged: float = 1.5
    """A frame within this many grey levels of the last one encoded, with the same gaze, is not encoded again."""
    clutter: float = 0.5
    """The share of a recording's mean embedding, and of its mean motion, that is taken out of each moment."""
    noun_prompts: tuple[str, ...] = ("a photo of a {}.", "a hand holding {}")
    verb_prompts: tuple[str, ...] = ("a person {} something",)
    pair_prompt: str = "a person {} {}"
    pairs_per_moment: int = 16
    """How many of a moment's likeliest pairs of verb and noun get a prompt of their own."""
    hands: bool = True
    """Look for the wearer's hands and whether they move, which tells idle time from action."""
    video_model: Literal["vjepa2", "none"] = "vjepa2"
    """The network that says what motion is seen. It is run on video only."""
    clip_features: Literal["encoder", "vjepa2", "s3dg", "s3d"] = "vjepa2"
    """What a new adapter learns from: the image encoder's embeddings, those with V-JEPA 2's, or an S3D network's."""
    checkpoint: str | None = None
    """The file with the weights of S3D-G or S3D."""

    def __post_init__(self) -> None:
        if not 0 < self.moments_per_s <= MAX_MOMENTS_PER_S:
            raise ValueError(f"moments_per_s must be above 0 and at most {MAX_MOMENTS_PER_S}")
        if not 0 <= self.gaze_tolerance <= MAX_GAZE_TOLERANCE:
            raise ValueError(f"gaze_tolerance is a fraction of the frame, from 0 to {MAX_GAZE_TOLERANCE}")
        if not self.views or not self.noun_prompts or self.pairs_per_moment < 0:
            raise ValueError("there must be a view and a noun prompt, and pairs_per_moment cannot be negative")
        label_prompts_fit = all(_has_blanks(prompt, 1) for prompt in (*self.noun_prompts, *self.verb_prompts))
        if not (label_prompts_fit and _has_blanks(self.pair_prompt, 2)):
            raise ValueError("a prompt holds {} once for its label, and pair_prompt holds it twice")


def _has_blanks(prompt: str, count: int) -> bool:
    """Whether a prompt holds `{}` so many times, and no other brace."""
    return all(prompt.count(text) == count for text in ("{}", "{", "}"))
