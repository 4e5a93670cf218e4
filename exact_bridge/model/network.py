"""ExACT's network: the event encoder, the two prompts, and Conceptual Reasoning-based Uncertainty Estimation (CRUE)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from scipy.special import softmax
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from exact_bridge.clips import Clip, framed, frozen_embeddings
from exact_bridge.frames import Frames
from exact_bridge.model.card import Card
from exact_bridge.model.crue import Crue, logits
from exact_bridge.motion import MOTION_FEATURES
from grounding.cache import EmbeddingCache
from grounding.objects.encoder import ImageEncoder
from grounding.settings import PerceptionSettings
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, home_folder

HAND_CRAFTED_PROMPT = "A series of photos recording action for {}."
LEARNED_TOKENS = 16
LEARNED_TOKEN_DEVIATION = 0.02
"""The learnable prompt starts as noise on the scale with which CLIP's own token embeddings start."""
TEXT_BATCH = 64


@dataclass(frozen=True)
class Reading:
    """What the model makes of one clip, given some texts."""

    logits: Floats
    """The score of each text."""
    uncertainty: float
    """The mean variance of the clip's embedding, as fused for the best text. It is 0 if the recipe has none."""
    embedding: Floats
    """A unit vector for the clip, which does not depend on the texts."""
    events: int
    """The number of events in the clip."""

    @property
    def probabilities(self) -> Floats:
        """The probability of each text, given that one of them is right."""
        return softmax(self.logits)


class EventModel(nn.Module):
    """Scores clips of events against texts. Use `load` or `exact_bridge.train` to get a trained one.

    Frame embeddings are kept in `cache`, which by default is the one in kgtool's home folder. Raises `KgtoolError` if
    the recipe's backbone lacks CLIP's text tower. The names of the parameters, buffers and submodules are the keys of
    stored weights.
    """

    def __init__(self, card: Card, *, cache: EmbeddingCache | None = None, device: str = "auto") -> None:
        super().__init__()
        self.card = card
        recipe = card.recipe
        settings = PerceptionSettings(recipe.model, recipe.pretrained)
        self.encoder = ImageEncoder(settings, cache or EmbeddingCache(home_folder()), device=device)
        backbone = self.encoder.model
        if not backbone.is_causal:
            raise KgtoolError(
                f"The learnable prompt needs CLIP's text tower, which {recipe.model} lacks. Use a ViT-B or ViT-L CLIP."
            )
        token_width, embedding_width = backbone.network.text_projection.shape
        frame_features = embedding_width + MOTION_FEATURES if recipe.motion_maps else embedding_width
        # The image encoder is a submodule, and so is trained and stored, only if it is fine-tuned.
        self.visual = backbone.network.visual if recipe.finetune else None
        self.learned_prompt = nn.Parameter(LEARNED_TOKEN_DEVIATION * torch.randn(LEARNED_TOKENS, token_width))
        self.crue = Crue(frame_features, embedding_width, recipe)
        # Frames of one sensor, like prompts of one template, are nearly parallel until their mean is taken out.
        self.frame_mean = nn.Buffer(torch.zeros(frame_features))
        self.frame_scale = nn.Buffer(torch.ones(frame_features))
        self.text_mean = nn.Buffer(torch.zeros(2, embedding_width))
        self.text_scale = nn.Buffer(torch.ones(2, 1))
        self.to(backbone.device)

    @classmethod
    def load(cls, folder: StrPath, *, cache: EmbeddingCache | None = None, device: str = "auto") -> "EventModel":
        """Open a stored model, ready to `read`. Raises `KgtoolError` if the folder holds none."""
        card, arrays = Card.load(folder)
        model = cls(card, cache=cache, device=device)
        model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return model.eval()

    def save(self, folder: StrPath) -> None:
        """Write the model to `folder`, replacing any that is there. A frozen backbone is only named, not stored."""
        self.card.save(folder, {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()})

    @torch.no_grad()
    def read(self, clips: Sequence[Clip], texts: Sequence[str] | None = None) -> list[Reading]:
        """Score each clip, in order, against `texts` or, if there are none, the labels that the model was trained on.

        Clips are read one at a time, from the Gaussians' means, so a reading depends neither on chance nor on the
        other clips.
        """
        prompts = self.prompts(texts or self.card.labels)
        readings = {
            index: self._read_clip(clips[index].path, frames, prompts)
            for index, frames in framed(clips, self.card.recipe.framing)
        }
        return [readings[index] for index in range(len(clips))]

    def features(self, path: Path, frames: Frames) -> Tensor:
        """Return a row for each frame of a clip from `path`: its embedding, then its motion maps if the recipe asks."""
        backbone = self.encoder.model
        if self.visual is None:
            embeddings = torch.from_numpy(frozen_embeddings(self.encoder, path, frames)).to(backbone.device)
        else:
            with backbone.autocast():
                embeddings = normalize(self.visual(backbone.pixels(frames.pictures())).float(), dim=-1)
        if not self.card.recipe.motion_maps:
            return embeddings
        return torch.cat([embeddings, embeddings.new_tensor(frames.motion())], dim=1)

    def batch(self, clips: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Return the clips' features, standardised and padded to one length, and a mask that is true for padding."""
        padded = pad_sequence([(clip - self.frame_mean) / self.frame_scale for clip in clips], batch_first=True)
        lengths = torch.tensor([len(clip) for clip in clips], device=padded.device)
        return padded, torch.arange(padded.shape[1], device=padded.device) >= lengths[:, None]

    def prompts(self, texts: Sequence[str]) -> Tensor:
        """Embed each text in the hand-crafted and the learnable prompt (section 3.2), as texts by 2 by features."""
        phrases = [text.replace("_", " ") for text in texts]
        embeddings = torch.stack([self._hand_crafted_prompts(phrases), self._learned_prompts(phrases)], dim=1)
        return (embeddings - self.text_mean) / self.text_scale

    def _hand_crafted_prompts(self, phrases: list[str]) -> Tensor:
        embeddings = self.encoder.texts([HAND_CRAFTED_PROMPT.format(phrase) for phrase in phrases])
        return torch.from_numpy(embeddings).to(self.encoder.model.device)

    def _learned_prompts(self, phrases: list[str]) -> Tensor:
        backbone = self.encoder.model
        placeholders = "X " * LEARNED_TOKENS
        all_tokens = backbone.tokenizer([f"{placeholders}{phrase}." for phrase in phrases]).to(backbone.device)
        embeddings = []
        for tokens in all_tokens.split(TEXT_BATCH):
            token_embeddings = backbone.network.token_embedding(tokens)
            token_embeddings[:, 1 : 1 + LEARNED_TOKENS] = self.learned_prompt  # Token 0 marks the start of the text.
            embeddings.append(normalize(backbone.encode_tokens(tokens, token_embeddings), dim=-1))
        return torch.cat(embeddings)

    def _read_clip(self, path: Path, frames: Frames, prompts: Tensor) -> Reading:
        features, padding = self.batch([self.features(path, frames)])
        events, texts = self.crue(features, padding, prompts)
        scores = logits(events.mean, texts.mean)[0]
        embedding = normalize(self.crue.frames(features, padding)[0].mean(dim=0), dim=0)
        return Reading(
            logits=scores.cpu().numpy(),
            uncertainty=float(events.deviation[0, scores.argmax()].square().mean()),
            embedding=embedding.cpu().numpy(),
            events=len(frames.events),
        )
