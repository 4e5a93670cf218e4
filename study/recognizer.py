"""The parts joined: a recording goes to its front end, and the evidence to the interpreter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from exact_bridge.files.formats import is_event_file
from grounding.evidence import Evidence, FrontEnd, Recording
from grounding.front_end import VideoFrontEnd
from grounding.live import LiveFrontEnd
from grounding.looks.evidence import LookEvidence, LookFrontEnd
from grounding.looks.examples import Examples
from grounding.looks.fixations import fixations_of, has_gaze
from grounding.looks.front_end import GazeFrontEnd
from grounding.objects.photos import Photos
from grounding.video.footage import open_footage
from grounding.vocabulary import Vocabulary
from kg.graph import KnowledgeGraph
from kg.knowledge import Knowledge
from kg.queries.affinity import note_unknown
from kgtool_support.bundles import bundle_digest
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, digest
from reasoning.energy.bonds import BondType
from reasoning.look_reasoning import kinds_of_nouns, looks_of
from reasoning.looks import Look
from reasoning.search.annealing import Move
from reasoning.timeline import Timeline
from study.adapter import Adapter
from study.inputs.vocabulary import choose_vocabulary, look_vocabulary
from study.interpreter import Interpreter
from study.live import Stream
from study.models import Models
from study.presets import PRESETS, Preset, Settings


class Recognizer:
    """Says what is done in recordings. It keeps one version of the knowledge, and stores no result.

    With no `vocabulary`, it has the labels that the adapter or the event model was trained with, and otherwise the
    household graph's. With no `knowledge`, it has the default graph's, and a `Workspace` gives it that of its own.
    `photos` is a folder of example pictures, whose labels join the nouns.
    `models` says where the networks run. `front_end` puts your own detector in place of kgtool's, and `bond_types`
    and `moves` extend the reasoner. A notice lists the labels that the graph lacks.
    With `looks_only`, nothing is prepared for actions until they are asked for, and with no `vocabulary` the nouns are
    those of `look_vocabulary`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary | None = None,
        settings: Settings | Preset = "best",
        *,
        knowledge: Knowledge | None = None,
        adapter: Adapter | StrPath | None = None,
        photos: Photos | StrPath | None = None,
        models: Models | None = None,
        front_end: FrontEnd | None = None,
        bond_types: Sequence[BondType] = (),
        moves: Sequence[Move] = (),
        seed: int = 0,
        looks_only: bool = False,
    ) -> None:
        self.settings = PRESETS[settings] if isinstance(settings, str) else settings
        self.knowledge = knowledge or _default_knowledge()
        self.knowledge_was_given = knowledge is not None
        self.adapter = adapter if adapter is None or isinstance(adapter, Adapter) else Adapter.load(adapter)
        self.models = models or Models()
        self.photos = photos if photos is None or isinstance(photos, Photos) else Photos.read(photos)
        if self.photos:
            self.photos.check()
        if looks_only:
            vocabulary = vocabulary or look_vocabulary(adapter=self.adapter, photos=self.photos)
        vocabulary = vocabulary or choose_vocabulary(adapter=self.adapter, events_model=self.models.events_model)
        self.vocabulary = self.photos.added_to(vocabulary) if self.photos else vocabulary
        self.seed = seed
        self._front_end = front_end
        self._bond_types = bond_types
        self._moves = moves
        self.looks_only = looks_only
        if not looks_only:
            _ = self.interpreter  # So that a fault in the labels shows at once.

    @cached_property
    def interpreter(self) -> Interpreter:
        """What turns evidence into actions. A notice lists the labels that the graph lacks."""
        interpreter = self.interpreter_with(self.settings, self.adapter)
        verbs, nouns = self.vocabulary.lookups("verb"), self.vocabulary.lookups("noun")
        note_unknown(self.knowledge.index.limited_to(self.settings.knowledge.sources), verbs, nouns)
        return interpreter

    def recognize(self, recording: Recording | StrPath, *, gaze: StrPath | None = None) -> Timeline:
        """The timeline of a video, an image or an event recording. `gaze` goes with a path, not with a `Recording`."""
        recording = _as_recording(recording, gaze)
        return self.timeline(self.evidence(recording), recording.name)

    def looks(self, recording: Recording | StrPath, *, gaze: StrPath | None = None) -> list[Look]:
        """What each fixation in a video or an image is on. `gaze` goes with a path, not with a `Recording`."""
        recording = _as_recording(recording, gaze)
        return looks_of(self.look_evidence(recording), self.vocabulary.nouns, file=recording.name)

    def look_evidence(self, recording: Recording) -> LookEvidence:
        """What is seen at each fixation. Raises `KgtoolError` if the recording has no gaze, or cannot be read."""
        front_end = self._front_end if isinstance(self._front_end, LookFrontEnd) else self.gaze_front_end
        if not self.adapter or not self.adapter.look_answers:
            return front_end.look_evidence(recording, self.vocabulary)
        if self.adapter.look_features != self.gaze_front_end.identity:
            raise KgtoolError(
                f"The adapter's fixations were seen by {self.adapter.look_features}. Use the --preset and --config "
                "that it was trained with, or train again."
            )
        evidence = front_end.look_evidence(recording, self.vocabulary)
        examples = Examples(self.adapter.arrays["looks"], self.adapter.look_answers)
        return replace(evidence, scores=evidence.scores + examples.odds(evidence.features, self.vocabulary.nouns))

    def has_gaze(self, recording: Recording) -> bool:
        """Whether a recording can have fixations. One's own front end needs no gaze file for that."""
        return isinstance(self._front_end, LookFrontEnd) or (has_gaze(recording) and not is_event_file(recording.path))

    def check_looks(self, recording: Recording) -> None:
        """As `check`, for `looks`. No model is loaded."""
        if isinstance(self._front_end, LookFrontEnd):
            self.check(recording)
        else:
            fixations_of(recording, open_footage(recording.path))

    @cached_property
    def gaze_front_end(self) -> GazeFrontEnd:
        """The front end for what is looked at."""
        perception = self.settings.perception
        kinds_of = partial(kinds_of_nouns, self.knowledge.index.limited_to(self.settings.knowledge.sources))
        return GazeFrontEnd(perception, self.models.image_encoder(perception), kinds_of, self.photos)

    def stream(self) -> Stream:
        """A new stream for live use, which takes one frame at a time."""
        if self.adapter:
            self.adapter.check_fits(self.video_front_end.identity)
        return Stream(LiveFrontEnd(self.video_front_end, self.interpreter.query), self.interpreter)

    def check(self, recording: Recording) -> None:
        """Raise `KgtoolError` for whatever can be known to be wrong with a recording before any heavy work."""
        self.front_end(recording).check(recording)

    def evidence(self, recording: Recording) -> Iterator[Evidence]:
        """What the front end sees, before the adapter's scores are added."""
        if self.adapter:
            self.adapter.check_fits(self.feature_identity(recording))
        return iter(self.front_end(recording).evidence(recording, self.interpreter.query))

    def timeline(self, evidence: Iterable[Evidence], name: str = "") -> Timeline:
        """The timeline of one recording's evidence. `name` is what its segments call their file."""
        return self.interpreter.timeline(evidence, name)

    def front_end(self, recording: Recording) -> FrontEnd:
        """The user's own front end if there is one, and otherwise the one for this kind of file."""
        if self._front_end is not None:
            return self._front_end
        return self.models.event_front_end if is_event_file(recording.path) else self.video_front_end

    def feature_identity(self, recording: Recording) -> dict[str, Any]:
        """What a recording's features are made by. An adapter fits only the features that it was trained on."""
        front_end = self.front_end(recording)
        return getattr(front_end, "identity", {"front end": type(front_end).__name__})

    @cached_property
    def video_front_end(self) -> VideoFrontEnd:
        """The front end for video and images, which gives the features that the adapter was trained on."""
        return self.models.video_front_end(self.settings.perception, self.adapter, self.photos)

    def interpreter_with(self, settings: Settings, adapter: Adapter | None) -> Interpreter:
        """An interpreter of this recognizer's evidence, under other settings or another adapter."""
        return Interpreter(
            self.vocabulary,
            settings,
            self.knowledge.index,
            adapter=adapter,
            has_photos=self.photos is not None,
            bond_types=self._bond_types,
            moves=self._moves,
            seed=self.seed,
        )

    def arguments(self) -> dict[str, Any]:
        """The arguments that make an equal recognizer, given the same knowledge. They can go to another process."""
        return {
            "vocabulary": self.vocabulary,
            "settings": self.settings,
            "adapter": self.adapter,
            "photos": self.photos,
            "models": self.models,
            "front_end": self._front_end,
            "bond_types": self._bond_types,
            "moves": self._moves,
            "seed": self.seed,
            "looks_only": self.looks_only,
        }

    def replace(self, **changes: Any) -> Recognizer:
        """A recognizer with some arguments replaced, as by `dataclasses.replace`. The two share their models."""
        return Recognizer(**{"knowledge": self.knowledge, **self.arguments(), **changes})

    def provenance(self) -> dict[str, Any]:
        """Everything but the recordings that a result depends on."""
        events_model = self.models.events_model
        extensions = [part for part in (self._front_end, *self._bond_types, *self._moves) if part is not None]
        return {
            "kgtool": version("kgtool"),
            "settings": asdict(self.settings),
            "seed": self.seed,
            "knowledge": self.knowledge.version,
            "verbs": self.vocabulary.verbs,
            "nouns": self.vocabulary.nouns,
            "vocabulary": digest(self.vocabulary),
            "adapter": self.adapter.fingerprint() if self.adapter else None,
            "photos": self.photos.fingerprint() if self.photos else None,
            "events_model": bundle_digest(Path(events_model), "event-model") if events_model else None,
            "extensions": [getattr(part, "__name__", type(part).__name__) for part in extensions],
        }


def _as_recording(recording: Recording | StrPath, gaze: StrPath | None) -> Recording:
    if isinstance(recording, Recording):
        return recording
    return Recording(Path(recording), str(recording), None if gaze is None else Path(gaze))


def _default_knowledge() -> Knowledge:
    with KnowledgeGraph() as graph:
        return graph.knowledge()
