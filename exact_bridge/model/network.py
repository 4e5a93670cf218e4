"""ExACT's network: the event encoder, the two prompts, and CRUE."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from exact_bridge.clips import Clip, framed, frozen_embeddings
from exact_bridge.frames import MOTION_FEATURES, Frames
from exact_bridge.model.card import Card
from exact_bridge.model.crue import Crue, logits
from grounding.cache import EmbeddingCache
from grounding.objects.encoder import ImageEncoder
from grounding.settings import PerceptionSettings
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, home_folder

HAND_CRAFTED = "A series of photos recording action for {}."
LEARNED_TOKENS = 16


@dataclass(frozen=True)
class Reading:
    """One clip against some texts. `uncertainty` is the mean variance of its embedding, fused for the best text."""

    logits: Floats
    uncertainty: float
    embedding: Floats
    events: int

    @property
    def probabilities(self) -> Floats:
        return (odds := np.exp(self.logits - self.logits.max())) / odds.sum()


class EventModel(nn.Module):
    """Inference uses the Gaussians' means, one clip at a time: it is deterministic, and has no batch."""

    def __init__(self, card: Card, *, cache: EmbeddingCache | None = None, device: str = "auto") -> None:
        super().__init__()
        self.card, recipe = card, card.recipe
        settings = PerceptionSettings(recipe.model, recipe.pretrained)
        self.encoder = ImageEncoder(settings, cache or EmbeddingCache(home_folder()), device=device)
        clip = self.encoder.model
        if not clip.is_causal:
            raise KgtoolError(
                f"The learnable prompt needs CLIP's text tower, which {recipe.model} lacks. Use a ViT-B or ViT-L CLIP."
            )
        text_width, width = clip.network.text_projection.shape
        self.visual = clip.network.visual if recipe.finetune else None
        self.learned_prompt = nn.Parameter(0.02 * torch.randn(LEARNED_TOKENS, text_width))
        features = width + MOTION_FEATURES * recipe.motion_maps
        self.crue = Crue(features, width, recipe)
        # Frames of one sensor, like prompts of one template, are nearly parallel until their mean is taken out.
        self.frame_mean, self.frame_scale = nn.Buffer(torch.zeros(features)), nn.Buffer(torch.ones(features))
        self.text_mean, self.text_scale = nn.Buffer(torch.zeros(2, width)), nn.Buffer(torch.ones(2, 1))
        self.to(clip.device)

    @classmethod
    def load(cls, folder: StrPath, *, cache: EmbeddingCache | None = None, device: str = "auto") -> "EventModel":
        card, arrays = Card.load(folder)
        model = cls(card, cache=cache, device=device)
        model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return model.eval()

    def save(self, folder: StrPath) -> None:
        self.card.save(folder, {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()})

    def features(self, path: Path, frames: Frames) -> Tensor:
        """Frames by features: the encoder's embedding, then the motion maps."""
        clip = self.encoder.model
        if self.visual is None:
            seen = torch.from_numpy(frozen_embeddings(self.encoder, path, frames)).to(clip.device)
        else:
            with clip.autocast():
                seen = normalize(self.visual(clip.pixels(frames.pictures())).float(), dim=-1)
        return torch.cat([seen, seen.new_tensor(frames.motion())], dim=1) if self.card.recipe.motion_maps else seen

    def batch(self, clips: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Standardised features, padded to one length, and which frames are padding."""
        padded = pad_sequence([(clip - self.frame_mean) / self.frame_scale for clip in clips], batch_first=True)
        lengths = torch.tensor([len(clip) for clip in clips], device=padded.device)
        return padded, torch.arange(padded.shape[1], device=padded.device) >= lengths[:, None]

    def prompts(self, texts: Sequence[str]) -> Tensor:
        """Texts by 2 by features: the hand-crafted prompt's embedding, and the learnable one's (section 3.2)."""
        clip, words = self.encoder.model, [text.replace("_", " ") for text in texts]
        crafted = torch.from_numpy(self.encoder.texts([HAND_CRAFTED.format(text) for text in words])).to(clip.device)
        learned = []
        for tokens in clip.tokenizer([f"{'X ' * LEARNED_TOKENS}{text}." for text in words]).to(clip.device).split(64):
            embedded = clip.network.token_embedding(tokens)
            embedded[:, 1 : 1 + LEARNED_TOKENS] = self.learned_prompt
            learned.append(normalize(clip.encode_tokens(tokens, embedded), dim=-1))
        return (torch.stack([crafted, torch.cat(learned)], dim=1) - self.text_mean) / self.text_scale

    @torch.no_grad()
    def read(self, clips: Sequence[Clip], texts: Sequence[str] | None = None) -> list[Reading]:
        """Each clip against `texts`; by default, the labels that the model was trained with."""
        return [
            reading
            for _, reading in sorted(
                self._readings(clips, self.prompts(texts or self.card.labels)), key=lambda pair: pair[0]
            )
        ]

    def _readings(self, clips: Sequence[Clip], prompts: Tensor) -> Iterator[tuple[int, Reading]]:
        for number, frames in framed(clips, self.card.recipe.framing):
            features, padding = self.batch([self.features(clips[number].path, frames)])
            events, texts = self.crue(features, padding, prompts)
            scores = logits(events.mean, texts.mean)[0]
            uncertainty = float(events.deviation[0, scores.argmax()].square().mean())
            embedding = normalize(self.crue.frames(features, padding)[0].mean(dim=0), dim=0)
            yield number, Reading(scores.cpu().numpy(), uncertainty, embedding.cpu().numpy(), len(frames.events))
