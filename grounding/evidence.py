"""What a front end hands to the reasoner: plain arrays, with no torch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from grounding.gaze.samples import GazeOptions
from grounding.vocabulary import Vocabulary
from kgtool_support.arrays import Floats, Ints

Role = Literal["action", "object", "second_object"]
CHUNK_MOMENTS = 256


@dataclass(frozen=True)
class Span:
    """A stretch that gets exactly one segment. `point` is its gaze, as fractions of the frame."""

    start_s: float | None = None
    end_s: float | None = None
    point: tuple[float, float] | None = None


@dataclass(frozen=True)
class Recording:
    """With no `spans`, kgtool finds the segments itself. `name` is what results call the file."""

    path: Path
    name: str
    gaze: Path | None = None
    gaze_options: GazeOptions = field(default_factory=GazeOptions)
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True, eq=False)
class Query:
    """What a front end is asked to score."""

    vocabulary: Vocabulary
    concepts: tuple[str, ...]
    """The evidence concepts from the nouns' ego graphs."""
    prior: Floats
    """Verbs by nouns, in the units of the scores: which pairs deserve a prompt of their own."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Scores for some moments, a row each. A score is a log-likelihood, up to a constant for its row."""

    start_s: Floats
    end_s: Floats
    """A moment stands for the time from its `start_s` to its `end_s`."""
    nouns: Floats
    verbs: Floats
    concepts: Floats | None = None
    pairs: Ints = field(default_factory=lambda: np.empty((0, 2), int))
    """The verb and noun of each column of `pair_scores`."""
    pair_scores: Floats | None = None
    """What a pair's own prompt adds to its verb's and its noun's scores."""
    grasping: Floats | None = None
    """From -1 to 1: how much more of the hands is in view after the moment than before it."""
    cues: Mapping[tuple[str, Role], Floats] = field(default_factory=dict)
    """Further scores for the labels of a role, by the name of their source. Each becomes a bond."""
    idle: Floats | None = None
    """The log-odds that nothing is being done."""
    reliability: Floats | None = None
    """From 0 to 1: scales what the moment's perception counts for."""
    span: Ints | None = None
    """Which of the recording's spans each moment belongs to."""
    features: Floats | None = None
    """What an adapter learns from."""

    def __post_init__(self) -> None:
        for name, rows in (*vars(self).items(), *self.cues.items()):
            if isinstance(rows, np.ndarray) and name != "pairs":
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
        return _combined([self], self.pairs, lambda parts: parts[0][rows])

    @staticmethod
    def joined(chunks: Iterable["Evidence"]) -> "Evidence":
        chunks = list(chunks)
        pairs, columns = np.unique(np.concatenate([chunk.pairs for chunk in chunks]), axis=0, return_inverse=True)
        places = np.split(columns, np.cumsum([len(chunk.pairs) for chunk in chunks]))
        widened = [chunk._widened(pairs, own) for chunk, own in zip(chunks, places, strict=False)]
        return _combined(widened, pairs, np.concatenate)

    def averaged(self, groups: Sequence[Ints]) -> "Evidence":
        """One row for each group of rows, which it covers in time."""
        rows, sizes = np.concatenate(groups), np.array([len(group) for group in groups], np.float32)
        firsts = np.cumsum([0, *map(len, groups[:-1])])
        means = _combined([self], self.pairs, lambda parts: (np.add.reduceat(parts[0][rows], firsts).T / sizes).T)
        start_s, end_s = np.minimum.reduceat(self.start_s[rows], firsts), np.maximum.reduceat(self.end_s[rows], firsts)
        return replace(means, start_s=start_s, end_s=end_s, span=None)

    def _widened(self, pairs: Ints, columns: Ints) -> "Evidence":
        scores = np.zeros((len(self), len(pairs)), np.float32)
        scores[:, columns] = 0 if self.pair_scores is None else self.pair_scores
        return replace(self, pairs=pairs, pair_scores=scores)


def _combined(chunks: list[Evidence], pairs: Ints, combine: Callable[[list[np.ndarray]], np.ndarray]) -> Evidence:
    first = chunks[0]
    names = [name for name, rows in vars(first).items() if isinstance(rows, np.ndarray) and name != "pairs"]
    arrays = {name: combine([getattr(chunk, name) for chunk in chunks]) for name in names}
    cues = {key: combine([chunk.cues[key] for chunk in chunks]) for key in first.cues}
    return Evidence(**arrays, pairs=pairs, cues=cues)


class FrontEnd(Protocol):
    """Turns a recording into evidence. Write one to use your own detector."""

    def check(self, recording: Recording) -> None:
        """Raise `KgtoolError` for what can be known to be wrong before any heavy work."""

    def evidence(self, recording: Recording, query: Query) -> Iterable[Evidence]:
        """Chunks of moments in time order; or, if the recording has spans, at least one moment for each."""
