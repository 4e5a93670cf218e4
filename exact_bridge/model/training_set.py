"""The labelled clips that an event model learns from, as batches of features."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from exact_bridge.clips import Clip, framed, jittered_motion
from exact_bridge.model.network import EventModel
from exact_bridge.motion import MOTION_FEATURES
from kgtool_support.arrays import Ints

VALIDATION_SHARE = 0.1
KEEP_EMBEDDING_PROBABILITY = 0.2
"""A frozen embedding is cached and so cannot be jittered. If training always saw it, it would be learned by heart."""
MIN_WINDOW_S = 0.1


class TrainingSet:
    """Clips with the index of each one's label, split into a `training` and a `held_out` array of clip indices.

    Every clip is read and encoded when the set is made.
    """

    @torch.no_grad()
    def __init__(self, model: EventModel, clips: Sequence[Clip], labels: Ints) -> None:
        self._model = model
        self._clips = clips
        self.labels = torch.from_numpy(labels).to(model.frame_mean.device)
        self.held_out = _held_out_indices(labels)
        self.training = np.setdiff1d(np.arange(len(clips)), self.held_out)
        self._features: dict[int, Tensor] = {}
        self._jittered_motion: dict[int, Tensor] = {}
        self._durations_s: list[float] = []
        recipe = model.card.recipe
        for index, frames in framed(clips, recipe.framing):
            path = clips[index].path
            self._features[index] = model.features(path, frames)
            if recipe.motion_maps and not recipe.finetune:
                self._jittered_motion[index] = torch.from_numpy(jittered_motion(model.encoder.cache, path, frames))
            self._durations_s.append(np.ptp(frames.events.t_us) / 1e6 if len(frames.events) else 0)

    @property
    def window_s(self) -> float:
        """The median time from a clip's first event to its last, but at least `MIN_WINDOW_S`."""
        return max(MIN_WINDOW_S, round(float(np.median(self._durations_s)), 2))

    def training_frames(self) -> Tensor:
        """Return the features of every frame that is not held out, a row each, as they were before any training."""
        return torch.cat([self._features[index] for index in self.training])

    def batch(self, indices: Ints) -> tuple[Tensor, Tensor]:
        """Return some clips as `EventModel.batch` does. In training with a frozen backbone, they vary at random."""
        if self._model.card.recipe.finetune:
            features = self._encoded_anew(indices)
        elif self._model.training and self._jittered_motion:
            features = [self._augmented(index) for index in indices]
        else:
            features = [self._features[index] for index in indices]
        return self._model.batch(features)

    def _encoded_anew(self, indices: Ints) -> list[Tensor]:
        clips = [self._clips[index] for index in indices]
        features = {
            position: self._model.features(clips[position].path, frames)
            for position, frames in framed(clips, self._model.card.recipe.framing)
        }
        return [features[position] for position in range(len(clips))]

    def _augmented(self, index: int) -> Tensor:
        """Return a clip with one of its jittered motion maps, and mostly with the mean in place of its embedding."""
        features = self._features[index]
        keeps_embedding = torch.rand(()) < KEEP_EMBEDDING_PROBABILITY
        if not keeps_embedding:
            features = self._model.frame_mean.expand_as(features)
        variants = self._jittered_motion[index]
        motion = variants[torch.randint(len(variants), ())].to(features)
        return torch.cat([features[:, :-MOTION_FEATURES], motion], dim=1)


def _held_out_indices(labels: Ints) -> Ints:
    """Return the last clips of each class, if it has enough. A random choice would split near-identical takes."""
    held_out = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        training_count = len(members) - round(VALIDATION_SHARE * len(members))
        held_out.append(members[training_count:])
    return np.sort(np.concatenate(held_out))
