"""Train an event model. It resumes after a kill, and chooses its checkpoint on a part of the training data."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from exact_bridge.clips import Clip, framed, jittered_motion
from exact_bridge.frames import MOTION_FEATURES
from exact_bridge.model.card import Card, Recipe
from exact_bridge.model.crue import logits, objective
from exact_bridge.model.network import EventModel
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, digest, file_digest, input_file, replacing
from kgtool_support.progress import progress

HEAD_RATE, BACKBONE_RATE, FINAL_SHARE, WEIGHT_DECAY = 1e-3, 1e-5, 0.1, 2e-4
VALIDATION_SHARE = 0.1
EMBEDDING_SHARE = 0.2
PROMPT_EPOCHS, PROMPT_CLASSES = 5, 32
"""The learnable prompt's gradient goes through the whole text tower, so it is taken for this many classes at a time."""


def train(
    clips: Sequence[Clip],
    labels: Sequence[str],
    out: StrPath,
    recipe: Recipe | None = None,
    *,
    pairs: Mapping[str, tuple[str, str]] | None = None,
    device: str = "auto",
) -> EventModel:
    """`labels` are categories or captions. `pairs` gives each one's verb and noun; without it, a label is a verb."""
    recipe, classes = recipe or Recipe(), sorted(set(labels))
    if len(classes) < 2:
        raise KgtoolError("Training needs at least two different labels.")
    fingerprint = digest(
        recipe, labels, [(file_digest(input_file(clip.path)), clip.start_s, clip.end_s) for clip in clips]
    )
    with torch.random.fork_rng():
        torch.manual_seed(recipe.seed)
        model = EventModel(
            Card(recipe, classes, [(pairs or {}).get(label, (label, "")) for label in classes], 0), device=device
        )
        trainer = Trainer(model, clips, np.searchsorted(classes, labels))
        checkpoint = Path(out) / "event-model-checkpoint.safetensors"
        history = trainer.restore(checkpoint, fingerprint)
        for epoch in progress(range(len(history), recipe.epochs), desc="Epochs"):
            trainer.run_epoch(epoch)
            history.append(trainer.validate())
            if history[-1]["loss"] <= min(row["loss"] for row in history):
                trainer.best = {name: tensor.clone() for name, tensor in model.state_dict().items()}
            trainer.store(checkpoint, fingerprint, history)
    model.load_state_dict(trainer.best)
    chosen = min(reversed(range(len(history))), key=lambda epoch: history[epoch]["loss"])
    report = {
        "clips": len(clips),
        "validation_clips": len(trainer.held_out),
        "epoch": chosen + 1,
        "validation_accuracy": history[chosen]["accuracy"],
    }
    model.card = replace(model.card, window_s=trainer.window_s, training=report)
    model.save(out)
    checkpoint.unlink()
    return model.eval()


