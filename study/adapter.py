"""An adapter is what `train` learns across recordings. This is how it is stored, and how it enters the energy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from grounding.actions.mapper import Linear, action_scores
from grounding.evidence import Evidence
from grounding.observations import Scenery
from grounding.settings import PerceptionSettings
from grounding.vocabulary import Vocabulary
from kg.index.index import Index
from kg.terms import label_key, readings
from kgtool_support.arrays import Floats, Ints, unit_rows
from kgtool_support.bundles import load_bundle, save_bundle
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, digest
from reasoning.energy.bonds import BondType, Cue, Fixed
from reasoning.energy.model import PAIR, EnergyModel
from reasoning.settings import ReasoningSettings

FORMAT = 2
"""Format 2 adds `switch_cost`, `clip_scene` and the examples of looks. An adapter of format 1 lacks them."""
SURELY_IDLE = 2.0
"""Log-odds of idleness past which a front end is believed, whatever an adapter has learned."""


@dataclass(frozen=True, eq=False)
class Adapter:
    """`arrays` may hold any of these. An axis of labels follows `verbs` or `nouns`, and ends with one for all others.

    - `scene` and `clip_scene`: the mean embedding of the place, and the mean features of its clips.
    - `verb`, `noun`, `idle` and `mapper`, each as `.weights` and `.bias`: linear maps from a moment's features.
    - `pairs`: log-odds by verb and noun.
    - `transitions`: log-odds by whether the object stays the same, the earlier verb and the later verb.
    - `looks`: the features of labelled fixations, a row for each of `look_answers`.
    - `word_vectors`: a row for each of `words`, if the mapper's targets were not the graph's own vectors.
    """

    features: dict[str, Any]
    """What its inputs were made by. It is refused for any others."""
    arrays: dict[str, Floats] = field(repr=False)
    verbs: list[str] = field(default_factory=list)
    nouns: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list, repr=False)
    look_answers: list[str] = field(default_factory=list, repr=False)
    """What each of its examples of a look is on: a noun, or the empty text for none."""
    look_features: str = field(default="", repr=False)
    """What those examples' features were made by."""
    trust: float = 1.0
    """What the zero-shot terms count for beside it."""
    temperature: float | None = None
    """Calibrates the confidence, in place of the settings' temperatures."""
    switch_cost: float | None = None
    """What a new segment must gain, in place of the settings' cost."""
    checkpoint: str | None = None
    """The weights of the video network that made its features, if a file held them."""
    hashes: list[str] = field(default_factory=list, repr=False)
    """The SHA-256 of each recording that it was trained on."""
    subjects: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    """How it was trained, and how it did."""
    folder: Path | None = field(default=None, repr=False)
    """Where it was loaded from."""

    @classmethod
    def load(cls, folder: StrPath) -> "Adapter":
        """The adapter in a folder. One that is damaged, or from a later kgtool, raises `KgtoolError`."""
        facts, arrays = load_bundle(Path(folder), "adapter", FORMAT)
        return cls(arrays=arrays, folder=Path(folder).absolute(), **facts)

    def save(self, folder: StrPath) -> None:
        """Write it to a folder, in place of any adapter that is there."""
        facts = {name: value for name, value in vars(self).items() if name not in ("arrays", "folder")}
        arrays = {name: array.astype(np.float32) for name, array in self.arrays.items()}
        save_bundle(Path(folder), "adapter", FORMAT, facts, arrays)

    @property
    def is_supervised(self) -> bool:
        """Whether it was trained on labels."""
        return self.training.get("supervision") == "labels"

    @property
    def scenery(self) -> Scenery:
        """What it knows of the place."""
        return Scenery(self.arrays.get("scene"), self.arrays.get("clip_scene"))

    def with_scenery(self, scenery: Scenery) -> "Adapter":
        """A copy that knows this of the place."""
        arrays = {"scene": scenery.image, "clip_scene": scenery.clip}
        return self.with_arrays({name: array for name, array in arrays.items() if array is not None})

    def fingerprint(self) -> str:
        """A short name for its content."""
        return digest(self, self.look_answers, [array.tobytes() for array in self.arrays.values()])

    def head(self, name: str) -> Linear | None:
        """The linear map `verb`, `noun`, `idle` or `mapper`, or None if it learned no such map."""
        if f"{name}.bias" not in self.arrays:
            return None
        return Linear(self.arrays[f"{name}.weights"], self.arrays[f"{name}.bias"])

    def with_head(self, name: str, head: Linear) -> "Adapter":
        """A copy in which `head(name)` is this map."""
        return self.with_arrays({f"{name}.weights": head.weights, f"{name}.bias": head.bias})

    def with_arrays(self, arrays: dict[str, Floats]) -> "Adapter":
        """A copy with these arrays too."""
        return replace(self, arrays=self.arrays | arrays)

    def check_fits(self, features: dict[str, Any]) -> None:
        """Raise `KgtoolError` unless `features` names the ones that it was trained on."""
        for name in sorted(self.features.keys() | features.keys()):
            if self.features.get(name) != features.get(name):
                raise KgtoolError(
                    f"The adapter was made for other features: its {name} is {self.features.get(name)}, and this run's "
                    f"is {features.get(name)}. Use the --preset and --config that it was trained with, or train again."
                )

    def perception_settings(self, settings: PerceptionSettings) -> PerceptionSettings:
        """`settings` with the video network that it was trained on. Their own checkpoint wins, as files get moved."""
        network = self.features.get("clips", "encoder").partition(":")[0]
        return replace(settings, clip_features=network, checkpoint=settings.checkpoint or self.checkpoint)

    def reasoning_settings(self, settings: ReasoningSettings) -> ReasoningSettings:
        """`settings` with the weights, the cost of a boundary and the temperature that it was fitted with."""
        settings = settings.scaled(self.trust)
        if self.switch_cost is not None:
            settings = replace(settings, switch_cost=self.switch_cost)
        if self.temperature is None:
            return settings
        return replace(settings, temperature=self.temperature, sequence_temperature=self.temperature)

    def verb_vectors(self, verbs: Sequence[str], index: Index) -> Floats:
        """Each verb in the space that the mapper maps to, or zeros for one that has no vector there."""
        if not self.words:
            if not len(index.matrix):
                raise KgtoolError("The action mapper needs Numberbatch. Run `kgtool load-conceptnet` first.")
            return index.label_vectors(verbs)
        row_of = {word: row for row, word in enumerate(self.words)}
        sums = []
        for verb in verbs:
            rows = [row_of[word] for word in " ".join(readings(verb)).split() if word in row_of]
            sums.append(self.arrays["word_vectors"][rows].sum(axis=0))
        return unit_rows(np.array(sums))


