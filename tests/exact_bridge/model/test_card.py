import json
import shutil
from dataclasses import replace

from exact_bridge.model.card import Card
from tests.conftest import ROOT


def test_a_stored_model_that_sums_its_frames_opens_as_one_that_averages_them(tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/format-1/event-model", tmp_path / "model")
    original, original_weights = Card.load(folder)
    stored = json.loads((folder / "event-model.json").read_text())
    stored["recipe"]["fusion"] = "sum"
    (folder / "event-model.json").write_text(json.dumps(stored))

    card, weights = Card.load(folder)
    assert card == replace(original, recipe=replace(original.recipe, fusion="mean"))
    assert weights.keys() == original_weights.keys()
