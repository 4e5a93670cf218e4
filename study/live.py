"""Recognition as frames arrive."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from grounding.cache import EmbeddingCache
from grounding.objects import hands
from grounding.objects.embeddings import MomentEmbeddings
from grounding.objects.encoder import ImageEncoder
from grounding.objects.prompts import PromptScorer
from grounding.video.moments import Moments
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from kgtool_support.files import home_folder
from reasoning.search.candidates import Candidates
from reasoning.search.decoding import boltzmann
from reasoning.timeline import Segment

if TYPE_CHECKING:
    from study.recognizer import Recognizer

REMEMBERED_S = 60
"""How much of the past gives the scene's clutter, and the usual look of the hands."""


class Stream:
    """Uses past frames only, and writes nothing: no run, and no embedding."""

    def __init__(self, recognizer: Recognizer) -> None:
        if recognizer.clip_features[0] != "encoder":
            raise KgtoolError("A stream cannot use an adapter made for S3D features, which need frames yet to come.")
        self._recognizer, settings = recognizer, recognizer.settings.perception
        if recognizer.adapter:
            recognizer.adapter.check_fits(recognizer.video.identity)
        self._encoder = ImageEncoder(settings, EmbeddingCache(home_folder(), read_only=True), device=recognizer.device)
        self._encoder.model = recognizer.video.encoder.model
        self._prompter = PromptScorer(self._encoder, recognizer.reasoner.model.query, settings)
        self._encoder.frames([Image.new("RGB", (64, 64))], np.full((1, 2), np.nan))  # The first frame must not wait.
        self._step_s = 1 / settings.moments_per_s
        self._times: deque[float] = deque(maxlen=max(2, round(REMEMBERED_S / self._step_s)))
        self._rows: deque[Floats] = deque(maxlen=self._times.maxlen)
        self._past: tuple[Candidates, Floats] | None = None
        self._latest_s = -np.inf
        self.current: Segment | None = None

    def push(
        self, frame: np.ndarray | Image.Image, time_s: float, gaze: tuple[float, float] | None = None
    ) -> Segment | None:
        """The activity under way, or None while idle. `frame` is RGB; `gaze` is in fractions from the top left.

        Frames that come sooner than the preset's rate return at once, with the answer unchanged.
        """
        if not time_s >= self._latest_s:
            raise ValueError(f"time_s went back from {self._latest_s} to {time_s}")
        if gaze is not None and (np.abs(np.subtract(gaze, 0.5)) > 2).any():
            raise ValueError(f"gaze must be in fractions of the frame, not {gaze}")
        self._latest_s = time_s
        if not self._times or time_s - self._times[-1] >= self._step_s - 1e-6:
            picture = frame if isinstance(frame, Image.Image) else Image.fromarray(frame)
            point = np.array([(np.nan, np.nan) if gaze is None else gaze], float).clip(0, 1)
            self._times.append(time_s)
            self._rows.append(self._encoder.frames([picture.convert("RGB")], point)[0])
            self._update()
        return self.current

    def _update(self) -> None:
        recognizer, reasoner, times = self._recognizer, self._recognizer.reasoner, np.array(self._times)
        now = np.array([len(times) - 1])
        moments = Moments(times, np.zeros(len(times), int), now, times[now], times[now], None, self._step_s)
        seen = MomentEmbeddings.from_rows(moments, np.array(self._rows))
        chunks = seen.evidence(self._prompter, self._encoder.settings.clutter, recognizer.video.scene, seen.features())
        moment = recognizer.adapted(next(chunks))
        step, belief = reasoner.filtered(moment, self._past)
        self._past = step, belief
        if reasoner.settings.idle and moment.idle is not None and moment.idle[0] > hands.SURELY_IDLE:
            self.current = None
            return
        segment = reasoner.described(
            moment, step, int(belief.argmin()), boltzmann(belief, reasoner.settings.temperature), "", None
        )
        if self.current and (self.current.verb, self.current.noun) == (segment.verb, segment.noun):
            segment = replace(segment, start_s=self.current.start_s)
        self.current = recognizer.activities.named(segment) if recognizer.activities else segment
