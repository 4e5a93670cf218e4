import pytest
import torch

from grounding import S3DG, Vocabulary
from grounding.actions.s3dg import _space_to_depth
from kg import KgtoolError

PETS = Vocabulary(("take",), ("cup of coffee", "cat"))


def test_s3dg_has_the_official_keys_and_loads_them_strictly(tmp_path):
    weights = S3DG().state_dict()
    assert {
        "conv1.conv1.weight",
        "gating.fc.bias",
        "mixed_3b.conv_b1_b.bn2.running_mean",
        "mixed_3b.gating_b0.fc.weight",
    } < set(weights)
    assert (weights["conv1.conv1.weight"].shape, weights["fc.weight"].shape) == ((64, 24, 2, 4, 4), (512, 1024))
    torch.save(weights | {"text_module.fc1.weight": torch.zeros(1)}, tmp_path / "good.pth")
    with torch.no_grad():
        assert S3DG.from_checkpoint(tmp_path / "good.pth")(torch.rand(1, 3, 16, 64, 64)).shape == (1, 512)
    del weights["fc.bias"]
    torch.save(weights, tmp_path / "short.pth")
    torch.save({"fc.bias": range(3), "code": PETS}, tmp_path / "pickle.pth")
    for name in ("short.pth", "pickle.pth"):
        with pytest.raises(KgtoolError, match="not a checkpoint of S3D-G"):
            S3DG.from_checkpoint(tmp_path / name)


def test_space_to_depth_has_colour_fastest():
    x = torch.arange(3 * 4 * 4 * 4).reshape(1, 3, 4, 4, 4)
    dt, dh, dw, colour = 1, 0, 1, 2
    assert _space_to_depth(x)[0, ((dt * 2 + dh) * 2 + dw) * 3 + colour, 1, 1, 0] == x[0, colour, 2 + dt, 2 + dh, dw]
