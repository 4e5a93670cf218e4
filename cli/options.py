"""Options that several commands share, each defined once."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from cli.output import Format
from kgtool_support.errors import KgtoolError

if TYPE_CHECKING:
    from grounding.gaze import GazeOptions
    from kg.graph import KnowledgeGraph
    from study.inputs.manifest import ManifestRow
    from study.presets import Settings
    from study.recognizer import Recognizer

FormatOption = Annotated[Format, Option("--format", help="How to print the result.")]
GraphOption = Annotated[
    str | None, Option("--graph", help="A Neo4j URI, or `embedded`. Default: KGTOOL_GRAPH, else embedded.")
]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:1 or mps.")]
Seed = Annotated[int, Option(min=0, help="Makes random choices repeatable.")]
RunArgument = Annotated[str, Argument(metavar="RUN", help="A run's id, the start of one, or `last`.")]
Limit = Annotated[int, Option(min=1, help="How many answers to give.")]


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and hand the command the dataclass."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation for name, parameter in own.items() if dataclasses.is_dataclass(parameter.annotation)
    }
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (inspect.signature(groups[name]).parameters.values() if name in groups else [own[name]])
    ]

    @functools.wraps(command)
    def call(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        command(**values)

    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return call


def size_of(text: str | None) -> tuple[int, int] | None:
    match = text and re.fullmatch(r"([1-9]\d*)\s*[xX]\s*([1-9]\d*)", text)
    if text and not match:
        raise KgtoolError(f"A size is written as 1280x960, not {text!r}.")
    return (int(match[1]), int(match[2])) if match else None


@dataclass
class GazeFlags:
    gaze_origin: Annotated[
        Literal["top-left", "bottom-left"] | None, Option(help="Where y counts from, if the file does not say.")
    ] = None
    gaze_offset: Annotated[float, Option(help="Seconds to add to the gaze's times.")] = 0.0
    gaze_columns: Annotated[
        str | None, Option(help="An unknown table's columns: time=T,x=X,y=Y, by heading or number.")
    ] = None
    gaze_time_unit: Annotated[Literal["s", "ms", "us", "ns"] | None, Option(help="The unit of a table's times.")] = None
    gaze_rate: Annotated[float | None, Option(min=1e-3, help="Rows a second, for a table with no time or frame.")] = (
        None
    )
    gaze_size: Annotated[
        str | None, Option(help="WxH of the picture that pixel positions refer to, if not the video.")
    ] = None

    def options(self) -> "GazeOptions":
        from grounding.gaze import GazeOptions

        size = size_of(self.gaze_size)
        return GazeOptions(
            self.gaze_origin, self.gaze_offset, self.gaze_columns, self.gaze_time_unit, self.gaze_rate, size
        )


@dataclass
class PresetFlags:
    preset: Annotated[Literal["best", "fast", "paper"], Option(help="`paper` is ALGO as published.")] = "best"
    config: Annotated[Path | None, Option(help="A TOML file that overrides any of the preset's settings.")] = None

    def settings(self) -> "Settings":
        from study.presets import PRESETS

        return PRESETS[self.preset].configured(self.config) if self.config else PRESETS[self.preset]


@dataclass
class RecognizerFlags(PresetFlags):
    verbs: Annotated[Path | None, Option(help="One verb a line, or a table with synonyms and descriptions.")] = None
    nouns: Annotated[Path | None, Option(help="The same for nouns.")] = None
    pairs: Annotated[
        Path | None, Option(help="A table of verb,noun,allowed: the only pairs to use, or pairs to ban.")
    ] = None
    activities: Annotated[Path | None, Option(help="A list of whole activities to choose among.")] = None
    domain: Annotated[str | None, Option(help="Draw the vocabulary from a place in the graph, such as kitchen.")] = None
    open_world: Annotated[bool, Option("--open", help="Draw 500 verbs and 5,000 nouns from the graph.")] = False
    solver: Annotated[
        Literal["auto", "anneal", "exact"] | None, Option(help="Default: auto; anneal under `paper`.")
    ] = None
    grounding: Annotated[
        Literal["clip", "evidence", "both"] | None, Option(help="What grounds objects (ALGO's Figure 2a).")
    ] = None
    events_model: Annotated[Path | None, Option(help="A model from `events train`, for event recordings.")] = None
    device: Device = "auto"
    seed: Seed = 0
    graph: GraphOption = None

    def files(self) -> list[Path]:
        return [path for path in (self.config, self.verbs, self.nouns, self.pairs, self.activities) if path]

    def recognizer(
        self,
        graph: "KnowledgeGraph",
        *,
        adapter: Path | None = None,
        labelled: "list[ManifestRow] | None" = None,
        clip_features: tuple | None = None,
    ) -> "Recognizer":
        """With `labelled` rows and no other source of labels, theirs are the vocabulary."""
        from study import Adapter, Models, Recognizer, choose_vocabulary, drawn_words

        settings = self.settings().changed(solver=self.solver) if self.solver else self.settings()
        settings = settings.grounded_by(self.grounding) if self.grounding else settings
        if clip_features:
            network, checkpoint = clip_features
            settings = settings.changed(clip_features=network, checkpoint=checkpoint and str(checkpoint))
        loaded, knowledge = Adapter.load(adapter) if adapter else None, graph.knowledge()
        index = knowledge.index.limited_to(settings.knowledge.sources)
        vocabulary = choose_vocabulary(
            self.verbs,
            self.nouns,
            pairs=self.pairs,
            activities=self.activities,
            drawn=drawn_words(index, domain=self.domain, open_world=self.open_world),
            labelled=labelled or (),
            adapter=loaded,
            events_model=self.events_model,
        )
        models = Models(device=self.device, events_model=self.events_model)
        return Recognizer(vocabulary, settings, knowledge=knowledge, adapter=loaded, models=models, seed=self.seed)
