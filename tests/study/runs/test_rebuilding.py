import json

import pytest

from grounding import Vocabulary
from grounding.vocabulary import Meaning
from kg import KgtoolError
from study import PRESETS, Adapter, Recognizer
from study.runs.rebuilding import rebuilding_facts, rebuilt_recognizer


def test_a_runs_recognizer_is_made_again_from_what_is_stored(tmp_path):
    Adapter({"model": "any"}, {}).save(tmp_path / "adapter")
    meanings = {("noun", "jar"): Meaning("a glass jar", ("pot",))}
    words = Vocabulary(
        ("take", "put"), ("jar", "cup"), meanings, banned=(("put", "cup"),), activities={"1": ("take", "jar")}
    )
    first = Recognizer(words, PRESETS["fast"].changed(switch_cost=3), adapter=tmp_path / "adapter", seed=4)
    stored = json.loads(json.dumps(first.provenance() | rebuilding_facts(first)))
    assert rebuilt_recognizer(stored, first.knowledge).provenance() == first.provenance()

    moved = (tmp_path / "adapter").rename(tmp_path / "moved")
    with pytest.raises(KgtoolError, match="--adapter"):
        rebuilt_recognizer(stored, first.knowledge)
    assert rebuilt_recognizer(stored, first.knowledge, adapter=moved).provenance() == first.provenance()
