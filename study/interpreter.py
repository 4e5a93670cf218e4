"""The half of recognition that needs no network: from evidence to a timeline."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from grounding.evidence import Evidence, Query
from grounding.objects import photo_matching
from grounding.vocabulary import Vocabulary
from kg.index.index import Index
from reasoning.energy.bonds import BondType, Cue
from reasoning.energy.model import build_model
from reasoning.reasoner import Reasoner
from reasoning.search.annealing import Move
from reasoning.timeline import Segment, Timeline
from study.activities import Activities
from study.adapter import Adaptation, Adapter
from study.presets import Settings


class Interpreter:
    """The reasoner for one vocabulary, with what an adapter, photos and a list of activities add to it."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: Settings,
        index: Index,
        *,
        adapter: Adapter | None = None,
        has_photos: bool = False,
        bond_types: Sequence[BondType] = (),
        moves: Sequence[Move] = (),
        seed: int = 0,
    ) -> None:
        self.activities = Activities(vocabulary.activities, index) if vocabulary.activities else None
        self._adaptation = Adaptation(adapter, vocabulary, index) if adapter else None
        reasoning = adapter.reasoning_settings(settings.reasoning) if adapter else settings.reasoning
        if reasoning.only_listed_activities:
            vocabulary = _restricted_to_activities(vocabulary)
        model = build_model(index, vocabulary, settings.knowledge, reasoning)
        if self._adaptation:
            model = self._adaptation.model(model)
        if has_photos:
            photos = Cue(photo_matching.SOURCE, ("object",), reasoning.object_weight)
            model = replace(model, bond_types=(*model.bond_types, photos))
        self.reasoner = Reasoner(model, reasoning, seed=seed, bond_types=bond_types, moves=moves)

    @property
    def query(self) -> Query:
        """What a front end must score for this vocabulary."""
        return self.reasoner.model.query

    def timeline(self, evidence: Iterable[Evidence], name: str = "") -> Timeline:
        """The timeline of one recording's evidence. `name` is what its segments call their file."""
        timeline = self.reasoner.timeline(map(self.adapted, evidence), file=name)
        return Timeline(tuple(map(self.named, timeline)))

    def adapted(self, evidence: Evidence) -> Evidence:
        """Evidence with the adapter's scores added, if there is an adapter."""
        return self._adaptation.evidence(evidence) if self._adaptation else evidence

    def named(self, segment: Segment) -> Segment:
        """A segment with its name in the list of activities, if there is a list."""
        return self.activities.named(segment) if self.activities else segment


def _restricted_to_activities(vocabulary: Vocabulary) -> Vocabulary:
    """Allow only the listed activities' pairs, unless the user chose the pairs or a listed word is no label."""
    pairs = tuple(vocabulary.activities.values())
    all_are_labels = all(verb in vocabulary.verbs and noun in vocabulary.nouns for verb, noun in pairs)
    return replace(vocabulary, allowed=pairs) if all_are_labels and not vocabulary.allowed else vocabulary
