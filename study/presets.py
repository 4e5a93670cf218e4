"""Whole sets of settings, and the TOML file that overrides them."""

import math
import tomllib
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

from grounding.settings import PerceptionSettings, View
from kg.queries.affinity import PAPER_KNOWLEDGE, KnowledgeSettings
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import text_lines
from reasoning.settings import ReasoningSettings

Preset = Literal["best", "fast", "paper"]
Grounding = Literal["clip", "evidence", "both"]
Supervision = Literal["labels", "none"]
SECTIONS = ("knowledge", "perception", "reasoning", "training")
PAPER_EVIDENCE_WEIGHT = 0.25


@dataclass(frozen=True)
class TrainingSettings:
    """What `train` does unless it is told otherwise."""

    supervision: Supervision = "labels"
    """Learn from a manifest's labels, or from none by ALGO's refinement."""
    mapper_required: bool = False
    """With no labels and no word vectors, refuse to train. Otherwise only the scene is learned."""


@dataclass(frozen=True)
class Settings:
    """Everything that can be set. `preset` names the set that these started from, and decides nothing itself."""

    preset: Preset = "best"
    knowledge: KnowledgeSettings = field(default_factory=KnowledgeSettings)
    perception: PerceptionSettings = field(default_factory=PerceptionSettings)
    reasoning: ReasoningSettings = field(default_factory=ReasoningSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)

    def changed(self, **values: Any) -> "Settings":
        """A copy with some settings replaced, each named without its section. A bad one raises `KgtoolError`.

        >>> PRESETS["paper"].changed(decay=0.5).knowledge.decay
        0.5
        """
        import pydantic

        section_of = {setting.name: section for section in SECTIONS for setting in fields(getattr(self, section))}
        document = asdict(self)
        for name, value in values.items():
            if name not in section_of:
                raise KgtoolError(f"there is no setting {name!r}. The settings are: {', '.join(section_of)}.")
            if isinstance(value, float) and not math.isfinite(value):
                raise KgtoolError(f"{name} must be a finite number.")
            document[section_of[name]][name] = value
        try:
            return pydantic.TypeAdapter(Settings).validate_python(document, extra="forbid")
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise KgtoolError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None

    def configured(self, file: StrPath) -> "Settings":
        """A copy overridden by a TOML file, in which a setting may stand at the top or under its section."""
        try:
            values = tomllib.loads("".join(text_lines(input_file(file))))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise KgtoolError(f"{file}: this is not valid TOML ({error}).") from None
        for section in SECTIONS:
            if isinstance(values.get(section), dict):
                values.update(values.pop(section))
        try:
            return self.changed(**values)
        except KgtoolError as error:
            raise KgtoolError(f"{file}: {error}") from None

    def grounded_by(self, grounding: Grounding) -> "Settings":
        """ALGO's Figure 2a: objects are grounded by CLIP alone, by their evidence concepts alone, or by both."""
        reasoning = replace(self.reasoning, evidence_weight=self.reasoning.evidence_weight or PAPER_EVIDENCE_WEIGHT)
        if grounding == "clip":
            reasoning = replace(reasoning, evidence_weight=0.0)
        elif grounding == "evidence":
            reasoning = replace(reasoning, object_weight=0.0)
        return replace(self, reasoning=reasoning)

    def without_graph(self) -> "Settings":
        """The same encoder and prompts, with every term that comes from the graph left out."""
        return self.changed(
            affinity_weight=0, evidence_weight=0, motion_weight=0, order_weight=0, second_object=False, object_weight=1
        )


FAST = Settings(
    preset="fast",
    perception=PerceptionSettings(
        model="ViT-B-32-quickgelu",
        pretrained="openai",
        moments_per_s=1.0,
        views=(View(crop=0.7),),
        pairs_per_moment=0,
        video_model="none",
        clip_features="encoder",
    ),
    reasoning=ReasoningSettings(second_object=False, switch_cost=4, evidence_rate=1),
)
PAPER = Settings(
    preset="paper",
    knowledge=PAPER_KNOWLEDGE,
    perception=PerceptionSettings(
        model="ViT-B-32-quickgelu",
        pretrained="openai",
        moments_per_s=2.0,
        views=(View(crop=200),),
        resting_point=(0.5, 0.5),
        follow_fixations=False,
        unchanged=0,
        clutter=0,
        noun_prompts=("a photo of a {}.",),
        verb_prompts=(),
        pairs_per_moment=0,
        hands=False,
        video_model="none",
    ),
    reasoning=ReasoningSettings(
        action_weight=0,
        pair_weight=0,
        evidence_weight=PAPER_EVIDENCE_WEIGHT,
        evidence_concepts="ego",
        affinity_weight=1,
        log_affinity=True,
        mapper_weight=1,
        motion_weight=0,
        persistence=0,
        order_weight=0,
        second_object=False,
        only_listed_activities=False,
        solver="anneal",
        switch_cost=5,
        idle=False,
        temperature=2,
        sequence_temperature=2,
    ),
    training=TrainingSettings(supervision="none", mapper_required=True),
)
PRESETS: dict[str, Settings] = {"best": Settings(), "fast": FAST, "paper": PAPER}
