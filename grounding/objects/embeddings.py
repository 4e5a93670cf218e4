"""A recording's moments as embeddings, and the evidence that they give for a query."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grounding.evidence import CHUNK_MOMENTS, Evidence
from grounding.moments import Moments
from grounding.objects import hands
from grounding.objects.prompts import PromptScorer
from kgtool_support.arrays import Floats

SCENE_S = 30.0
"""A shorter recording's mean is as much its action as its clutter, and is removed in proportion."""
HAND_FEATURES = 0.06
"""The scale of the hand map beside a unit embedding."""
NEIGHBOUR_STEPS = 2.5
"""Moments that follow each other within this many steps are neighbours, even once they are moved onto fixations."""


@dataclass(frozen=True, eq=False)
class MomentEmbeddings:
    """For each of `moments`, the image encoder's embedding and the map of where the hands are."""

    moments: Moments
    vectors: Floats
    hand_maps: Floats

    @classmethod
    def from_rows(cls, moments: Moments, rows: Floats) -> "MomentEmbeddings":
        """From what `encode_frames` gives."""
        vectors, hand_maps = np.hsplit(rows.astype(np.float32), [-hands.MAP_CELLS])
        return cls(moments, vectors, hand_maps)

    def features(self) -> Floats:
        """What is seen, then how it changes: played backwards, the second half changes sign."""
        seen = np.hstack([self.vectors, HAND_FEATURES * self.hand_maps])
        return np.hstack([seen, change(self.moments, seen)])

    def evidence(
        self, scorer: PromptScorer, clutter: float, scene: Floats | None, features: Floats
    ) -> Iterator[Evidence]:
        """The evidence of the moments' rows, in chunks, with the share `clutter` of the background taken out.

        `scene` is the mean embedding of other recordings of the place, if an adapter knows it.
        """
        moments = self.moments
        background = self._background(scene)
        hand_area = self.hand_maps.mean(axis=1)
        usual_area = float(np.percentile(hand_area, 75))
        grasping = np.tanh(change(moments, hand_area) / max(usual_area, hands.FEW_HANDS))
        idle = hands.idle_odds(hand_area, usual_area)
        for start in range(0, len(moments.row_moment), CHUNK_MOMENTS):
            rows = slice(start, start + CHUNK_MOMENTS)
            seen = moments.row_moment[rows]
            yield Evidence(
                moments.row_start_s[rows],
                moments.row_end_s[rows],
                **vars(scorer.scores(self.vectors[seen] - clutter * background)),
                grasping=grasping[seen],
                idle=idle[seen],
                span=None if moments.row_span is None else moments.row_span[rows],
                features=features[seen],
            )

    def _background(self, scene: Floats | None) -> Floats:
        """The recording's own mean embedding, made up with `scene` as far as the recording is short."""
        own_share = min(1.0, len(self.vectors) * self.moments.step_s / SCENE_S)
        background = own_share * self.vectors.mean(axis=0)
        return background if scene is None else background + (1 - own_share) * scene


def change(moments: Moments, values: Floats) -> Floats:
    """For each moment, the next moment's values less the previous one's. Its own stand in where there is none."""
    are_neighbours = np.diff(moments.time_s) < NEIGHBOUR_STEPS * moments.step_s
    indices = np.arange(len(values))
    following = indices + np.append(are_neighbours, False)
    preceding = indices - np.append(False, are_neighbours)
    return values[following] - values[preceding]
