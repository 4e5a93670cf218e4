"""Which fixation of one list is which of another, though a file may have rounded them or lost their places."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Sequence
from math import dist

from study.coding.corrections import Stretch
from study.coding.corrections.looks import SAME_PLACE, Place, matched
from study.coding.look_entries import LookEntry

MIN_OVERLAP = 0.5
"""The least intersection over union at which times alone show two fixations to be one."""


def paired_looks(first: Sequence[LookEntry], second: Sequence[LookEntry]) -> dict[int, int]:
    """Pair fixations one to one, and return the index in `second` of each in `first` that has a partner.

    They are paired as `matched` pairs them, and then by their times, unless their places are known to differ.
    """
    pairs = _by_time_and_place(first, second)
    left = sorted(set(range(len(second))) - set(pairs.values()), key=lambda index: second[index].start_s)
    starts_s = [second[index].start_s for index in left]
    taken = set()
    for index, look in enumerate(first):
        before = bisect_right(starts_s, (look.start_s + look.end_s) / 2)
        if index not in pairs and before and (other := left[before - 1]) not in taken and _is_same(look, second[other]):
            pairs[index] = other
            taken.add(other)
    return pairs


def _by_time_and_place(first: Sequence[LookEntry], second: Sequence[LookEntry]) -> dict[int, int]:
    indices: defaultdict[Stretch, deque[int]] = defaultdict(deque)
    for index, place in _places(second).items():
        indices[place.checked_as(None)].append(index)
    places = _places(first)
    return {
        index: indices[stretch].popleft()
        for index, stretch in zip(places, matched(places.values(), list(indices)), strict=True)
        if stretch and indices[stretch]
    }


def _places(looks: Sequence[LookEntry]) -> dict[int, Place]:
    return {index: Place(look.start_s, look.end_s, *look.point) for index, look in enumerate(looks) if look.point}


def _is_same(look: LookEntry, other: LookEntry) -> bool:
    if look.point and other.point and dist(look.point, other.point) > SAME_PLACE:
        return False
    shared_s = min(look.end_s, other.end_s) - max(look.start_s, other.start_s)
    either_s = max(look.end_s, other.end_s) - min(look.start_s, other.start_s)
    return shared_s > MIN_OVERLAP * either_s
