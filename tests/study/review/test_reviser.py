"""Guesses that improve as a person corrects. The scripted front end sees a jar's name wrongly, as encoders do."""

import numpy as np
import pytest

from grounding import Evidence, Recording, Span
from study import Ledger, Review, Reviser, Workspace, find_recordings
from study.coding.corrections import Interval, Label
from study.coding.corrections.operations import Check, Delete, Move, Shown
from study.recognizer import Recognizer
from study.runs.codings import Codings
from study.runs.rebuilding import rebuilt_recognizer
from tests.scripted import WORDS, Scripted, scripted

EPISODE = "take milk\n" * 3 + "open milk\n" * 3 + "pour milk\n" * 3 + "put milk\n" * 3
BREAD = "-\n" * 3 + "cut bread\n" * 3


class Shortsighted(Scripted):
    """It is less sure of nouns than of verbs."""

    def evidence(self, recording, query):
        chunks = super().evidence(recording, query)
        return [Evidence(**vars(chunk) | {"nouns": chunk.nouns * np.float32(0.6)}) for chunk in chunks]


def recognizer():
    return Recognizer(WORDS, front_end=Shortsighted())


@pytest.fixture
def review(write):
    files = [write("a.rec", EPISODE + BREAD), write("b.rec", BREAD + "-\n" * 3 + EPISODE)]
    with Workspace() as workspace:
        workspace.infer(recognizer(), find_recordings(files))
    return Review(Ledger(), coder="first")


def do(review, operation, position=0, **options):
    review.apply(position, review.sheet(position).history.version, operation, **options)


def check(review, start_s, end_s, words, **options):
    review.point_at(0, start_s)
    do(review, Check(Shown(start_s, end_s, Label(*words.split()))), **options)


def labels(segments):
    return [f"{segment.label.verb} {segment.label.noun}" for segment in segments]


@pytest.mark.parametrize("noun", ["jar", "flask"])
def test_one_correction_of_a_name_fixes_its_whole_episode_and_no_other(review, noun):
    check(review, 3, 6, f"open {noun}", allow_new=True)
    Reviser(review, recognizer).catch_up()
    segments = review.sheet(0).segments()
    assert labels(segments) == [*(f"{verb} {noun}" for verb in ("take", "open", "pour", "put")), "cut bread"]
    assert [segment.checked for segment in segments] == [False, True, False, False, False]
    assert "episode" in {bond.source for bond in segments[2].guess.best.bonds}


def test_other_recordings_improve_for_this_coder_alone_and_exports_show_it(review):
    for start_s, verb in zip(range(0, 12, 3), ("take", "open", "pour", "put"), strict=True):
        check(review, start_s, start_s + 3, f"{verb} jar")
    check(review, 15, 18, "cut bread")
    Reviser(review, recognizer).catch_up()
    improved = ["cut bread", "take jar", "open jar", "pour jar", "put jar"]
    assert labels(review.sheet(1).segments()) == improved
    assert labels(Codings(Ledger()).of_run(review.run.id)[1].segments) == improved
    assert labels(Review(Ledger(), coder="second").sheet(1).segments())[1] == "take milk"
    assert labels(Codings(Ledger(), guesses=True).of_run(review.run.id)[1].segments)[1] == "take milk"


def test_the_guess_under_the_cursor_waits_until_the_cursor_leaves(review):
    reviser = Reviser(review, recognizer)
    check(review, 3, 6, "open jar")
    review.point_at(0, 7)
    reviser.catch_up()
    assert labels(review.sheet(0).segments())[2:4] == ["pour milk", "put jar"]
    review.point_at(0, 4)
    reviser.catch_up()
    assert labels(review.sheet(0).segments())[2] == "pour jar"


def test_times_that_a_person_set_stay_and_undoing_everything_restores_the_run(review):
    reviser = Reviser(review, recognizer)
    inferred = review.sheet(0).segments()
    do(review, Move(Shown(6, 9, Label("pour", "milk")), Interval(6.5, 8)))
    do(review, Delete(Shown(15, 18, Label("cut", "bread"))))
    check(review, 3, 6, "open jar")
    reviser.catch_up()
    segments = review.sheet(0).segments()
    assert [(s.start_s, s.end_s) for s in segments] == [(0, 3), (3, 6), (6.5, 8), (9, 12)]
    assert (str(segments[2].label), segments[2].checked) == ("pour jar", False)
    for _ in range(3):
        do(review, "undo")
    reviser.catch_up()
    assert review.sheet(0).segments() == inferred


def test_a_manifests_segments_keep_their_times(write):
    recording = Recording(write("a.rec", EPISODE), "a", spans=(Span(0, 2), Span(3, 6), Span(6, 11)))
    with Workspace() as workspace:
        workspace.infer(recognizer(), [recording])
    review = Review(Ledger())
    check(review, 3, 6, "open jar")
    Reviser(review, recognizer).catch_up()
    segments = review.sheet(0).segments()
    assert [(s.start_s, s.end_s, s.label.noun) for s in segments] == [(0, 2, "jar"), (3, 6, "jar"), (6, 11, "jar")]


def wait_until(review, is_done):
    with review.changed:
        assert review.changed.wait_for(is_done, timeout=60)


def test_it_works_in_the_background_and_says_when_it_cannot(review):
    with Reviser(review, recognizer) as reviser:
        check(review, 3, 6, "open jar")
        wait_until(review, lambda: reviser.status.state == "ready")
        assert labels(review.sheet(0).segments())[2] == "pour jar"
    assert labels(Review(Ledger(), coder="first").sheet(0).segments())[2] == "pour jar"
    with Reviser(review, lambda: rebuilt_recognizer(review.provenance, scripted().knowledge)) as reviser:
        wait_until(review, lambda: reviser.status.state == "off")
    assert "Shortsighted" in reviser.status.message
