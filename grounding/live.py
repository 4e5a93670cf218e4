"""The front end for frames that arrive one at a time."""

from collections import deque

import numpy as np
from PIL import Image

from grounding.evidence import Evidence, Query
from grounding.front_end import VideoFrontEnd
from grounding.moments import Moments
from grounding.objects.embeddings import MomentEmbeddings
from grounding.objects.prompts import PromptScorer
from grounding.objects.views import encode_frames
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError

REMEMBERED_S = 60
"""How much of the past gives the scene's clutter, and the usual look of the hands."""
FURTHEST_GAZE = 2.0
"""Gaze further than this from the middle, in widths of the frame, was given in pixels by mistake."""


class LiveFrontEnd:
    """Looks at frames as `front_end` does, but uses past frames only, and writes nothing to the cache."""

    def __init__(self, front_end: VideoFrontEnd, query: Query) -> None:
        if front_end.clip_features:
            raise KgtoolError("A stream cannot use an adapter made for S3D features, which need frames yet to come.")
        self._settings = front_end.settings
        self._scene = front_end.scene
        self._encoder = front_end.encoder.read_only()
        self._scorer = PromptScorer(self._encoder, query, self._settings)
        self._step_s = 1 / self._settings.moments_per_s
        remembered = max(2, round(REMEMBERED_S / self._step_s))
        self._times_s: deque[float] = deque(maxlen=remembered)
        self._rows: deque[Floats] = deque(maxlen=remembered)
        self._latest_s = -np.inf
        self._encode(Image.new("RGB", (64, 64)), None)  # A model's first call is slow, and no real frame should wait.

    def push(self, frame: np.ndarray | Image.Image, time_s: float, gaze: tuple[float, float] | None) -> Evidence | None:
        """The evidence of this moment, or None for a frame that comes too soon after the last one looked at."""
        if not time_s >= self._latest_s:
            raise ValueError(f"time_s went back from {self._latest_s} to {time_s}")
        if gaze is not None and (np.abs(np.subtract(gaze, 0.5)) > FURTHEST_GAZE).any():
            raise ValueError(f"gaze must be in fractions of the frame, not {gaze}")
        self._latest_s = time_s
        if self._times_s and time_s - self._times_s[-1] < self._step_s - 1e-6:
            return None
        picture = frame if isinstance(frame, Image.Image) else Image.fromarray(frame)
        self._times_s.append(time_s)
        self._rows.append(self._encode(picture.convert("RGB"), gaze))
        return self._latest_evidence()

    def _encode(self, picture: Image.Image, gaze: tuple[float, float] | None) -> Floats:
        point = np.array([(np.nan, np.nan) if gaze is None else gaze], float).clip(0, 1)
        return encode_frames(self._encoder, self._settings, [picture], point)[0]

    def _latest_evidence(self) -> Evidence:
        times_s = np.array(self._times_s)
        latest = np.array([len(times_s) - 1])
        moments = Moments(
            time_s=times_s,
            block=np.zeros(len(times_s), int),
            row_moment=latest,
            row_start_s=times_s[latest],
            row_end_s=times_s[latest],
            row_span=None,
            step_s=self._step_s,
        )
        embeddings = MomentEmbeddings.from_rows(moments, np.array(self._rows))
        return next(embeddings.evidence(self._scorer, self._settings.clutter, self._scene, embeddings.features()))
