"""What an event model is, apart from its numbers. Needs no torch."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from exact_bridge.afe import Framing
from kgtool_support.bundles import load_bundle, save_bundle
from kgtool_support.files import StrPath

KIND, FORMAT = "event-model", 1


@dataclass(frozen=True)
class Recipe:
    """The defaults train on a frozen backbone. The last five are the paper's ablations."""

    model: str = "ViT-B-32-quickgelu"
    pretrained: str = "openai"
    framing: Framing = field(default_factory=Framing)
    finetune: bool = False
    epochs: int = 40
    batch: int = 32
    seed: int = 0
    width: int = 256
    motion_maps: bool = True
    fusion: Literal["reasoning", "mean", "sum"] = "reasoning"
    uncertainty: bool = True
    smooth_l1: float = 1.0
    regularisation: float = 1.0

    @classmethod
    def paper(cls) -> "Recipe":
        return cls("ViT-B-16-quickgelu", finetune=True, epochs=100, motion_maps=False)


@dataclass(frozen=True)
class Card:
    """`pairs` gives each of `labels` as a verb and a noun, for the reasoner. `window_s` is a usual clip's length."""

    recipe: Recipe
    labels: list[str]
    pairs: list[tuple[str, str]]
    window_s: float
    training: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: StrPath) -> tuple["Card", dict[str, np.ndarray]]:
        facts, arrays = load_bundle(Path(folder), KIND, FORMAT)
        recipe = Recipe(**facts["recipe"] | {"framing": Framing(**facts["recipe"]["framing"])})
        facts.update(recipe=recipe, pairs=list(map(tuple, facts["pairs"])))
        return cls(**facts), arrays

    def save(self, folder: StrPath, arrays: dict[str, np.ndarray]) -> None:
        save_bundle(Path(folder), KIND, FORMAT, asdict(self), arrays)
