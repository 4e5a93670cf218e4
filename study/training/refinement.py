"""ALGO section 3.3: learn the action mapper from kgtool's own interpretations, and refine them with it in turn."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grounding.actions.mapper import fit_mapper
from grounding.evidence import Evidence
from kgtool_support.arrays import Floats, Ints
from kgtool_support.errors import KgtoolError, notices
from reasoning.energy.landscape import ACTION
from reasoning.search.candidates import Candidates
from study.adapter import Adapter, linear_arrays
from study.recognizer import Recognizer
from study.training.examples import Example

TOP_PER_FRAME, TOP_PER_CLIP = 10, 5
HELD_OUT_SHARE = 0.2
CLIP_MOMENTS = 8
"""A longer row, such as a whole recording, is cut into clips of about this many moments."""


def smoothed_actions(frames: Sequence[Candidates]) -> list[int]:
    """Temporal smoothing: a clip's five commonest actions among each frame's ten best interpretations.

    Ties go to the lower summed energy.
    """
    votes: Counter[int] = Counter()
    energy: dict[int, float] = defaultdict(float)
    for frame in frames:
        for place in np.argsort(frame.energies, kind="stable")[:TOP_PER_FRAME]:
            action = int(frame.states[place, ACTION])
            votes[action] += 1
            energy[action] += float(frame.energies[place])
    return sorted(votes, key=lambda action: (-votes[action], energy[action]))[:TOP_PER_CLIP]


def refine(recognizer: Recognizer, examples: Sequence[Example], base: Adapter, *, rounds: int) -> Adapter:
    """Alternate until the error on held-out actions stops falling, and keep the round where it was least."""
    vectors = base.verb_vectors(recognizer.vocabulary.lookups("verb"), recognizer.knowledge.index)
    evidence = Evidence.joined(example.evidence for example in examples)
    clips = _clips(examples)
    features = np.concatenate([example.features for example in examples])
    current, best, held_out, errors = recognizer, base, None, list[float]()
    for number in range(1, rounds + 1):
        frames = current.reasoner.lattice(
            current.adapted(evidence), roles=2, objects=TOP_PER_FRAME, actions=TOP_PER_FRAME, reach=0
        )
        targets = [
            (rows, action)
            for rows in clips
            for action in smoothed_actions([frames[row] for row in rows])
            if vectors[action].any()
        ]
        actions = np.array([action for _, action in targets], int)
        if len(set(actions.tolist())) < 2:
            raise KgtoolError(
                "Refinement needs at least two inferred verbs that have vectors. Give more verbs or recordings."
            )
        x, y = np.array([features[rows].mean(axis=0) for rows, _ in targets]), vectors[actions]
        held_out = _held_out(actions, recognizer.seed) if held_out is None else held_out
        errors.append(_unseen_error(x, y, np.isin(actions, held_out), recognizer.seed))
        notices.info(
            "Round %d: %d targets from %d clips; error on held-out actions %.4f", number, len(y), len(clips), errors[-1]
        )
        if number > 1 and not errors[-1] < errors[-2]:
            break
        best = replace(base, arrays=base.arrays | linear_arrays("mapper", fit_mapper(x, y, seed=recognizer.seed)))
        current, kept = recognizer.but(adapter=best), number
    history = [
        {"round": number, "held_out_error": error if np.isfinite(error) else None, "kept": number == kept}
        for number, error in enumerate(errors, 1)
    ]
    return replace(best, training=base.training | {"rounds": history})


def _clips(examples: Sequence[Example]) -> list[Ints]:
    starts = np.cumsum([0, *(len(example.evidence) for example in examples)])
    rows = [start + own for start, example in zip(starts, examples, strict=False) for own in example.moments]
    return [clip for own in rows for clip in np.array_split(own, max(1, len(own) // CLIP_MOMENTS))]


def _held_out(actions: Ints, seed: int) -> Ints:
    distinct = np.unique(actions)
    return np.random.default_rng(seed).permutation(distinct)[: max(1, round(HELD_OUT_SHARE * len(distinct)))]


def _unseen_error(x: Floats, y: Floats, unseen: np.ndarray, seed: int) -> float:
    """The squared distance to the held-out actions' vectors, from a mapper that never saw them."""
    if unseen.all() or not unseen.any():
        return np.inf
    return float(((fit_mapper(x[~unseen], y[~unseen], seed=seed)(x[unseen]) - y[unseen]) ** 2).sum(axis=1).mean())
