"""Guess a stretch of a recording again, around what a person has fixed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

import numpy as np

from grounding.evidence import Evidence
from kgtool_support.arrays import Floats
from reasoning.energy.bonds import Cue
from reasoning.energy.model import PAIR
from reasoning.reasoner import TIME_DECIMALS, Reasoner
from reasoning.timeline import Segment
from study.adapter import Adaptation, Adapter, label_indices
from study.coding.corrections import Corrections, Interval, Label, Stretch, overlaps, remnants
from study.coding.corrections.stretches import Timed
from study.recognizer import Recognizer
from study.training.online.confusions import Confusions
from study.training.online.episodes import EPISODE_S, episode_cues
from study.training.online.moments import middles_s, moments_of, moments_within

LESSONS = "corrections"
"""The source that the bonds of what was learned name."""
CONTEXT_S = 15.0
"""So much on either side of a window is decoded with it, for the sake of the segments at its edges."""
CERTAIN = 200.0
"""In nats: what a person's word counts for, which nothing that is seen outweighs."""
LEARNED_IDLE_SHARE = 0.5
"""What the idle head counts for beside the front end's own judgement. Alone, a head with few examples hides actions."""


class Guesser:
    """A recognizer's reasoner with what has been learned from corrections, if anything has."""

    def __init__(
        self, recognizer: Recognizer, learned: Adapter | None = None, confusions: Confusions | None = None
    ) -> None:
        self.recognizer = recognizer
        self._confusions = confusions
        self._interpreter = recognizer.interpreter
        self._vocabulary = recognizer.vocabulary
        index = recognizer.knowledge.index
        self._adaptation = Adaptation(learned, self._vocabulary, index, LESSONS) if learned else None
        usual = self._interpreter.reasoner
        model = self._adaptation.model(usual.model) if self._adaptation else usual.model
        cues = [Cue(source, (role,), 1.0) for source in ("checked", "episode") for role in PAIR]
        settings = replace(usual.settings, idle=True)  # The time of a stretch is kept from the search as idle time is.
        self._reasoner = Reasoner(model, settings, seed=recognizer.seed, bond_types=cues)
        self._finds_idle_time = usual.settings.idle

    def guesses(
        self,
        evidence: Evidence,
        corrections: Corrections,
        window: Interval,
        *,
        spans: Sequence[Timed] | None = None,
        file: str = "",
    ) -> list[Segment]:
        """Return guesses for the segments that overlap a window and are not checked, in order of time.

        `evidence` is the whole recording's, in order of time, with any adapter's scores. The segments are the placed
        stretches and, in the time that no stretch covers, `spans` if they are given and otherwise those that are found.
        """
        context = Interval(window.start_s - CONTEXT_S, window.end_s + CONTEXT_S)
        moments = moments_within(evidence, context)
        if not len(moments):
            return []
        evidence = self._with_cues(evidence[moments], corrections, context)
        stretches = corrections.during(context)
        if spans is None:
            free = self._found(evidence, corrections, context)
        else:
            free = [Interval(*times) for span in spans for times in remnants(span, corrections)]
        segments: list[Timed] = [stretch for stretch in stretches if stretch.kind != "idle"]
        segments += [time for time in free if overlaps(time, context)]
        groups = {segment: group for segment in segments if len(group := moments_of(evidence, segment))}
        if not groups:
            return []
        means = self._fixed(evidence.averaged(list(groups.values())), list(groups))
        chain = self._reasoner.chain(means, list(np.arange(len(means))[:, None]))
        guesses = [
            self._interpreter.named(replace(guess, start_s=segment.start_s, end_s=segment.end_s))
            for segment, guess in zip(groups, self._reasoner.interpret(chain, file), strict=True)
            if overlaps(segment, window) and not _is_checked(segment)
        ]
        return sorted(guesses, key=lambda guess: guess.start_s)

    def _with_cues(self, evidence: Evidence, corrections: Corrections, context: Interval) -> Evidence:
        evidence = self._with_lessons(evidence)
        nearby = corrections.during(Interval(context.start_s - 3 * EPISODE_S, context.end_s + 3 * EPISODE_S))
        checked = [stretch for stretch in nearby if stretch.kind == "checked"]
        episode = episode_cues(middles_s(evidence), checked, self._vocabulary, self._reasoner.model.succession.routines)
        cues = {**evidence.cues, **{("episode", role): odds for role, odds in episode.items()}}
        return replace(evidence, cues=cues, features=None)

    def _with_lessons(self, evidence: Evidence) -> Evidence:
        if not self._adaptation or not self._confusions:
            return evidence
        adapted = self._adaptation.evidence(evidence)
        nouns = adapted.cues[LESSONS, "object"] + self._confusions.odds(evidence.nouns)
        idle = adapted.idle
        if idle is not None and evidence.idle is not None:
            idle = evidence.idle + LEARNED_IDLE_SHARE * (idle - evidence.idle)
        return replace(adapted, cues={**adapted.cues, (LESSONS, "object"): nouns}, idle=idle)

    def _found(self, evidence: Evidence, corrections: Corrections, context: Interval) -> list[Interval]:
        """Return the segments in the time that no stretch covers. One that reaches a stretch touches it."""
        is_taken = np.zeros(len(evidence), bool)
        for stretch in corrections.during(context):
            is_taken[moments_of(evidence, stretch)] = True
        seen = evidence.idle if self._finds_idle_time else None
        idle = np.where(is_taken, CERTAIN, -CERTAIN if seen is None else seen)
        stationary = None if evidence.stationary is None else np.where(is_taken, CERTAIN, evidence.stationary)
        found = []
        for group in self._reasoner.find_segments(replace(evidence, idle=idle, stationary=stationary)):
            first, last = group[0], group[-1]
            # Reach into a neighbour that is taken, and let the stretch there cut the segment where it really ends.
            start_s = evidence.start_s[first - 1 if first and is_taken[first - 1] else first]
            end_s = evidence.end_s[last + 1 if last + 1 < len(evidence) and is_taken[last + 1] else last]
            gaps = corrections.gaps(Interval(round(float(start_s), TIME_DECIMALS), round(float(end_s), TIME_DECIMALS)))
            if gaps:
                longest = max(gaps, key=lambda gap: gap[1] - gap[0])
                found.append(Interval(*longest))
        return found

    def _fixed(self, means: Evidence, segments: Sequence[Timed]) -> Evidence:
        """Return the segments' evidence with their own times, in which each checked one can take only its label."""
        start_s, end_s = np.array([(segment.start_s, segment.end_s) for segment in segments], float).T
        labels = [segment.label if _is_checked(segment) else Label() for segment in segments]
        verbs, nouns = self._vocabulary.verbs, self._vocabulary.nouns
        is_checked = np.array([bool(label.verb) for label in labels])
        cues = dict(means.cues)
        cues["checked", "action"] = CERTAIN * _one_hot([label.verb for label in labels], verbs) * is_checked[:, None]
        cues["checked", "object"] = CERTAIN * _one_hot([label.noun for label in labels], nouns) * is_checked[:, None]
        idle = None if means.idle is None else np.where(is_checked, -CERTAIN, means.idle)
        return replace(means, start_s=start_s, end_s=end_s, cues=cues, idle=idle)


def _is_checked(segment: Timed) -> TypeGuard[Stretch]:
    return isinstance(segment, Stretch) and segment.kind == "checked"


def _one_hot(words: Sequence[str], among: Sequence[str]) -> Floats:
    return (label_indices(words, among)[:, None] == np.arange(len(among))).astype(np.float32)
