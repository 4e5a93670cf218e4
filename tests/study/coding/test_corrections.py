"""Operations on a coding, and the log that they leave."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg import KgtoolError
from study.coding.corrections import Corrections, Edit, History, Interval, Label, Stretch, coded_segments, combined
from study.coding.corrections.operations import Check, Delete, Join, MarkReviewed, Move, Reset, Shown, Split
from tests.scripted import scripted, seen

SCRIPT = ["take jar"] * 3 + ["open jar"] * 3 + ["-"] * 3 + ["pour milk"] * 3


@pytest.fixture
def guesses():
    return scripted().timeline([seen(SCRIPT)])


def shown(start_s, end_s, words):
    return Shown(start_s, end_s, Label(*words.split()))


def after(guesses, *operations):
    corrections = Corrections()
    for operation in operations:
        corrections = operation(corrections)
    return [(s.start_s, s.end_s, str(s.label) + "?" * (not s.checked)) for s in coded_segments(corrections, guesses)]


TAKE, OPEN, POUR = shown(0, 3, "take jar"), shown(3, 6, "open jar"), shown(9, 12, "pour milk")


@pytest.mark.parametrize(
    ("operations", "coding"),
    [
        ([], [(0, 3, "take jar?"), (3, 6, "open jar?")]),
        ([Check(shown(0, 3, "put cup"))], [(0, 3, "put cup"), (3, 6, "open jar?")]),
        ([Move(TAKE, Interval(0, 4))], [(0, 4, "take jar?"), (4, 6, "open jar?")]),
        ([Move(TAKE, Interval(0, 2))], [(0, 2, "take jar?"), (3, 6, "open jar?")]),
        ([Check(OPEN), Move(TAKE, Interval(0, 2), OPEN)], [(0, 2, "take jar?"), (2, 6, "open jar")]),
        ([Move(TAKE, Interval(0, 5.8))], [(0, 5.8, "take jar?")]),
        ([Delete(TAKE)], [(3, 6, "open jar?")]),
        ([Split(TAKE, 1)], [(0, 1, "take jar?"), (1, 3, "take jar?"), (3, 6, "open jar?")]),
        ([Check(TAKE), Split(TAKE, 1)], [(0, 1, "take jar"), (1, 3, "take jar"), (3, 6, "open jar?")]),
        ([Join(TAKE, OPEN)], [(0, 6, "take jar?")]),
        ([Check(OPEN), Join(TAKE, OPEN)], [(0, 6, "open jar")]),
        ([MarkReviewed(Interval(0, 4), (TAKE, OPEN))], [(0, 3, "take jar"), (3, 6, "open jar?")]),
        ([MarkReviewed(Interval(0, 7), (TAKE,))], [(0, 3, "take jar")]),
        ([Delete(TAKE), Reset(Interval(0, 3))], [(0, 3, "take jar?"), (3, 6, "open jar?")]),
    ],
)
def test_each_operation(guesses, operations, coding):
    assert after(guesses, *operations) == [*coding, (9, 12, "pour milk?")]


@pytest.mark.parametrize(
    "operation",
    [
        Move(TAKE, Interval(0, 7)),
        Move(TAKE, Interval(2, 1)),
        Check(shown(float("nan"), 1, "take jar")),
        Check(shown(7, float("inf"), "take jar")),
        Check(Shown(7, 8, Label())),
        Split(TAKE, 3),
    ],
)
def test_what_would_lose_a_label_or_make_no_sense_is_refused(guesses, operation):
    with pytest.raises(KgtoolError):
        after(guesses, Check(OPEN), operation)


def test_the_first_coders_word_stands_and_a_later_ones_fills_the_rest():
    def checked(start_s, end_s, verb):
        return Stretch(start_s, end_s, "checked", Label(verb))

    first, second = [checked(0, 2, "take")], [checked(1, 3, "put"), checked(4, 5, "cut")]
    together, coders = combined({"a": Corrections(first), "b": Corrections(second)})
    assert [(stretch.label.verb, coders[stretch]) for stretch in together] == [("take", "a"), ("cut", "b")]


KINDS = ["check", "relabel", "add", "move", "drag", "delete", "split", "join", "review", "reset", "undo", "redo"]
TIMES = st.integers(0, 48).map(lambda quarters: quarters / 4)


def operation_of(kind, segments, index, first_s, second_s, word):
    """What the page would send for a key or a drag, and the labels that the person confirms by it."""
    time = Interval(min(first_s, second_s), max(first_s, second_s) + 0.25)
    if kind == "reset":
        return Reset(time), []
    if kind == "review":
        seen_there = tuple(s for s in segments if s.start_s < time.end_s and time.start_s < s.end_s)
        inside = [s for s in seen_there if time.start_s <= s.start_s and s.end_s <= time.end_s]
        return MarkReviewed(time, seen_there), [s.label for s in inside]
    if kind == "add" or not segments:
        return Check(Shown(time.start_s, time.end_s, Label(word))), [Label(word)]
    segment, following = segments[index % len(segments)], segments[(index + 1) % len(segments)]
    if kind in ("check", "relabel"):
        label = segment.label if kind == "check" else Label(word)
        return Check(Shown(segment.start_s, segment.end_s, label)), [label]
    touching = following if following.start_s == segment.end_s else None
    return {
        "move": Move(segment, time),
        "drag": Move(segment, Interval(segment.start_s, first_s), touching),
        "delete": Delete(segment),
        "split": Split(segment, first_s),
        "join": Join(segment, following),
    }[kind], []


def test_random_edits_never_give_an_overlap_a_lost_edit_or_an_unconfirmed_label(guesses):
    @settings(max_examples=150)
    @given(st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 9), TIMES, TIMES), min_size=10, max_size=40))
    def check(steps):
        history, log, confirmed = History(), [], set()
        states, now = [Corrections()], 0  # A plain model of undo: every state so far, and the place among them.
        for number, (kind, index, first_s, second_s) in enumerate(steps):
            before = history.corrections
            if kind in ("undo", "redo"):
                edit = history.undoing() if kind == "undo" else history.redoing()
                now = max(now - 1, 0) if kind == "undo" else min(now + 1, len(states) - 1)
            else:
                segments = [Shown(s.start_s, s.end_s, s.label) for s in coded_segments(before, guesses)]
                operation, labels = operation_of(kind, segments, index, first_s, second_s, f"verb{number}")
                try:
                    edit = Edit.between(str(operation), before, operation(before))
                except KgtoolError:
                    continue
                confirmed.update(labels)
                if edit:
                    states[now + 1 :], now = [operation(before)], now + 1
                    may_remove = {"relabel": 1, "add": 1, "delete": 1, "join": 1, "reset": len(before)}.get(kind, 0)
                    assert len(states[now].checked) >= len(before.checked) - may_remove
            if edit:
                history.add(edit)
                log.append(edit.to_dict())
            assert history.corrections == states[now]
            coding = coded_segments(history.corrections, guesses)
            for timeline in (coding, history.corrections):
                assert all(a.start_s < a.end_s <= b.start_s < b.end_s for a, b in pairwise(timeline))
            assert {segment.label for segment in coding if segment.checked} <= confirmed

        replayed = History()
        for stored in log:
            replayed.add(Edit.from_dict(stored))
        assert replayed.corrections == history.corrections

    check()
