"""The front end for frames that arrive one at a time."""

from collections import deque
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image

from grounding.actions.movement import INTERVAL_S, movement
from grounding.actions.video_encoders import VJepa2Encoder
from grounding.evidence import Evidence, Query
from grounding.front_end import VideoFrontEnd
from grounding.moments import Moments
from grounding.objects.prompts import PromptScorer
from grounding.objects.views import encode_frames
from grounding.observations import Observations, Scenery, SeenMotions
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError

REMEMBERED_S = 60
"""How much of the past gives the scene's clutter, and the usual look of the hands."""
FURTHEST_GAZE = 2.0
"""Gaze further than this from the middle, in widths of the frame, was given in pixels by mistake."""
KEPT_FRAME_STEP_S = 0.08
KEPT_FRAME_PX = 320
"""Recent frames are kept at most this often, and at about this height, for movement and for the video model."""


class _Frame(NamedTuple):
    time_s: float
    picture: Image.Image


class LiveFrontEnd:
    """Looks at frames as `front_end` does, but uses past frames only, and writes nothing to the cache.

    So the video model's window ends at the moment, where in a file it is centred on it.
    """

    def __init__(self, front_end: VideoFrontEnd, query: Query) -> None:
        feature_model = front_end.feature_model if front_end.scenery else None
        if feature_model is not None and not isinstance(feature_model, VJepa2Encoder):
            raise KgtoolError("A stream cannot use an adapter made for S3D features, which need frames yet to come.")
        self._front_end = front_end
        self._settings = front_end.settings
        self._video_model: VJepa2Encoder | None = front_end.video_model or feature_model
        self._encoder = front_end.encoder.read_only()
        self._scorer = PromptScorer(self._encoder, query, self._settings)
        self._photo_scorer = front_end.photo_scorer(query, self._encoder)
        self._for_photos = self._photo_scorer is not None
        self._step_s = 1 / self._settings.moments_per_s
        remembered = max(2, round(REMEMBERED_S / self._step_s))
        self._times_s: deque[float] = deque(maxlen=remembered)
        self._rows: deque[Floats] = deque(maxlen=remembered)
        self._clip_rows: deque[Floats] = deque(maxlen=remembered)
        self._recent: deque[_Frame] = deque(maxlen=ceil(VJepa2Encoder.WINDOW_S / KEPT_FRAME_STEP_S) + 1)
        self._latest_s = -np.inf
        self._warm_up()

    def push(self, frame: np.ndarray | Image.Image, time_s: float, gaze: tuple[float, float] | None) -> Evidence | None:
        """The evidence of this moment, or None for a frame that comes too soon after the last one looked at."""
        if not time_s >= self._latest_s:
            raise ValueError(f"time_s went back from {self._latest_s} to {time_s}")
        if gaze is not None and (np.abs(np.subtract(gaze, 0.5)) > FURTHEST_GAZE).any():
            raise ValueError(f"gaze must be in fractions of the frame, not {gaze}")
        self._latest_s = time_s
        is_moment = not self._times_s or time_s - self._times_s[-1] >= self._step_s - 1e-6
        if not is_moment and time_s - self._recent[-1].time_s < KEPT_FRAME_STEP_S:
            return None
        picture = (frame if isinstance(frame, Image.Image) else Image.fromarray(frame)).convert("RGB")
        self._recent.append(_Frame(time_s, picture.reduce(max(1, min(picture.size) // KEPT_FRAME_PX))))
        return self._look_at(picture, time_s, gaze) if is_moment else None

    def _warm_up(self) -> None:
        """A model's first call is slow, and no real frame should wait for it."""
        noise = Image.effect_noise((64, 64), 50).convert("RGB")
        self._encode(noise, None)
        movement(noise, noise, INTERVAL_S)
        if model := self._video_model:
            model.encode([model.prepare(noise)] * model.frames)

    def _encode(self, picture: Image.Image, gaze: tuple[float, float] | None) -> Floats:
        point = np.array([(np.nan, np.nan) if gaze is None else gaze], float).clip(0, 1)
        return encode_frames(self._encoder, self._settings, [picture], point, for_photos=self._for_photos)[0]

    def _frame_near(self, time_s: float, among: Sequence[_Frame]) -> _Frame:
        return min(among, key=lambda frame: abs(frame.time_s - time_s))

    def _look_at(self, picture: Image.Image, time_s: float, gaze: tuple[float, float] | None) -> Evidence:
        *earlier, now = self._recent
        before = self._frame_near(time_s - INTERVAL_S, earlier or [now])
        moved = movement(now.picture, before.picture, now.time_s - before.time_s)
        self._times_s.append(time_s)
        self._rows.append(np.append(self._encode(picture, gaze), moved))
        rows = np.array(self._rows)
        observations = Observations.from_rows(self._moments(), self._settings, rows, for_photos=self._for_photos)

        seen_motions, clip_features = None, None
        if model := self._video_model:
            self._clip_rows.append(self._latest_clip(model, is_active=observations.may_be_active()[-1]))
            clip_features, logits = np.hsplit(np.array(self._clip_rows), [model.features])
            if self._front_end.video_model:
                seen_motions = SeenMotions(model.motions, logits)
        scenery, features = self._front_end.scenery, None
        if scenery:
            features = observations.features(scenery, clip_features if self._front_end.feature_model else None)
        return next(
            observations.evidence(self._scorer, scenery or Scenery(), seen_motions, features, self._photo_scorer)
        )

    def _latest_clip(self, model: VJepa2Encoder, *, is_active: bool) -> Floats:
        if not is_active:
            return np.zeros(model.features + model.CLASSES, np.float32)
        (times_s,) = model.clip_times(np.array([self._latest_s - model.WINDOW_S / 2]))
        return model.encode([model.prepare(self._frame_near(time_s, self._recent).picture) for time_s in times_s])

    def _moments(self) -> Moments:
        """All remembered moments, of which only the latest makes a row of evidence."""
        times_s = np.array(self._times_s)
        latest = np.array([len(times_s) - 1])
        return Moments(
            time_s=times_s,
            block=np.zeros(len(times_s), int),
            row_moment=latest,
            row_start_s=times_s[latest],
            row_end_s=times_s[latest],
            row_span=None,
            step_s=self._step_s,
        )
