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
from study.adapter import Adapter
from study.interpreter import Interpreter
from study.recognizer import Recognizer
from study.training.examples import Example

TOP_PER_FRAME = 10
TOP_PER_CLIP = 5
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
        for candidate in np.argsort(frame.energies, kind="stable")[:TOP_PER_FRAME]:
            action = int(frame.states[candidate, ACTION])
            votes[action] += 1
            energy[action] += float(frame.energies[candidate])
    return sorted(votes, key=lambda action: (-votes[action], energy[action]))[:TOP_PER_CLIP]


def refine(recognizer: Recognizer, examples: Sequence[Example], base: Adapter, *, rounds: int) -> Adapter:
    """`base` with an action mapper. Interpreting and fitting alternate for at most `rounds`, and at least once.

    They stop when the error on held-out actions stops falling, and the round with the least error is kept.
    """
    verb_vectors = base.verb_vectors(recognizer.vocabulary.lookups("verb"), recognizer.knowledge.index)
    evidence = Evidence.joined(example.evidence for example in examples)
    clips = _clips(examples)
    moment_features = np.concatenate([example.features for example in examples])
    clip_features = np.array([moment_features[moments].mean(axis=0) for moments in clips])

    interpreter, best, kept_round = recognizer.interpreter, base, 0
    held_out = None
    errors: list[float] = []
    for number in range(1, rounds + 1):
        clip_of, actions = _inferred_actions(interpreter, evidence, clips, verb_vectors)
        features, targets = clip_features[clip_of], verb_vectors[actions]
        if held_out is None:
            held_out = _held_out_actions(actions, recognizer.seed)
        errors.append(_unseen_error(features, targets, np.isin(actions, held_out), recognizer.seed))
        message = "Round %d: %d targets from %d clips; error on held-out actions %.4f"
        notices.info(message, number, len(targets), len(clips), errors[-1])
        if number > 1 and errors[-1] >= errors[-2]:
            break
        best = base.with_head("mapper", fit_mapper(features, targets, seed=recognizer.seed))
        interpreter, kept_round = recognizer.interpreter_with(recognizer.settings, best), number

    history = [
        {"round": number, "held_out_error": error if np.isfinite(error) else None, "kept": number == kept_round}
        for number, error in enumerate(errors, 1)
    ]
    return replace(best, training=base.training | {"rounds": history})


def _clips(examples: Sequence[Example]) -> list[Ints]:
    """The moments of each clip, as rows of all the examples' evidence joined."""
    clips, first = [], 0
    for example in examples:
        for moments in example.moments:
            clips += np.array_split(first + moments, max(1, len(moments) // CLIP_MOMENTS))
        first += len(example.evidence)
    return clips


def _inferred_actions(
    interpreter: Interpreter, evidence: Evidence, clips: Sequence[Ints], verb_vectors: Floats
) -> tuple[Ints, Ints]:
    """The mapper's targets, as a clip's number and an action for each. Actions with no vector are left out."""
    frames = interpreter.reasoner.lattice(
        interpreter.adapted(evidence), roles=2, objects=TOP_PER_FRAME, actions=TOP_PER_FRAME, reach=0
    )
    targets = [
        (number, action)
        for number, moments in enumerate(clips)
        for action in smoothed_actions([frames[moment] for moment in moments])
        if verb_vectors[action].any()
    ]
    if len({action for _, action in targets}) < 2:
        raise KgtoolError(
            "Refinement needs at least two inferred verbs that have vectors. Give more verbs or recordings."
        )
    clip_of, actions = np.array(targets).T
    return clip_of, actions


def _held_out_actions(actions: Ints, seed: int) -> Ints:
    distinct = np.unique(actions)
    return np.random.default_rng(seed).permutation(distinct)[: max(1, round(HELD_OUT_SHARE * len(distinct)))]


def _unseen_error(features: Floats, targets: Floats, unseen: np.ndarray, seed: int) -> float:
    """The mean squared distance to the held-out actions' vectors, from a mapper that never saw them."""
    if unseen.all() or not unseen.any():
        return np.inf
    mapper = fit_mapper(features[~unseen], targets[~unseen], seed=seed)
    return float(((mapper(features[unseen]) - targets[unseen]) ** 2).sum(axis=1).mean())
