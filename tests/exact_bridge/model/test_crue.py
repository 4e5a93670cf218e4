import torch

from exact_bridge.model.card import Recipe
from exact_bridge.model.crue import Crue, logits


def test_padding_and_batch_mates_change_nothing():
    crue, features, prompts = Crue(8, 6, Recipe()).eval(), torch.randn(2, 5, 8), torch.randn(3, 2, 6)
    padding = torch.tensor([[False] * 3 + [True] * 2, [False] * 5])
    together = logits(*(side.mean for side in crue(features, padding, prompts)))
    alone = logits(*(side.mean for side in crue(features[:1, :3], padding[:1, :3], prompts)))
    assert torch.allclose(together[:1], alone, atol=1e-4)


def test_mean_fusion_weights_a_clips_frames_equally():
    padding = torch.tensor([[False, False, True]])
    weights = Crue(8, 6, Recipe(fusion="mean")).fusion_weights(torch.randn(1, 3, 4), torch.randn(2, 4), padding)
    assert weights.tolist() == [[[0.5, 0.5, 0]] * 2]
