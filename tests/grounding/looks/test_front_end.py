"""What lies under the gaze, with real weights, on a wall of scikit-image's photographs."""

import pytest
from PIL import Image
from skimage import data as photographs

from grounding import Recording, Span, Vocabulary
from study import Models, Recognizer

PLACES = {"chelsea": (0.2, 0.3), "coffee": (0.5, 0.3), "rocket": (0.8, 0.3)}
BARE_WALL = (0.5, 0.85)


@pytest.fixture(scope="module")
def models(siglip, tmp_path_factory):
    return Models(home=tmp_path_factory.mktemp("looks"))


@pytest.fixture
def wall(tmp_path):
    picture = Image.fromarray(photographs.brick()).convert("RGB").resize((1280, 720))
    for name, (x, y) in PLACES.items():
        hung = Image.fromarray(getattr(photographs, name)()).resize((270, 200))
        picture.paste(hung, (round(1280 * x) - 135, round(720 * y) - 100))
    picture.save(tmp_path / "wall.png")
    spans = tuple(Span(point=point) for point in (*PLACES.values(), BARE_WALL))
    return Recording(tmp_path / "wall.png", "wall", spans=spans)


def test_each_point_gets_what_is_under_it_or_none(models, wall):
    looks = Recognizer(Vocabulary(("take",), ("cup", "rocket", "cat")), models=models).looks(wall)
    assert [look.noun for look in looks] == ["cat", "cup", "rocket", None]
    assert [(look.x, look.y) for look in looks] == [span.point for span in wall.spans]


def test_photographs_define_what_words_cannot(models, wall, tmp_path):
    for number, name in zip((3, 1, 2), PLACES, strict=True):
        (tmp_path / f"photos/poster {number}").mkdir(parents=True)
        Image.fromarray(getattr(photographs, name)()).rotate(8).save(tmp_path / f"photos/poster {number}/a.jpg")
    recognizer = Recognizer(Vocabulary(("take",), ("poster 1",)), photos=tmp_path / "photos", models=models)
    assert [look.noun for look in recognizer.looks(wall)] == ["poster 3", "poster 1", "poster 2", None]
