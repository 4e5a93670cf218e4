"""What a front end hands to the reasoner: plain arrays, with no torch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from grounding.gaze.samples import GazeOptions
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats, Ints

Role = Literal["action", "object", "second_object"]
CHUNK_MOMENTS = 256
"""Front ends hand over this many moments at a time, so that a long recording's features need not be kept."""


@dataclass(frozen=True)
class Span:
    """A stretch that gets exactly one segment. `point` is its gaze, as fractions of the frame."""

    start_s: float | None = None
    end_s: float | None = None
    point: tuple[float, float] | None = None


@dataclass(frozen=True)
class Recording:
    """A file to recognise, with its gaze. With no `spans`, kgtool finds the segments itself.

    `name` is what results call the file, and `subject` names the wearer, if that is known.
    """

    path: Path
    name: str
    gaze: Path | None = None
    gaze_options: GazeOptions = field(default_factory=GazeOptions)
    spans: tuple[Span, ...] = ()
    subject: str = ""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What else the user says of it, such as its `condition`. That is carried into the results, and decides nothing."""
    span_columns: tuple[Mapping[str, str], ...] = field(default=(), compare=False)
    """The same for each of `spans`, such as its `trial`. It is empty if they have none."""


class Motion(NamedTuple):
    """Something that a video model can see. `action` is a verb phrase, or empty if no hand does anything."""

    description: str
    action: str


@dataclass(frozen=True, eq=False)
class Query:
    """What a front end is asked to score. The graph says here which prompts are worth encoding, and nothing more."""

    vocabulary: Vocabulary
    concepts: tuple[str, ...]
    """The evidence concepts from the nouns' ego graphs."""
    prior: Floats
    """Verbs by nouns, in the units of the scores: which pairs deserve a prompt of their own."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What was seen at some moments, a row each. A score is a log-likelihood, up to a constant for its row.

    Arrays with the wrong number of rows, or with values that are not finite, raise `ValueError`.
    """

    start_s: Floats
    end_s: Floats
    """A moment stands for the time from its `start_s` to its `end_s`."""
    nouns: Floats
    verbs: Floats
    """A column for each of the vocabulary's nouns, and for each of its verbs."""
    concepts: Floats | None = None
    """A column for each of the query's concepts."""
    pairs: Ints = field(default_factory=lambda: np.empty((0, 2), int))
    """The verb and noun of each column of `pair_scores`."""
    pair_scores: Floats | None = None
    """What a pair's own prompt adds to its verb's and its noun's scores."""
    grasping: Floats | None = None
    """From -1 to 1: how much more of the hands is in view after the moment than before it."""
    motions: tuple[Motion, ...] = ()
    motion_scores: Floats | None = None
    """A column for each of `motions`, which need not be the vocabulary's verbs. A row of zeros says nothing."""
    other_nouns: Floats | None = None
    """Scores, on the scale of `nouns`, for some things that the vocabulary lacks."""
    cues: Mapping[tuple[str, Role], Floats] = field(default_factory=dict)
    """Further scores for the labels of a role, by the name of their source. Each becomes a bond."""
    idle: Floats | None = None
    """The log-odds that the hands do nothing."""
    stationary: Floats | None = None
    """The log-odds that the body is at rest too, which only verbs such as "walk" depend on."""
    reliability: Floats | None = None
    """From 0 to 1: scales what the moment's perception counts for."""
    span: Ints | None = None
    """Which of the recording's spans each moment belongs to."""
    features: Floats | None = None
    """What an adapter learns from."""

    def __post_init__(self) -> None:
        for name, rows in (*self._moment_arrays().items(), *self.cues.items()):
            if len(rows) != len(self):
                raise ValueError(f"{name} has {len(rows)} rows for {len(self)} moments")
            if not np.isfinite(rows).all():
                raise ValueError(f"{name} holds values that are not finite")
        if len(self.pairs) != (0 if self.pair_scores is None else self.pair_scores.shape[1]):
            raise ValueError(f"pair_scores needs one column for each of the {len(self.pairs)} pairs")

    def __len__(self) -> int:
        return len(self.start_s)

    def __repr__(self) -> str:
        return f"Evidence({len(self)} moments, {self.verbs.shape[1]} verbs, {self.nouns.shape[1]} nouns)"

    def __getitem__(self, rows: slice | Ints) -> "Evidence":
        return _combined([self], self.pairs, lambda arrays: arrays[0][rows])

    @staticmethod
    def joined(chunks: Iterable["Evidence"]) -> "Evidence":
        """The rows of one or more chunks, in order. A pair that a chunk did not score gets 0 there."""
        chunks = list(chunks)
        pairs, columns = np.unique(np.concatenate([chunk.pairs for chunk in chunks]), axis=0, return_inverse=True)
        chunk_columns = np.split(columns, np.cumsum([len(chunk.pairs) for chunk in chunks])[:-1])
        widened = [chunk._with_pairs(pairs, own) for chunk, own in zip(chunks, chunk_columns, strict=True)]
        return _combined(widened, pairs, np.concatenate)

    def averaged(self, groups: Sequence[Ints]) -> "Evidence":
        """One row for each group of rows: their mean, from the earliest start to the latest end. None may be empty."""
        rows = np.concatenate(groups)
        sizes = np.array([len(group) for group in groups], np.float32)
        group_starts = np.cumsum([0, *map(len, groups[:-1])])

        def mean(arrays: list[np.ndarray]) -> np.ndarray:
            return (np.add.reduceat(arrays[0][rows], group_starts).T / sizes).T

        return replace(
            _combined([self], self.pairs, mean),
            start_s=np.minimum.reduceat(self.start_s[rows], group_starts),
            end_s=np.maximum.reduceat(self.end_s[rows], group_starts),
            span=None,
        )

    def _moment_arrays(self) -> dict[str, np.ndarray]:
        """The fields that have a row for each moment, apart from the cues."""
        return {name: rows for name, rows in vars(self).items() if isinstance(rows, np.ndarray) and name != "pairs"}

    def _with_pairs(self, pairs: Ints, columns: Ints) -> "Evidence":
        """The same evidence over more `pairs`, among which its own are at `columns`."""
        scores = np.zeros((len(self), len(pairs)), np.float32)
        if self.pair_scores is not None:
            scores[:, columns] = self.pair_scores
        return replace(self, pairs=pairs, pair_scores=scores)


def _combined(chunks: list[Evidence], pairs: Ints, combine: Callable[[list[np.ndarray]], np.ndarray]) -> Evidence:
    """Evidence in which each array is `combine` of the chunks' arrays of that name."""
    first = chunks[0]
    arrays: dict[str, Any] = {
        name: combine([getattr(chunk, name) for chunk in chunks]) for name in first._moment_arrays()
    }
    cues = {key: combine([chunk.cues[key] for chunk in chunks]) for key in first.cues}
    return Evidence(**arrays, pairs=pairs, motions=first.motions, cues=cues)


class FrontEnd(Protocol):
    """Turns a recording into evidence. Write one to use your own detector."""

    def check(self, recording: Recording) -> None:
        """Raise `KgtoolError` for what can be known to be wrong before any heavy work."""

    def evidence(self, recording: Recording, query: Query) -> Iterable[Evidence]:
        """Chunks of moments in time order; or, if the recording has spans, at least one moment for each."""
