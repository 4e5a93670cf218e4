"""Fixations as part of a run."""

import pytest

from grounding import Recording
from study import Recognizer, Workspace
from tests.scripted import WORDS, ScriptedLooks


def looking(**options):
    return Recognizer(WORDS, front_end=ScriptedLooks(), **options)


def recordings(write, *scripts):
    return [Recording(write(f"{number}.txt", script), f"{number}.txt") for number, script in enumerate(scripts)]


def test_a_run_has_the_tracks_that_were_asked_for(write):
    inputs = recordings(write, "open jar\nopen jar\n-", "broken")
    with Workspace() as workspace:
        actions, looks = workspace.infer(looking(), inputs), workspace.looks(looking(), inputs)
        both = workspace.infer(looking(), inputs, looks=True)
        runs = [workspace.ledger.run(result.run) for result in (actions, looks, both)]
    assert [look.noun for look in looks.looks] == ["jar"] * 4 + [None] * 2
    assert (both.timeline, both.looks) == (actions.timeline, looks.looks)
    assert (actions.looks, len(looks.timeline)) == ([], 0)
    assert [(run.has_actions, run.has_looks, run.failed) for run in runs] == [(1, 0, 1), (0, 1, 1), (1, 1, 1)]


def test_an_interrupted_run_is_resumed_only_for_the_same_tracks(write, monkeypatch):
    inputs, seen, look_evidence = recordings(write, "open jar", "cut bread"), [], ScriptedLooks.look_evidence

    def interrupted_once(self, recording, vocabulary):
        seen.append(recording.name)
        if len(seen) == 2:
            raise KeyboardInterrupt
        return look_evidence(self, recording, vocabulary)

    monkeypatch.setattr(ScriptedLooks, "look_evidence", interrupted_once)
    with Workspace() as workspace:
        with pytest.raises(KeyboardInterrupt):
            workspace.looks(looking(), inputs)
        (unfinished,) = workspace.ledger.runs()
        assert workspace.infer(looking(), inputs).run != unfinished.id
        result = workspace.looks(looking(), inputs)
    assert (result.run, seen) == (unfinished.id, ["0.txt", "1.txt", "1.txt"])
    assert [look.noun for look in result.looks] == ["jar", "jar", "bread", "bread"]
