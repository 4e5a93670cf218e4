"""The labels that a run chooses among, spelled as the user spelled them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kg.terms import PartOfSpeech, wordings
from kgtool_support.errors import KgtoolError

MAX_LABELS: dict[PartOfSpeech, int] = {"verb": 2_000, "noun": 20_000}
MAX_LABEL_CHARS = 300
NO_OBJECT = ""
"""The noun of an activity such as waving. Results give it as None."""

Pair = tuple[str, str]


@dataclass(frozen=True)
class Meaning:
    """What a label stands for, where its own words would mislead."""

    description: str = ""
    """A prompt, which the encoder gets as it is written, in place of those made from the label's own words."""
    synonyms: tuple[str, ...] = ()
    """Other words for it, which are put in prompts and looked up in the graph as the label is."""


@dataclass(frozen=True)
class Vocabulary:
    """Verbs and nouns. No label, too many, one that is too long or one that is listed twice raises `KgtoolError`."""

    verbs: tuple[str, ...]
    nouns: tuple[str, ...]
    meanings: Mapping[tuple[PartOfSpeech, str], Meaning] = field(default_factory=dict)
    allowed: tuple[Pair, ...] = ()
    """If there are any, no other pair is chosen."""
    banned: tuple[Pair, ...] = ()
    activities: Mapping[str, Pair] = field(default_factory=dict)
    """Whole activities by name, when results must be one of them."""

    def __post_init__(self) -> None:
        for part, limit in MAX_LABELS.items():
            labels = self.labels(part)
            if not 0 < len(labels) <= limit:
                raise KgtoolError(f"There are {len(labels):,} {part}s; kgtool takes 1 to {limit:,}.")
            longest = max(labels, key=len)
            if len(longest) > MAX_LABEL_CHARS:
                raise KgtoolError(f"The {part} {longest[:40]!r}... is longer than {MAX_LABEL_CHARS} characters.")
            if len(set(labels)) < len(labels):
                raise KgtoolError(f"A {part} is listed twice.")

    def labels(self, part: PartOfSpeech) -> tuple[str, ...]:
        """The verbs or the nouns."""
        return self.verbs if part == "verb" else self.nouns

    def phrases(self, part: PartOfSpeech) -> list[list[str]]:
        """For each label, the ways of saying it: its description or its own words, then its synonyms."""
        return [
            [meaning.description or " or ".join(wordings(label)) or label, *meaning.synonyms]
            for label, meaning in self._with_meanings(part)
        ]

    def descriptions(self, part: PartOfSpeech) -> list[str]:
        """Each label's description, which is empty if it has none."""
        return [meaning.description for _, meaning in self._with_meanings(part)]

    def lookups(self, part: PartOfSpeech) -> list[str]:
        """Each label with its synonyms, joined by slashes, for the graph to resolve. A description is no term."""
        return ["/".join(filter(None, (label, *meaning.synonyms))) for label, meaning in self._with_meanings(part)]

    def _with_meanings(self, part: PartOfSpeech) -> list[tuple[str, Meaning]]:
        return [(label, self.meanings.get((part, label), Meaning())) for label in self.labels(part)]
