import numpy as np
import pytest
import torch
from PIL import Image

from grounding import open_footage
from grounding.actions.moving_patches import moving_patches
from grounding.actions.video_encoders import VJepa2Encoder
from grounding.actions.vjepa2 import PIXEL_MEAN, PIXEL_STD, VJepa2
from kg import KgtoolError
from tests.conftest import COFFEE


def test_the_network_gives_what_transformers_gives(vjepa2):
    from huggingface_hub import try_to_load_from_cache
    from transformers import VJEPA2ForVideoClassification

    pictures = open_footage(COFFEE).pictures(np.array([20, 26, 32, 38]))
    frames = np.stack([picture.resize((64, 64), Image.Resampling.BOX) for picture in pictures])
    weights = try_to_load_from_cache(VJepa2Encoder.REPOSITORY, "model.safetensors")
    _, ours = VJepa2(weights, device="cpu", precision="fp32")(frames)

    reference = VJEPA2ForVideoClassification.from_pretrained(weights.rpartition("/")[0], crop_size=64).eval()
    pixels = torch.from_numpy((frames / 255 - PIXEL_MEAN) / PIXEL_STD).permute(0, 3, 1, 2).float()
    with torch.inference_mode():
        np.testing.assert_allclose(ours, reference(pixel_values_videos=pixels[None]).logits[0], atol=0.01)


def test_damaged_weights_are_named(write):
    with pytest.raises(KgtoolError, match="weights cannot be loaded"):
        VJepa2(write("model.safetensors", b"cut short"))


def test_the_patches_that_change_are_the_ones_kept():
    frames = np.zeros((4, 64, 64, 3), np.uint8)
    frames[::2, 48:, :32] = 255
    assert moving_patches(frames, 2).tolist() == [12, 13]
