"""Everything about an event model apart from its weights. Reading it needs no torch."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from exact_bridge.afe import Framing
from kgtool_support.bundles import load_bundle, save_bundle
from kgtool_support.files import StrPath

KIND = "event-model"
FORMAT = 1


@dataclass(frozen=True)
class Recipe:
    """How an event model is built and trained. The defaults leave the backbone frozen, and need no GPU."""

    model: str = "ViT-B-32-quickgelu"
    """The backbone, by its name in open_clip. `pretrained` names its weights."""
    pretrained: str = "openai"
    framing: Framing = field(default_factory=Framing)
    finetune: bool = False
    """Whether the backbone's image encoder is trained too."""
    epochs: int = 40
    batch: int = 32
    """The number of clips in a training step."""
    seed: int = 0
    width: int = 256
    """The size of the embeddings in which clips and texts are compared."""
    motion_maps: bool = True
    """Whether each frame's motion maps are added to its embedding. The paper has none."""
    fusion: Literal["reasoning", "mean"] = "reasoning"
    """Whether a clip's frames are weighted by their likeness to the text, or equally."""
    uncertainty: bool = True
    """Whether embeddings are Gaussians (eq. 2 and 3), or points."""
    smooth_l1: float = 1.0
    """The weight of the smooth L1 loss (eq. 4)."""
    regularisation: float = 1.0
    """The weight of the loss on the variance (eq. 5)."""

    @classmethod
    def paper(cls) -> "Recipe":
        """Return ExACT's published recipe, which fine-tunes ViT-B/16."""
        return cls(model="ViT-B-16-quickgelu", finetune=True, epochs=100, motion_maps=False)

    def with_backbone(self, backbone: str) -> "Recipe":
        """Return the recipe with another backbone, given as `NAME/WEIGHTS`, or as `NAME` to keep the weights' name.

        >>> Recipe().with_backbone("ViT-B-16/laion2b_s34b_b88k").pretrained
        'laion2b_s34b_b88k'
        """
        model, _, pretrained = backbone.partition("/")
        return replace(self, model=model, pretrained=pretrained or self.pretrained)


@dataclass(frozen=True)
class Card:
    """The description of a trained model that is stored beside its weights."""

    recipe: Recipe
    labels: list[str]
    pairs: list[tuple[str, str]]
    """Each label's verb and noun, for the reasoner. The noun is empty if the label has none."""
    window_s: float
    """The median length of the training clips, and so of the window that slides over an untrimmed recording."""
    training: dict[str, Any] = field(default_factory=dict)
    """The numbers of clips, the epoch that was kept, and its validation accuracy in percent."""

    @classmethod
    def load(cls, folder: StrPath) -> tuple["Card", dict[str, np.ndarray]]:
        """Return a stored model's card and its weights by name.

        Raises `KgtoolError` if the folder holds no model, a damaged one, or one from a later kgtool.
        """
        fields, arrays = load_bundle(Path(folder), KIND, FORMAT)
        fields["recipe"] = _stored_recipe(fields["recipe"])
        fields["pairs"] = [tuple(pair) for pair in fields["pairs"]]
        return cls(**fields), arrays

    def save(self, folder: StrPath, arrays: dict[str, np.ndarray]) -> None:
        """Write the card and the weights `arrays` to `folder`, replacing any model that is there."""
        save_bundle(Path(folder), KIND, FORMAT, asdict(self), arrays)


def _stored_recipe(stored: dict[str, Any]) -> Recipe:
    fields: dict[str, Any] = stored | {"framing": Framing(**stored["framing"])}
    # Format 1 may name "sum", which points the same way as the mean. Only the Gaussian heads see its length.
    if fields.get("fusion") == "sum":
        fields["fusion"] = "mean"
    return Recipe(**fields)
