"""What the encoders gave for a recording's moments, and the evidence that this makes for a query."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grounding.actions.idleness import RESTING_SPEED, idle_odds, stationary_odds
from grounding.actions.movement import MOVEMENT_COLUMNS
from grounding.evidence import CHUNK_MOMENTS, Evidence, Motion
from grounding.frames import split_photo_columns
from grounding.moments import Moments
from grounding.objects import hands
from grounding.objects.photo_matching import PhotoScorer
from grounding.objects.prompts import PromptScorer
from grounding.settings import PerceptionSettings
from kgtool_support.arrays import Floats, unit_rows

SCENE_S = 30.0
"""A shorter recording's mean is as much its action as its clutter, and is removed in proportion."""
HAND_FEATURES = 0.06
"""The scale of the hand map beside a unit embedding."""
CLIPS_IN_FEATURES = 5
NEIGHBOUR_FEATURES = 0.8
CONTEXT_FEATURES = 0.4
"""Beside a moment's own clip: the scale of the next one on each side, and of the mean of the two beyond that."""
NEIGHBOUR_STEPS = 2.5
"""Moments that follow each other within this many steps are neighbours, even once they are moved onto fixations."""


class Scenery(NamedTuple):
    """What is usual in other recordings of the same place, as far as an adapter knows it."""

    image: Floats | None = None
    """The image encoder's mean embedding."""
    clip: Floats | None = None
    """The mean of V-JEPA 2's features, each of length 1."""


class SeenMotions(NamedTuple):
    """A video model's `logits` for its `motions`. The last rows belong to the rows of evidence, in order.

    A row is zeros where the model was not run. Any earlier rows, as a stream has, only say what is usual.
    """

    motions: tuple[Motion, ...]
    logits: Floats


