"""The time in which nothing is known to be done."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

from study.coding.corrections.layers import CodedSegment
from study.coding.corrections.stretches import Corrections, Interval

LONGEST_IDLE_GAP_S = 5.0
"""A gap up to this long between two labels is taken to be idle. A longer one may just not have been coded."""


def idle_times(corrections: Corrections, segments: Sequence[CodedSegment]) -> list[Interval]:
    """Return the time that was reviewed as idle, and the short gaps between two checked segments, in order.

    `segments` is the coding that `corrections` give, so a gap that holds a guess or a placed segment is not taken.
    Times that touch are joined.
    """
    times = [Interval(stretch.start_s, stretch.end_s) for stretch in corrections if stretch.kind == "idle"]
    for before, after in pairwise(segments):
        if before.checked and after.checked and 0 < after.start_s - before.end_s <= LONGEST_IDLE_GAP_S:
            times.append(Interval(before.end_s, after.start_s))
    joined: list[Interval] = []
    for time in sorted(times, key=attrgetter("start_s")):
        if joined and time.start_s <= joined[-1].end_s:
            joined[-1] = Interval(joined[-1].start_s, max(joined[-1].end_s, time.end_s))
        else:
            joined.append(time)
    return joined
