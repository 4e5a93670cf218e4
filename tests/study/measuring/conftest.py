"""A small study, whose measures can be worked out by hand.

In `a.mp4`, the fixations are:       And the actions:
    0.5-1.0  jar                         2.0-4.0    take jar
    1.25-2.0 jar (checked)               4.5-6.0    open jar (checked)
    2.0-2.5  none (checked)              6.5-9.5    take cup
    3.0-5.0  jar                         9.5-10.0   take jar
    5.0-6.0  cup                         10.0-11.0  wave (checked)
    8.0-9.0  cup
    9.0-10.0 jar
`b.mp4` has one fixation, on the cup from 1 to 2 s, and no action. Nobody looks at the knife.
"""

from dataclasses import replace

import pytest

from grounding import Vocabulary
from reasoning.looks import Look
from reasoning.timeline import Timeline
from study import Ledger, find_recordings
from study.coding.corrections import Edit, Label, Stretch
from study.runs.ledger import StoredRecording
from study.runs.ledger.edits import NewEdit
from tests.scripted import scripted, seen

WORDS = Vocabulary(("take", "open", "wave"), ("jar", "cup", "knife", ""))
FIXATIONS = {
    "a.mp4": [
        (0.5, 1, "jar"),
        (1.25, 2, "jar"),
        (2, 2.5, "knife"),
        (3, 5, "jar"),
        (5, 6, "cup"),
        (8, 9, "cup"),
        (9, 10, "jar"),
    ],
    "b.mp4": [(1, 2, "cup")],
}
ACTIONS = {
    "a.mp4": [(2, 4, "take jar"), (4.5, 6, "take cup"), (6.5, 9.5, "take cup"), (9.5, 10, "take jar")],
    "b.mp4": [],
}
CHECKED = (
    Stretch(1.25, 2, "look", Label(noun="jar"), (0.5, 0.5)),
    Stretch(2, 2.5, "look", Label(), (0.5, 0.5)),
    Stretch(4.5, 6, "checked", Label("open", "jar")),
    Stretch(10, 11, "checked", Label("wave")),
)


@pytest.fixture
def sources(write):
    recordings = find_recordings([write(name, name) for name in FIXATIONS])
    return [replace(StoredRecording.of(one), name=one.path.name, gaze="gaze.csv") for one in recordings]


@pytest.fixture
def store(sources):
    """Stores a run of some tracks of the study, and returns its id."""
    ledger, recognizer = Ledger(), scripted(WORDS)

    def segment(start_s, end_s, label):
        (guess,) = recognizer.timeline([seen([label] * 3, WORDS)])
        return replace(guess, start_s=start_s, end_s=end_s)

    def store(*tracks, sources=sources, ids=True, **facts):
        run = ledger.start("study", "best", "", recognizer.provenance() | facts, tracks=tracks)
        for position, source in enumerate(sources):
            fixations = FIXATIONS[source.name] if "looks" in tracks and source.gaze else []
            looks = [
                Look(source.name, start_s, end_s, 0.5, 0.5, noun, 0.9, unsure=False, id=number if ids else None)
                for number, (start_s, end_s, noun) in enumerate(fixations)
            ]
            actions = ACTIONS[source.name] if "actions" in tracks else []
            ledger.add(run, position, source, Timeline(tuple(segment(*action) for action in actions)), looks=looks)
        ledger.finish(run)
        return run

    return store


@pytest.fixture
def study(store, sources):
    """The ledger, with a run of both tracks and one coder's corrections."""
    store("actions", "looks")
    ledger = Ledger()
    ledger.edits.append([NewEdit(sources[0], "first", 0, Edit("check", (), CHECKED))])
    return ledger