@dataclass(frozen=True, eq=False)
class Observations:
    """For each of `moments`: the image encoder's embedding, where the hands are, and how fast things move."""

    moments: Moments
    settings: PerceptionSettings
    vectors: Floats
    hand_maps: Floats
    speeds: Floats
    camera_speeds: Floats
    handled: Floats | None = None
    """How the patches near the point of attention differ from the usual patch, if photos are to be matched."""

    @classmethod
    def from_rows(
        cls, moments: Moments, settings: PerceptionSettings, rows: Floats, *, for_photos: bool = False
    ) -> "Observations":
        """From what `observe_frames` gives."""
        handled = None
        if for_photos:
            patch_means, rows = split_photo_columns(rows)
            near, whole = np.hsplit(patch_means.astype(np.float32), 2)
            handled = near - whole.mean(axis=0)
        ends = [-hands.MAP_CELLS - MOVEMENT_COLUMNS, -MOVEMENT_COLUMNS, -1]
        vectors, hand_maps, speeds, camera_speeds = np.hsplit(rows.astype(np.float32), ends)
        return cls(moments, settings, vectors, hand_maps, speeds, camera_speeds[:, 0], handled)

    @property
    def is_video(self) -> bool:
        """False for a still image."""
        return self.moments.step_s > 0

    @cached_property
    def idle(self) -> Floats | None:
        """The log-odds that the hands do nothing at each moment; None if the settings do not look for hands."""
        if not self.settings.hands:
            return None
        return idle_odds(self.hand_maps, self.speeds if self.is_video else None)

    def may_be_active(self) -> NDArray[np.bool_]:
        """Which moments a video model should see: none of an image, and none that is idle along with its neighbours."""
        if self.idle is None or not self.is_video:
            return np.full(len(self.vectors), self.is_video)
        before, after = self.moments.neighbours(NEIGHBOUR_STEPS)
        return np.min([self.idle[before], self.idle, self.idle[after]], axis=0) < 0

    def is_in_moving_span(self) -> NDArray[np.bool_]:
        """For each row of evidence, whether anything moves in its span. In a frozen picture, motion is only noise."""
        moments = self.moments
        if moments.row_span is None or not self.settings.hands:
            return np.ones(len(moments.row_moment), bool)
        moves = np.maximum(self.speeds.max(axis=1), self.camera_speeds) > RESTING_SPEED
        return np.isin(moments.row_span, moments.row_span[moves[moments.row_moment]])

    def features(self, scenery: Scenery, clip_features: Floats | None = None) -> Floats:
        """What an adapter learns from: what is seen, how that changes, and any features of the clips around it.

        A clip's features are zeros where the video model was not run. Elsewhere their mean is taken out, since it says
        more of the place and the wearer than of any action.
        """
        seen = np.hstack([self.vectors, HAND_FEATURES * self.hand_maps])
        before, after = self.moments.neighbours(NEIGHBOUR_STEPS)
        parts = [seen, seen[after] - seen[before]]
        if clip_features is not None:
            own = unit_rows(clip_features)
            was_run = own.any(axis=1)
            own[was_run] -= self._usual(own[was_run], scenery.clip)
            parts.append(own)
            for step in (before, after):
                context = (own[step[step]] + own[step[step[step]]]) / 2
                parts += [NEIGHBOUR_FEATURES * own[step], CONTEXT_FEATURES * context]
        return np.hstack(parts)

    def evidence(
        self,
        scorer: PromptScorer,
        scenery: Scenery,
        seen_motions: SeenMotions | None,
        features: Floats | None,
        photo_scorer: PhotoScorer | None = None,
    ) -> Iterator[Evidence]:
        """The evidence of the moments' rows, in chunks, with a share of what is always there taken out."""
        moments = self.moments
        background = self._usual(self.vectors, scenery.image)
        motion_scores = None if seen_motions is None else self._motion_scores(seen_motions.logits)
        by_row = {"motion_scores": motion_scores, "span": moments.row_span}
        by_moment = {
            "grasping": self._grasping(),
            "idle": self.idle,
            "stationary": stationary_odds(self.camera_speeds) if self.is_video and self.settings.hands else None,
            "features": features,
        }
        for start in range(0, len(moments.row_moment), CHUNK_MOMENTS):
            rows = slice(start, start + CHUNK_MOMENTS)
            seen = moments.row_moment[rows]
            arrays: dict[str, Any] = {name: values[rows] for name, values in by_row.items() if values is not None}
            arrays |= {name: values[seen] for name, values in by_moment.items() if values is not None}
            arrays |= vars(scorer.scores(self.vectors[seen] - self.settings.clutter * background))
            motions = seen_motions.motions if seen_motions else ()
            evidence = Evidence(moments.row_start_s[rows], moments.row_end_s[rows], motions=motions, **arrays)
            if photo_scorer and self.handled is not None:
                evidence = photo_scorer.added_to(evidence, self.handled[seen])
            yield evidence

    def _motion_scores(self, logits: Floats) -> Floats:
        scores = logits - logits.mean(axis=1, keepdims=True)
        was_run = logits.any(axis=1)
        scores[was_run] -= self.settings.clutter * self._usual(scores[was_run], None)
        return scores[-len(self.moments.row_moment) :]

    def _usual(self, rows: Floats, elsewhere: Floats | None) -> Floats | float:
        """The mean of some rows, one for each moment. As far as they cover little time, `elsewhere` or 0 stands in."""
        own_share = min(1.0, len(rows) * self.moments.step_s / SCENE_S)
        own = own_share * rows.mean(axis=0) if len(rows) else 0.0
        return own if elsewhere is None else own + (1 - own_share) * elsewhere

    def _grasping(self) -> Floats:
        area = self.hand_maps.mean(axis=1)
        usual_area = max(float(np.percentile(area, 75)), hands.FEW_HANDS)
        before, after = self.moments.neighbours(NEIGHBOUR_STEPS)
        return np.tanh((area[after] - area[before]) / usual_area)
