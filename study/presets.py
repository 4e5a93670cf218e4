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
SECTIONS = ("knowledge", "perception", "reasoning")


@dataclass(frozen=True)
class Settings:
    preset: Preset = "best"
    knowledge: KnowledgeSettings = field(default_factory=KnowledgeSettings)
    perception: PerceptionSettings = field(default_factory=PerceptionSettings)
    reasoning: ReasoningSettings = field(default_factory=ReasoningSettings)

    def changed(self, **values: Any) -> "Settings":
        """With some settings replaced, each named without its section.

        >>> PRESETS["paper"].changed(decay=0.5).knowledge.decay
        0.5
        """
        import pydantic

        homes = {setting.name: section for section in SECTIONS for setting in fields(getattr(self, section))}
        whole = asdict(self)
        for name, value in values.items():
            if name not in homes:
                raise KgtoolError(f"there is no setting {name!r}. The settings are: {', '.join(homes)}.")
            if isinstance(value, float) and not math.isfinite(value):
                raise KgtoolError(f"{name} must be a finite number.")
            whole[homes[name]][name] = value
        try:
            return pydantic.TypeAdapter(Settings).validate_python(whole, extra="forbid")
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise KgtoolError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None

    def configured(self, file: StrPath) -> "Settings":
        """Overridden by a TOML file. A setting may stand at the top or under its section."""
        try:
            document = tomllib.loads("".join(text_lines(input_file(file))))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise KgtoolError(f"{file}: this is not valid TOML ({error}).") from None
        tables = [document.pop(section) for section in SECTIONS if isinstance(document.get(section), dict)]
        try:
            return self.changed(**{name: value for table in (document, *tables) for name, value in table.items()})
        except KgtoolError as error:
            raise KgtoolError(f"{file}: {error}") from None

    def grounded_by(self, grounding: Grounding) -> "Settings":
        """ALGO's Figure 2a: objects by CLIP alone, by their evidence concepts alone, or by both."""
        own, evidence = self.reasoning.object_weight, self.reasoning.evidence_weight or 0.25
        weights = {
            "object_weight": own * (grounding != "evidence"),
            "evidence_weight": evidence * (grounding != "clip"),
        }
        return replace(self, reasoning=replace(self.reasoning, **weights))  # type: ignore[arg-type]

    def without_graph(self) -> "Settings":
        """The same encoder and prompts, with every term that comes from the graph left out."""
        return self.changed(
            affinity_weight=0, evidence_weight=0, motion_weight=0, order_weight=0, second_object=False, object_weight=1
        )


_VIT_B_32 = PerceptionSettings("ViT-B-32-quickgelu", "openai")
PRESETS: dict[str, Settings] = {
    "best": Settings(),
    "fast": Settings(
        "fast",
        perception=replace(_VIT_B_32, moments_per_s=1.0, views=(View(crop=0.7),), pairs_per_moment=0),
        reasoning=ReasoningSettings(second_object=False, temperature=1.5, sequence_temperature=1.3),
    ),
    "paper": Settings(
        "paper",
        PAPER_KNOWLEDGE,
        replace(
            _VIT_B_32, moments_per_s=2.0, views=(View(crop=200),), resting_point=(0.5, 0.5), follow_fixations=False,
            unchanged=0, clutter=0, noun_prompts=("a photo of a {}.",), verb_prompts=(), pairs_per_moment=0,
        ),
        ReasoningSettings(
            action_weight=0, pair_weight=0, evidence_weight=0.25, evidence_concepts="ego", affinity_weight=1,
            log_affinity=True, mapper_weight=1, motion_weight=0,
            persistence=0, order_weight=0, second_object=False, solver="anneal",
            idle=False, temperature=2, sequence_temperature=2,
        ),
    ),
}  # fmt: skip
