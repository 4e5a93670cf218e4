"""Options that several commands share, each defined once, and the topics that `--help` lists them under."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from cli.output import Format
from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    from grounding.evidence import Recording
    from grounding.gaze import GazeOptions
    from grounding.vocabulary import Vocabulary
    from kg.graph import KnowledgeGraph
    from study.inputs.manifest import ManifestRow
    from study.presets import Settings
    from study.recognizer import Recognizer


def options_under(topic: str) -> Callable[..., Any]:
    """A maker of options that `--help` lists under `topic`. It takes the help text, then what `typer.Option` takes."""

    def option(help: str, *names: str, **details: Any) -> Any:
        return Option(*names, help=help, rich_help_panel=topic, **details)

    return option


vocabulary_option = options_under("Labels to choose among")
gaze_option = options_under("Reading gaze (needed only if a file is misread)")
model_option = options_under("Models and settings")
machine_option = options_under("Where it runs")
output_option = options_under("Output")

FormatOption = Annotated[Format, output_option("How to print the result.", "--format")]
Force = Annotated[bool, output_option("Replace the output if it exists.", "--force")]
Limit = Annotated[int, output_option("How many answers to give.", min=1, metavar="N")]
OutManifest = Annotated[Path, output_option("The manifest to write: a CSV with a row for each labelled segment.")]
GraphOption = Annotated[
    str | None,
    machine_option(
        "Where the knowledge graph is kept: a Neo4j URI, or `embedded` for a local file. "
        "Default: KGTOOL_GRAPH, else embedded.",
        "--graph",
        show_default=False,
    ),
]
Device = Annotated[str, machine_option("Where models run: auto, cpu, cuda, cuda:1 or mps.")]
Seed = Annotated[int, model_option("Makes random choices repeatable.", min=0, metavar="N")]
RunArgument = Annotated[str, Argument(metavar="RUN", help="A run's id, the start of one, or `last`.")]
StudyOption = Annotated[
    Path | None,
    Option(exists=True, file_okay=False, help="The folder that the recordings were moved to, if they are not found."),
]
CoderOption = Annotated[
    str | None, Option(metavar="NAME", help="Use this coder's corrections alone. Default: everyone's.")
]
AdapterOption = Annotated[Path | None, model_option("A folder from `kgtool train`, with what it learned.")]
PhotosOption = Annotated[
    Path | None,
    vocabulary_option("A folder with a subfolder of example pictures for each object. Their names join the nouns."),
]
GazeOption = Annotated[
    Path | None, Option(help="The eye tracker's export for one video. In a folder, gaze files are found by name.")
]
RayOption = Annotated[
    str | None, machine_option("Share the recordings among Ray workers: a cluster's address, or `local`.")
]


def expand_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one parameter.

    Typer is shown each field as an option of the command, and the command is handed the filled dataclass.
    """
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        command(**values)

    # As keywords, required parameters may follow optional ones.
    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    expanded.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return expanded


def parse_size(text: str | None) -> tuple[int, int] | None:
    """The width and height in a text such as `1280x960`, or None for no text. Anything else raises `KgtoolError`."""
    if not text:
        return None
    match = re.fullmatch(r"([1-9]\d*)\s*[xX]\s*([1-9]\d*)", text)
    if not match:
        raise KgtoolError(f"A size is written as 1280x960, not {text!r}.")
    return int(match[1]), int(match[2])


@dataclass
class GazeFlags:
    """How to read a gaze file that does not describe itself."""

    gaze_origin: Annotated[
        Literal["top-left", "bottom-left", "centre", "center"] | None,
        gaze_option("Where positions count from: top-left, bottom-left, or centre with y up.", metavar="PLACE"),
    ] = None
    gaze_offset: Annotated[float | None, gaze_option("Seconds to add to the gaze's times.")] = None
    gaze_columns: Annotated[
        str | None, gaze_option("The columns of an unknown table, by heading or number, as time=T,x=X,y=Y.")
    ] = None
    gaze_time_unit: Annotated[Literal["s", "ms", "us", "ns"] | None, gaze_option("The unit of a table's times.")] = None
    gaze_rate: Annotated[
        float | None,
        gaze_option("Rows a second, for a table with neither times nor frame numbers.", min=1e-3, metavar="HZ"),
    ] = None
    gaze_size: Annotated[
        str | None,
        gaze_option(
            "The size, as 1280x960, of the picture that the pixels refer to, if not the video's. For percent, 100x100."
        ),
    ] = None

    def options(self) -> "GazeOptions":
        """The same as the library takes it."""
        from grounding.gaze import GazeOptions

        return GazeOptions(
            origin=self.gaze_origin,
            offset_s=self.gaze_offset,
            columns=self.gaze_columns,
            time_unit=self.gaze_time_unit,
            rate_hz=self.gaze_rate,
            size=parse_size(self.gaze_size),
        )


