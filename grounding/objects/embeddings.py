"""A recording's moments as embeddings, and the evidence that they give for a query."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grounding.evidence import CHUNK_MOMENTS, Evidence
from grounding.objects import hands
from grounding.objects.prompts import PromptScorer
from grounding.video.moments import Moments
from kgtool_support.arrays import Floats

SCENE_S = 30.0
"""A shorter recording's mean is as much its action as its clutter, and is removed in proportion."""
HAND_FEATURES = 0.06
"""The scale of the hand map beside a unit embedding."""


@dataclass(frozen=True, eq=False)
class MomentEmbeddings:
    moments: Moments
    vectors: Floats
    hand_maps: Floats

    @classmethod
    def from_rows(cls, moments: Moments, rows: Floats) -> "MomentEmbeddings":
        """From what `ImageEncoder.frames` gives."""
        return cls(moments, *np.hsplit(rows.astype(np.float32), [-hands.MAP_CELLS]))

    def features(self) -> Floats:
        """What is seen, then how it changes: played backwards, the second half changes sign."""
        seen = np.hstack([self.vectors, HAND_FEATURES * self.hand_maps])
        return np.hstack([seen, change(self.moments, seen)])

    def evidence(
        self, prompter: PromptScorer, clutter: float, scene: Floats | None, features: Floats
    ) -> Iterator[Evidence]:
        """`scene` is the mean embedding of other recordings of the place, if an adapter knows it."""
        moments = self.moments
        own_share = min(1.0, len(self.vectors) * moments.step_s / SCENE_S)
        still = own_share * self.vectors.mean(axis=0) + (1 - own_share) * (0 if scene is None else scene)
        area = self.hand_maps.mean(axis=1)
        usual = float(np.percentile(area, 75))
        grasping, idle = change(moments, area) / max(usual, hands.FEW_HANDS), hands.idle_odds(area, usual)
        for start in range(0, len(moments.row_moment), CHUNK_MOMENTS):
            rows = slice(start, start + CHUNK_MOMENTS)
            seen = moments.row_moment[rows]
            yield Evidence(
                moments.row_start_s[rows],
                moments.row_end_s[rows],
                **vars(prompter.scores(self.vectors[seen] - clutter * still)),
                grasping=np.tanh(grasping[seen]),
                idle=idle[seen],
                span=None if moments.row_span is None else moments.row_span[rows],
                features=features[seen],
            )


def change(moments: Moments, values: Floats) -> Floats:
    """For each moment, the next moment's values less the previous one's; its own stand in where there is none."""
    joined, places = np.diff(moments.time_s) < 2.5 * moments.step_s, np.arange(len(values))
    return values[places + np.append(joined, False)] - values[places - np.append(False, joined)]
