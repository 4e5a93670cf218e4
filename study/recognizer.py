"""The parts joined: a recording goes to its front end, and the evidence to the reasoner."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exact_bridge.files.formats import is_event_file
from grounding.actions.clip_features import ClipFeatures
from grounding.cache import EmbeddingCache
from grounding.evidence import Evidence, FrontEnd, Recording
from grounding.front_end import VideoFrontEnd
from grounding.objects.encoder import ImageEncoder
from grounding.vocabulary import Vocabulary
from kg.graph import KnowledgeGraph
from kg.knowledge import Knowledge
from kg.queries.affinity import note_unknown
from kgtool_support.bundles import bundle_digest
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, digest, home_folder
from reasoning.energy.bonds import BondType
from reasoning.energy.model import build_model
from reasoning.reasoner import Reasoner
from reasoning.search.annealing import Move
from reasoning.timeline import Timeline
from study.activities import Activities
from study.adapter import Adaptation, Adapter
from study.inputs.codebook import read_vocabulary
from study.presets import PRESETS, Preset, Settings

if TYPE_CHECKING:
    from exact_bridge.front_end import EventFrontEnd
    from study.live import Stream


class Recognizer:
    """Says what is done in recordings. It pins one version of the knowledge, keeps its models, and stores no result.

    The default vocabulary is the adapter's if it has labels, else the household graph's. `front_end` puts your own
    detector in place of kgtool's; `bond_types` and `moves` extend the reasoner. With `announce`, a notice lists the
    labels that the graph lacks.
    """

    def __init__(
        self,
        vocabulary: Vocabulary | None = None,
        settings: Settings | Preset = "best",
        *,
        knowledge: Knowledge | None = None,
        adapter: Adapter | StrPath | None = None,
        events_model: StrPath | None = None,
        clip_features: tuple[str, StrPath | None] | None = None,
        front_end: FrontEnd | None = None,
        bond_types: Sequence[BondType] = (),
        moves: Sequence[Move] = (),
        device: str = "auto",
        seed: int = 0,
        announce: bool = True,
    ) -> None:
        if knowledge is None:
            with KnowledgeGraph() as graph:
                knowledge = graph.knowledge()
        self.knowledge, self.device, self.seed, self.events_model = knowledge, device, seed, events_model
        self.settings = PRESETS[settings] if isinstance(settings, str) else settings
        self.adapter = adapter if adapter is None or isinstance(adapter, Adapter) else Adapter.load(adapter)
        self.vocabulary = vocabulary or read_vocabulary(otherwise=usual_words(self.adapter, events_model))
        self._extensions: dict[str, Any] = {"front_end": front_end, "bond_types": bond_types, "moves": moves}
        if self.adapter and not clip_features:
            clip_features = self.adapter.features.get("clips", "encoder").partition(":")[0], self.adapter.checkpoint
        self.clip_features = clip_features or ("encoder", None)
        self.activities = (
            Activities(self.vocabulary.activities, knowledge.index) if self.vocabulary.activities else None
        )
        self._adaptation = self.adapter and Adaptation(self.adapter, self.vocabulary, knowledge.index)
        self.reasoner = self._reasoner()
        if announce:
            index = knowledge.index.limited_to(self.settings.knowledge.sources)
            note_unknown(index, self.vocabulary.lookups("verb"), self.vocabulary.lookups("noun"))

    def recognize(self, recording: Recording | StrPath, *, gaze: StrPath | None = None) -> Timeline:
        """The timeline of a video, an image or an event recording."""
        if not isinstance(recording, Recording):
            recording = Recording(Path(recording), str(recording), None if gaze is None else Path(gaze))
        return self.timeline(self.evidence(recording), recording.name)

    def stream(self) -> Stream:
        """For live use: takes one frame at a time."""
        from study.live import Stream

        return Stream(self)

    def check(self, recording: Recording) -> None:
        self.front_end(recording).check(recording)

    def evidence(self, recording: Recording) -> Iterator[Evidence]:
        """What the front end sees, before any adapter's heads."""
        if self.adapter:
            self.adapter.check_fits(self.features(recording))
        return iter(self.front_end(recording).evidence(recording, self.reasoner.model.query))

    def adapted(self, evidence: Evidence) -> Evidence:
        return self._adaptation.evidence(evidence) if self._adaptation else evidence

    def timeline(self, evidence: Iterator[Evidence] | Sequence[Evidence], name: str = "") -> Timeline:
        return self.named(self.reasoner.timeline(map(self.adapted, evidence), file=name))

    def named(self, timeline: Timeline) -> Timeline:
        """With each segment's name in the list of activities, if there is one."""
        return Timeline(tuple(map(self.activities.named, timeline))) if self.activities else timeline

    def front_end(self, recording: Recording) -> FrontEnd:
        return self._extensions["front_end"] or (self.events if is_event_file(recording.path) else self.video)

    def features(self, recording: Recording) -> dict[str, Any]:
        """Names what a recording's features are made by."""
        front_end = self.front_end(recording)
        return getattr(front_end, "identity", {"front end": type(front_end).__name__})

    @cached_property
    def video(self) -> VideoFrontEnd:
        cache, (kind, checkpoint) = EmbeddingCache(home_folder()), self.clip_features
        if kind == "encoder" and checkpoint:
            raise KgtoolError("--checkpoint goes with --clip-features s3dg or s3d.")
        clips = None if kind == "encoder" else ClipFeatures(kind, checkpoint and Path(checkpoint), cache, self.device)  # type: ignore[arg-type]
        scene = self.adapter.arrays.get("scene") if self.adapter else None
        return VideoFrontEnd(
            ImageEncoder(self.settings.perception, cache, device=self.device), scene=scene, clip_features=clips
        )

    @cached_property
    def events(self) -> EventFrontEnd:
        from exact_bridge.front_end import EventFrontEnd

        return EventFrontEnd(self.events_model, cache=EmbeddingCache(home_folder()), device=self.device)

    def arguments(self) -> dict[str, Any]:
        """What makes an equal recognizer, given the same knowledge."""
        names = ("vocabulary", "settings", "adapter", "events_model", "clip_features", "device", "seed")
        return {name: getattr(self, name) for name in names} | self._extensions

    def but(self, **changes: Any) -> Recognizer:
        """A recognizer like this one, sharing its loaded models if it looks at frames in the same way."""
        other = Recognizer(knowledge=self.knowledge, announce=False, **self.arguments() | changes)
        if other.settings.perception == self.settings.perception:
            other.video.encoder = self.video.encoder
        if "events" in vars(self) and other.events_model == self.events_model:
            other.events = self.events
        return other

    def provenance(self) -> dict[str, Any]:
        """Everything but the inputs that a result depends on."""
        vocabulary, adapter = self.vocabulary, self.adapter
        extensions = [self._extensions["front_end"], *self._extensions["bond_types"], *self._extensions["moves"]]
        return {
            "kgtool": version("kgtool"),
            "settings": asdict(self.settings),
            "seed": self.seed,
            "knowledge": self.knowledge.version,
            "verbs": vocabulary.verbs,
            "nouns": vocabulary.nouns,
            "vocabulary": digest(vocabulary),
            "adapter": adapter and digest(adapter, [array.tobytes() for array in adapter.arrays.values()]),
            "events_model": self.events_model and bundle_digest(Path(self.events_model), "event-model"),
            "extensions": [getattr(part, "__name__", type(part).__name__) for part in extensions if part],
        }

    def _reasoner(self) -> Reasoner:
        settings, vocabulary = self.settings.reasoning, self.vocabulary
        if self.adapter:
            settings = settings.scaled(self.adapter.trust)
            if temperature := self.adapter.temperature:
                settings = replace(settings, temperature=temperature, sequence_temperature=temperature)
        listed = [
            pair
            for pair in vocabulary.activities.values()
            if pair[0] in vocabulary.verbs and pair[1] in vocabulary.nouns
        ]
        if self.settings.preset != "paper" and len(listed) == len(vocabulary.activities) > 0:
            # Choosing among the listed pairs is surer than the paper's way, which maps a free choice onto them.
            vocabulary = replace(vocabulary, allowed=vocabulary.allowed or tuple(listed))
        model = build_model(self.knowledge.index, vocabulary, self.settings.knowledge, settings)
        model = self._adaptation.model(model) if self._adaptation else model
        return Reasoner(
            model, settings, seed=self.seed, bond_types=self._extensions["bond_types"], moves=self._extensions["moves"]
        )


def usual_words(adapter: Adapter | None, events_model: StrPath | None) -> tuple[list[str], list[str]] | None:
    """The labels that an adapter or an event model was trained with."""
    if adapter and adapter.verbs and adapter.training.get("supervision") == "labels":
        return adapter.verbs, adapter.nouns
    if events_model:
        from exact_bridge.model.card import Card

        verbs, nouns = zip(*Card.load(events_model)[0].pairs, strict=True)
        return list(dict.fromkeys(verbs)), list(dict.fromkeys(nouns))
    return None
