"""Recognition as frames arrive."""

from dataclasses import replace

import numpy as np
from PIL import Image

from grounding.evidence import Evidence
from grounding.live import LiveFrontEnd
from reasoning.search.decoding import boltzmann
from reasoning.search.segmentation import Belief
from reasoning.timeline import Segment
from study.interpreter import Interpreter

ACTIVITY_TO_START = 0.75
ACTIVITY_TO_GO_ON = 0.25
"""The probability that something is being done at which an answer starts, and at which it ends."""


class Stream:
    """Takes one frame at a time. It uses past frames only, and writes nothing: no run, and no embedding."""

    def __init__(self, front_end: LiveFrontEnd, interpreter: Interpreter) -> None:
        self._front_end = front_end
        self._interpreter = interpreter
        self._past: Belief | None = None
        self.current: Segment | None = None
        """The latest answer of `push`."""

    def push(
        self, frame: np.ndarray | Image.Image, time_s: float, gaze: tuple[float, float] | None = None
    ) -> Segment | None:
        """The activity under way, or None while idle. `frame` is RGB; `gaze` is in fractions from the top left.

        Frames that come sooner than the preset's rate return at once, with the answer unchanged. Time must not go back.
        """
        moment = self._front_end.push(frame, time_s, gaze)
        if moment is not None:
            self.current = self._activity_at(self._interpreter.adapted(moment))
        return self.current

    def _activity_at(self, moment: Evidence) -> Segment | None:
        reasoner = self._interpreter.reasoner
        candidates, energies = self._past = reasoner.filtered(moment, self._past)
        needed = ACTIVITY_TO_GO_ON if self.current else ACTIVITY_TO_START
        if reasoner.settings.idle and reasoner.model.idleness.activity(moment)[0] < needed:
            return None
        temperature = reasoner.settings.temperature
        probabilities = boltzmann(energies, temperature) * reasoner.chance_on_shortlist(moment, candidates, temperature)
        segment = reasoner.described(moment, candidates, int(energies.argmin()), probabilities, "", None)
        if self.current and (self.current.verb, self.current.noun) == (segment.verb, segment.noun):
            segment = replace(segment, start_s=self.current.start_s)
        return self._interpreter.named(segment)