def label_indices(labels: Sequence[str], among: Sequence[str]) -> Ints:
    """The index of each label `among` others, whatever its case and punctuation; `len(among)` if it is not there."""
    index_of = {label_key(label): index for index, label in enumerate(among)}
    return np.array([index_of.get(label_key(label), len(among)) for label in labels], int)


class Adaptation:
    """An adapter applied to one vocabulary, which may have labels that it never saw. Its bonds name `source`."""

    def __init__(self, adapter: Adapter, vocabulary: Vocabulary, index: Index, source: str = "adapter") -> None:
        self._source = source
        self._adapter = adapter
        self._verbs = label_indices(vocabulary.verbs, adapter.verbs)
        self._nouns = label_indices(vocabulary.nouns, adapter.nouns)
        self._verb_vectors = adapter.verb_vectors(vocabulary.lookups("verb"), index) if adapter.head("mapper") else None

    def model(self, model: EnergyModel) -> EnergyModel:
        """`model` with bonds for the adapter's heads, and for the pairs and transitions that it counted."""
        arrays = self._adapter.arrays
        bond_types: list[BondType] = [Cue(self._source, (role,), 1.0) for role in PAIR]
        if "pairs" in arrays:
            pair_odds = arrays["pairs"][np.ix_(self._verbs, self._nouns)]
            bond_types.append(Fixed("OftenDoneTo", PAIR, self._source, -pair_odds))
        succession = model.succession
        if "transitions" in arrays:
            odds = arrays["transitions"][:, self._verbs[:, None], self._verbs]
            succession = replace(succession, learned=odds if succession.learned is None else succession.learned + odds)
        return replace(model, bond_types=(*model.bond_types, *bond_types), succession=succession)

    def evidence(self, evidence: Evidence) -> Evidence:
        """`evidence` with the heads' scores as cues, and with the learned idleness."""
        adapter, features = self._adapter, evidence.features
        if features is None:
            raise KgtoolError("The adapter needs features, and this front end gives none.")
        cues = dict(evidence.cues)
        if verb_head := adapter.head("verb"):
            cues[self._source, "action"] = verb_head(features)[:, self._verbs]
        if noun_head := adapter.head("noun"):
            cues[self._source, "object"] = noun_head(features)[:, self._nouns]
        mapper = adapter.head("mapper")
        if mapper and self._verb_vectors is not None:
            scores = action_scores(mapper, features, self._verb_vectors)
            chance = np.log(np.exp(scores).mean(axis=1, keepdims=True))
            cues["mapper", "action"] = scores - chance
        return replace(evidence, cues=cues, idle=self._idle(features, evidence.idle))

    def _idle(self, features: Floats, seen: Floats | None) -> Floats | None:
        """Training shows only the pauses of work, and never an empty room or a covered camera."""
        head = self._adapter.head("idle")
        if head is None:
            return seen
        learned = head(features)[:, 0]
        return learned if seen is None else np.where(seen > SURELY_IDLE, np.maximum(learned, seen), learned)
