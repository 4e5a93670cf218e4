import os
import subprocess
import sys

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from skimage import data as photographs

from grounding import Recording, Span, Vocabulary
from grounding.objects.image_text_model import ImageTextModel
from grounding.objects.views import cropped
from grounding.settings import View
from kg import KgtoolError
from study import Recognizer
from tests.builders import write_video
from tests.conftest import COFFEE, free_port

PICTURES = [Image.fromarray(picture).resize((224, 224)) for picture in (photographs.coffee(), photographs.chelsea())]
PETS = Vocabulary(("take",), ("cup of coffee", "cat"))


def test_clip_equals_open_clips_own_reference_whatever_the_batch(clip):
    model, _, prepare = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
    texts = ["a cup", "a much longer description of a sleepy cat"]
    with torch.no_grad():
        images = model.eval().encode_image(torch.stack(list(map(prepare, PICTURES))), normalize=True).numpy()
        words = model.encode_text(open_clip.tokenize(texts), normalize=True).numpy()
    np.testing.assert_allclose(clip.images(PICTURES), images, atol=1e-5)
    np.testing.assert_allclose(clip.images(PICTURES[:1]), images[:1], atol=1e-5)
    np.testing.assert_allclose(clip.texts(texts), words, atol=1e-5)


def test_unbiased_pooling_is_siglips_own(siglip):
    patches = siglip.patches(PICTURES)
    np.testing.assert_allclose(siglip.pooled(patches, np.zeros(patches.shape[:2])), siglip.images(PICTURES), atol=1e-5)


def test_bf16_stays_close_to_fp32(clip):
    half = ImageTextModel("ViT-B-32-quickgelu", "openai", device="cpu", precision="bf16")
    assert (half.images(PICTURES[:1]) * clip.images(PICTURES[:1])).sum() > 0.99


@pytest.mark.parametrize("preset", ["best", "fast"])
def test_moving_the_gaze_changes_the_noun(clip, siglip, vjepa2, tmp_path, write, preset):
    side_by_side = np.hstack([np.asarray(picture) for picture in PICTURES])
    video = write_video(tmp_path / "v.mp4", [side_by_side] * 40)
    gaze = write("g.txt", "".join(f"{0.25 if frame < 20 else 0.75} 0.45\n" for frame in range(40)))
    timeline = Recognizer(PETS, preset).recognize(Recording(video, "", gaze, spans=(Span(0, 2), Span(2, 4))))
    assert [segment.noun for segment in timeline] == ["cup of coffee", "cat"]


def test_a_crop_slides_inside_the_frame():
    picture = Image.fromarray(np.arange(24, dtype=np.uint8).reshape(4, 6))
    assert np.asarray(cropped(picture, np.array([1.0, 0.0]), View(crop=2))).tolist() == [[4, 5], [10, 11]]


def test_the_cache_is_by_content_and_serves_new_vocabularies_and_spans(clip, tmp_path, monkeypatch):
    first = Recognizer(PETS, "fast").recognize(COFFEE)
    (copy := tmp_path / "renamed.mp4").write_bytes(COFFEE.read_bytes())
    monkeypatch.setattr(ImageTextModel, "images", None)
    assert Recognizer(PETS, "fast").recognize(Recording(copy, str(COFFEE))) == first
    spans = (Span(1, 3), Span(5, 5.1))
    assert (
        len(Recognizer(Vocabulary(("stir",), ("spoon", "tea")), "fast").recognize(Recording(copy, "", spans=spans)))
        == 2
    )


def test_unchanged_frames_are_encoded_once(clip, tmp_path, monkeypatch):
    encoded, images = [], ImageTextModel.images
    monkeypatch.setattr(
        ImageTextModel, "images", lambda self, pictures: (encoded.extend(pictures), images(self, pictures))[1]
    )
    Recognizer(PETS, "fast").recognize(write_video(tmp_path / "v.mp4", [np.asarray(PICTURES[0])] * 80))
    assert len(encoded) == 1


def test_weights_that_cannot_be_downloaded_are_an_error_and_store_nothing(tmp_path, kgtool):
    offline = {
        "HF_HOME": str(tmp_path / "hub"),
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_OFFLINE": "1",
    }
    done = subprocess.run(
        [sys.executable, "-m", "cli.main", "infer", COFFEE], env=os.environ | offline, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: The weights of ViT-B-16-SigLIP2 cannot be downloaded")
    assert kgtool("runs --format json").json == []


def test_an_unknown_model_is_named():
    with pytest.raises(KgtoolError, match="no weights 'mine'"):
        ImageTextModel("ViT-B-32", "mine")