class Trainer:
    def __init__(self, model: EventModel, clips: Sequence[Clip], labels: np.ndarray) -> None:
        self.model, self.recipe, self._clips = model, model.card.recipe, clips
        self._labels = torch.from_numpy(labels).to(model.frame_mean.device)
        self.held_out = _validation_part(labels)
        self._training = np.setdiff1d(np.arange(len(clips)), self.held_out)
        self._features, self._jittered, durations = dict[int, Tensor](), dict[int, Tensor](), []
        with torch.no_grad():
            for number, frames in framed(clips, self.recipe.framing):
                self._features[number] = model.features(clips[number].path, frames)
                if self.recipe.motion_maps and not self.recipe.finetune:
                    self._jittered[number] = torch.from_numpy(
                        jittered_motion(model.encoder.cache, clips[number].path, frames)
                    )
                durations.append(np.ptp(frames.events.t_us) / 1e6 if len(frames.events) else 0)
            self._standardise(torch.cat([self._features[number] for number in self._training]))
        self.window_s = max(0.1, round(float(np.median(durations)), 2))
        backbone = list(model.visual.parameters()) if model.visual else []
        groups = [{"params": [model.learned_prompt, *model.crue.parameters()]}, {"params": backbone}]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY)
        clip = model.encoder.model
        self._scaler = torch.GradScaler(clip.device.type, enabled=self.recipe.finetune and clip.dtype == torch.float16)
        self.best: dict[str, Tensor] = {}
        self._prompts: Tensor | None = None

    def run_epoch(self, epoch: int) -> None:
        """Fine-tuning has the authors' three stages: the encoder on mean-pooled frames, CRUE alone, then both."""
        model, recipe = self.model.train(), self.recipe
        stage = (
            ("encoder", "crue", "both")[3 * (epoch + 1) // (recipe.epochs + 1)]
            if recipe.finetune and recipe.epochs > 2
            else "both"
        )
        if model.visual:
            model.visual.requires_grad_(stage != "crue")
        share = FINAL_SHARE + (1 - FINAL_SHARE) * (1 + math.cos(math.pi * epoch / recipe.epochs)) / 2
        for group, rate in zip(self._optimiser.param_groups, (HEAD_RATE, BACKBONE_RATE), strict=True):
            group["lr"] = share * rate
        torch.manual_seed(recipe.seed * 100_003 + epoch)  # An epoch's draws are its own, so resuming changes nothing.
        for step, order in enumerate(torch.randperm(len(self._training)).split(recipe.batch)):
            numbers, texts = self._training[order.numpy()].reshape(-1), self._current_prompts()
            # With a frozen backbone, the text tower would be most of the cost if every step went through it.
            if recipe.finetune or (step == 0 and epoch % PROMPT_EPOCHS == 0):
                some = torch.randperm(len(texts))[:PROMPT_CLASSES]
                fresh = model.prompts([model.card.labels[place] for place in some])
                texts, self._prompts = texts.index_put((some.to(texts.device),), fresh), None
            events, described = model.crue(*self._batch(numbers), texts, pooled=stage == "encoder")
            loss = objective(events, described, self._labels[numbers], recipe)
            self._optimiser.zero_grad()
            self._scaler.scale(loss).backward()
            self._scaler.step(self._optimiser)
            self._scaler.update()

    @torch.no_grad()
    def _current_prompts(self) -> Tensor:
        if self._prompts is None:
            self._prompts = self.model.prompts(self.model.card.labels)
        return self._prompts

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """With too few clips to hold any out, the training clips stand in."""
        model, numbers = self.model.eval(), self.held_out if len(self.held_out) else self._training
        prompts, parts = self._current_prompts(), np.array_split(numbers, math.ceil(len(numbers) / self.recipe.batch))
        scores = torch.cat([logits(*(side.mean for side in model.crue(*self._batch(part), prompts))) for part in parts])
        loss, right = (
            torch.nn.functional.cross_entropy(scores, self._labels[numbers]),
            scores.argmax(dim=1) == self._labels[numbers],
        )
        return {"loss": float(loss), "accuracy": round(100 * float(right.float().mean()), 2)}

    def store(self, file: Path, fingerprint: str, history: list[dict[str, float]]) -> None:
        moments = {
            f"{number}.{name}": value
            for number, state in self._optimiser.state_dict()["state"].items()
            for name, value in state.items()
        }
        parts = {"model": self.model.state_dict(), "best": self.best, "optimiser": moments}
        with replacing(file) as draft:
            tensors = {
                f"{part}/{name}": tensor.contiguous() for part, named in parts.items() for name, tensor in named.items()
            }
            save_file(tensors, draft, {"fingerprint": fingerprint, "history": json.dumps(history)})

    def restore(self, file: Path, fingerprint: str) -> list[dict[str, float]]:
        """The history of an interrupted training on the same data with the same recipe, if there is one."""
        if not file.exists():
            return []
        with safe_open(file, "pt") as stored:
            facts = stored.metadata()
        if facts["fingerprint"] != fingerprint:
            return []
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(file).items():
            parts.setdefault(key.partition("/")[0], {})[key.partition("/")[2]] = tensor.clone()
        self.model.load_state_dict(parts["model"])
        self.best, optimiser = parts["best"], self._optimiser.state_dict()
        for key, tensor in parts["optimiser"].items():
            optimiser["state"].setdefault(int(key.partition(".")[0]), {})[key.partition(".")[2]] = tensor
        self._optimiser.load_state_dict(optimiser)
        notices.info("Resuming after epoch %d.", len(history := json.loads(facts["history"])))
        return history

    def _batch(self, numbers: np.ndarray) -> tuple[Tensor, Tensor]:
        if not self.recipe.finetune:
            return self.model.batch([self._varied(number) for number in numbers])
        clips = [self._clips[number] for number in numbers]
        features = {
            place: self.model.features(clips[place].path, frames)
            for place, frames in framed(clips, self.recipe.framing)
        }
        return self.model.batch([features[place] for place in range(len(clips))])

    def _varied(self, number: int) -> Tensor:
        """In training, a clip has one of its jittered motion maps, and must mostly do without its embedding.

        The embedding is cached and so cannot vary; left alone, it would be learned by heart.
        """
        features = self._features[number]
        if not self.model.training or not self._jittered:
            return features
        seen = features if torch.rand(()) < EMBEDDING_SHARE else self.model.frame_mean.expand_as(features)
        jittered = self._jittered[number][torch.randint(len(self._jittered[number]), ())].to(features)
        return torch.cat([seen[:, :-MOTION_FEATURES], jittered], dim=1)

    def _standardise(self, frames: Tensor) -> None:
        """The embedding, the density and the flow each get one scale, so that they start with equal say."""
        model, half = self.model, MOTION_FEATURES // 2
        model.frame_mean.copy_(frames.mean(dim=0))
        sizes = [frames.shape[1] - 2 * half, half, half] if self.recipe.motion_maps else [frames.shape[1]]
        for scale, block in zip(model.frame_scale.split(sizes), frames.split(sizes, dim=1), strict=True):
            scale.fill_(float(block.var(dim=0).mean().sqrt()) + 1e-6)
        prompts = model.prompts(model.card.labels)
        model.text_mean.copy_(prompts.mean(dim=0))
        model.text_scale.copy_(prompts.var(dim=0).mean(dim=1, keepdim=True).sqrt() + 1e-6)


def _validation_part(labels: np.ndarray) -> np.ndarray:
    """The last clips of each class, but never its only ones. A random choice would split near-identical takes."""
    members = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.sort(np.concatenate([own[len(own) - round(VALIDATION_SHARE * len(own)) :] for own in members]))
