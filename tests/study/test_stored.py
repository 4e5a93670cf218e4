"""What a release stored opens whole in every later one. The files were made from the pan, and never change."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from exact_bridge import EventModel
from exact_bridge.clips import Clip
from grounding import Span
from study import PRESETS, Recognizer
from tests.conftest import ROOT


@pytest.fixture(params=sorted(path.name for path in (ROOT / "tests/stored").iterdir()))
def stored(request, home):
    return shutil.copytree(ROOT / "tests/stored" / request.param, home)


def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def test_the_ledger_and_own_knowledge(stored, kgtool):
    assert kgtool("export", "last", "--guesses", "--to", "json", "--out", stored / "run.json").code == 0
    assert json.loads((stored / "run.json").read_text()) == expected(stored)["run"]
    assert kgtool("export", "last", "--to", "json", "--out", stored / "coding.json").code == 0
    coding = json.loads((stored / "coding.json").read_text())["segments"]
    for segment, released in zip(coding, expected(stored)["run"]["segments"], strict=True):
        assert segment == segment | released | {"checked": False}
    assert kgtool("cypher 'MATCH (s:Segment) RETURN count(s) AS n' --format json").json == [
        {"n": len(expected(stored)["run"]["segments"])}
    ]
    assert kgtool("path rinse pipette --format json").json["edges"][0]["source"] == "user"


def test_the_adapter(stored, clip, pan):
    """Nothing is done in the pan, so its labels show only where hands are not looked for."""
    settings = PRESETS["fast"].changed(hands=False)
    timeline = Recognizer(settings=settings, adapter=stored / "adapter").recognize(pan)
    assert [segment.best.name for segment in timeline] == expected(stored)["adapted"]


def test_the_adapter_runs_under_the_default_settings(stored, clip, pan):
    recognizer = Recognizer(settings="fast", adapter=stored / "adapter")
    (segment,) = recognizer.recognize(replace(pan, spans=(Span(0, 3),)))
    assert segment.best.name == expected(stored)["adapted"][0]
    assert "adapter" in {bond.source for bond in segment.best.bonds}
    assert not recognizer.recognize(pan)


def test_the_event_model(stored, clip):
    """Its input is stored too: events simulated from the pan change with the least noise of the video's encoder."""
    (reading,) = EventModel.load(stored / "event-model").read([Clip(stored / "events.npz", 0, 2)])
    np.testing.assert_allclose(reading.logits, expected(stored)["logits"], atol=0.5)
