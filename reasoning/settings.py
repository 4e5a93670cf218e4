"""The weights of the energy's terms, and how a timeline is made. Energies are in nats."""

from dataclasses import dataclass, replace
from typing import Literal

Solver = Literal["auto", "anneal", "exact"]


@dataclass(frozen=True)
class ReasoningSettings:
    """Each `_weight` multiplies one term of the energy, and 0 leaves that term out."""

    object_weight: float = 1.0
    action_weight: float = 0.5
    pair_weight: float = 0.5
    evidence_weight: float = 0.0
    """Eq. 1's sum over the ego graph."""
    evidence_concepts: Literal["ego", "kinds"] = "kinds"
    """`ego`: the heaviest outgoing edges of ALGO's ego graph. `kinds`: the noun itself, its synonyms and its kinds."""
    evidence_count: int = 10
    affinity_weight: float = 6.0
    log_affinity: bool = False
    """Take -log of the affinity, as a probability. Eq. 2's values have no upper bound, and need it."""
    video_weight: float = 1.0
    """The motion that the video model sees."""
    motion_weight: float = 2.5
    """Hands that come into view or leave it, as a sign of taking or putting down."""
    mapper_weight: float = 0.1
    """Low, because beside prompts for verbs the mapper mostly repeats kgtool's own mistakes."""
    persistence: float = 2.0
    order_weight: float = 2.0
    memory_s: float = 10.0
    """Bonds to the previous segment weaken by a factor of e over a gap this long."""
    second_object: bool = True
    second_object_cost: float = 2.0
    only_listed_activities: bool = True
    """Given a list of activities, choose among them. ALGO instead maps a free choice to the nearest one."""
    solver: Solver = "auto"
    chains: int = 16
    switch_cost: float = 8.0
    """What a new segment must gain, in nats times seconds of evidence times `evidence_rate`."""
    evidence_rate: float = 2.0
    """How many independent looks a second of recording counts as."""
    idle: bool = True
    """Leave idle stretches unlabelled."""
    idle_cost: float = 1.0
    """What an idle moment costs beside the best activity, at even odds."""
    temperature: float = 1.0
    """Calibrates the confidence of a lone segment, such as an image, and changes no label."""
    sequence_temperature: float = 0.9
    """The same for segments with neighbours, whose evidence is the mean of several moments."""
    outside_prior: float = 0.3
    """The odds that a word is missing from the vocabulary, where other words match what is seen just as well."""
    unsure_below: float = 0.3
    alternatives: int = 4

    def __post_init__(self) -> None:
        for name in ("memory_s", "evidence_rate", "temperature", "sequence_temperature", "chains", "evidence_count"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be positive")
        if not 0 <= self.alternatives <= 50 or self.chains > 256:
            raise ValueError("alternatives can be 0 to 50, and chains at most 256")

    def scaled(self, trust: float) -> "ReasoningSettings":
        """With the zero-shot terms weighed down, to make room for an adapter's."""
        terms = ("object", "action", "pair", "evidence", "affinity", "video", "motion")
        return replace(self, **{f"{term}_weight": trust * getattr(self, f"{term}_weight") for term in terms})
