"""The state of an unfinished training, stored after each epoch so that it can resume."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from kgtool_support.files import replacing

Tensors = dict[str, Tensor]


class Validation(NamedTuple):
    """The validation loss after one epoch, and the accuracy in percent."""

    loss: float
    accuracy: float


@dataclass(frozen=True)
class Checkpoint:
    """The latest and the best weights, the optimiser's state by parameter index, and each finished epoch's result."""

    weights: Tensors
    best_weights: Tensors
    optimiser_state: dict[int, Tensors]
    history: list[Validation]

    def save(self, file: Path, fingerprint: str) -> None:
        """Replace `file` in one step. `fingerprint` identifies the data and the recipe."""
        sections = {"model": self.weights, "best": self.best_weights, "optimiser": _flattened(self.optimiser_state)}
        tensors: Tensors = {}
        for section, named in sections.items():
            tensors |= {f"{section}/{name}": tensor.contiguous() for name, tensor in named.items()}
        history = json.dumps([epoch._asdict() for epoch in self.history])
        with replacing(file) as draft:
            save_file(tensors, draft, {"fingerprint": fingerprint, "history": history})

    @classmethod
    def load(cls, file: Path, fingerprint: str) -> "Checkpoint | None":
        """Return the checkpoint in `file`, or None if there is none or it was saved with another fingerprint."""
        if not file.exists():
            return None
        with safe_open(file, "pt") as stored:
            metadata = stored.metadata()
        if metadata["fingerprint"] != fingerprint:
            return None
        sections: dict[str, Tensors] = defaultdict(dict)
        for key, tensor in load_file(file).items():
            section, _, name = key.partition("/")
            sections[section][name] = tensor.clone()
        return cls(
            weights=sections["model"],
            best_weights=sections["best"],
            optimiser_state=_nested(sections["optimiser"]),
            history=[Validation(**epoch) for epoch in json.loads(metadata["history"])],
        )


def _flattened(optimiser_state: dict[int, Tensors]) -> Tensors:
    tensors: Tensors = {}
    for parameter, state in optimiser_state.items():
        tensors |= {f"{parameter}.{name}": tensor for name, tensor in state.items()}
    return tensors


def _nested(tensors: Tensors) -> dict[int, Tensors]:
    optimiser_state: dict[int, Tensors] = {}
    for key, tensor in tensors.items():
        parameter, _, name = key.partition(".")
        optimiser_state.setdefault(int(parameter), {})[name] = tensor
    return optimiser_state