def named_recordings(
    inputs: Sequence[Path] | None, gaze: Path | None, manifest: Path | None, gaze_flags: GazeFlags
) -> tuple[list["Recording"], Sequence[Sequence[int]]]:
    """The recordings that a command names, and each one's rows if they come from a manifest. No label is read."""
    from study.inputs.manifest import read_manifest, recordings_of
    from study.inputs.recordings import find_recordings

    if manifest and not inputs and not gaze:
        return recordings_of(read_manifest(manifest, labels=False), gaze_flags.options())
    if inputs and not manifest:
        return find_recordings(inputs, gaze, gaze_flags.options()), []
    raise KgtoolError("Give recordings (with --gaze, for one) or --manifest (with a gaze column).")


@dataclass
class PresetFlags:
    """Which settings to use."""

    preset: Annotated[
        Literal["best", "fast", "paper"],
        model_option(
            "`best` is the most accurate, `fast` uses a smaller image model, "
            "and `paper` is the published method that kgtool builds on, unchanged.",
            metavar="NAME",
        ),
    ] = "best"
    config: Annotated[Path | None, model_option("A TOML file that overrides any of the preset's settings.")] = None

    def settings(self, base: "Settings | None" = None) -> "Settings":
        """The preset, or `base` in its place, with what `--config` overrides."""
        from study.presets import PRESETS

        preset = base or PRESETS[self.preset]
        return preset.configured(self.config) if self.config else preset


@dataclass
class SettingsFlags(PresetFlags):
    """Which settings to use, where fixations may be named."""

    tolerance: Annotated[
        float | None,
        model_option(
            "How far a fixation may be off its object, as a share of the frame's shorter side. Default: 0.02.",
            metavar="SHARE",
        ),
    ] = None

    def settings(self, base: "Settings | None" = None) -> "Settings":
        """The preset, or `base` in its place, with what `--config` and `--tolerance` override."""
        from grounding.settings import MAX_GAZE_TOLERANCE

        settings = super().settings(base)
        if self.tolerance is None:
            return settings
        if not 0 <= self.tolerance <= MAX_GAZE_TOLERANCE:
            raise KgtoolError(
                f"--tolerance is a share of the frame's shorter side, from 0 to {MAX_GAZE_TOLERANCE}, not "
                f"{self.tolerance:g}. For 1.5 degrees in a view that is 75 degrees high, give 0.02."
            )
        return settings.changed(gaze_tolerance=self.tolerance)


@dataclass
class LookFlags(SettingsFlags):
    """Everything that a recognizer of fixations is made from."""

    nouns: Annotated[
        Path | None, vocabulary_option("A file with one object a line, or a table with synonyms and descriptions.")
    ] = None
    photos: PhotosOption = None
    domain: Annotated[
        str | None, vocabulary_option("Take the nouns that the graph knows for a place, such as kitchen.")
    ] = None
    adapter: AdapterOption = None
    device: Device = "auto"
    graph: GraphOption = None

    def files(self) -> list[Path]:
        """The files that these options name, which no export of the run may overwrite."""
        return [path for path in (self.config, self.nouns) if path]

    def recognizer(self, graph: "KnowledgeGraph") -> "Recognizer":
        """The recognizer that these options describe. `study.look_vocabulary` says which nouns it has."""
        from grounding import Photos
        from study import Adapter, Models, Recognizer, drawn_words, look_vocabulary

        settings = self.settings()
        adapter = Adapter.load(self.adapter) if self.adapter else None
        photos = Photos.read(self.photos) if self.photos else None
        knowledge = graph.knowledge()
        drawn = drawn_words(knowledge.index.limited_to(settings.knowledge.sources), domain=self.domain)
        return Recognizer(
            look_vocabulary(self.nouns, drawn=drawn, adapter=adapter, photos=photos),
            settings,
            knowledge=knowledge,
            adapter=adapter,
            photos=photos,
            models=Models(device=self.device),
            looks_only=True,
        )


