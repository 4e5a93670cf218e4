import numpy as np
import pytest
from PIL import Image
from skimage import data as photographs

from grounding import Recording, Span, Vocabulary
from grounding.objects.image_text_model import ImageTextModel
from kg import KgtoolError
from study import PRESETS, Models, Recognizer
from study.outputs.explanation import explain

THINGS = {"B12": photographs.chelsea(), "poster 3": photographs.coffee()}
WORDS = Vocabulary(("take",), ("hammer",))


@pytest.fixture
def photos(tmp_path):
    for label, pixels in THINGS.items():
        (tmp_path / "photos" / label).mkdir(parents=True)
        Image.fromarray(pixels).save(tmp_path / "photos" / label / "1.jpg")
    return tmp_path / "photos"


def scene(label):
    """The thing lies mirrored, smaller and darker on a table."""
    table = Image.new("RGB", (480, 320), "tan")
    table.paste(Image.fromarray((0.8 * THINGS[label][:, ::-1]).astype(np.uint8)).resize((210, 150)), (135, 110))
    return table


def test_codes_are_told_apart_by_their_photos_in_files_and_streams(clip, photos, tmp_path, monkeypatch):
    settings = PRESETS["fast"].changed(precision="fp32", idle=False)
    models = Models()
    models.image_encoder(settings.perception).model = clip
    recognizer = Recognizer(WORDS, settings, photos=photos, models=models)
    for label in THINGS:
        scene(label).save(tmp_path / f"{label}.png")
        recording = Recording(tmp_path / f"{label}.png", label, spans=(Span(),))
        (segment,) = recognizer.recognize(recording)
        assert segment.noun == label
        assert "photos" in {bond.source for bond in segment.best.bonds}
        assert "likeness to your photos" in str(explain(segment))
    stream = recognizer.stream()
    assert [stream.push(scene("B12"), time_s) for time_s in (0.0, 1.0)][-1].noun == "B12"

    # Neither renamed photos, nor the same frames without photos, are encoded again.
    monkeypatch.delattr(ImageTextModel, "pixels")
    (photos / "poster 3").rename(photos / "poster 4")
    assert Recognizer(WORDS, settings, photos=photos, models=models).recognize(recording)[0].noun == "poster 4"
    (plain,) = Recognizer(WORDS, settings, models=models).evidence(recording)
    assert not plain.cues


@pytest.mark.parametrize("kept", [0, 2000])
def test_an_unreadable_photo_is_refused_before_any_recording(photos, kept):
    file = photos / "B12" / "1.jpg"
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(KgtoolError, match=r"1\.jpg: this photo cannot be read: .*Replace it"):
        Recognizer(WORDS, photos=photos)
