"""Train an event model. Training resumes after an interruption, and keeps the epoch that validates best."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from exact_bridge.clips import Clip
from exact_bridge.model.card import Card, Recipe
from exact_bridge.model.checkpoint import Checkpoint, Validation
from exact_bridge.model.crue import logits
from exact_bridge.model.losses import objective
from exact_bridge.model.network import EventModel
from exact_bridge.model.training_set import TrainingSet
from exact_bridge.motion import DENSITY_FEATURES, FLOW_FEATURES, MOTION_FEATURES
from grounding.cache import EmbeddingCache
from kgtool_support.arrays import Ints
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, digest, file_digest, input_file
from kgtool_support.progress import progress

Stage = Literal["encoder", "crue", "both"]
FINE_TUNING_STAGES: tuple[Stage, ...] = ("encoder", "crue", "both")
"""The authors train the encoder on averaged frames, then Conceptual Reasoning-based Uncertainty Estimation (CRUE)
alone, and then both."""

CHECKPOINT_NAME = "event-model-checkpoint.safetensors"
HEAD_LEARNING_RATE = 1e-3
BACKBONE_LEARNING_RATE = 1e-5
FINAL_RATE_SHARE = 0.1
"""The learning rates fall along a cosine, towards this share of where they began."""
WEIGHT_DECAY = 2e-4
PROMPT_CLASSES = 32
"""The learnable prompt's gradient goes through the whole text tower, so it is taken for this many classes at a time."""
PROMPT_EPOCHS = 5
"""With a frozen backbone, the text tower would be most of the cost, so the prompt learns once in this many epochs."""
SEED_STRIDE = 100_003
"""An epoch's seed is the recipe's times this, plus the epoch, so that two recipes' seeds do not share draws."""
MIN_SCALE = 1e-6
"""This is added to each scale, so that features that never vary are not divided by zero."""


def train(
    clips: Sequence[Clip],
    labels: Sequence[str],
    out: StrPath,
    recipe: Recipe | None = None,
    *,
    pairs: Mapping[str, tuple[str, str]] | None = None,
    cache: EmbeddingCache | None = None,
    device: str = "auto",
) -> EventModel:
    """Train a model on `clips`, save it in the folder `out`, and return it.

    `labels` has a category or a caption for each clip. `pairs` gives a label's verb and noun; a label that it lacks is
    a verb with no noun. Embeddings are kept in `cache`, which by default is the one in kgtool's home folder.

    After an interruption, the same call resumes and gives the same model. Raises `KgtoolError` if there are fewer than
    two different labels, or a clip cannot be read.
    """
    recipe = recipe or Recipe()
    pairs = pairs or {}
    classes = sorted(set(labels))
    if len(classes) < 2:
        raise KgtoolError("Training needs at least two different labels.")
    card = Card(recipe, labels=classes, pairs=[pairs.get(label, (label, "")) for label in classes], window_s=0)
    fingerprint = _fingerprint(recipe, clips, labels)
    checkpoint_file = Path(out) / CHECKPOINT_NAME

    with torch.random.fork_rng():
        torch.manual_seed(recipe.seed)
        model = EventModel(card, cache=cache, device=device)
        data = TrainingSet(model, clips, np.searchsorted(classes, labels))
        _fit_standardisation(model, data.training_frames())
        trainer = Trainer(model, data)
        trainer.fit(checkpoint_file, fingerprint)

    report = {
        "clips": len(clips),
        "validation_clips": len(data.held_out),
        "epoch": trainer.best_epoch + 1,
        "validation_accuracy": trainer.history[trainer.best_epoch].accuracy,
    }
    model.card = replace(card, window_s=data.window_s, training=report)
    model.save(out)
    checkpoint_file.unlink()
    return model.eval()


