"""A stored run on a real video, for the tests of exports, imports and the review page."""

import shutil

import pytest

from grounding import Vocabulary
from study import Recognizer, Workspace, find_recordings
from tests.conftest import COFFEE
from tests.scripted import Scripted, seen

ODD = Vocabulary(("take", "=1+1", "a'b\"c"), ("jar", "</script>", "crème"))
SCRIPT = ["take jar"] * 2 + ["=1+1 </script>"] * 2 + ["-"] * 2 + ["a'b\"c crème"] * 2


class OnVideo(Scripted):
    def check(self, recording):
        pass

    def evidence(self, recording, query):
        return [seen(SCRIPT, ODD)]


@pytest.fixture
def video(tmp_path, monkeypatch):
    """A stored run of three segments, on a real video with an awkward name."""
    monkeypatch.chdir(tmp_path)
    path = shutil.copy(COFFEE, tmp_path / "=a&b 'é'.mp4")
    with Workspace() as workspace:
        workspace.infer(
            Recognizer(ODD, front_end=OnVideo()), find_recordings([path.name], COFFEE.with_name("coffee-gaze.txt"))
        )
    return path