@dataclass
class VocabularyFlags:
    """Which labels to choose among."""

    verbs: Annotated[
        Path | None, vocabulary_option("A file with one verb a line, or a table with synonyms and descriptions.")
    ] = None
    nouns: Annotated[Path | None, vocabulary_option("The same for nouns.")] = None
    photos: PhotosOption = None
    pairs: Annotated[
        Path | None, vocabulary_option("A table of verb,noun,allowed: the only pairs to use, or pairs to ban.")
    ] = None
    activities: Annotated[
        Path | None, vocabulary_option("A list of whole activities. Each segment also gets the nearest of them.")
    ] = None
    domain: Annotated[
        str | None, vocabulary_option("Take the verbs and nouns that the graph knows for a place, such as kitchen.")
    ] = None
    open_world: Annotated[bool, vocabulary_option("Take 500 verbs and 5,000 nouns from the graph.", "--open")] = False


@dataclass
class RecognizerFlags(SettingsFlags, VocabularyFlags):
    """Everything that a recognizer is made from."""

    solver: Annotated[
        Literal["auto", "anneal", "exact"] | None,
        model_option(
            "How the best labels are found: `exact` tries them all, `anneal` searches at random, and `auto` is exact "
            "unless there are very many. Default: auto; anneal under `paper`.",
            metavar="NAME",
        ),
    ] = None
    grounding: Annotated[
        Literal["clip", "evidence", "both"] | None,
        model_option(
            "How an object is recognised: `clip` looks for the object itself, `evidence` for things that the graph "
            "relates to it, and `both` for both. Default: the preset's.",
            metavar="NAME",
        ),
    ] = None
    events_model: Annotated[
        Path | None, model_option("A folder from `kgtool events train`, for event-camera recordings.")
    ] = None
    seed: Seed = 0
    device: Device = "auto"
    graph: GraphOption = None

    def files(self) -> list[Path]:
        """The files that these options name, which no export of the run may overwrite."""
        return [path for path in (self.config, self.verbs, self.nouns, self.pairs, self.activities) if path]

    def settings(self, base: "Settings | None" = None) -> "Settings":
        """The preset, or `base` in its place, with what `--config` and the other options override."""
        settings = super().settings(base)
        if self.solver:
            settings = settings.changed(solver=self.solver)
        if self.grounding:
            settings = settings.grounded_by(self.grounding)
        return settings

    def recognizer(
        self,
        graph: "KnowledgeGraph",
        *,
        settings: "Settings | None" = None,
        adapter: Path | None = None,
        labelled: "Sequence[ManifestRow]" = (),
        codebook: "Vocabulary | None" = None,
    ) -> "Recognizer":
        """The recognizer that these options describe, with `settings` in place of their own if given.

        `study.choose_vocabulary` says when the labels of the adapter or of the `labelled` rows are the vocabulary.
        A `codebook` comes before both: whole if no option gives labels, and otherwise for the words that none gives.
        """
        from study import Adapter, Models, Recognizer, choose_vocabulary, drawn_words

        settings = settings or self.settings()
        loaded_adapter = Adapter.load(adapter) if adapter else None
        knowledge = graph.knowledge()
        index = knowledge.index.limited_to(settings.knowledge.sources)
        drawn = drawn_words(index, domain=self.domain, open_world=self.open_world)
        codebook_words = (list(codebook.verbs), list(codebook.nouns)) if codebook else None
        if codebook and not (self.verbs or self.nouns or self.pairs or self.activities or drawn):
            vocabulary = codebook
        else:
            vocabulary = choose_vocabulary(
                self.verbs,
                self.nouns,
                pairs=self.pairs,
                activities=self.activities,
                drawn=drawn or codebook_words,
                labelled=labelled,
                adapter=loaded_adapter,
                events_model=self.events_model,
            )
        models = Models(device=self.device, events_model=self.events_model)
        return Recognizer(
            vocabulary,
            settings,
            knowledge=knowledge,
            adapter=loaded_adapter,
            photos=self.photos,
            models=models,
            seed=self.seed,
        )