class Trainer:
    """Optimises a model on a training set. `history` holds the validation of each finished epoch."""

    def __init__(self, model: EventModel, data: TrainingSet) -> None:
        self.model = model
        self.recipe = model.card.recipe
        self.history: list[Validation] = []
        self._data = data
        self._best_weights: dict[str, Tensor] = {}
        self._cached_prompts: Tensor | None = None

        head_parameters = [model.learned_prompt, *model.crue.parameters()]
        backbone_parameters = list(model.visual.parameters()) if model.visual else []
        self._optimiser = torch.optim.AdamW(
            [{"params": head_parameters}, {"params": backbone_parameters}], weight_decay=WEIGHT_DECAY
        )
        backbone = model.encoder.model
        trains_in_float16 = self.recipe.finetune and backbone.dtype == torch.float16
        self._scaler = torch.GradScaler(backbone.device.type, enabled=trains_in_float16)

    @property
    def best_epoch(self) -> int:
        """The index of the finished epoch with the lowest validation loss. Of several, it is the last."""
        return min(reversed(range(len(self.history))), key=lambda epoch: self.history[epoch].loss)

    def fit(self, checkpoint_file: Path, fingerprint: str) -> None:
        """Run the epochs that the checkpoint lacks, saving it after each. The model is left with its best weights."""
        if checkpoint := Checkpoint.load(checkpoint_file, fingerprint):
            self._resume(checkpoint)
        for epoch in progress(range(len(self.history), self.recipe.epochs), desc="Epochs"):
            self.run_epoch(epoch)
            validation = self.validate()
            self.history.append(validation)
            if validation.loss <= min(earlier.loss for earlier in self.history):
                self._best_weights = {name: tensor.clone() for name, tensor in self.model.state_dict().items()}
            self._checkpoint().save(checkpoint_file, fingerprint)
        self.model.load_state_dict(self._best_weights)

    def run_epoch(self, epoch: int) -> None:
        """Train once on every clip that is not held out. Epochs count from 0."""
        stage = _stage(self.recipe, epoch)
        self.model.train()
        if self.model.visual:
            self.model.visual.requires_grad_(stage != "crue")
        self._set_learning_rates(epoch)
        # Each epoch has a seed of its own, so resuming changes nothing.
        torch.manual_seed(self.recipe.seed * SEED_STRIDE + epoch)
        training = self._data.training
        for step, positions in enumerate(torch.randperm(len(training)).split(self.recipe.batch)):
            trains_prompt = self.recipe.finetune or (step == 0 and epoch % PROMPT_EPOCHS == 0)
            prompts = self._trainable_prompts() if trains_prompt else self._fixed_prompts()
            self._step(training[positions.numpy()], prompts, stage)

    @torch.no_grad()
    def validate(self) -> Validation:
        """Score the held-out clips. With too few clips to hold any out, the training clips stand in."""
        self.model.eval()
        indices = self._data.held_out if len(self._data.held_out) else self._data.training
        prompts = self._fixed_prompts()
        batch_scores = []
        for batch in np.array_split(indices, math.ceil(len(indices) / self.recipe.batch)):
            events, texts = self.model.crue(*self._data.batch(batch), prompts)
            batch_scores.append(logits(events.mean, texts.mean))
        scores = torch.cat(batch_scores)
        labels = self._data.labels[indices]
        share_right = float((scores.argmax(dim=1) == labels).float().mean())
        return Validation(loss=float(cross_entropy(scores, labels)), accuracy=round(100 * share_right, 2))

    def _step(self, indices: Ints, prompts: Tensor, stage: Stage) -> None:
        features, padding = self._data.batch(indices)
        events, texts = self.model.crue(features, padding, prompts, pooled=stage == "encoder")
        loss = objective(events, texts, self._data.labels[indices], self.recipe)
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()

    def _set_learning_rates(self, epoch: int) -> None:
        share = FINAL_RATE_SHARE + (1 - FINAL_RATE_SHARE) * (1 + math.cos(math.pi * epoch / self.recipe.epochs)) / 2
        head, backbone = self._optimiser.param_groups
        head["lr"] = share * HEAD_LEARNING_RATE
        backbone["lr"] = share * BACKBONE_LEARNING_RATE

    @torch.no_grad()
    def _fixed_prompts(self) -> Tensor:
        """Return every label's prompts, without gradients. They are encoded again only after the prompt has learned."""
        if self._cached_prompts is None:
            self._cached_prompts = self.model.prompts(self.model.card.labels)
        return self._cached_prompts

    def _trainable_prompts(self) -> Tensor:
        """Return every label's prompts, with gradients for a random `PROMPT_CLASSES` of them."""
        prompts = self._fixed_prompts()
        chosen = torch.randperm(len(prompts))[:PROMPT_CLASSES]
        with_gradients = self.model.prompts([self.model.card.labels[index] for index in chosen])
        self._cached_prompts = None  # The coming step will change the prompt.
        return prompts.index_put((chosen.to(prompts.device),), with_gradients)

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(
            weights=self.model.state_dict(),
            best_weights=self._best_weights,
            optimiser_state=self._optimiser.state_dict()["state"],
            history=self.history,
        )

    def _resume(self, checkpoint: Checkpoint) -> None:
        self.model.load_state_dict(checkpoint.weights)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": checkpoint.optimiser_state})
        self._best_weights = checkpoint.best_weights
        self.history = checkpoint.history
        notices.info("Resuming after epoch %d.", len(self.history))


def _fingerprint(recipe: Recipe, clips: Sequence[Clip], labels: Sequence[str]) -> str:
    contents = [(file_digest(input_file(clip.path)), clip.start_s, clip.end_s) for clip in clips]
    return digest(recipe, labels, contents)


def _stage(recipe: Recipe, epoch: int) -> Stage:
    """Fine-tuning gives each stage about a third of the epochs, if there are enough to go round."""
    stage_count = len(FINE_TUNING_STAGES)
    if not recipe.finetune or recipe.epochs < stage_count:
        return "both"
    return FINE_TUNING_STAGES[stage_count * (epoch + 1) // (recipe.epochs + 1)]


@torch.no_grad()
def _fit_standardisation(model: EventModel, frames: Tensor) -> None:
    """Set the means and scales of frames and prompts.

    The embedding, the density and the flow each get one scale, so that they start with equal say.
    """
    model.frame_mean.copy_(frames.mean(dim=0))
    if model.card.recipe.motion_maps:
        block_sizes = [frames.shape[1] - MOTION_FEATURES, DENSITY_FEATURES, FLOW_FEATURES]
    else:
        block_sizes = [frames.shape[1]]
    for scale, block in zip(model.frame_scale.split(block_sizes), frames.split(block_sizes, dim=1), strict=True):
        scale.fill_(float(block.var(dim=0).mean().sqrt()) + MIN_SCALE)
    prompts = model.prompts(model.card.labels)
    model.text_mean.copy_(prompts.mean(dim=0))
    model.text_scale.copy_(prompts.var(dim=0).mean(dim=1, keepdim=True).sqrt() + MIN_SCALE)
