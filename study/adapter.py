"""What is learned across recordings, and how it enters the energy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from grounding.actions.mapper import Linear, action_scores
from grounding.evidence import Evidence
from grounding.vocabulary import Vocabulary
from kg.index.index import Index
from kg.terms import label_key, readings
from kgtool_support.arrays import Floats, Ints, unit_rows
from kgtool_support.bundles import load_bundle, save_bundle
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from reasoning.energy.bonds import BondType, Cue, Fixed
from reasoning.energy.model import PAIR, EnergyModel

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Adapter:
    """`arrays` may hold any of these; label axes follow `verbs` and `nouns`, then one place for every other label.

    - `scene`: the mean embedding of the place.
    - `verb`, `noun`, `idle` and `mapper`, each as `.weights` and `.bias`: linear maps from a moment's features.
    - `pairs`: log-odds by verb and noun. `transitions`: by same object or not, earlier verb and later verb.
    - `word_vectors`: a row for each of `words`, if the mapper's targets were not the graph's own vectors.
    """

    features: dict[str, Any]
    """What its inputs were: it is refused for any others."""
    arrays: dict[str, Floats] = field(repr=False)
    verbs: list[str] = field(default_factory=list)
    nouns: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list, repr=False)
    trust: float = 1.0
    """What the zero-shot terms count for beside it."""
    temperature: float | None = None
    checkpoint: str | None = None
    hashes: list[str] = field(default_factory=list, repr=False)
    subjects: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    """How it was trained, and how it did."""

    @classmethod
    def load(cls, folder: StrPath) -> "Adapter":
        facts, arrays = load_bundle(Path(folder), "adapter", FORMAT)
        return cls(arrays=arrays, **facts)

    def save(self, folder: StrPath) -> None:
        facts = {name: value for name, value in vars(self).items() if name != "arrays"}
        save_bundle(
            Path(folder),
            "adapter",
            FORMAT,
            facts,
            {name: array.astype(np.float32) for name, array in self.arrays.items()},
        )

    def linear(self, name: str) -> Linear | None:
        return (
            Linear(self.arrays[f"{name}.weights"], self.arrays[f"{name}.bias"])
            if f"{name}.bias" in self.arrays
            else None
        )

    def check_fits(self, features: dict[str, Any]) -> None:
        for name in sorted(self.features.keys() | features.keys()):
            if self.features.get(name) != features.get(name):
                raise KgtoolError(
                    f"The adapter was made for other features: its {name} is {self.features.get(name)}, and this run's "
                    f"is {features.get(name)}. Use the --preset and --config that it was trained with, or train again."
                )

    def verb_vectors(self, verbs: Sequence[str], index: Index) -> Floats:
        if not self.words:
            if not len(index.matrix):
                raise KgtoolError("The action mapper needs Numberbatch. Run `kgtool load-conceptnet` first.")
            return index.label_vectors(verbs)
        rows = {word: row for row, word in enumerate(self.words)}
        known = ([rows[word] for word in " ".join(readings(verb)).split() if word in rows] for verb in verbs)
        return unit_rows(np.array([self.arrays["word_vectors"][own].sum(axis=0) for own in known]))


def linear_arrays(name: str, linear: Linear) -> dict[str, Floats]:
    return {f"{name}.weights": linear.weights, f"{name}.bias": linear.bias}


def places(labels: Sequence[str], among: Sequence[str]) -> Ints:
    """Where each label stands `among` others, whatever its case and punctuation; `len(among)` if it does not."""
    known = {label_key(label): place for place, label in enumerate(among)}
    return np.array([known.get(label_key(label), len(among)) for label in labels], int)


class Adaptation:
    """An adapter laid over one vocabulary, which may have labels that it never saw."""

    def __init__(self, adapter: Adapter, vocabulary: Vocabulary, index: Index) -> None:
        self._adapter = adapter
        self._verbs, self._nouns = places(vocabulary.verbs, adapter.verbs), places(vocabulary.nouns, adapter.nouns)
        self._vectors = adapter.verb_vectors(vocabulary.lookups("verb"), index) if adapter.linear("mapper") else None

    def model(self, model: EnergyModel) -> EnergyModel:
        arrays = self._adapter.arrays
        kinds: list[BondType] = [Cue("adapter", (role,), 1.0) for role in PAIR]
        if "pairs" in arrays:
            kinds.append(Fixed("OftenDoneTo", PAIR, "adapter", -arrays["pairs"][np.ix_(self._verbs, self._nouns)]))
        learned = arrays["transitions"][:, self._verbs[:, None], self._verbs] if "transitions" in arrays else None
        return replace(
            model, bond_types=(*model.bond_types, *kinds), succession=replace(model.succession, learned=learned)
        )

    def evidence(self, evidence: Evidence) -> Evidence:
        adapter, features, cues = self._adapter, evidence.features, dict(evidence.cues)
        if features is None:
            raise KgtoolError("The adapter needs features, and this front end gives none.")
        for name, role, columns in (("verb", PAIR[0], self._verbs), ("noun", PAIR[1], self._nouns)):
            if head := adapter.linear(name):
                cues["adapter", role] = head(features)[:, columns]
        if (mapper := adapter.linear("mapper")) and self._vectors is not None:
            scores = action_scores(mapper, features, self._vectors)
            cues["mapper", "action"] = scores - np.log(np.exp(scores).mean(axis=1, keepdims=True))
        idle = adapter.linear("idle")
        return replace(evidence, cues=cues, idle=idle(features)[:, 0] if idle else evidence.idle)
