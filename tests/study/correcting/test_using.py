"""Training on stored corrections, comparing them, and listing them."""

import pytest

import study
from grounding import Vocabulary
from study import Adapter, Ledger, Workspace, choose_vocabulary, correct, find_recordings, read_manifest, training_set
from study.coding.corrections import Interval, Label
from study.coding.corrections.operations import Check, Delete, MarkReviewed, Move, Shown
from study.review.review import Review
from study.training.examples import idle_spans
from tests.scripted import WORDS, Scripted, scripted

SCRIPT = ["-", "take jar", "open jar", "pour milk", "-", "cut bread", "put knife", "-"]
"""Each lasts two seconds."""


@pytest.fixture(autouse=True)
def run(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = write("a.rec", "".join(f"{line}\n" * 2 for line in SCRIPT))
    with Workspace() as workspace:
        return workspace.infer(scripted(settings="fast"), find_recordings([file])).run


def shown(start_s, label):
    return Shown(start_s, start_s + 2, Label(*label.split()))


def code(coder, *operations):
    review = Review(Ledger(), coder=coder)
    for operation in operations:
        review.apply(0, review.sheet(0).history.version, operation, allow_new=True)


def test_only_reviewed_time_and_short_empty_gaps_are_trained_on_as_idle():
    code("first", Check(shown(2, "take jar")), Check(shown(6, "pour milk")), Check(shown(10, "cut bread")))
    assert [(span.start_s, span.end_s) for span in idle_spans(training_set(Ledger()).rows)] == [(8, 10)]
    code("first", MarkReviewed(Interval(0, 2), ()), MarkReviewed(Interval(14, 16), ()), Delete(shown(12, "put knife")))
    code("first", Move(shown(4, "open jar"), Interval(4, 5)))
    spans = idle_spans(training_set(Ledger()).rows)
    assert [(span.start_s, span.end_s) for span in spans] == [(0, 2), (5, 6), (8, 10), (12, 16)]


def test_train_uses_the_corrections_with_their_runs_codebook_and_settings(kgtool, write, monkeypatch):
    monkeypatch.setattr(study.Recognizer, "front_end", lambda *_: Scripted())
    assert "no corrections to train on" in kgtool("train --out adapter").err
    code("first", Check(shown(2, "grab jar")), Check(shown(4, "wave")), MarkReviewed(Interval(0, 2), ()))
    code("second", Check(shown(10, "cut bread")))
    outcome = kgtool("train --out adapter --format json")
    assert (outcome.json["labelled"], "--preset fast" in outcome.err) == (3, True)
    assert choose_vocabulary(adapter=Adapter.load("adapter")).verbs == (*WORDS.verbs, "grab", "wave")

    write("verbs.txt", "cut\nchop\n")
    outcome = kgtool("train --out own --coder second --verbs verbs.txt --preset best --format json")
    assert (outcome.json["labelled"], "settings of run" in outcome.err) == (1, False)
    assert choose_vocabulary(adapter=Adapter.load("own")) == Vocabulary(("cut", "chop"), WORDS.nouns)


def counts(kgtool, options):
    result = kgtool(f"agreement {options} --format json").json
    return [result[name] for name in ("agreed", "relabelled", "missed", "invented")]


def test_two_coders_are_compared_only_where_both_have_reviewed(kgtool):
    code("first", Check(shown(2, "take jar")), Check(shown(4, "close jar")), Check(shown(6, "pour milk")))
    code("first", Check(shown(12, "put knife")))
    assert "--guesses" in kgtool("agreement last last").err
    code("second", Check(shown(2, "take jar")), Check(shown(4, "open jar")), Delete(shown(6, "pour milk")))
    for options in ("", "--coder-a FIRST --coder-b second", "--coder-a first", "--coder-b second"):
        assert counts(kgtool, f"last last {options}") == [1, 1, 1, 0]
    code("third", Check(shown(2, "take jar")))
    assert "--coder-a and --coder-b" in kgtool("agreement last last").err
    assert "'first', 'second', 'third'" in kgtool("agreement last last --coder-a fourth").err


def test_guesses_are_scored_against_a_coder(kgtool, write):
    code("first", Check(shown(2, "take jar")), Check(shown(4, "close jar")), Delete(shown(6, "pour milk")))
    for options in ("--coder-a first", "--coder-b first", ""):
        assert counts(kgtool, f"last last --guesses {options}") == [1, 1, 0, 1]
    write("m.csv", "file,start_s,end_s,verb,noun\na.rec,4,6,close,jar\n")
    assert (counts(kgtool, "m.csv last")[0], counts(kgtool, "m.csv last --guesses")[0]) == (1, 0)
    assert "--guesses goes with" in kgtool("agreement m.csv m.csv --guesses").err


def test_the_log_is_listed_and_outlives_the_run(kgtool, write, run):
    correct(
        Ledger(), read_manifest(write("m.csv", "file,start_s,end_s,verb,noun\na.rec,2,4,take,jar\n")), coder="second"
    )
    code("first", Check(shown(2, "take jar")), Check(shown(4, "open jar")), "undo")
    assert kgtool("runs --show last --format json").json["inputs"][0]["checked"] == {"second": 1, "first": 1}
    assert "second: 1, first: 1" in kgtool("runs --show last").out
    log = [(edit["coder"], edit["step"], edit["name"]) for edit in kgtool("history last --format json").json]
    assert (log[0], log[-1]) == (("second", "do", "load a manifest"), ("first", "undo", "check open jar"))
    assert kgtool("runs", "--delete", run).code == 0
    assert kgtool("history").out.count("a.rec") == 4
    assert [row.verb for row in training_set(Ledger()).rows] == ["take"]
