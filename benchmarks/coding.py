"""How much work it takes to turn kgtool's guesses for the four GTEA videos into their true coding.

A scripted coder goes through each video in order of time, with the operations that the review page has. An edit is a
word changed, a boundary moved by over half a second, or a segment deleted. Adding a segment costs four, and so does
each segment that is coded by hand. Second objects are left out, as they are of that cost.

Arguments: any of `without-learning`, `with-learning` and `fast`.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations, zip_longest

import numpy as np

from benchmarks.common import extract_home, run_parts, scratch, show
from benchmarks.motion import gtea_videos, recognizer_for
from study import Ledger, Recognizer, Review, Reviser, Workspace, find_recordings
from study.coding.corrections import Interval, Label, overlaps
from study.coding.corrections.layers import SHORTEST_REMNANT_S
from study.coding.corrections.operations import (
    SHORTEST_SEGMENT_S,
    Check,
    Delete,
    MarkReviewed,
    Move,
    Operation,
    Shown,
    Split,
)

FREE_MOVE_S = 0.5
ADDING = 4
KINDS = ("verbs", "nouns", "boundaries", "deleted", "added")


class ScriptedCoder:
    """Codes one video. `edits` counts its work by kind, and also the guesses that it `covered` without deleting."""

    def __init__(self, review: Review, reviser: Reviser | None, position: int) -> None:
        self.review = review
        self.reviser = reviser
        self.sheet = review.sheet(position)
        self.edits: Counter[str] = Counter()
        self.done_s = 0.0

    def code(self, truth: Sequence[Shown]) -> Counter[str]:
        self.review.point_at(self.sheet.position, 0.0)
        for segment, following in zip_longest(truth, truth[1:]):
            self.wait_for_guesses()
            self.make(segment, following)
            self.clear(until_s=segment.start_s)
            self.done_s = segment.end_s
            self.review.point_at(self.sheet.position, segment.start_s)
        self.wait_for_guesses()
        self.clear(until_s=self.sheet.duration_s)
        coding = [Shown(one.start_s, one.end_s, one.label) for one in self.sheet.segments() if one.checked]
        assert coding == list(truth) and not self.guesses()
        return self.edits

    def wait_for_guesses(self) -> None:
        if self.reviser:
            self.reviser.catch_up(everywhere=False)

    def make(self, segment: Shown, following: Shown | None) -> None:
        """Turn the guess that takes the least work into a true segment, or add that if no guess overlaps it."""
        guesses = self.guesses()
        overlapping = [guess for guess in guesses if overlaps(guess, segment)]

        def work(guess: Shown) -> int:
            left_over = sum(other != guess and is_left_before(other, segment) for other in guesses)
            return differences(guess, segment).total() + left_over

        if overlapping:
            guess = min(overlapping, key=work)
            self.edits += differences(guess, segment)
            self.edits["covered"] += sum(other != guess and is_covered(other, segment) for other in overlapping)
            if following and guess.end_s > following.start_s + FREE_MOVE_S:
                self.do(Split(guess, segment.end_s))
                guess = replace(guess, end_s=segment.end_s)
            self.do(Move(guess, Interval(segment.start_s, segment.end_s)))
        else:
            self.edits["added"] += ADDING
        self.do(Check(segment))

    def clear(self, until_s: float) -> None:
        """Delete the guesses since the last true segment, and mark that time as reviewed."""
        for guess in self.guesses():
            if guess.start_s < until_s:
                self.do(Delete(guess))
                self.edits["deleted"] += 1
        if until_s - self.done_s > SHORTEST_SEGMENT_S:
            self.do(MarkReviewed(Interval(self.done_s, until_s), ()))

    def guesses(self) -> list[Shown]:
        return [Shown(one.start_s, one.end_s, one.label) for one in self.sheet.segments() if not one.checked]

    def do(self, operation: Operation) -> None:
        self.review.apply(self.sheet.position, self.sheet.history.version, operation)


def differences(guess: Shown, segment: Shown) -> Counter[str]:
    moves_s = (guess.start_s - segment.start_s, guess.end_s - segment.end_s)
    return Counter(
        verbs=guess.label.verb != segment.label.verb,
        nouns=guess.label.noun != segment.label.noun,
        boundaries=sum(abs(move_s) > FREE_MOVE_S for move_s in moves_s),
    )


def is_left_before(guess: Shown, segment: Shown) -> bool:
    return guess.end_s <= segment.start_s or segment.start_s - guess.start_s >= SHORTEST_REMNANT_S


def is_covered(guess: Shown, segment: Shown) -> bool:
    return max(segment.start_s - guess.start_s, guess.end_s - segment.end_s) < SHORTEST_REMNANT_S


@cache
def truths() -> list[list[Shown]]:
    videos = gtea_videos().values()
    return [[Shown(row.span.start_s, row.span.end_s, Label(row.verb, row.noun)) for row in rows] for rows in videos]


def coded(recognizer: Recognizer, orders: Sequence[Sequence[int]], *, learning: bool) -> list[dict[int, Counter[str]]]:
    """The edits to each video in each order. Every order has a coder of its own, who starts from the same guesses."""
    url = f"sqlite:///{scratch() / 'ledger.sqlite'}"
    with Workspace(ledger=url) as workspace:
        run = workspace.infer(recognizer, find_recordings(list(gtea_videos()))).run
        results = []
        for order in orders:
            review = Review(Ledger(url), run, coder=f"order {order}")
            reviser = Reviser(review, lambda: recognizer) if learning else None
            results.append({video: ScriptedCoder(review, reviser, video).code(truths()[video]) for video in order})
        workspace.delete(run)
    return results


def report(title: str, results: list[dict[int, Counter[str]]]) -> None:
    by_hand = np.array([ADDING * len(truth) for truth in truths()])
    videos = range(len(by_hand))
    edits = np.array([[[order[video][kind] for kind in KINDS] for video in videos] for order in results])
    totals = edits.sum(axis=(1, 2))
    covered = np.mean([sum(counts["covered"] for counts in order.values()) for order in results])
    show(
        title,
        f"{totals.mean():.1f} edits, {totals.mean() / by_hand.sum():.1%} of {by_hand.sum()} by hand",
        f"worst order {totals.max() / by_hand.sum():.1%}",
        "by video " + ", ".join(f"{share:.0%}" for share in edits.sum(axis=2).mean(axis=0) / by_hand),
        ", ".join(f"{kind} {mean:.1f}" for kind, mean in zip(KINDS, edits.sum(axis=1).mean(axis=0), strict=True)),
        f"counting covered guesses as deleted {(totals.mean() + covered) / by_hand.sum():.1%}",
    )


def without_learning() -> None:
    report("best, without learning", coded(recognizer_for("gtea"), [range(4)], learning=False))


def with_learning() -> None:
    orders = list(permutations(range(4)))
    report("best, with learning, all 24 orders", coded(recognizer_for("gtea"), orders, learning=True))


def fast() -> None:
    recognizer = recognizer_for("gtea", "fast")
    report("fast, without learning", coded(recognizer, [range(4)], learning=False))
    report("fast, with learning, 4 orders", coded(recognizer, [*permutations(range(4))][::7], learning=True))


if __name__ == "__main__":
    extract_home()
    run_parts(without_learning, with_learning, fast)
