"""How video is looked at."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class View:
    """One embedding of a frame; with nothing set, of the whole frame. A moment's views are averaged."""

    crop: float | None = None
    """A square around the gaze: its side as a fraction of the frame's shorter side or, above 1, in pixels."""
    focus: float | None = None
    """Pool the whole frame's patches around the gaze, with this deviation as a fraction of the frame. It needs no pass
    through the encoder of its own, but only attention-pooled encoders such as SigLIP have it; others crop instead."""

    def __post_init__(self) -> None:
        given = [size for size in (self.crop, self.focus) if size is not None]
        if len(given) > 1 or min(given, default=1) <= 0:
            raise ValueError("a view takes one positive crop or focus")


@dataclass(frozen=True)
class PerceptionSettings:
    model: str = "ViT-B-16-SigLIP2"
    """An open_clip model name, or `local-dir:FOLDER`."""
    pretrained: str = "webli"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """`auto` is the quickest that the machine has."""
    moments_per_s: float = 1.5
    views: tuple[View, ...] = (View(focus=0.12), View(focus=0.2), View(crop=0.7))
    resting_point: tuple[float, float] = (0.5, 0.6)
    """Where attention is taken to be with no gaze and no hands to go by."""
    follow_fixations: bool = True
    """Move each moment onto a nearby fixation, away from the blur of a saccade."""
    unchanged: float = 1.5
    """A frame within this many grey levels of the last one encoded, with the same gaze, is not encoded again."""
    clutter: float = 0.5
    """The share of a recording's mean embedding that is taken out of each moment."""
    noun_prompts: tuple[str, ...] = ("a photo of a {}.", "a hand holding {}")
    verb_prompts: tuple[str, ...] = ("a person {} something",)
    pair_prompt: str = "a person {} {}"
    pairs_per_moment: int = 16

    def __post_init__(self) -> None:
        if not 0 < self.moments_per_s <= 120:
            raise ValueError("moments_per_s must be above 0 and at most 120")
        if not self.views or not self.noun_prompts or self.pairs_per_moment < 0:
            raise ValueError("there must be a view and a noun prompt, and pairs_per_moment cannot be negative")
        slots = [(text, 1) for text in (*self.noun_prompts, *self.verb_prompts)] + [(self.pair_prompt, 2)]
        if any(not text.count("{}") == text.count("{") == text.count("}") == count for text, count in slots):
            raise ValueError("a prompt holds {} once for its label, and pair_prompt holds it twice")
