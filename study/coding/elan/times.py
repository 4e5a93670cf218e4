"""The times of annotations, on a tier of any type, as ELAN shows them."""

from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise
from xml.etree.ElementTree import Element

Interval = tuple[int, int]
"""A start and an end, in milliseconds."""


def annotation_times(root: Element) -> dict[str, Interval]:
    """Return the times of the annotations by their ids. One with no time, of its own or from a parent, is absent.

    Raises `ValueError` or `KeyError` if the document is malformed.
    """
    slots = {
        slot.attrib["TIME_SLOT_ID"]: int(slot.attrib["TIME_VALUE"])
        for slot in root.iter("TIME_SLOT")
        if slot.get("TIME_VALUE", "-").isdigit()
    }
    times: dict[str, Interval] = {}
    for tier in _parents_first(root):
        times |= _aligned_times(tier, slots)
        times |= _symbolic_times(tier, times)
    return times


def _parents_first(root: Element) -> list[Element]:
    tiers = {tier.attrib["TIER_ID"]: tier for tier in root.iter("TIER")}
    parents = {name: [tier.get("PARENT_REF")] for name, tier in tiers.items()}
    return [tiers[name] for name in TopologicalSorter(parents).static_order() if name in tiers]


def _aligned_times(tier: Element, slots: dict[str, int]) -> dict[str, Interval]:
    """Return the times of a tier's alignable annotations, and add to `slots` those that its subdivisions imply.

    In a time subdivision, each annotation starts at the slot where the last one ends. The slots that have no time
    lie evenly between the nearest two that do.
    """
    ends = {
        annotation.attrib["ANNOTATION_ID"]: (annotation.attrib["TIME_SLOT_REF1"], annotation.attrib["TIME_SLOT_REF2"])
        for annotation in tier.iter("ALIGNABLE_ANNOTATION")
    }
    following = dict(ends.values())
    for start in [slot for slot in following if slot in slots]:
        chain = [start, following.pop(start)]
        while chain[-1] not in slots and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if chain[-1] in slots:
            slots.update(zip(chain, _boundaries((slots[start], slots[chain[-1]]), len(chain) - 1), strict=True))
    return {name: (slots[start], slots[end]) for name, (start, end) in ends.items() if start in slots and end in slots}


def _symbolic_times(tier: Element, known: dict[str, Interval]) -> dict[str, Interval]:
    """Return the times of a tier's symbolic annotations. Those of one parent share its time equally."""
    children = defaultdict(list)
    for annotation in tier.iter("REF_ANNOTATION"):
        children[annotation.attrib["ANNOTATION_REF"]].append(annotation)
    times: dict[str, Interval] = {}
    for parent, siblings in children.items():
        if parent in known:
            previous = {child.attrib["ANNOTATION_ID"]: [child.get("PREVIOUS_ANNOTATION")] for child in siblings}
            in_order = [name for name in TopologicalSorter(previous).static_order() if name and name in previous]
            times.update(zip(in_order, pairwise(_boundaries(known[parent], len(in_order))), strict=True))
    return times


def _boundaries(interval: Interval, parts: int) -> list[int]:
    """Return the times that divide an interval into equal parts, its own start and end included."""
    start_ms, end_ms = interval
    return [start_ms + (end_ms - start_ms) * index // parts for index in range(parts + 1)]
