"""Real models on video: what is done is seen, and nothing else is claimed."""

from dataclasses import replace

import numpy as np
import pytest

from grounding import Recording, Span, open_footage
from grounding.actions.vjepa2 import VJepa2
from study import Adapter, Models, Recognizer, read_manifest, read_vocabulary, train
from tests.builders import write_video
from tests.conftest import COFFEE, COFFEE_GAZE, COFFEE_WORDS

WORDS = read_vocabulary(*COFFEE_WORDS[1::2])


@pytest.fixture(scope="module")
def models(clip, siglip, vjepa2, tmp_path_factory):
    """The tests share the loaded networks, and what those have seen."""
    return Models(home=tmp_path_factory.mktemp("cache"))


def test_the_example_is_taken_and_put_down_and_its_motion_is_cached(models, monkeypatch):
    timeline = Recognizer(WORDS, models=models).recognize(COFFEE, gaze=COFFEE_GAZE)
    assert [segment.best.name for segment in timeline] == ["take cup", "put cup"]
    assert timeline[0].end_s < 3.5 < 4.5 < timeline[1].start_s, "the hand rests in between"

    monkeypatch.setattr(VJepa2, "__call__", None)
    other_words = replace(WORDS, verbs=("grab", "lay down", "shake"))
    timeline = Recognizer(other_words, models=models).recognize(COFFEE, gaze=COFFEE_GAZE)
    assert [segment.verb for segment in timeline] == ["grab", "lay down"]


def test_opening_played_backwards_is_closing(models, data, tmp_path):
    """It fails on a quarter of such clips, so most of four must be right."""
    recognizer = Recognizer(read_vocabulary(data / "epic/verbs.txt", data / "epic/nouns.txt"), models=models)
    verbs = []
    for row in [row for row in read_manifest(data / "epic/manifest.csv") if row.verb == "open"][:4]:
        video = open_footage(row.path)
        pictures = list(map(np.asarray, video.pictures(video.frames_at(np.arange(0, row.span.end_s, 0.1)))))
        files = row.path, write_video(tmp_path / row.path.name, pictures[::-1])
        verbs.append([recognizer.recognize(Recording(file, "", spans=(Span(),)))[0].verb for file in files])
    assert verbs.count(["open", "close"]) >= 3, verbs


@pytest.mark.parametrize("preset", ["best", "fast"])
def test_no_action_is_invented(models, pan, tmp_path, preset):
    recognizer = Recognizer(WORDS, preset, models=models)
    assert not recognizer.recognize(pan)
    assert not recognizer.recognize(write_video(tmp_path / "black.mp4", [np.zeros((96, 128, 3), np.uint8)] * 50))

    (holding,) = open_footage(COFFEE).pictures(np.array([35]))
    frozen = write_video(tmp_path / "frozen.mp4", [np.asarray(holding)] * 50)
    assert not recognizer.recognize(frozen)
    rows = recognizer.recognize(Recording(frozen, "", spans=tuple(Span(start, start + 1) for start in range(5))))
    assert len({segment.best.name for segment in rows}) == 1
    assert all(segment.unsure for segment in rows)


def test_an_adapter_learns_a_coders_own_verbs_from_motion(models, write, tmp_path):
    rows = read_manifest(
        write("m.csv", f"file,start_s,end_s,verb,noun\n{COFFEE},0.5,2.7,up,cup\n{COFFEE},5,7.5,off,cup\n")
    )
    recognizer = Recognizer(replace(WORDS, verbs=("off", "up")), models=models)
    train(recognizer, [replace(row, gaze=COFFEE_GAZE) for row in rows]).save(tmp_path / "adapter")
    adapted = recognizer.replace(adapter=Adapter.load(tmp_path / "adapter"))
    assert adapted.video_front_end.identity["clips"].startswith("vjepa2")
    assert [segment.verb for segment in adapted.recognize(COFFEE, gaze=COFFEE_GAZE)] == ["up", "off"]
